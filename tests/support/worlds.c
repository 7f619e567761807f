#include "support/worlds.h"

#include <string.h>

#include "geometry/scene/view.h"
#include "math/box.h"
#include "support/check.h"
#include "support/shapes.h"

enum {
    INSTANCES = 11
};

typedef struct placement {
    const char *name;
    double scale;
    vec3 offset; /* these two change the mesh itself */
    double rows[12];
    bool instanced, with_exclusions;
} placement;

#define UNMOVED                                                                                    \
    { 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0 }
#define SHEARED                                                                                    \
    { -3, 1, 0.2, 5, 0.1, 0.4, 0.3, -2, 0.5, 0, 1, 9 }

static const placement placements[] = {
    {"plain", 1, .rows = UNMOVED},
    {"tiny", 1e-6, .rows = UNMOVED},
    {"huge", 1e6, .rows = UNMOVED},
    {"on a map", 1, {500000, 5400000, 0}, .rows = UNMOVED},
    {"turned onto a map", 1, .rows = {1.2, -1.6, 0, 500000, 1.6, 1.2, 0, 5400000, 0, 0, 2, 70}},
    {"stretched", 1, .rows = {10, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0.1, 0}},
    {"sheared and mirrored", 1, .rows = SHEARED},
    {"less a group", 1, .rows = UNMOVED, .with_exclusions = true},
    {"a scene", 1, .rows = UNMOVED, .instanced = true},
    {"a sheared scene, less some", 1, .rows = SHEARED, .instanced = true, .with_exclusions = true},
};

static void *copy_of(const void *bytes, size_t size) {
    octray_error error;
    void *block = octray_allocate(NULL, size, 1, &error);
    assert_ok(block, error);
    return memcpy(block, bytes, size);
}

/* Puts the first fifth of the triangles in the group "lid". */
static octray_mesh with_lid(octray_mesh mesh) {
    octray_error error;
    char *name = copy_of("lid", sizeof "lid");
    mesh.groups = (octray_groups){
        .names = copy_of(&name, sizeof name),
        .name_count = 1,
        .triangle_parts = octray_allocate(NULL, mesh.triangle_count, sizeof(uint32_t), &error),
        .part_count = 2,
        .part_starts = copy_of((uint32_t[]){0, 0, 1}, 3 * sizeof(uint32_t)),
        .members = copy_of((uint32_t[]){0}, sizeof(uint32_t)),
    };
    assert_ok(mesh.groups.triangle_parts, error);
    for (size_t i = 0; i < mesh.triangle_count; i++)
        mesh.groups.triangle_parts[i] = i < mesh.triangle_count / 5;
    return mesh;
}

/* Some are stretched and some mirrored, and they overlap. */
static octray_scene *scatter_copies(const octray_model *model) {
    octray_instance instances[INSTANCES];
    octray_error error;
    uint64_t seed = 5;
    for (size_t i = 0; i < INSTANCES; i++) {
        double scale[3] = {i % 4 == 1 ? -1 : 1, i % 3 == 2 ? 0.3 : 1, 1};
        double rotation[4] = {0, 0, 0, 0.5}, position[3];
        vec3_store(rotation, random_direction(&seed));
        vec3_store(position, random_in_cube(&seed, 2.5));
        instances[i].model = model;
        assert_ok(
            octray_transform_from_parts(&instances[i].transform, scale, rotation, position, &error),
            error);
    }
    octray_scene *scene = octray_scene_create(instances, INSTANCES, NULL, &error);
    assert_ok(scene, error);
    return scene;
}

static void list_triangles(test_world *world) {
    const octray_view *view = &world->view;
    world->triangles = calloc(view->scene->facts.triangle_count, sizeof *world->triangles);
    require(world->triangles, "out of memory");
    for (size_t instance = 0; instance < view->scene->facts.instance_count; instance++) {
        const octray_mesh *mesh = &view_model(view, instance)->mesh;
        octray_transform to_world = view_transform(view, instance);
        for (size_t i = 0; i < mesh->triangle_count && !view_hides_instance(view, instance); i++) {
            triangle3 t = mesh_triangle(mesh, i);
            if (view_hides_triangle(view, instance, i) || triangle_area(t) == 0)
                continue;
            t = triangle_to_world(&to_world, to_world.mirrored ? (triangle3){t.a, t.c, t.b} : t);
            world->triangles[world->triangle_count++] =
                (world_triangle){t, (int32_t)instance, (int32_t)i};
        }
    }
}

static void check_placement(const placement *place, octray_mesh mesh,
                            void (*check)(test_world *world)) {
    octray_error error;
    octray_model *model = model_of(with_lid(shape_moved(mesh, place->scale, place->offset)));
    octray_scene *scene = place->instanced ? scatter_copies(model) : NULL;
    test_world world = {.name = place->name};
    octray_view_init(&world.view, scene ? scene : octray_model_scene(model));
    assert_ok(octray_transform_from_rows(&world.view.transform, place->rows, &error), error);
    if (place->with_exclusions)
        assert_ok(octray_view_hide_group(&world.view, "lid", NULL, &error), error);
    if (place->with_exclusions && scene)
        assert_ok(octray_view_hide_instance(&world.view, 3, NULL, &error), error);
    world.bounds = box_to_world(&world.view.transform, world.view.scene->facts.bounds);
    world.size = vec3_length(box_size(world.bounds));
    world.rounding = 0x1p-47 * (box_max_abs(world.bounds) + world.size);
    list_triangles(&world);

    check(&world);
    free(world.triangles);
    octray_view_finish(&world.view, NULL);
    octray_scene_destroy(scene);
    octray_model_destroy(model);
}

void for_each_world(octray_mesh (*make)(void), void (*check)(test_world *world)) {
    for (size_t i = 0; i < sizeof placements / sizeof *placements; i++)
        check_placement(&placements[i], make(), check);
}

vec3 world_random_point(const test_world *world, double spread, uint64_t *seed) {
    size_t index = (size_t)random_between(seed, 0, (double)world->triangle_count);
    double u = random_between(seed, 0, 1), v = random_between(seed, 0, 1 - u);
    return vec3_add(triangle_point(world->triangles[index].corners, u, v),
                    random_in_cube(seed, spread * world->size));
}
