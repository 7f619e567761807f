/* The file that a request uploads: its body, the one file of a form, or a bundle of several. */
#ifndef WIRE_REQUEST_UPLOAD_H
#define WIRE_REQUEST_UPLOAD_H

#include "wire/request/multipart.h"

typedef struct wire_upload {
    const char *bytes; /* within the request's body, or else `bundle` */
    size_t size;
    char *bundle;                 /* NULL, or for `octray_free` */
    char name[WIRE_MAX_NAME + 1]; /* the form's field "name", else its model's name, else empty */
} wire_upload;

bool wire_read_upload(const wire_request *request, wire_upload *upload, const octray_host *host,
                      octray_error *error);

#endif
