/* The walk that finds where the records are, before anything is allocated for them. */
#ifndef FORMATS_PLY_RECORD_INDEX_H
#define FORMATS_PLY_RECORD_INDEX_H

#include "formats/ply/record_source.h"

enum {
    HARMLESS_PADDING = 3 /* bytes after a binary body, such as a line break */
};

/* Records of one element that one task decodes. */
typedef struct record_block {
    const record_element *element;
    const char *start;
    size_t count;
    size_t first_row, first_corner; /* a row is a vertex or a face */
    size_t stride;                  /* the size of every record, or 0 if they may differ */
    /* Faces with a stride are triangles, with three little-endian 32-bit indices here. */
    size_t index_offset;
} record_block;

typedef struct record_index {
    record_coding coding;
    record_block *blocks; /* for `octray_free`, on failure too */
    size_t block_count, block_capacity;
    polygon_list polygons;
    bool has_face_color_lists;
    size_t bytes_left_over;
} record_index;

/* `survey` starts as zeros. */
bool index_records(record_index *survey, mesh_reader *reader, const record_layout *layout,
                   octray_error *error);

#endif
