#include "support/shapes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "math/trig.h"

/* Unlike the C library's, these give every machine the same shapes. */
static double sine(double angle) {
    return trig_of_turns(angle / (2 * PI)).sine;
}

static double cosine(double angle) {
    return trig_of_turns(angle / (2 * PI)).cosine;
}

static void *checked(void *block, const octray_error *error) {
    if (!block) {
        fprintf(stderr, "%s\n", error->message);
        abort();
    }
    return block;
}

double random_between(uint64_t *seed, double low, double high) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    uint64_t bits = (*seed ^ *seed >> 32) * 0xd6e8feb86659fd93U;
    return low + (high - low) * (double)(bits >> 11) * 0x1p-53;
}

vec3 random_in_cube(uint64_t *seed, double half_side) {
    double v[3];
    for (int axis = 0; axis < 3; axis++)
        v[axis] = random_between(seed, -half_side, half_side);
    return vec3_load(v);
}

vec3 random_direction(uint64_t *seed) {
    double z = random_between(seed, -1, 1), angle = random_between(seed, 0, 2 * M_PI);
    return (vec3){sqrt(1 - z * z) * cosine(angle), sqrt(1 - z * z) * sine(angle), z};
}

octray_mesh shape_blank(size_t vertex_count, size_t triangle_count) {
    octray_error error;
    octray_mesh mesh = {.vertex_count = vertex_count, .triangle_count = triangle_count};
    mesh.positions =
        checked(octray_allocate_zeroed(NULL, vertex_count, sizeof *mesh.positions, &error), &error);
    mesh.triangles = checked(
        octray_allocate_zeroed(NULL, triangle_count, sizeof *mesh.triangles, &error), &error);
    return mesh;
}

static void set_triangle(octray_mesh *mesh, size_t index, size_t a, size_t b, size_t c) {
    memcpy(mesh->triangles[index], (uint32_t[]){a, b, c}, sizeof *mesh->triangles);
}

octray_mesh shape_square(void) {
    octray_mesh mesh = shape_blank(4, 2);
    mesh.positions[1][0] = mesh.positions[2][0] = mesh.positions[2][1] = mesh.positions[3][1] = 1;
    set_triangle(&mesh, 0, 0, 1, 2);
    set_triangle(&mesh, 1, 0, 2, 3);
    return mesh;
}

octray_mesh shape_cube(void) {
    static const uint32_t triangles[12][3] = {{0, 2, 3}, {0, 3, 1}, {4, 5, 7}, {4, 7, 6},
                                              {0, 1, 5}, {0, 5, 4}, {2, 6, 7}, {2, 7, 3},
                                              {0, 4, 6}, {0, 6, 2}, {1, 3, 7}, {1, 7, 5}};
    octray_mesh mesh = shape_blank(8, 12);
    for (int i = 0; i < 8; i++)
        vec3_store(mesh.positions[i], (vec3){i & 1, i >> 1 & 1, i >> 2});
    memcpy(mesh.triangles, triangles, sizeof triangles);
    return mesh;
}

octray_mesh shape_slant(void) {
    octray_mesh mesh = shape_blank(3, 1);
    mesh.positions[0][0] = mesh.positions[1][1] = mesh.positions[2][2] = 1;
    set_triangle(&mesh, 0, 0, 1, 2);
    return mesh;
}

octray_mesh shape_ball(size_t rings, double roughness, uint64_t seed) {
    size_t around = 2 * rings, top = rings * around, bottom = top + 1, count = 0;
    octray_mesh mesh = shape_blank(top + 2, 2 * top);
    for (size_t ring = 0; ring < rings; ring++) {
        for (size_t step = 0; step < around; step++) {
            size_t here = ring * around + step, next = ring * around + (step + 1) % around;
            double down = M_PI * (ring + 1.0) / (rings + 1.0), turn = 2 * M_PI * step / around;
            vec3 unit = {sine(down) * cosine(turn), sine(down) * sine(turn), cosine(down)};
            double radius = 1 + random_between(&seed, -roughness, roughness);
            vec3_store(mesh.positions[here], vec3_scale(unit, radius));
            set_triangle(&mesh, count++, here, next, ring == 0 ? top : next - around);
            set_triangle(&mesh, count++, next, here, ring + 1 == rings ? bottom : here + around);
        }
    }
    mesh.positions[top][2] = 1;
    mesh.positions[bottom][2] = -1;
    return mesh;
}

