/* What the readers of all formats share.
 *
 * A reader first indexes its file. That counts what the file holds, so that every
 * array is allocated once and only for data that is there, and it cuts the file into blocks. The
 * workers then decode the blocks, each straight into its place. */
#ifndef FORMATS_COMMON_READER_H
#define FORMATS_COMMON_READER_H

#include <math.h>
#include <stdatomic.h>

#include "base/parallel.h"
#include "formats/bundle/bundle.h"
#include "formats/common/groups.h"
#include "formats/common/materials.h"
#include "formats/common/polygons.h"
#include "formats/converter.h"

#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))

enum {
    BLOCK_BYTES = 128 << 10 /* a fraction of a millisecond's work */
};

/* How a text file has written its numbers so far. */
typedef struct number_notation {
    atomic_bool has_points, has_decimal_commas;
    _Atomic(const char *) first_doubtful; /* such as 1,234, whose comma might mark thousands */
} number_notation;

/* Whatever it holds is freed when the reading ends, so a reader that fails just returns. */
typedef struct mesh_reader {
    span file;    /* with no byte-order mark; text is UTF-8 or a superset of ASCII */
    bool is_text; /* places are lines, not offsets */
    size_t max_triangles;
    size_t max_size; /* that an archive may unpack to */
    file_converter converter;
    file_bundle *bundle; /* that the file is in, or NULL */
    bool is_unposed;     /* glTF: leave out skins, morphs, texture transforms and visibility */
    const octray_host *host;
    octray_mesh *mesh;
    polygon_list polygons; /* become the mesh's triangles, unless the reader makes those itself */
    group_list groups;
    material_list materials;
    number_notation notation;
} mesh_reader;

/* Fails at a place in the file, which is put before the message once the reading ends. */
#define reader_fail(reader, place, error, ...)                                                     \
    octray_fail_at_offset(error, (place) - (reader)->file.start, __VA_ARGS__)

/* Whether another try, with more memory or time, would fail too. */
static inline bool is_fault_of_file(const octray_error *error) {
    return error->kind == OCTRAY_MALFORMED || error->kind == OCTRAY_INVALID ||
           error->kind == OCTRAY_UNSUPPORTED ||
           (error->kind == OCTRAY_TOO_LARGE && error->limit && strcmp(error->limit, "pixels") == 0);
}

/* Puts the path of a bundle's file before the message of an error that is its fault. Is false. */
bool fail_in_file(const char *path, octray_error *error);

/* Counted from 1; the file's end is on its last line. Takes time in proportion to the place's
 * offset. */
size_t reader_line(const mesh_reader *reader, const char *place);

/* Fails if a mesh of this size would pass the limit. */
bool reader_admit(const mesh_reader *reader, size_t vertex_count, size_t triangle_count,
                  octray_error *error);

/* Each gives the mesh uninitialised room, within the limit. */
bool reader_allocate_positions(mesh_reader *reader, size_t count, octray_error *error);
bool reader_allocate_attribute(mesh_reader *reader, channel_kind channel, size_t count,
                               octray_error *error);

/* Warns of `count` things, if there are any: "1 <one> <rest>" or "2 <many> <rest>". */
bool reader_warn(const mesh_reader *reader, size_t count, const char *one, const char *many,
                 const char *rest, octray_error *error);

bool reader_warn_of_leftovers(const mesh_reader *reader, size_t bytes, octray_error *error);

/* For a file that has vertices and nothing that joins them. */
bool reader_refuse_points(octray_error *error);

#endif
