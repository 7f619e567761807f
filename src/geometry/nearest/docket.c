#include "geometry/nearest/docket.h"

static bool comes_before(const nearby_spot *a, const nearby_spot *b) {
    bool earlier = (a->spot.instance < b->spot.instance) |
                   ((a->spot.instance == b->spot.instance) & (a->spot.triangle < b->spot.triangle));
    return (a->distance < b->distance) | ((a->distance == b->distance) & earlier);
}

static void keep(point_search *search, size_t capacity, nearby_spot candidate) {
    size_t place = search->count;
    if (place < capacity)
        search->count++;
    else if (!comes_before(&candidate, &search->found[--place]))
        return;
    for (; place > 0 && comes_before(&candidate, &search->found[place - 1]); place--)
        search->found[place] = search->found[place - 1];
    search->found[place] = candidate;
    if (search->count == capacity)
        search->reach = search->found[capacity - 1].distance;
}

static void fetch_triangles(const search_docket *docket, foot_batch *feet) {
    const octray_view *view = docket->batch->view;
    for (size_t i = 0; i < docket->count; i++) {
        const docket_entry *entry = &docket->entries[i];
        const octray_mesh *mesh = &view_model(view, entry->instance)->mesh;
        for (size_t corner = 0; corner < 3; corner++)
            __builtin_prefetch(mesh->positions[mesh->triangles[entry->triangle][corner]]);
    }
    size_t placed = SIZE_MAX;
    octray_transform to_world = {0};
    for (size_t i = 0; i < docket->count; i++) {
        const docket_entry *entry = &docket->entries[i];
        if (entry->instance != placed)
            to_world = view_transform(view, placed = entry->instance);
        triangle3 t = mesh_triangle(&view_model(view, placed)->mesh, entry->triangle);
        foot_batch_set(feet, i, to_world.identity ? t : triangle_to_world(&to_world, t),
                       entry->search->point);
    }
}

void docket_judge(search_docket *docket) {
    foot_batch feet;
    fetch_triangles(docket, &feet);
    KERNEL_FOR(docket->batch->view->isa, find_feet)(&feet, docket->count);
    for (size_t i = 0; i < docket->count; i++) {
        const docket_entry *entry = &docket->entries[i];
        octray_spot spot = {(int32_t)entry->instance, (int32_t)entry->triangle, feet.u[i],
                            feet.v[i]};
        if (feet.distance[i] <= entry->search->reach)
            keep(entry->search, docket->batch->capacity, (nearby_spot){feet.distance[i], spot});
    }
    docket->count = 0;
}
