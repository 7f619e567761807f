/* Finds the file in an upload, which is the body itself or a multipart form (RFC 7578). */
#ifndef WIRE_REQUEST_MULTIPART_H
#define WIRE_REQUEST_MULTIPART_H

#include "wire/message.h"

enum {
    WIRE_MAX_NAME = 1024
};

typedef struct wire_upload {
    const char *bytes; /* within the request's body */
    size_t size;
    char name[WIRE_MAX_NAME + 1]; /* the form's field "name", else its file's name, else empty */
} wire_upload;

bool wire_read_upload(const wire_request *request, wire_upload *upload, octray_error *error);

#endif
