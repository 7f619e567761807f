/* Shells grow by union-find, whose links also say whether two triangles are wound alike. */
#include "geometry/solid/shells.h"

enum {
    GRAIN = 1 << 14,
    MOST_TO_PAIR = 16, /* triangles at one edge */
    LEAD = 16,         /* triangles; in many files their vertices lie anywhere */
};

static void label_set(const shell_set *shells, size_t node, uint32_t label) {
    atomic_store_explicit(&shells->labels[node], label, memory_order_relaxed);
}

/* Twice the node's root, plus one if it runs against that. Halves the path, which other threads may
 * do at once. */
static inline uint32_t find_root(const shell_set *shells, size_t node) {
    for (uint32_t against = 0;;) {
        uint32_t parent = shells_label(shells, node), next = shells_label(shells, parent / 2);
        uint32_t skip = next ^ (parent & 1);
        if (next / 2 == parent / 2)
            return skip ^ against;
        label_set(shells, node, skip);
        against ^= skip & 1;
        node = skip / 2;
    }
}

/* The lower root stays, so the outcome does not depend on the order. False if they are joined
 * already, and the other way. */
static inline bool unite(const shell_set *shells, size_t first, size_t second, bool against) {
    for (;;) {
        uint32_t a = find_root(shells, first), b = find_root(shells, second) ^ against;
        if (a / 2 == b / 2)
            return a == b;
        uint32_t low = a < b ? a : b, high = a < b ? b : a, unjoined = high & ~1U;
        if (atomic_compare_exchange_weak(&shells->labels[high / 2], &unjoined, low ^ (high & 1)))
            return true;
    }
}

static void label_vertices(void *argument, size_t first, size_t end) {
    const shell_set *shells = argument;
    for (size_t v = first; v < end; v++)
        label_set(shells, v, shells->edges.is_plain[v] ? (uint32_t)(2 * v) : NO_LABEL);
}

static void unite_plain_vertices(void *argument, size_t first, size_t end) {
    const shell_set own = *(const shell_set *)argument, *shells = &own;
    for (size_t t = first; t < end; t++) {
        const uint32_t *corners = shells->edges.triangles[t];
        for (size_t k = 0; t + LEAD < end && k < 3; k++)
            __builtin_prefetch((const void *)&shells->labels[corners[3 * LEAD + k]]);
        if (is_collapsed(corners))
            continue;
        size_t node = shells_node(shells, t);
        if (node >= shells->edges.mesh->vertex_count) {
            label_set(shells, node, (uint32_t)(2 * node));
            shells->states[t].is_loose = true;
            continue;
        }
        for (size_t k = 1; k < 3; k++) {
            uint32_t label = shells_label(shells, corners[k]);
            if (label != NO_LABEL && label != shells_label(shells, node))
                unite(shells, node, corners[k], false);
        }
    }
}

bool shells_visit_edges(shell_set *shells, edge_visitor *visit, const octray_host *host,
                        octray_error *error) {
    const edge_table *edges = &shells->edges;
    for (size_t first = 0, end, step = 0; first < edges->count; first = end) {
        end = edges_run_end(edges, first);
        visit(shells, edges->listed + first, end - first);
        if (!keep_going_at(++step, host, error))
            return false;
    }
    return true;
}

static void choose_among_copies(shell_set *shells, const half_edge *copies, size_t count) {
    size_t rising = 0, chosen = 0;
    for (size_t i = 0; i < count; i++)
        rising += shells_edge_ends(shells, copies[i]).rises;
    while (2 * rising != count &&
           shells_edge_ends(shells, copies[chosen]).rises != (2 * rising > count))
        chosen++;
    for (size_t i = 0; i < count; i++)
        shells->states[copies[i] / 3].is_repeat = i != chosen;
    triangle_state *state = &shells->states[copies[chosen] / 3];
    state->repeats = count <= UINT8_MAX ? (uint8_t)(count - 1) : UINT8_MAX;
    state->is_tied = 2 * rising == count;
    shells->has_disagreements = true;
}

/* Two copies that share a plain vertex are a shell of their own, which encloses nothing. */
static void mark_repeats(shell_set *shells, const half_edge *run, size_t count) {
    for (size_t first = 0, end; first < count; first = end) {
        uint32_t opposite = shells_edge_ends(shells, run[first]).opposite;
        for (end = first + 1;
             end < count && shells_edge_ends(shells, run[end]).opposite == opposite;)
            end++;
        if (end - first > 1 && !shells->edges.is_plain[opposite])
            choose_among_copies(shells, run + first, end - first);
    }
}

static void link_across(shell_set *shells, half_edge a, half_edge b) {
    bool against = shells_edge_ends(shells, a).rises == shells_edge_ends(shells, b).rises;
    shells->has_disagreements |= against;
    shells->has_twists |=
        !unite(shells, shells_node(shells, a / 3), shells_node(shells, b / 3), against);
    shells->states[a / 3].is_linked = shells->states[b / 3].is_linked = true;
}

