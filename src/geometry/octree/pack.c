/* The nodes near the root are numbered a level at a time. Each small subtree below them is one
 * task, which first counts its nodes and later writes them. */
#include "geometry/octree/pack.h"

#include "geometry/octree/family.h"

enum {
    SUBTREE_ITEMS = 8192, /* at most */
    TRIANGLE_BYTES = OCTREE_LEAF_ROWS * sizeof(float),
};

static const size_t max_bytes = ((size_t)OCTREE_UNIT << (32 - OCTREE_KIND_BITS)) - 1;

/* A node near the root, or a small subtree. Its index is its node's. */
typedef struct part {
    const branch *whole;
    int depth;
    size_t next_node;          /* the first of those that it numbers itself */
    octray_octree_facts facts; /* not counting its own node */
} part;

typedef struct packer {
    octree *tree;
    const item_source *source;
    const uint32_t *order;
    part *parts;
    size_t count, capacity;
} packer;

static bool is_subtree(const part *piece) {
    return piece->whole->count <= SUBTREE_ITEMS;
}

static bool add_part(packer *pack, const branch *whole, int depth, const octray_host *host,
                     octray_error *error) {
    if (!octray_grow(host, &pack->parts, &pack->capacity, pack->count + 1, sizeof(part), error))
        return false;
    pack->parts[pack->count++] = (part){.whole = whole, .depth = depth};
    return true;
}

static bool list_parts(packer *pack, const branch *root, const octray_host *host,
                       octray_error *error) {
    bool ok = add_part(pack, root, 1, host, error);
    for (size_t i = 0; ok && i < pack->count; i++) {
        if (is_subtree(&pack->parts[i]))
            continue;
        pack->parts[i].next_node = pack->count;
        family members = family_of(pack->parts[i].whole, pack->parts[i].depth);
        family_rank(&members);
        for (int c = 0; ok && c < members.count; c++)
            if (members.children[c]->height > 0)
                ok = add_part(pack, members.children[c], pack->parts[i].depth + 1, host, error);
    }
    return ok;
}

static void count_below(part *piece, const branch *whole, int depth) {
    family members = family_of(whole, depth);
    piece->facts.depth = piece->facts.depth > (size_t)depth ? piece->facts.depth : (size_t)depth;
    for (int c = 0; c < members.count; c++) {
        piece->facts.leaves += members.children[c]->height == 0;
        if (members.children[c]->height > 0 && is_subtree(piece)) {
            piece->facts.nodes++;
            count_below(piece, members.children[c], depth + 1);
        }
    }
}

static void count_part(void *argument, size_t index) {
    part *piece = &((packer *)argument)->parts[index];
    count_below(piece, piece->whole, piece->depth);
}

static bool allocate_data(packer *pack, const octray_host *host, octray_error *error) {
    octray_octree_facts *facts = &pack->tree->facts;
    facts->nodes = pack->count;
    for (part *piece = pack->parts; piece < pack->parts + pack->count; piece++) {
        piece->next_node = is_subtree(piece) ? facts->nodes : piece->next_node;
        facts->nodes += piece->facts.nodes;
        facts->leaves += piece->facts.leaves;
        facts->depth = facts->depth > piece->facts.depth ? facts->depth : piece->facts.depth;
    }
    size_t triangles = pack->source->mesh ? pack->parts->whole->count : 0;
    size_t used = facts->nodes * sizeof(octree_node) + triangles * TRIANGLE_BYTES;
    /* Kernels read a whole vector from the last row, and prefetch as if each leaf were full. */
    size_t slack = (size_t)OCTREE_WIDTH * TRIANGLE_BYTES;
    facts->bytes = used + slack;
    if (facts->bytes > max_bytes)
        return octray_fail(error, OCTRAY_TOO_LARGE,
                           "the octree would take %zu bytes, and one can hold %zu; split the mesh "
                           "and join the parts in a scene",
                           facts->bytes, max_bytes);
    pack->tree->data = octray_allocate(host, facts->bytes, 1, error);
    if (pack->tree->data)
        memset(pack->tree->data + used, 0, slack);
    return pack->tree->data != NULL;
}

static octree_ref ref_to(size_t offset, unsigned kind) {
    return (octree_ref)(offset / OCTREE_UNIT << OCTREE_KIND_BITS | kind);
}

static octree_ref write_leaf(const packer *pack, const branch *leaf) {
    const uint32_t *indices = pack->order + leaf->first;
    const octray_mesh *mesh = pack->source->mesh;
    if (!mesh)
        return *indices << OCTREE_KIND_BITS | OCTREE_INSTANCE;
    size_t count = leaf->count;
    size_t offset = pack->tree->facts.nodes * sizeof(octree_node) + leaf->first * TRIANGLE_BYTES;
    float *rows = (float *)(pack->tree->data + offset);
    for (size_t lane = 0; lane < count; lane++) {
        const uint32_t *corners = mesh->triangles[indices[lane]];
        for (size_t corner = 0; corner < 3; corner++)
            for (size_t axis = 0; axis < 3; axis++)
                rows[(axis * 3 + corner) * count + lane] =
                    pack->source->points[corners[corner]][axis];
        ((uint32_t *)rows)[9 * count + lane] = indices[lane] + OCTREE_TAG_BIAS;
    }
    return ref_to(offset, leaf->count);
}

static quad_box padded(quad_box box, float blur) {
    quad reach = quad_max(quad_abs(box.min), quad_abs(box.max));
    float padding = (float)vec3_magnitude((vec3){reach[0], reach[1], reach[2]});
    padding = padding * OCTREE_BOX_PADDING + blur;
    return (quad_box){box.min - padding, box.max + padding};
}

static void write_node(const packer *pack, part *piece, size_t index, const branch *whole,
                       int depth) {
    octree_node *node = (octree_node *)pack->tree->data + index;
    family members = family_of(whole, depth);
    family_rank(&members);
    memcpy(node->orders, members.orders, sizeof node->orders);
    for (int c = 0; c < OCTREE_WIDTH; c++) {
        const branch *child = members.children[c];
        quad_box box = child ? padded(child->box, pack->tree->blur) : quad_box_empty();
        for (int axis = 0; axis < 3; axis++) {
            node->planes[axis][0][c] = box.min[axis];
            node->planes[axis][1][c] = box.max[axis];
        }
        node->children[c] = !child ? OCTREE_NOTHING
                            : child->height > 0
                                ? ref_to(piece->next_node++ * sizeof *node, OCTREE_NODE)
                                : write_leaf(pack, child);
    }
    for (int c = 0; c < members.count && is_subtree(piece); c++)
        if (members.children[c]->height > 0)
            write_node(pack, piece, octree_node_index(node->children[c]), members.children[c],
                       depth + 1);
}

static void write_part(void *argument, size_t index) {
    const packer *pack = argument;
    part piece = pack->parts[index];
    write_node(pack, &piece, index, piece.whole, piece.depth);
}

bool octree_pack(octree *tree, const hierarchy *cuts, const item_source *source,
                 const octray_host *host, octray_error *error) {
    packer pack = {.tree = tree, .source = source, .order = cuts->map.order};
    bool ok = list_parts(&pack, cuts->top, host, error) &&
              octray_run(host, pack.count, count_part, &pack, error) &&
              allocate_data(&pack, host, error) &&
              octray_run(host, pack.count, write_part, &pack, error);
    octray_free(host, pack.parts);
    return ok;
}
