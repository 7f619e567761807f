#include "geometry/bake/inside_out.h"

#include "base/parallel.h"
#include "geometry/bake/probe.h"
#include "geometry/solid/signs.h"
#include "geometry/solid/solid.h"
#include "octray/surface.h"

enum {
    RAYS_IN_ALL = 1 << 18,
    LEAST_RAYS = 16, /* for a part */
    MOST_RAYS = 1 << 14,
    RAYS_AT_ONCE = 256,
};

/* What is sunk into a floor may stick out of its room's box by this share of that. */
static const double overhang = 1.0 / 16;

typedef struct part_tally {
    octray_box box; /* in the world */
    double area, passed;
    size_t cast, fronts, backs;
} part_tally;

typedef struct room_search {
    const octray_view *view;
    size_t instance;
    const octray_host *host;
    shell_set shells;
    const bool *is_inward; /* for each triangle */
    part_tally *parts;     /* for each shell that is the first of its part */
    size_t count;
    octray_ray rays[RAYS_AT_ONCE];
    uint32_t sources[RAYS_AT_ONCE];
} room_search;

static uint32_t part_of(const room_search *search, size_t triangle) {
    const shell *own = shells_find(&search->shells, triangle).shell;
    return own ? own->part : NO_LABEL;
}

/* The ground that a prop is sunk into shows within it, and so do its own other parts. */
static bool could_be_held(const room_search *search, uint32_t room, octray_spot hit) {
    size_t instance = (size_t)hit.instance, triangle = (size_t)hit.triangle;
    if (hit.triangle < 0 || (instance == search->instance && search->is_inward[triangle]))
        return false;
    uint32_t part = instance == search->instance ? part_of(search, triangle) : NO_LABEL;
    octray_transform to_world = view_transform(search->view, instance);
    octray_box box =
        part != NO_LABEL ? search->parts[part].box
        : instance == search->instance
            ? triangle_box(view_triangle(search->view, instance, triangle))
            : box_to_world(&to_world, view_model(search->view, instance)->scene.surface_bounds);
    octray_box walls = search->parts[room].box;
    return part != room &&
           box_holds(box_grown(walls, overhang * vec3_max_abs(box_size(walls))), box);
}

static void cast_waiting(room_search *search) {
    octray_spot hits[RAYS_AT_ONCE];
    double distances[RAYS_AT_ONCE], normals[RAYS_AT_ONCE][3];
    octray_batch batch = {search->rays, search->count, .skip_self = true, .host = search->host};
    search->count = 0;
    octray_cast_closest(search->view, &batch, hits, distances);
    if (host_has_stopped(search->host))
        return;
    octray_surface_describe(search->view, hits, batch.count,
                            &(octray_surface_columns){.normal = normals});
    for (size_t i = 0; i < batch.count; i++) {
        if (!could_be_held(search, search->sources[i], hits[i]))
            continue;
        part_tally *tally = &search->parts[search->sources[i]];
        ++*(vec3_dot(vec3_load(normals[i]), vec3_load(batch.rays[i].direction)) < 0
                ? &tally->fronts
                : &tally->backs);
    }
}

/* Each part's rays are spread evenly over its area. */
static bool look_inward(room_search *search, size_t rays_for_part, octray_error *error) {
    const octray_mesh *mesh = search->shells.edges.mesh;
    double side = view_mirrors(search->view, search->instance) ? -1 : 1;
    for (size_t index = 0; index < mesh->triangle_count; index++) {
        if (!keep_going_at(index, search->host, error))
            return false;
        if (!search->is_inward[index])
            continue;
        uint32_t part = part_of(search, index);
        part_tally *tally = &search->parts[part];
        tally->passed += triangle_area(mesh_triangle(mesh, index));
        for (; ((double)tally->cast + 0.5) * tally->area < tally->passed * (double)rays_for_part;
             tally->cast++) {
            triangle3 t = view_triangle(search->view, search->instance, index);
            octray_spot spot = probe_spot(index, tally->cast);
            search->sources[search->count] = part;
            search->rays[search->count++] =
                probe_ray(triangle_point(t, spot.u, spot.v),
                          vec3_scale(vec3_direction(triangle_cross(t)), side), tally->cast);
            if (search->count == RAYS_AT_ONCE)
                cast_waiting(search);
        }
    }
    cast_waiting(search);
    return octray_keep_going(search->host, error);
}

/* The solid has turned all that faces inward, but for cavities. */
static size_t mark_inward(room_search *search, const solid_table *solid, bool *is_inward) {
    const octray_mesh *mesh = search->shells.edges.mesh;
    size_t part_count = 0;
    for (size_t part = 0; part < search->shells.count; part++)
        search->parts[part].box = box_empty();
    for (size_t index = 0; index < mesh->triangle_count; index++) {
        uint32_t part = part_of(search, index);
        const shell *first = part == NO_LABEL ? NULL : &search->shells.items[part];
        double area = triangle_area(mesh_triangle(mesh, index));
        is_inward[index] = solid->signs[index] < 0 && first && first->part_border == 0 &&
                           first->part_volume < 0 && area > 0;
        if (first && area > 0)
            search->parts[part].box =
                box_union(search->parts[part].box,
                          triangle_box(view_triangle(search->view, search->instance, index)));
        if (!is_inward[index])
            continue;
        part_count += search->parts[part].area == 0;
        search->parts[part].area += area;
    }
    return part_count;
}

/* A lone sheet in a room shows its back as often as its front. */
static bool keep_empty_parts(room_search *search, const solid_table *solid, bool *turned,
                             octray_error *error) {
    size_t part_count = mark_inward(search, solid, turned);
    double rays = clamp((double)RAYS_IN_ALL / (double)(part_count + 1), LEAST_RAYS, MOST_RAYS);
    search->is_inward = turned;
    if (!look_inward(search, (size_t)rays, error))
        return false;
    for (size_t index = 0; index < search->shells.edges.mesh->triangle_count; index++) {
        const part_tally *tally = turned[index] ? &search->parts[part_of(search, index)] : NULL;
        turned[index] = tally && 2 * tally->fronts <= tally->backs;
    }
    return true;
}

bool find_winding_faults(const octray_view *view, size_t instance, winding_faults *faults,
                         const octray_host *host, octray_error *error) {
    const octray_model *model = view_model(view, instance);
    const solid_table *solid = model_need_solid(model, host, error);
    *faults = (winding_faults){0};
    if (!solid || solid->facts.reversed_count == 0)
        return solid != NULL;
    size_t count = model->mesh.triangle_count;
    room_search search = {view, instance, .host = host};
    bool ok = shells_init(&search.shells, &model->mesh, &model->tree.median, host, error) &&
              shells_choose_signs(&search.shells, host, error) &&
              (search.parts = octray_allocate_zeroed(host, search.shells.count,
                                                     sizeof *search.parts, error)) &&
              (faults->turned = octray_allocate(host, count, sizeof(bool), error)) &&
              (faults->reversed = octray_allocate(host, count, sizeof(bool), error)) &&
              keep_empty_parts(&search, solid, faults->turned, error);
    for (size_t index = 0; ok && index < count; index++) {
        shell_side side = shells_find(&search.shells, index);
        faults->reversed[index] = side.shell && side.sign * side.shell->sign < 0;
    }
    shells_finish(&search.shells, host);
    octray_free(host, search.parts);
    return ok;
}
