/* The singular value decomposition by one-sided Jacobi rotations (Hestenes 1958). */
#include "wire/export/trs.h"

#include "math/vec3.h"

enum {
    MOST_SWEEPS = 30
};

/* Of the angle between two axes. Less is what a float32 matrix has from rounding. */
static const double least_shear_cosine = 1e-6;

static bool are_skew(vec3 a, vec3 b, double cosine) {
    return fabs(vec3_dot(a, b)) > cosine * vec3_length(a) * vec3_length(b);
}

static bool is_sheared(const vec3 axes[3], double cosine) {
    return are_skew(axes[0], axes[1], cosine) || are_skew(axes[1], axes[2], cosine) ||
           are_skew(axes[2], axes[0], cosine);
}

static void turn_pair(vec3 *a, vec3 *b, double cosine, double sine) {
    vec3 first = vec3_mul_add(vec3_scale(*a, cosine), *b, -sine);
    *b = vec3_mul_add(vec3_scale(*b, cosine), *a, sine);
    *a = first;
}

/* Turns `axes` until they are at right angles, and `turned` along with them. */
static void orthogonalize(vec3 axes[3], vec3 turned[3]) {
    for (int sweep = 0; sweep < MOST_SWEEPS && is_sheared(axes, 0x1p-50); sweep++)
        for (int i = 0; i < 3; i++) {
            int k = (i + 1) % 3;
            if (!are_skew(axes[i], axes[k], 0x1p-50))
                continue;
            double cotangent = (vec3_dot(axes[k], axes[k]) - vec3_dot(axes[i], axes[i])) /
                               (2 * vec3_dot(axes[i], axes[k]));
            double tangent =
                copysign(1, cotangent) / (fabs(cotangent) + sqrt(1 + cotangent * cotangent));
            double cosine = 1 / sqrt(1 + tangent * tangent);
            turn_pair(&axes[i], &axes[k], cosine, cosine * tangent);
            turn_pair(&turned[i], &turned[k], cosine, cosine * tangent);
        }
}

/* Each row of this table is the quaternion times one of its own parts, and the largest part gives
 * the most exact (Shepperd 1978). */
static void rotation_of_axes(const vec3 axes[3], double rotation[4]) {
    vec3 x = axes[0], y = axes[1], z = axes[2];
    const double rows[4][4] = {
        {1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y},
        {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
        {z.x + x.z, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
        {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z},
    };
    int best = 3;
    for (int i = 0; i < 3; i++)
        best = rows[i][i] > rows[best][best] ? i : best;
    const double *row = rows[best];
    double length = sqrt(vec3_dot(vec3_load(row), vec3_load(row)) + row[3] * row[3]);
    for (int i = 0; i < 4; i++)
        rotation[i] = row[i] / length;
}

/* A mirror goes to the axis that leaves the least rotation. */
static void split_axes(vec3 axes[3], node_trs *trs) {
    for (int i = 0; i < 3; i++) {
        trs->scale[i] = vec3_length(axes[i]);
        axes[i] = vec3_normalize(axes[i]);
    }
    if (vec3_dot(axes[0], vec3_cross(axes[1], axes[2])) < 0) {
        int flipped = axes[0].x <= min_double(axes[1].y, axes[2].z) ? 0
                      : axes[1].y <= axes[2].z                      ? 1
                                                                    : 2;
        trs->scale[flipped] = -trs->scale[flipped];
        axes[flipped] = vec3_scale(axes[flipped], -1);
    }
    rotation_of_axes(axes, trs->rotation);
}

bool trs_decompose(const double matrix[3][3], node_trs *outer, node_trs *inner) {
    vec3 axes[3], turned[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (int i = 0; i < 3; i++)
        axes[i] = (vec3){matrix[0][i], matrix[1][i], matrix[2][i]};
    bool needs_two = is_sheared(axes, least_shear_cosine);
    *inner = trs_identity();
    if (needs_two) {
        orthogonalize(axes, turned);
        rotation_of_axes(turned, inner->rotation);
        inner->rotation[3] = -inner->rotation[3]; /* the inverse */
    }
    split_axes(axes, outer);
    return needs_two;
}
