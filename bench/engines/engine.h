/* Ray casters behind one interface, so that the benchmark times each on the same arrays. All work
 * on the calling thread, and abort when memory runs out. Add a member only at a struct's end: an
 * older commit's engines are given the same ones. */
#ifndef BENCH_ENGINE_H
#define BENCH_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct engine_input {
    const float (*vertices)[3]; /* followed by a spare float */
    size_t vertex_count;
    const uint32_t (*triangles)[3];
    size_t triangle_count;
    const float (
        *matrices)[12]; /* an instance each, row by row; with none, the mesh stands alone */
    size_t instance_count;
    bool robust, high_quality; /* for Embree */
    size_t hidden_triangles;   /* for ours: the first ones form a group, which is left out */
} engine_input;

/* A miss has an infinite distance. An any-hit query sets only the distance, to 0 for a hit. */
typedef struct engine_hit {
    float distance, u, v;
    int32_t triangle;
} engine_hit;

typedef struct engine_job {
    const float (*rays)[6]; /* an origin and a unit direction */
    size_t count;           /* a multiple of 16 */
    engine_hit *hits;
    bool any;
    uint8_t packet_size; /* for Embree: 0, 8 or 16 */
    bool coherent;       /* for Embree */
    /* For ours. With either of the last two, only distances are set: to the count of crossings. */
    bool skip_self, cull_back, count_crossings, list_crossings;
} engine_job;

/* The input's arrays must outlive what is built from them. */
typedef void *engine_build(const engine_input *input);
typedef void engine_cast(void *built, const engine_job *job);
typedef void engine_destroy(void *built);

engine_build ours_build, embree_build, textbook_build;
engine_cast ours_cast, embree_cast, textbook_cast;
engine_destroy ours_destroy, embree_destroy, textbook_destroy;

size_t ours_octree_bytes(void *built);

/* If not, Embree casts such a packet as single rays. */
bool embree_has_packets_of_16(void);

#endif
