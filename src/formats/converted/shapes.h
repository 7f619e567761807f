/* A converted model's shapes, and their copies in the mesh. */
#ifndef FORMATS_CONVERTED_SHAPES_H
#define FORMATS_CONVERTED_SHAPES_H

#include "formats/common/affine.h"
#include "formats/common/reader.h"
#include "formats/converted/cursor.h"

/* Its lists lie in the converter's output. */
typedef struct model_shape {
    layout_list face_sizes;
    layout_list rows[CHANNEL_COUNT], corners[CHANNEL_COUNT];
    size_t uv_width;
    polygon_list tally;
    layout_cursor parts; /* at the first of them */
    size_t part_count;
} model_shape;

/* How much of the mesh some copies take up. */
typedef struct mesh_extent {
    size_t faces, corners, rows[CHANNEL_COUNT];
    bool has_second_uvs;
} mesh_extent;

/* Breaks the cursor unless all of the shape's counts and indices agree. */
void shape_take(layout_cursor *cursor, model_shape *shape);

void extent_add(mesh_extent *extent, const model_shape *shape);

/* Copies the shape into the room that follows `start`. */
bool shape_place(mesh_reader *reader, const model_shape *shape, const affine *transform,
                 const mesh_extent *start, octray_error *error);

#endif
