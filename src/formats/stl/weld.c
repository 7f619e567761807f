#include "formats/stl/weld.h"

bool weld_corners(mesh_reader *reader, point_soup soup, octray_error *error) {
    uint32_t *vertices = reader->polygons.corners[CHANNEL_POSITION];
    size_t count = reader->polygons.corner_count, distinct = 0;
    if (!weld_points(soup, count, true, vertices, reader->host, error))
        return false;
    for (size_t i = 0; i < count; i++)
        distinct += vertices[i] == i;
    if (!reader_allocate_positions(reader, distinct, error))
        return false;
    for (uint32_t i = 0, next = 0; i < count; i++) {
        if (vertices[i] == i) {
            vec3_store(reader->mesh->positions[next], soup_position(soup, i));
            vertices[i] = next++;
        } else {
            vertices[i] = vertices[vertices[i]];
        }
    }
    return true;
}
