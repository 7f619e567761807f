#include "formats/common/reader.h"

#include "formats/common/attributes.h"

bool fail_in_file(const char *path, octray_error *error) {
    if (!is_fault_of_file(error))
        return false;
    octray_error cause = *error;
    octray_error_set(&cause, cause.kind, "%.120s: %s", path, error->message);
    memcpy(error->message, cause.message, sizeof cause.message);
    return false;
}

size_t reader_line(const mesh_reader *reader, const char *place) {
    span file = reader->file;
    return span_line_at(file, place == file.end && place > file.start ? place - 1 : place);
}

bool reader_admit(const mesh_reader *reader, size_t vertex_count, size_t triangle_count,
                  octray_error *error) {
    size_t limit = reader->max_triangles;
    if (triangle_count > limit)
        return octray_fail_limit(error, "triangles", "the mesh has more than %zu triangles", limit);
    if (vertex_count > 3 * limit)
        return octray_fail_limit(error, "triangles",
                                 "the mesh has more than %zu vertices, which is three for each of "
                                 "the %zu triangles allowed",
                                 3 * limit, limit);
    return true;
}

bool reader_allocate_positions(mesh_reader *reader, size_t count, octray_error *error) {
    octray_mesh *mesh = reader->mesh;
    if (!reader_admit(reader, count, 0, error))
        return false;
    mesh->positions = octray_allocate(reader->host, count, sizeof *mesh->positions, error);
    mesh->vertex_count = count;
    return mesh->positions != NULL;
}

bool reader_allocate_attribute(mesh_reader *reader, channel_kind channel, size_t count,
                               octray_error *error) {
    octray_attribute *attribute = attribute_of(reader->mesh, channel);
    if (!reader_admit(reader, count, 0, error))
        return false;
    attribute->values =
        octray_allocate(reader->host, count, attribute_width(channel) * sizeof(float), error);
    attribute->count = count;
    return attribute->values != NULL;
}

bool reader_warn(const mesh_reader *reader, size_t count, const char *one, const char *many,
                 const char *rest, octray_error *error) {
    return count == 0 || octray_mesh_warn(reader->mesh, reader->host, error, "%zu %s %s", count,
                                          count == 1 ? one : many, rest);
}

bool reader_warn_of_leftovers(const mesh_reader *reader, size_t bytes, octray_error *error) {
    return reader_warn(reader, bytes, "byte follows", "bytes follow",
                       "what the header declares, and may hold faces that it left out", error);
}

bool reader_refuse_points(octray_error *error) {
    return octray_fail(error, OCTRAY_UNSUPPORTED,
                       "the file has vertices but no faces, so it is a point cloud, a set of lines "
                       "or cut short; make a surface from a point cloud first, as with Poisson "
                       "reconstruction in MeshLab or Open3D");
}
