/* The octree: what papers call an 8-wide bounding volume hierarchy (BVH). A node has up to eight
 * children, each with a box that fits its content.
 *
 * It is stored in float32, in a frame of its own, and only ever filters: a kernel uses it to find
 * the few triangles that can matter, and whatever it cannot decide within its error bounds is
 * decided in double precision on the mesh. So answers do not depend on the kernel. */
#ifndef GEOMETRY_OCTREE_OCTREE_H
#define GEOMETRY_OCTREE_OCTREE_H

#include <assert.h>

#include "geometry/octree/median_scale.h"
#include "octray/isa.h"
#include "octray/model.h"

enum {
    OCTREE_WIDTH = 8,
    OCTREE_MAX_ROOTS = 2,
    OCTREE_MAX_DEPTH = 24, /* in nodes, from the root to a leaf */
    /* Each level leaves at most seven siblings waiting, and a push stores a whole vector. */
    OCTREE_STACK_SIZE = OCTREE_MAX_DEPTH * (OCTREE_WIDTH - 1) + 2 * OCTREE_WIDTH,
};

/* A child. The low four bits are its kind: 0 for a node, 1 to 8 for a leaf of that many triangles,
 * or one of the two below. The rest is where it starts in the tree's `data`, in units of 8 bytes,
 * or an instance's index. The root is a node, and its reference is 0. */
typedef uint32_t octree_ref;

enum {
    OCTREE_KIND_BITS = 4,
    OCTREE_KIND_MASK = 15,
    OCTREE_NODE = 0,
    OCTREE_INSTANCE = 14,
    OCTREE_NOTHING = 15,
    OCTREE_UNIT = 8,
};

typedef struct octree_node {
    /* [axis][0 for min, 1 for max][child]. Used children come first; the rest have min above max.
     * Each plane is moved out by OCTREE_BOX_PADDING times its own coordinate or more, plus the
     * tree's error bound. */
    float planes[3][2][OCTREE_WIDTH];
    octree_ref children[OCTREE_WIDTH]; /* the likeliest to stop a ray comes last */
    /* By a direction's sign bits (x is bit 0): the children from last met to first met, three bits
     * each, starting at the low end. */
    uint32_t orders[8];
} octree_node;

/* Covers the float32 rounding of a vertex and of the slab test. A ray allows as much for its own.
 */
#define OCTREE_BOX_PADDING 0x1p-20F

/* In the frame, this is far outside every box. */
#define OCTREE_NEAR 16.0

/* Above the tolerances of double-precision tests, relative to the coordinates that they meet. */
#define OCTREE_EXACT_ERROR 0x1p-41

#define OCTREE_LEAST_ERROR_BOUND 0x1p-59 /* its square is still an ordinary float */

/* A leaf of n triangles is ten rows of n values: x of the corners a, b and c, then y, then z, then
 * the triangles' IDs. Reading eight lanes from any row is safe. An ID is an index plus a bias that
 * makes its bits those of an ordinary float, because spare lanes do arithmetic on them, and on some
 * CPUs a subnormal costs a hundred cycles. */
enum {
    OCTREE_LEAF_ROWS = 10,
    OCTREE_TRIANGLE_BYTES = OCTREE_LEAF_ROWS * sizeof(float),
    OCTREE_ID_BIAS = 0x3c000000,
};

/* A long triangle may be split: several leaves then hold it, each with a box around one piece, and
 * its ID has this bit. A query that must meet each triangle once passes over pieces, and also walks
 * a second root, under which the split triangles are whole. */
#define OCTREE_ID_PIECE 0x80000000U
#define OCTREE_UNSPLIT_ROOT ((octree_ref)(sizeof(octree_node) / OCTREE_UNIT << OCTREE_KIND_BITS))

typedef struct octree {
    char *data;  /* all nodes, the roots first, and then all leaves */
    char *block; /* owns `data`, and may begin with room that the nodes did not need */
    /* frame = (object - origin) * scale. The origin is where the triangles are densest, and the
     * scale is a power of two that keeps frame coordinates within 1. */
    vec3 origin;
    double scale;
    double near; /* in object space: rays from farther away are first advanced to the origin */
    float error_bound;      /* in the frame: how far double-precision tests may stray from the exact
                               answer */
    vec3 centre, half_size; /* of a box around all, in object space, with room for rounding */
    median_scale median;    /* of its primitives, in object space */
    octray_octree_facts facts;
    bool has_pieces; /* and so a second root */
} octree;

