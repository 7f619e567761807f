#include "server/query/frame.h"

#include "server/query/instances.h"
#include "wire/request/rows.h"

/* As a mesh's own. */
static const wire_range coordinate = {.min = -1e60, .max = 1e60};

bool query_read_frame(wire_value list, size_t limit, catalog_frame *frame, octray_error *error) {
    memory_arena *arena = list.document->arena;
    wire_value *vertices;
    frame->instances = query_read_deforming(list, limit, &frame->count, &vertices, error);
    if (!frame->instances)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < frame->count; i++)
        count += wire_given(vertices[i]);
    catalog_deformation *all = arena_allocate(arena, count, sizeof *all, error);
    frame->deformations = all;
    for (size_t i = 0; all && i < frame->count; i++) {
        double *numbers;
        if (!wire_given(vertices[i]))
            continue;
        if (!octray_keep_going(arena->host, error) ||
            !wire_read_numbers(vertices[i], 3, &coordinate, &numbers, &count, error))
            return false;
        all[frame->deformation_count++] =
            (catalog_deformation){i, (const double(*)[3])numbers, count};
    }
    return all != NULL;
}
