/* Multipart forms (RFC 7578). */
#ifndef WIRE_REQUEST_MULTIPART_H
#define WIRE_REQUEST_MULTIPART_H

#include "base/span.h"
#include "wire/message.h"

enum {
    WIRE_MAX_NAME = 1024,
    WIRE_MAX_PARTS = 12,
    WIRE_MAX_PART_NAME = 64,
};

typedef struct form_part {
    span content; /* within the request's body */
    char field[WIRE_MAX_PART_NAME];
    char file_name[WIRE_MAX_NAME + 1];
    bool is_file;
} form_part;

/* Visits each part in order, if the body is a form. */
typedef bool form_part_visitor(void *context, const form_part *part, octray_error *error);
bool wire_visit_form(const wire_request *request, form_part_visitor *visit, void *context,
                     bool *is_form, octray_error *error);

/* The parts of a query, by name. */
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
