/* Each edge is hashed by the positions of its ends, and all hashes are combined by exclusive or, so
 * that edges met an even number of times cancel. A closed mesh always gives zero, and any other
 * does so with a chance of about one in 2^64. Nothing needs sorting or welding. */
#include <stdatomic.h>

#include "geometry/position_hash.h"
#include "octray/mesh.h"

enum {
    GRAIN = 1 << 15
};

typedef struct border_search {
    const octray_mesh *mesh;
    uint64_t *vertex_hashes;
    _Atomic uint64_t border;
} border_search;

static void hash_vertices(void *argument, size_t first, size_t end) {
    const border_search *search = argument;
    for (size_t i = first; i < end; i++)
        search->vertex_hashes[i] = position_hash(vec3_load(search->mesh->positions[i]), 0);
}

/* The same in both directions, and nothing for an edge of no length. The ends are well mixed
 * already, so one folded product will do. */
static uint64_t edge_hash(uint64_t from, uint64_t to) {
    unsigned __int128 product = (unsigned __int128)from * to;
    return from == to ? 0 : (uint64_t)product ^ (uint64_t)(product >> 64);
}

static void cancel_edges(void *argument, size_t first, size_t end) {
    border_search *search = argument;
    const uint64_t *hashes = search->vertex_hashes;
    uint64_t border = 0;
    for (size_t i = first; i < end; i++) {
        const uint32_t *corners = search->mesh->triangles[i];
        uint64_t a = hashes[corners[0]], b = hashes[corners[1]], c = hashes[corners[2]];
        border ^= edge_hash(a, b) ^ edge_hash(b, c) ^ edge_hash(c, a);
    }
    atomic_fetch_xor(&search->border, border);
}

bool octray_mesh_is_closed(const octray_mesh *mesh, bool *closed, const octray_host *host,
                           octray_error *error) {
    border_search search = {.mesh = mesh};
    search.vertex_hashes = octray_allocate(host, mesh->vertex_count, sizeof(uint64_t), error);
    bool ok = search.vertex_hashes &&
              octray_run_ranges(host, mesh->vertex_count, GRAIN, hash_vertices, &search, error) &&
              octray_run_ranges(host, mesh->triangle_count, GRAIN, cancel_edges, &search, error);
    octray_free(host, search.vertex_hashes);
    *closed = ok && search.border == 0;
    return ok;
}