/* Over the triangles whose entry in `areas` is above zero; `bounds` holds them all. Every
 * instruction set builds the same tree. */
bool octree_init_triangles(octree *tree, const octray_mesh *mesh, const double *areas,
                           const octray_box *bounds, octray_isa isa, const octray_host *host,
                           octray_error *error);

/* Over the boxes that are not empty, each of which becomes a child of the kind OCTREE_INSTANCE. */
bool octree_init_boxes(octree *tree, const octray_box *boxes, size_t count,
                       const octray_box *bounds, const octray_host *host, octray_error *error);

/* Two steps of that, for a frame that the caller chooses. The first needs the tree's origin, and
 * sets its scale and the box around all. */
void octree_enclose(octree *tree, const octray_box *bounds);
bool octree_build_boxes(octree *tree, const octray_box *boxes, size_t count,
                        const octray_host *host, octray_error *error);

void octree_finish(octree *tree, const octray_host *host);

static inline unsigned octree_kind(octree_ref ref) {
    return ref & OCTREE_KIND_MASK;
}

static inline size_t octree_instance(octree_ref ref) {
    assert(octree_kind(ref) == OCTREE_INSTANCE);
    return ref >> OCTREE_KIND_BITS;
}

static inline const void *octree_child(const char *data, octree_ref ref) {
    return data + (size_t)(ref >> OCTREE_KIND_BITS) * OCTREE_UNIT;
}

/* A node is four cache lines. A leaf starts anywhere, and may reach into a sixth. */
static inline void octree_prefetch(const char *data, octree_ref ref) {
    const char *child = octree_child(data, ref);
#pragma GCC unroll 4
    for (size_t offset = 0; offset < sizeof(octree_node); offset += 64)
        __builtin_prefetch(child + offset);
    __builtin_prefetch(child + octree_kind(ref) * 32);
    __builtin_prefetch(child + octree_kind(ref) * 39);
}

/* Below `facts.nodes`, and above the parent's: for tables with a row per node. */
static inline size_t octree_node_index(octree_ref ref) {
    return (size_t)(ref >> OCTREE_KIND_BITS) * OCTREE_UNIT / sizeof(octree_node);
}

static inline const float *octree_leaf_row(const char *data, octree_ref leaf, size_t axis,
                                           size_t corner) {
    return (const float *)octree_child(data, leaf) + (axis * 3 + corner) * octree_kind(leaf);
}

static inline const uint32_t *octree_leaf_prim_ids(const char *data, octree_ref leaf) {
    return (const uint32_t *)octree_leaf_row(data, leaf, 3, 0);
}

static inline uint32_t octree_triangle_of(uint32_t prim_id) {
    return (prim_id & ~OCTREE_ID_PIECE) - OCTREE_ID_BIAS;
}

static inline bool octree_leaf_has_piece(const char *data, octree_ref leaf, size_t lane) {
    return octree_leaf_prim_ids(data, leaf)[lane] & OCTREE_ID_PIECE;
}

static inline uint32_t octree_leaf_triangle(const char *data, octree_ref leaf, size_t lane) {
    assert(lane < octree_kind(leaf) && octree_kind(leaf) <= OCTREE_WIDTH);
    return octree_triangle_of(octree_leaf_prim_ids(data, leaf)[lane]);
}

/* In object space, most coordinates are below this. */
static inline double octree_usual_reach(const octree *tree) {
    return vec3_max_abs(tree->origin) + tree->near;
}

static inline vec3 octree_to_frame(const octree *tree, vec3 point) {
    return vec3_scale(vec3_sub(point, tree->origin), tree->scale);
}

static inline vec3 octree_from_frame(const octree *tree, vec3 point) {
    return vec3_mul_add(tree->origin, point, 1 / tree->scale);
}

/* A used child's padded box, in object space. */
static inline octray_box octree_child_box(const octree *tree, const octree_node *node,
                                          size_t child) {
    const float(*p)[2][OCTREE_WIDTH] = node->planes;
    octray_box box;
    vec3_store(box.min,
               octree_from_frame(tree, (vec3){p[0][0][child], p[1][0][child], p[2][0][child]}));
    vec3_store(box.max,
               octree_from_frame(tree, (vec3){p[0][1][child], p[1][1][child], p[2][1][child]}));
    return box;
}

#endif