/* Parts that touch mostly have vertices of their own in the file, which tell whose is whose. */
static void link_by_file_vertices(shell_set *shells, const half_edge *singles, size_t count) {
    uint32_t(*given)[3] = shells->edges.mesh->triangles;
    for (size_t i = 0; i < count; i++) {
        size_t matches = 0, partner = 0;
        for (size_t k = 0; k < count; k++)
            if (k != i && is_same_edge(ends_in(given, singles[i]), ends_in(given, singles[k]))) {
                matches++;
                partner = k;
            }
        if (matches == 1 && partner > i)
            link_across(shells, singles[i], singles[partner]);
    }
}

/* Where a doubled wall meets the surface, the surface goes on across it. */
static void link_neighbours(shell_set *shells, const half_edge *run, size_t count) {
    half_edge kept[2], singles[MOST_TO_PAIR];
    size_t kept_count = 0, single_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (shells->states[run[i] / 3].is_repeat)
            continue;
        kept[kept_count++ % 2] = run[i];
        if (shells_is_single(shells, run[i] / 3))
            singles[single_count++ % MOST_TO_PAIR] = run[i];
    }
    shells->has_odd_edges |= count % 2 != 0;
    if (kept_count == 1)
        shells->states[kept[0] / 3].has_border = true;
    else if (kept_count == 2)
        link_across(shells, kept[0], kept[1]);
    else if (single_count == 2)
        link_across(shells, singles[0], singles[1]);
    else if (single_count <= MOST_TO_PAIR)
        link_by_file_vertices(shells, singles, single_count);
}

static unsigned count_least_copies(const shell_set *shells) {
    unsigned least = UINT8_MAX;
    for (size_t t = 0; t < shells->edges.mesh->triangle_count && least > 1; t++) {
        const triangle_state *state = &shells->states[t];
        if (!state->is_repeat && !is_collapsed(shells->edges.triangles[t]) &&
            state->repeats < least)
            least = state->repeats + 1U;
    }
    return least;
}

typedef struct numbering {
    shell_set *shells;
    size_t capacity;
    const octray_host *host;
    octray_error *error;
} numbering;

/* A parent comes before its children, and so has its shell already. */
static inline bool number_node(numbering *job, size_t node, uint32_t vertex) {
    shell_set *shells = job->shells;
    uint32_t parent = shells_label(shells, node);
    if (parent / 2 != node) {
        label_set(shells, node, shells_label(shells, parent / 2) ^ (parent & 1));
        return true;
    }
    if (!octray_grow(job->host, &shells->items, &job->capacity, shells->count + 1, sizeof(shell),
                     job->error))
        return false;
    label_set(shells, node, (uint32_t)(2 * shells->count));
    shells->items[shells->count] = (shell){.vertex = vertex, .part = (uint32_t)shells->count};
    shells->count++;
    return true;
}

static bool number_shells(shell_set *shells, const octray_host *host, octray_error *error) {
    const octray_mesh *mesh = shells->edges.mesh;
    numbering job = {shells, 0, host, error};
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (shells_label(shells, v) != NO_LABEL && !number_node(&job, v, (uint32_t)v))
            return false;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const triangle_state *state = &shells->states[t];
        size_t node = mesh->vertex_count + t;
        if (!keep_going_at(t, host, error))
            return false;
        if (!state->is_loose)
            continue;
        bool is_stray = state->has_border && !state->is_linked && state->repeats == 0;
        shells->has_strays |= is_stray;
        if (is_stray || state->is_repeat)
            label_set(shells, node, NO_LABEL);
        else if (!number_node(&job, node, shells->edges.triangles[t][0]))
            return false;
    }
    return true;
}

static bool find_shells(shell_set *shells, const octray_host *host, octray_error *error) {
    const octray_mesh *mesh = shells->edges.mesh;
    if (!octray_run_ranges(host, mesh->vertex_count, 4 * GRAIN, label_vertices, shells, error) ||
        !octray_run_ranges(host, mesh->triangle_count, GRAIN, unite_plain_vertices, shells,
                           error) ||
        !shells_visit_edges(shells, mark_repeats, host, error))
        return false;
    shells->least_copies = count_least_copies(shells);
    return shells_visit_edges(shells, link_neighbours, host, error) &&
           number_shells(shells, host, error);
}

bool shells_init(shell_set *shells, const octray_mesh *mesh, const median_scale *median,
                 const octray_host *host, octray_error *error) {
    *shells = (shell_set){0};
    size_t nodes = mesh->vertex_count + mesh->triangle_count;
    return edges_init(&shells->edges, mesh, median, host, error) &&
           (shells->states = octray_allocate_zeroed(host, mesh->triangle_count,
                                                    sizeof *shells->states, error)) &&
           (shells->labels = octray_allocate(host, nodes, sizeof *shells->labels, error)) &&
           find_shells(shells, host, error);
}

void shells_finish(shell_set *shells, const octray_host *host) {
    edges_finish(&shells->edges, host);
    octray_free(host, shells->states);
    octray_free(host, (void *)shells->labels);
    octray_free(host, shells->items);
}
