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
    OCTRAY_WEIGHTS_MASK,    /* laid out as a map is, with its first row at `min` */
    OCTRAY_WEIGHTS_UV_MASK, /* laid out as a texture is, and repeated */
    OCTRAY_WEIGHTS_NOISE,   /* clumps and clearings, from 0 to 1 */
} octray_weights_kind;

enum {
    OCTRAY_MAX_WEIGHTS = 16,
    OCTRAY_MAX_LAYERS = 64,
};

typedef enum octray_sample_type {
    OCTRAY_SAMPLE_UINT8,
    OCTRAY_SAMPLE_UINT16,
    OCTRAY_SAMPLE_FLOAT, /* from 0 to 1 */
} octray_sample_type;

/* Row by row, from the top. */
typedef struct octray_pixels {
    const void *samples;
    octray_sample_type type;
    uint32_t width, height;
    size_t channels; /* 1 to 4: grey, grey and alpha, RGB or RGBA */
    size_t stride;   /* samples from a pixel to the next, or 0 for `channels` */
} octray_pixels;

/* A picture to weigh by, from 0 to 1 in 16 bits. Any number of scatters may use one at once. */
typedef struct octray_mask octray_mask;

/* Copies the pixels. */
octray_mask *octray_mask_create(const octray_pixels *pixels, const octray_host *host,
                                octray_error *error);

/* `mask` may be NULL. */
void octray_mask_destroy(octray_mask *mask, const octray_host *host);
size_t octray_mask_bytes(const octray_mask *mask);

/* What the density is multiplied by, from place to place. */
typedef struct octray_weights {
    octray_weights_kind kind;
    const double *values; /* finite and not negative: per vertex, per triangle, or a map's rows */
    size_t count;
    size_t channel; /* of the colour or the mask: 0 for red to 3 for alpha */
    /* A map is bilinear, and 0 outside. A row runs along the first axis (0 for x to 2 for z). The
     * first value lies at `min` and the last at `max`. */
    size_t columns, axes[2];
    double min[2], max[2];
    const octray_mask *mask;
    double size;   /* of the noise's clumps */
    bool has_seed; /* or else the noise follows the scatter's */
    uint64_t seed;
} octray_weights;

/* All that is nearer than `radius` to a line segment. With equal ends it is a ball. */
typedef struct octray_capsule {
    double from[3], to[3], radius;
} octray_capsule;

/* On the map a point has two numbers: x and z, x and y, or y and z, for an `up` along y, z or x. */
typedef enum octray_obstacle_kind {
    OCTRAY_OBSTACLE_PATH,     /* in space; one point makes a ball */
    OCTRAY_OBSTACLE_MAP_PATH, /* at any height */
    OCTRAY_OBSTACLE_POLYGON,  /* on the map, by the even-odd rule */
    OCTRAY_OBSTACLE_VIEW,     /* all that has one of its triangles straight above */
} octray_obstacle_kind;

/* No point is within `radius` of it. From there the density returns linearly over `falloff`. */
typedef struct octray_obstacle {
    octray_obstacle_kind kind;
    const double *points;
    size_t count;
    const octray_view *view;
    double radius, falloff;
} octray_obstacle;

/* What a triangle's points follow. */
typedef enum octray_anchor {
    OCTRAY_ANCHOR_INDEX,
    /* Its corners in the world, in any order, so equal triangles count once. Needs a density or a
     * spacing, and not `even`. */
    OCTRAY_ANCHOR_POSITION,
} octray_anchor;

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

    const octray_weights *more_weights; /* multiply `weights`; OCTRAY_MAX_WEIGHTS in all */
    size_t more_weight_count;
    const octray_obstacle *obstacles; /* avoided too; errors point at "/avoid" */
    size_t obstacle_count;
    octray_anchor anchor;
    octray_range tilt; /* degrees of lean, in a random direction */
    /* Depth along `up`. Filters and spacing go by the spot, and `region` by the sunk point. */
    octray_range sink;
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

typedef struct octray_layer {
    const char *name; /* unlike any other's; the layer's seed comes from it and the options' */
    /* `region` is not read. In a fill the weights thin the points, and `radius` may stand in for
     * `min_distance`. `max_points` holds for this layer and the earlier ones together. */
    octray_scatter_options options;
    double radius; /* times a point's scale, its footprint: a ball that overlaps no other */
    /* Unless the distance is 0, points lie within it of a point of that earlier layer. */
    size_t near_layer;
    double near_distance;
} octray_layer;

/* The same for up to OCTRAY_MAX_LAYERS layers, of which none depends on a later one. Rows go layer
 * by layer, and the whole has no area and no warning. `region` may be NULL. Errors have pointers
 * such as "/layers/1/slope". */
octray_scatter *octray_scatter_create_layers(const octray_view *view, const octray_layer *layers,
                                             size_t count, const octray_box *region,
                                             const octray_host *host, octray_error *error);

/* `scatter` may be NULL. */
void octray_scatter_destroy(octray_scatter *scatter, const octray_host *host);

/* Lives as long as the scatter. */
const octray_scatter_facts *octray_scatter_describe(const octray_scatter *scatter);
const octray_scatter_facts *octray_scatter_describe_layer(const octray_scatter *scatter,
                                                          size_t layer);

/* Writes `count` points, from the row `first` on. Rows are in order of arrival, so asking for more
 * of a scatter that is not even only appends. An ID is below 2^53, and stays with its point through
 * such growth and in any region; `ids` may be NULL. Allocates nothing; safe to call from many
 * threads. */
void octray_scatter_read(const octray_scatter *scatter, size_t first, size_t count,
                         octray_spot *spots, int64_t *ids);

/* For points that were read from a scatter without layers: unit quaternions (x, y, z, w) that yaw
 * about `up` and then tilt it toward the normal, and scales. Either may be NULL. Allocates nothing;
 * safe from many threads. */
void octray_scatter_orient(const octray_scatter *scatter, const octray_spot *spots, size_t count,
                           double (*rotations)[4], double *scales);

/* Any may be NULL. */
typedef struct octray_placement_columns {
    int32_t *layer;
    double (*rotation)[4], *scale;
    double (*point)[3]; /* holds the spots' points already, and they are sunk */
} octray_placement_columns;

/* The same and more for any scatter. `spots` were read from the row `first` on. */
void octray_scatter_place(const octray_scatter *scatter, size_t first, size_t count,
                          const octray_spot *spots, const octray_placement_columns *columns);

#ifdef __cplusplus
}
#endif
#endif
