/* The query string as JSON, so that one set of readers serves both places. */
#ifndef WIRE_REQUEST_PARAMETERS_H
#define WIRE_REQUEST_PARAMETERS_H

#include "wire/message.h"
#include "wire/request/value.h"
#include "json/writer.h"

/* Writes an object with a member for each parameter, in order. JSON text stays as it is; anything
 * else becomes a number, true, false, null or a string, or a list of them if it has commas. */
void parameters_write(const wire_request *request, text_writer *out);

/* Whether a parameter and a member of the body say the same, however they spell it. */
bool parameter_agrees(wire_value parameter, wire_value member);

#endif
