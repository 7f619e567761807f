/* Affine maps from object space to world space. Plain values: they own nothing, and any thread may
 * use them. */
#ifndef OCTRAY_TRANSFORM_H
#define OCTRAY_TRANSFORM_H

#include "octray/error.h"

#ifdef __cplusplus
extern "C" {
#endif

/* world = linear * object + position. Make one with the functions below. */
typedef struct octray_transform {
    double linear[3][3];
    double position[3];
    double inverse[3][3]; /* of `linear` */
    bool mirrored;
    bool identity;
    bool singular; /* it flattens what it moves, and `inverse` is all zeros */
} octray_transform;

octray_transform octray_transform_identity(void);

/* From the top three rows of a 4x4 matrix, row by row. A singular or non-finite one is invalid. */
bool octray_transform_from_rows(octray_transform *transform, const double rows[12],
                                octray_error *error);

/* Scales, then rotates by the quaternion x, y, z, w (of any length but zero), then moves. */
bool octray_transform_from_parts(octray_transform *transform, const double scale[3],
                                 const double rotation[4], const double position[3],
                                 octray_error *error);

/* As those two, for an instance, whose transform may be singular. It then keeps its index, and is
 * never hit or sampled. */
bool octray_placement_from_rows(octray_transform *transform, const double rows[12],
                                octray_error *error);
bool octray_placement_from_parts(octray_transform *transform, const double scale[3],
                                 const double rotation[4], const double position[3],
                                 octray_error *error);

/* Fails if the transform is singular. */
bool octray_transform_check_regular(const octray_transform *transform, octray_error *error);

/* Applies `inner`, then `outer`. */
octray_transform octray_transform_compose(const octray_transform *outer,
                                          const octray_transform *inner);

#ifdef __cplusplus
}
#endif
#endif
