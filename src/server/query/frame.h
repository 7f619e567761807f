/* The instances that a query brings, each with its mesh, its transform and perhaps new vertices. */
#ifndef SERVER_QUERY_FRAME_H
#define SERVER_QUERY_FRAME_H

#include "catalog/frame.h"
#include "wire/request/value.h"

/* Sets all but the base. They are kept until the input is closed. */
bool query_read_frame(wire_value list, size_t limit, catalog_frame *frame, octray_error *error);

#endif
