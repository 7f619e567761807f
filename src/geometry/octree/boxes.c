#include "geometry/scene.h"

typedef struct box_list {
    const octree *tree;
    octray_box *boxes;
    size_t count, capacity;
} box_list;

static void add_box(box_list *list, octray_box box) {
    if (list->count < list->capacity)
        list->boxes[list->count] = box;
    list->count++;
}

static void add_children(box_list *list, octree_ref parent, size_t levels) {
    const octree_node *node = octree_child(list->tree->data, parent);
    for (size_t c = 0; c < OCTREE_WIDTH && node->children[c] != OCTREE_NOTHING; c++) {
        if (levels > 1 && octree_kind(node->children[c]) == OCTREE_NODE)
            add_children(list, node->children[c], levels - 1);
        else
            add_box(list, octree_child_box(list->tree, node, c));
    }
}

size_t octray_model_boxes(const octray_model *model, size_t depth, octray_box *boxes,
                          size_t capacity) {
    box_list list = {&model->tree, boxes, 0, capacity};
    if (depth == 0)
        add_box(&list, model->facts.bounds);
    else
        add_children(&list, 0, depth);
    return list.count;
}
