#include "geometry/octree/median_scale.h"

#include <stdlib.h>

#include "math/box.h"
#include "math/triangle.h"

enum {
    SAMPLES = 127
};

/* Empty for an item that does not count. */
typedef octray_box box_source(const void *items, size_t index);

static int compare_doubles(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static double median(double values[SAMPLES], size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return count > 0 ? values[(count - 1) / 2] : 0;
}

/* Takes the first item that counts from each of SAMPLES equal runs. */
static median_scale measure(const void *items, size_t item_count, box_source *box_at) {
    octray_box boxes[SAMPLES];
    size_t count = 0;
    for (size_t run = 0; run < SAMPLES; run++)
        for (size_t i = item_count * run / SAMPLES; i < item_count * (run + 1) / SAMPLES; i++) {
            boxes[count] = box_at(items, i);
            if (!box_is_empty(boxes[count])) {
                count++;
                break;
            }
        }

    double centre[3], values[SAMPLES];
    for (int axis = 0; axis < 3; axis++) {
        for (size_t i = 0; i < count; i++)
            values[i] = (boxes[i].min[axis] + boxes[i].max[axis]) / 2;
        centre[axis] = median(values, count);
    }
    median_scale scale = {.centre = vec3_load(centre)};
    for (size_t i = 0; i < count; i++)
        values[i] = box_radius_about(boxes[i], scale.centre);
    scale.radius = median(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = vec3_max_abs(box_size(boxes[i]));
    scale.item_size = median(values, count);
    return scale;
}

static octray_box triangle_box_at(const void *mesh, size_t index) {
    triangle3 t = mesh_triangle(mesh, index);
    return triangle_area(t) > 0 ? triangle_box(t) : box_empty();
}

median_scale median_scale_of_mesh(const octray_mesh *mesh) {
    return measure(mesh, mesh->triangle_count, triangle_box_at);
}

static octray_box given_box_at(const void *boxes, size_t index) {
    return ((const octray_box *)boxes)[index];
}

median_scale median_scale_of_boxes(const octray_box *boxes, size_t count) {
    return measure(boxes, count, given_box_at);
}
