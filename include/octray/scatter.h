/* Placing points on a surface. Lengths, areas and directions are in world space. A scatter's points
 * and their order follow from the view and the options alone, on any host and in any release. */
#ifndef OCTRAY_SCATTER_H
#define OCTRAY_SCATTER_H

#include "octray/scene.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Both ends belong to it. */
typedef struct octray_range {
    double min, max;
} octray_range;

typedef enum octray_amount {
    OCTRAY_BY_COUNT,
    OCTRAY_BY_DENSITY,
    OCTRAY_BY_FILLING, /* until `min_distance` leaves no room */
} octray_amount;

typedef enum octray_weights_kind {
    OCTRAY_WEIGHTS_NONE,
    OCTRAY_WEIGHTS_VERTEX, /* this and the next need a scene of one model */
    OCTRAY_WEIGHTS_TRIANGLE,
    OCTRAY_WEIGHTS_COLOR,
    OCTRAY_WEIGHTS_MAP,
} octray_weights_kind;

/* What the density is multiplied by, from place to place. */
typedef struct octray_weights {
    octray_weights_kind kind;
    const double *values; /* finite and not negative: per vertex, per triangle, or a map's rows */
    size_t count;
    size_t channel; /* of the colour: 0 for red to 3 for alpha */
    /* A map is bilinear, and 0 outside. A row runs along the first axis (0 for x to 2 for z). The
     * first value lies at `min` and the last at `max`. */
    size_t columns, axes[2];
    double min[2], max[2];
} octray_weights;

/* All that is nearer than `radius` to a line segment. With equal ends it is a ball. */
typedef struct octray_capsule {
    double from[3], to[3], radius;
} octray_capsule;

typedef struct octray_scatter_options {
    uint64_t seed;
    octray_amount amount;
    size_t count;
    double density;      /* points per unit of area, before spacing */
    double min_distance; /* 0 for none */
    bool even;           /* blue noise in place of independent points */

    double up[3];
    octray_range slope;        /* in degrees from `up` */
    octray_range height;       /* along `up` */
    const char *const *groups; /* NULL for the whole surface */
    size_t group_count;
    octray_weights weights;
    const octray_capsule *avoid;
    size_t avoid_count;
    bool exposed; /* only where the front of the surface has a way out to open space */
    /* NULL, or keep only the points from `min` up to but not including `max`. */
    const octray_box *region;

    /* For `octray_scatter_orient`. */
    double align;     /* from 0, upright, to 1, along the normal */
    octray_range yaw; /* in degrees about `up` */
    octray_range scale;

    size_t max_points; /* the limit "rows" */
    size_t max_work;   /* the limit "work": triangles, candidate points and rays together */

    double tolerance; /* unless 0, `exposed` takes faces this near for touching */
} octray_scatter_options;

/* No points, no filters and no limits; y is up, and the yaw is a full turn. */
octray_scatter_options octray_scatter_defaults(void);

typedef struct octray_scatter octray_scatter;

typedef struct octray_scatter_facts {
    size_t count;
    double area;         /* of the triangles that `slope` and `groups` leave; NaN with a region */
    const char *warning; /* why there are fewer points than asked for, or NULL */
} octray_scatter_facts;

/* Keeps `view`, which must outlive the scatter, but nothing that `options` points to. An invalid
 * option's error has a pointer such as "/slope". Filters that leave a sliver too thin to find
 * points in are invalid too. */
octray_scatter *octray_scatter_create(const octray_view *view,
                                      const octray_scatter_options *options,
                                      const octray_host *host, octray_error *error);

/* `scatter` may be NULL. */
void octray_scatter_destroy(octray_scatter *scatter, const octray_host *host);

/* Lives as long as the scatter. */
const octray_scatter_facts *octray_scatter_describe(const octray_scatter *scatter);

/* Writes `count` points, from the row `first` on. Rows are in order of arrival, so asking for more
 * of a scatter that is not even only appends. An ID is below 2^53, and stays with its point through
 * such growth and in any region; `ids` may be NULL. Allocates nothing; safe to call from many
 * threads. */
void octray_scatter_read(const octray_scatter *scatter, size_t first, size_t count,
                         octray_spot *spots, int64_t *ids);

/* For points that were read: unit quaternions (x, y, z, w) that yaw about `up` and then tilt it
 * toward the normal, and scales. Either may be NULL. Allocates nothing; safe from many threads. */
void octray_scatter_orient(const octray_scatter *scatter, const octray_spot *spots, size_t count,
                           double (*rotations)[4], double *scales);

#ifdef __cplusplus
}
#endif
#endif