octray_mesh shape_terrain(size_t cells, double height) {
    size_t side = cells + 1, count = 0;
    octray_mesh mesh = shape_blank(side * side, 2 * cells * cells);
    for (size_t row = 0; row < side; row++) {
        for (size_t column = 0; column < side; column++) {
            size_t here = row * side + column;
            double x = (double)column / cells, z = (double)row / cells, y = 0;
            for (int octave = 0; octave < 6; octave++) {
                double waves = 7.0 * (1 << octave);
                y += sine(waves * x + 2 * z + octave) * cosine(waves * z - 3 * x) / (2 << octave);
            }
            vec3_store(mesh.positions[here], (vec3){column, y * height, row});
            if (row < cells && column < cells) {
                set_triangle(&mesh, count++, here, here + side, here + 1);
                set_triangle(&mesh, count++, here + 1, here + side, here + side + 1);
            }
        }
    }
    return mesh;
}

octray_mesh shape_soup(size_t count, double size, uint64_t seed) {
    octray_mesh mesh = shape_blank(3 * count, count);
    for (size_t i = 0; i < count; i++) {
        vec3 centre = random_in_cube(&seed, 1 - size / 2);
        for (size_t k = 0; k < 3; k++)
            vec3_store(mesh.positions[3 * i + k],
                       vec3_add(centre, random_in_cube(&seed, size / 2)));
        set_triangle(&mesh, i, 3 * i, 3 * i + 1, 3 * i + 2);
    }
    return mesh;
}

octray_mesh shape_ball_and_rods(void) {
    octray_mesh mesh = shape_moved(shape_ball(16, 0.05, 1), 0.2, (vec3){0, 0, 0});
    uint64_t seed = 3;
    for (int count = 0; count < 6; count++) {
        vec3 along = vec3_scale(random_direction(&seed), 1.4), middle = random_in_cube(&seed, 0.3);
        vec3 across = vec3_scale(vec3_normalize(vec3_cross(along, middle)), 0.03);
        vec3 up = vec3_scale(vec3_normalize(vec3_cross(along, across)), 0.03);
        octray_mesh rod = shape_cube();
        for (size_t i = 0; i < rod.vertex_count; i++) {
            vec3 at = vec3_load(rod.positions[i]);
            vec3 aside = vec3_mul_add(vec3_scale(across, at.y), up, at.z);
            vec3_store(rod.positions[i], vec3_mul_add(vec3_add(middle, aside), along, at.x - 0.5));
        }
        mesh = shape_joined(mesh, rod);
    }
    return mesh;
}

octray_mesh shape_moved(octray_mesh mesh, double scale, vec3 offset) {
    for (size_t i = 0; i < mesh.vertex_count; i++)
        vec3_store(mesh.positions[i], vec3_mul_add(offset, vec3_load(mesh.positions[i]), scale));
    return mesh;
}

octray_mesh shape_joined(octray_mesh first, octray_mesh second) {
    octray_mesh mesh = shape_blank(first.vertex_count + second.vertex_count,
                                   first.triangle_count + second.triangle_count);
    octray_mesh *parts[] = {&first, &second};
    size_t base = 0, count = 0;
    for (size_t p = 0; p < 2; p++) {
        memcpy(mesh.positions + base, parts[p]->positions,
               parts[p]->vertex_count * sizeof *mesh.positions);
        for (size_t i = 0; i < parts[p]->triangle_count; i++) {
            const uint32_t *corners = parts[p]->triangles[i];
            set_triangle(&mesh, count++, base + corners[0], base + corners[1], base + corners[2]);
        }
        base += parts[p]->vertex_count;
        octray_mesh_finish(parts[p], NULL);
    }
    return mesh;
}

octray_model *model_of(octray_mesh mesh) {
    octray_error error;
    return checked(octray_model_create(&mesh, NULL, &error), &error);
}
