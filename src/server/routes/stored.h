/* What the routes of meshes, scenes and images share. */
#ifndef SERVER_ROUTES_STORED_H
#define SERVER_ROUTES_STORED_H

#include "catalog/catalog.h"
#include "server/routes/call.h"
#include "wire/request/input.h"

/* As `wire_input_open`, for a route whose options are all in the query string. */
bool stored_open_query(const server_call *call, const char *const *keys, wire_input *input,
                       octray_error *error);

/* Fails if the query string has any key. */
bool stored_check_no_query(const server_call *call, octray_error *error);

/* Both take over the text, on failure too. */
bool stored_reply_json(server_call *call, text_writer *writer);
bool stored_reply_added(server_call *call, catalog_kind kind, const catalog_summary *summary,
                        octray_error *error);

bool stored_list(server_call *call, catalog_kind kind, octray_error *error);
bool stored_get(server_call *call, catalog_kind kind, octray_error *error);
bool stored_delete(server_call *call, catalog_kind kind, octray_error *error);

#endif
