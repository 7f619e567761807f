/* What a request asks: the options of its body and its query string as one object, and the rows
 * that are its body when that is no such object. A form has the JSON object as its part "options",
 * and any body as its part "rows". */
#ifndef WIRE_REQUEST_INPUT_H
#define WIRE_REQUEST_INPUT_H

#include "wire/message.h"
#include "wire/request/array.h"
#include "wire/request/value.h"

typedef enum wire_body {
    WIRE_BODY_OPTIONS, /* or nothing; any rows are among the options */
    WIRE_BODY_ARRAY,   /* NPY or raw */
    WIRE_BODY_LIST,    /* a bare JSON list, or a whole JSON reply */
    WIRE_BODY_TEXT,
    WIRE_BODY_PLY,
} wire_body;

enum {
    WIRE_MAX_WARNINGS = 8
};

/* It points into itself, so it must not move while it is open. */
typedef struct wire_input {
    wire_object options;
    wire_body kind; /* tells which of the next three holds the rows */
    wire_array array;
    wire_value list;
    span file; /* text is in UTF-8, with no byte order mark */
    const char *warnings[WIRE_MAX_WARNINGS];
    size_t warning_count;
    const octray_host *host;
    wire_form form;
    wire_document body, form_options, query;
    memory_arena arena; /* is freed when the input is closed */
} wire_input;

/* `keys` ends in NULL, and the body may be rows if it has "input". Close the input on failure
 * too. */
bool wire_input_open(wire_input *input, const wire_request *request, const char *const *keys,
                     const octray_host *host, octray_error *error);

/* Keeps a warning for the reply, unless there are too many. One thread at a time. */
bool wire_input_warn(wire_input *input, octray_error *error, const char *format, ...)
    OCTRAY_PRINTF(3, 4);

/* Gives the reply the header X-Octray-Warnings, if there are any. */
bool wire_input_report(const wire_input *input, wire_reply *reply, octray_error *error);

/* For a body that should be rows, and is in none of their formats. */
bool wire_refuse_unknown_body(octray_error *error);

/* Frees what the input kept. Pass the error if the request has failed, and otherwise NULL: only
 * what is read gets checked, so a syntax error further on may be the real cause, and then takes its
 * place. */
void wire_input_close(wire_input *input, octray_error *failure);

#endif
