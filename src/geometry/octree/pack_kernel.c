/* The nodes near the root are numbered a level at a time. Each small subtree below them is one
 * task, which first counts its nodes and later writes them. */
#include "geometry/octree/pack.h"

#include "geometry/octree/block.h"
#include "geometry/octree/family.h"

enum {
    SUBTREE_ITEMS = 8192, /* at most */
    USUAL_LEAF_ITEMS = 7,
};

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
        family members;
        KERNEL(family_init)(&members, pack->parts[i].whole, pack->parts[i].depth);
        for (int c = 0; ok && c < members.count; c++)
            if (members.children[c]->height > 0)
                ok = add_part(pack, members.children[c], pack->parts[i].depth + 1, host, error);
    }
    return ok;
}

/* A small subtree's branches mostly lie together, and following them would wait for each. */
static void fetch_branches(const part *piece) {
    const branch *whole = piece->whole;
    size_t count = is_subtree(piece) && whole->height > 0 ? 2 * whole->count / USUAL_LEAF_ITEMS : 0;
    for (size_t offset = 0; offset < count * sizeof *whole; offset += 64)
        __builtin_prefetch((const char *)whole->sides + offset, 0, 2);
}

static size_t count_nodes_below(const branch *whole, int depth) {
    if (whole->height <= FAMILY_OF_LEAVES_HEIGHT)
        return 0;
    family members;
    KERNEL(family_init)(&members, whole, depth);
    size_t count = 0;
    for (int c = 0; c < members.count; c++)
        if (members.children[c]->height > 0)
            count += 1 + count_nodes_below(members.children[c], depth + 1);
    return count;
}

static void count_part(void *argument, size_t index) {
    part *piece = &((packer *)argument)->parts[index];
    fetch_branches(piece);
    piece->facts.nodes = is_subtree(piece) ? count_nodes_below(piece->whole, piece->depth) : 0;
}

/* Gives the count of all nodes. */
static size_t number_subtrees(packer *pack) {
    size_t next = pack->count;
    for (part *piece = pack->parts; piece < pack->parts + pack->count; piece++) {
        piece->next_node = is_subtree(piece) ? next : piece->next_node;
        next += piece->facts.nodes;
    }
    return next;
}

static octree_ref ref_to(size_t offset, unsigned kind) {
    return (octree_ref)(offset / OCTREE_UNIT << OCTREE_KIND_BITS | kind);
}

static octree_ref ref_to_leaf(const packer *pack, const branch *leaf) {
    if (!pack->source->triangles)
        return (octree_ref)leaf->first << OCTREE_KIND_BITS | OCTREE_INSTANCE;
    size_t node_bytes = pack->tree->facts.nodes * sizeof(octree_node);
    return ref_to(node_bytes + leaf->first * OCTREE_TRIANGLE_BYTES, leaf->count);
}

static void write_node(const packer *pack, part *piece, size_t index, const branch *whole,
                       int depth) {
    assert(depth <= OCTREE_MAX_DEPTH && index < pack->tree->facts.nodes);
    family members;
    KERNEL(family_init)(&members, whole, depth);
    octree_ref refs[OCTREE_WIDTH];
    for (int c = 0; c < members.count; c++) {
        const branch *child = members.children[c];
        refs[c] = child->height > 0 ? ref_to(piece->next_node++ * sizeof(octree_node), OCTREE_NODE)
                                    : ref_to_leaf(pack, child);
        piece->facts.leaves += child->height == 0;
    }
    KERNEL(family_write)(&members, refs, pack->tree->blur, (octree_node *)pack->tree->data + index);
    piece->facts.depth = piece->facts.depth > (size_t)depth ? piece->facts.depth : (size_t)depth;
    for (int c = 0; c < members.count && is_subtree(piece); c++)
        if (members.children[c]->height > 0)
            write_node(pack, piece, octree_node_index(refs[c]), members.children[c], depth + 1);
}

static void write_part(void *argument, size_t index) {
    const packer *pack = argument;
    part piece = pack->parts[index]; /* a copy, which shares no cache line with another task's */
    fetch_branches(&piece);
    write_node(pack, &piece, index, piece.whole, piece.depth);
    pack->parts[index] = piece;
}

bool KERNEL(octree_pack)(octree *tree, const branch *root, const item_source *source,
                         const octray_host *host, octray_error *error) {
    packer pack = {.tree = tree, .source = source};
    bool ok = list_parts(&pack, root, host, error) &&
              octray_run(host, pack.count, count_part, &pack, error) &&
              octree_allocate_nodes(tree, number_subtrees(&pack), host, error) &&
              octray_run(host, pack.count, write_part, &pack, error);
    for (size_t i = 0; ok && i < pack.count; i++) {
        const octray_octree_facts *found = &pack.parts[i].facts;
        tree->facts.leaves += found->leaves;
        tree->facts.depth = tree->facts.depth > found->depth ? tree->facts.depth : found->depth;
    }
    octray_free(host, pack.parts);
    return ok;
}
