/* What a request asks: the options of its body and its query string as one object, and the table
 * of numbers that is its body when that is not JSON. A form has the JSON object as its part
 * "options", and any body as its part "rows". */
#ifndef WIRE_REQUEST_INPUT_H
#define WIRE_REQUEST_INPUT_H

#include "wire/message.h"
#include "wire/request/array.h"
#include "wire/request/value.h"

/* It points into itself, so it must not move while it is open. */
typedef struct wire_input {
    wire_object options;
    wire_array array; /* `array.data` is NULL unless the body is binary */
    const octray_host *host;
    wire_form form;
    wire_document body, form_options, query;
    memory_arena arena; /* is freed when the input is closed */
} wire_input;

/* `keys` ends in NULL, and the body may be binary if it has "input". Close the input on failure
 * too. */
bool wire_input_open(wire_input *input, const wire_request *request, const char *const *keys,
                     const octray_host *host, octray_error *error);

/* Frees what the input kept. Pass the error if the request has failed, and otherwise NULL: only
 * what is read gets checked, so a syntax error further on may be the real cause, and then takes its
 * place. */
void wire_input_close(wire_input *input, octray_error *failure);

#endif
