#ifndef SERVER_ROUTES_MODEL_H
#define SERVER_ROUTES_MODEL_H

#include "catalog/catalog.h"
#include "server/routes/call.h"
#include "wire/export/export.h"
#include "wire/request/input.h"

/* Replies with the entry's mesh and what a bake adds to it, as a GLB or a PLY. */
bool model_reply_baked(server_call *call, const catalog_entry *entry, wire_input *input,
                       const export_bake *bake, bool as_ply, octray_error *error);

#endif
