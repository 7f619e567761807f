/* Binary STL: 80 bytes of anything, a count, and 50 bytes for each facet. */
#include "formats/common/scalar.h"
#include "formats/readers.h"
#include "formats/stl/weld.h"
#include "text/encoding.h"

enum {
    COUNT_OFFSET = 80,
    HEADER_BYTES = 84,
    FACET_BYTES = 50,
    NORMAL_BYTES = 12, /* at a facet's start; its winding overrules them */
    FACETS_PROBED = 8,
};

/* Other data, read as floats, soon gives sizes that no model has. */
static const double smallest_plausible = 1e-20, largest_plausible = 1e12;

static point_soup corners_of(span file) {
    return (point_soup){.floats = file.start + HEADER_BYTES + NORMAL_BYTES,
                        .triangle_stride = FACET_BYTES};
}

static size_t facets_declared(span file) {
    return load_32(file.start + COUNT_OFFSET, false);
}

static size_t facets_present(span file) {
    return (span_size(file) - HEADER_BYTES) / FACET_BYTES;
}

bool is_exactly_binary_stl(span file) {
    return span_size(file) > HEADER_BYTES &&
           span_size(file) - HEADER_BYTES == (uint64_t)facets_declared(file) * FACET_BYTES;
}

/* A weaker sign: a small binary file of any format may end in a zero. */
bool looks_like_empty_stl(span file) {
    return span_size(file) == HEADER_BYTES && facets_declared(file) == 0;
}

/* For a file with bytes left over or missing. Text never has a control byte atop the count. */
bool looks_like_binary_stl(span file) {
    if (span_size(file) < HEADER_BYTES || (unsigned char)file.start[HEADER_BYTES - 1] >= '\t')
        return false;
    size_t present = facets_present(file);
    if (present > 0 && present == facets_declared(file))
        return true;
    if (encoding_by_mark(file) || encoding_by_zeros(file))
        return false;
    bool has_extent = present == 0 && facets_declared(file) > 0;
    for (size_t corner = 0; corner < 3 * present && corner < 3 * FACETS_PROBED; corner++) {
        double size = vec3_max_abs(soup_position(corners_of(file), corner));
        if (!(size < largest_plausible))
            return false;
        has_extent |= size > smallest_plausible;
    }
    return has_extent;
}

bool read_binary_stl(mesh_reader *reader, octray_error *error) {
    size_t count = facets_declared(reader->file), present = facets_present(reader->file);
    if (present == 0 && count == 0)
        return octray_fail(error, OCTRAY_INVALID, "the binary STL file has no triangles");
    size_t body = span_size(reader->file) - HEADER_BYTES;
    if (count > present)
        return reader_fail(reader, reader->file.end, error, OCTRAY_MALFORMED,
                           "the file is truncated: as a binary STL it declares %zu triangles, but "
                           "holds %zu",
                           count, present);
    /* A program that writes to a pipe cannot go back to fill in the count. */
    if (count == 0 && body % FACET_BYTES == 0)
        count = present;
    reader->polygons = polygons_of_triangles(count);
    return polygons_allocate(reader, (bool[CHANNEL_COUNT]){true}, error) &&
           weld_corners(reader, corners_of(reader->file), error) &&
           reader_warn_of_leftovers(reader, present > count ? body - count * FACET_BYTES : 0,
                                    error);
}
