/* GET /meshes/{id}/octree: the boxes at one depth. */
#include "base/parallel.h"
#include "server/routes/handlers.h"
#include "server/routes/stored.h"

static bool reply_boxes(server_call *call, const octray_model *model, size_t depth,
                        octray_error *error) {
    size_t count = octray_model_boxes(model, depth, NULL, 0);
    if (count > call->limits->rows)
        return octray_fail_limit(error, "rows",
                                 "there are %zu boxes at depth %zu; the limit is %zu", count, depth,
                                 call->limits->rows);
    octray_box *boxes = octray_allocate(call->host, count, sizeof *boxes, error);
    if (!boxes)
        return false;
    octray_model_boxes(model, depth, boxes, count);

    text_writer writer = writer_growing(call->host, error);
    json_open(&writer, NULL, '{');
    json_put_integer(&writer, "depth", (int64_t)depth);
    json_open(&writer, "boxes", '[');
    for (size_t i = 0; i < count && !writer.failed; i++) {
        catalog_put_box(&writer, NULL, &boxes[i]);
        writer.failed = writer.failed || !keep_going_at(i, call->host, error);
    }
    json_close(&writer, ']');
    json_close(&writer, '}');
    octray_free(call->host, boxes);
    return stored_reply_json(call, &writer);
}

bool route_mesh_octree(server_call *call, octray_error *error) {
    static const char *const keys[] = {"depth", NULL};
    wire_input input;
    double depth = 1;
    bool read = stored_open_query(call, keys, &input, error) &&
                wire_read_number(wire_get(&input.options, "depth"), &wire_index, &depth, error);
    wire_input_close(&input, NULL);
    if (!read)
        return false;
    catalog_entry *entry =
        catalog_acquire(call->catalog, CATALOG_MESH, call->id, call->host, error);
    bool ok = entry && reply_boxes(call, catalog_entry_model(entry), (size_t)depth, error);
    catalog_release(call->catalog, entry);
    return ok;
}
