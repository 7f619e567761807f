/* Multipart forms (RFC 7578): the file of an upload, and the named parts of a query. */
#ifndef WIRE_REQUEST_MULTIPART_H
#define WIRE_REQUEST_MULTIPART_H

#include "base/span.h"
#include "wire/message.h"

enum {
    WIRE_MAX_NAME = 1024,
    WIRE_MAX_PARTS = 12,
    WIRE_MAX_PART_NAME = 64,
};

typedef struct wire_upload {
    const char *bytes; /* within the request's body */
    size_t size;
    char name[WIRE_MAX_NAME + 1]; /* the form's field "name", else its file's name, else empty */
} wire_upload;

bool wire_read_upload(const wire_request *request, wire_upload *upload, octray_error *error);

typedef struct wire_form {
    struct wire_form_part {
        char name[WIRE_MAX_PART_NAME];
        span content; /* within the request's body */
    } parts[WIRE_MAX_PARTS];
    size_t count; /* 0 if the body is not a form */
} wire_form;

bool wire_read_form(const wire_request *request, wire_form *named, octray_error *error);

/* NULL if there is none of that name. */
const span *wire_form_find(const wire_form *named, const char *name);

#endif
