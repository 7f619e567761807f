#include "octray/transform.h"

#include <string.h>

#include "math/vec3.h"

/* Past this, a mesh's areas could leave the range of a double. */
static const double max_factor = 1e15;
static const double max_position = 1e60;

octray_transform octray_transform_identity(void) {
    return (octray_transform){
        .linear = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
        .inverse = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
        .identity = true,
    };
}

bool octray_placement_from_rows(octray_transform *transform, const double rows[12],
                                octray_error *error) {
    octray_transform made = {.identity = true};
    for (int i = 0; i < 12; i++) {
        int row = i / 4, column = i % 4;
        double limit = column == 3 ? max_position : max_factor;
        if (!(fabs(rows[i]) <= limit))
            return octray_fail(error, OCTRAY_INVALID,
                               "the transform holds %g, which is not a finite number within %g",
                               rows[i], limit);
        /* Adding zero drops the sign of -0, so that equal transforms have equal bits. */
        *(column == 3 ? &made.position[row] : &made.linear[row][column]) = rows[i] + 0.0;
        made.identity &= rows[i] == (row == column);
    }

    vec3 x = {rows[0], rows[4], rows[8]};
    vec3 y = {rows[1], rows[5], rows[9]};
    vec3 z = {rows[2], rows[6], rows[10]};
    vec3 cofactors[3] = {vec3_cross(y, z), vec3_cross(z, x), vec3_cross(x, y)};
    double determinant = vec3_dot(x, cofactors[0]);
    /* A determinant that is small beside its own terms is rounding noise. */
    vec3 a = vec3_abs(y), b = vec3_abs(z);
    vec3 terms = {a.y * b.z + a.z * b.y, a.z * b.x + a.x * b.z, a.x * b.y + a.y * b.x};
    bool regular = fabs(determinant) > 0x1p-44 * vec3_dot(vec3_abs(x), terms);
    for (int row = 0; row < 3 && regular; row++) {
        vec3 c = cofactors[row];
        vec3 inverse = {c.x / determinant, c.y / determinant, c.z / determinant};
        vec3_store(made.inverse[row], inverse);
        regular = vec3_max_abs(inverse) <= max_factor;
    }
    if (!regular)
        memset(made.inverse, 0, sizeof made.inverse);
    made.singular = !regular;
    made.mirrored = regular && determinant < 0;
    *transform = made;
    return true;
}

bool octray_placement_from_parts(octray_transform *transform, const double scale[3],
                                 const double rotation[4], const double position[3],
                                 octray_error *error) {
    double largest = max_double(vec3_max_abs(vec3_load(rotation)), fabs(rotation[3]));
    if (largest == 0)
        return octray_fail(error, OCTRAY_INVALID,
                           "the rotation is all zeros; no rotation is [0,0,0,1]");
    /* Dividing by the largest part makes quarter turns exact. */
    double x = rotation[0] / largest, y = rotation[1] / largest;
    double z = rotation[2] / largest, w = rotation[3] / largest;
    double k = 2 / (x * x + y * y + z * z + w * w);
    double turn[3][3] = {
        {1 - k * (y * y + z * z), k * (x * y - z * w), k * (x * z + y * w)},
        {k * (x * y + z * w), 1 - k * (x * x + z * z), k * (y * z - x * w)},
        {k * (x * z - y * w), k * (y * z + x * w), 1 - k * (x * x + y * y)},
    };
    double rows[12];
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            rows[4 * row + column] = turn[row][column] * scale[column];
        rows[4 * row + 3] = position[row];
    }
    return octray_placement_from_rows(transform, rows, error);
}

bool octray_transform_check_regular(const octray_transform *transform, octray_error *error) {
    return !transform->singular ||
           octray_fail(error, OCTRAY_INVALID,
                       "the transform is singular: it flattens the mesh, as a scale of 0 does");
}

bool octray_transform_from_rows(octray_transform *transform, const double rows[12],
                                octray_error *error) {
    return octray_placement_from_rows(transform, rows, error) &&
           octray_transform_check_regular(transform, error);
}

bool octray_transform_from_parts(octray_transform *transform, const double scale[3],
                                 const double rotation[4], const double position[3],
                                 octray_error *error) {
    return octray_placement_from_parts(transform, scale, rotation, position, error) &&
           octray_transform_check_regular(transform, error);
}

octray_transform octray_transform_compose(const octray_transform *outer,
                                          const octray_transform *inner) {
    if (outer->identity || inner->identity)
        return outer->identity ? *inner : *outer;
    octray_transform both = {.mirrored = outer->mirrored != inner->mirrored,
                             .singular = outer->singular || inner->singular};
    for (int row = 0; row < 3; row++) {
        vec3_store(both.linear[row],
                   matrix_apply_transposed(inner->linear, vec3_load(outer->linear[row])));
        vec3_store(both.inverse[row],
                   matrix_apply_transposed(outer->inverse, vec3_load(inner->inverse[row])));
    }
    vec3_store(both.position, point_to_world(outer, vec3_load(inner->position)));
    return both;
}
