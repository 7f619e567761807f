/* What the routes of meshes and of scenes share. */
#ifndef SERVER_ROUTES_STORED_H
#define SERVER_ROUTES_STORED_H

#include "catalog/catalog.h"
#include "server/call.h"

/* Sets `values[i]` to the query string's value for `names[i]`, or NULL. `names` ends in NULL. Any
 * other key, and a repeated one, is invalid. */
bool stored_read_query(const server_call *call, const char *const *names, const char **values,
                       octray_error *error);

/* Leaves `*number` alone if `text` is NULL. */
bool stored_read_number(const char *name, const char *text, size_t least, size_t most,
                        size_t *number, octray_error *error);

/* Both take over the text, on failure too. */
bool stored_reply_json(server_call *call, text_writer *writer);
bool stored_reply_added(server_call *call, catalog_kind kind, const catalog_summary *summary,
                        octray_error *error);

bool stored_list(server_call *call, catalog_kind kind, octray_error *error);
bool stored_get(server_call *call, catalog_kind kind, octray_error *error);
bool stored_delete(server_call *call, catalog_kind kind, octray_error *error);

#endif
