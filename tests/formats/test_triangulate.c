/* Triangles that all face as their polygon does, and whose areas sum to its area by the shoelace
 * formula, cover it exactly. */
#include <string.h>

#include "formats/common/triangulate.h"
#include "support/check.h"
#include "support/shapes.h"

enum {
    MAX_CORNERS = 40000,
    GRID = 9,
};

typedef struct flat_polygon {
    double points[MAX_CORNERS][2];
    uint32_t count;
} flat_polygon;

static flat_polygon polygon;
static uint32_t triangles[MAX_CORNERS][3];

static void add(double x, double y) {
    polygon.points[polygon.count][0] = x;
    polygon.points[polygon.count++][1] = y;
}

static double signed_area(const double a[2], const double b[2], const double c[2]) {
    return ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2;
}

/* Splits the polygon in a random plane, at one of several sizes and places. True if it is tangled.
 */
static bool split(uint64_t seed) {
    static const double scales[] = {1, 1e-6, 1e6, 1};
    static uint32_t vertices[MAX_CORNERS];
    size_t kind = seed % 4;
    vec3 u = random_direction(&seed), v = vec3_normalize(vec3_cross(u, random_direction(&seed)));
    vec3 origin = kind == 3 ? (vec3){500000, 5400000, 0} : (vec3){0, 0, 0};
    octray_mesh mesh = shape_blank(polygon.count, 0);
    for (uint32_t i = 0; i < polygon.count; i++) {
        vertices[i] = i;
        vec3 offset = vec3_mul_add(vec3_scale(u, polygon.points[i][0]), v, polygon.points[i][1]);
        vec3_store(mesh.positions[i], vec3_mul_add(origin, offset, scales[kind]));
    }
    triangulator splitter = {.mesh = &mesh};
    octray_error error;
    assert_ok(triangulate_polygon(&splitter, vertices, polygon.count, triangles, &error), error);
    outline_splitter_finish(&splitter);
    octray_mesh_finish(&mesh, NULL);
    return splitter.tangled_count > 0;
}

/* For a polygon that runs counter-clockwise. */
static void assert_covered(uint64_t seed) {
    require(!split(seed), "seed %zu: taken for tangled", (size_t)seed);
    double(*p)[2] = polygon.points, expected = 0, covered = 0;
    for (uint32_t i = 0; i + 2 < polygon.count; i++) {
        expected += signed_area(p[0], p[i + 1], p[i + 2]);
        covered += fabs(signed_area(p[triangles[i][0]], p[triangles[i][1]], p[triangles[i][2]]));
    }
    require(fabs(covered - expected) <= 1e-9 * expected, "seed %zu: covered %.12g of %.12g",
            (size_t)seed, covered, expected);
}

static void add_star(uint32_t count, double least_radius, uint64_t seed) {
    polygon.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        double angle = 2 * M_PI * i / count, radius = random_between(&seed, least_radius, 1);
        add(radius * cos(angle), radius * sin(angle));
    }
}

static void start_from(uint32_t first) {
    static flat_polygon before;
    memcpy(before.points, polygon.points, polygon.count * sizeof *polygon.points);
    for (uint32_t i = 0; i < polygon.count; i++)
        memcpy(polygon.points[i], before.points[(first + i) % polygon.count],
               sizeof *before.points);
}

TEST(a_convex_polygon_is_a_fan_from_its_first_corner) {
    for (uint32_t count = 3; count < 40; count++) {
        add_star(count, 1, 0);
        assert_false(split(count));
        for (uint32_t i = 0; i + 2 < count; i++)
            assert_memory_equal(triangles[i], ((uint32_t[]){0, i + 1, i + 2}), sizeof *triangles);
    }
}

TEST(random_stars_are_covered) {
    for (uint64_t seed = 0; seed < 3000; seed++) {
        add_star(4 + seed % 61, 0.05, seed);
        assert_covered(seed);
    }
}

/* Like a wall with doors: many corners lie in line with each other, and some on straight edges. */
TEST(outlines_on_a_grid_are_covered) {
    for (uint64_t seed = 0; seed < 3000; seed++) {
        uint64_t stream = seed;
        polygon.count = 0;
        for (int side = 1; side >= -1; side -= 2) {
            for (int i = 0; i < GRID; i++) {
                int column = side > 0 ? GRID - 1 - i : i;
                double height = side * floor(random_between(&stream, 1, 4));
                add(column + (side > 0), height);
                add(column + (side < 0), height);
            }
        }
        start_from(seed % polygon.count);
        assert_covered(seed);
    }
}

TEST(holes_that_are_joined_by_bridges_stay_empty) {
    for (uint64_t seed = 0; seed < 1000; seed++) {
        uint64_t stream = seed;
        int holes = 1 + (int)(seed % 5);
        polygon.count = 0;
        for (int i = 0; i < holes; i++) {
            double x = 4 * i + 1, y = floor(random_between(&stream, 1, 4));
            const double path[][2] = {{x - 1, 0}, {x, y}, {x, y + 1}, {x + 2, y + 1},
                                      {x + 2, y}, {x, y}, {x - 1, 0}};
            for (size_t k = 0; k < sizeof path / sizeof *path; k++)
                add(path[k][0], path[k][1]);
        }
        add(4 * holes, 0);
        add(4 * holes, 5);
        add(0, 5);
        start_from(seed / 5 % polygon.count);
        assert_covered(seed);
    }
}

TEST(long_outlines_are_covered) {
    add_star(MAX_CORNERS, 0.9, 1);
    assert_covered(0);
    polygon.count = 0;
    for (int i = 0; i < MAX_CORNERS; i++) {
        bool outward = i < MAX_CORNERS / 2;
        double angle = 0.05 * (outward ? i : MAX_CORNERS - 1 - i), radius = angle + 1 + 3 * outward;
        add(radius * cos(angle), radius * sin(angle));
    }
    assert_covered(0);
}

static void add_teeth(int from, int to, int pitch, double root, double tip) {
    for (int i = from, step = from < to ? 1 : -1; i != to + step; i += step)
        add(i * pitch, i % 2 ? tip : root);
}

/* Their ears are long and run close to rows of corners, at whatever angle the plane gives them. */
TEST(combs_are_not_taken_for_tangled) {
    polygon.count = 0;
    add_teeth(0, 1, MAX_CORNERS - 4, -1, -1);
    add_teeth(MAX_CORNERS - 4, 0, 1, 0, 10);
    assert_covered(0);
    for (int pitch = 1; pitch <= 3; pitch += 2) {
        polygon.count = 0;
        add_teeth(0, 18000 / pitch, pitch, -1, -11);
        add_teeth(18000, 0, 1, 0, 10);
        assert_covered(4);
    }
}

TEST(a_tangled_outline_is_reported_and_still_uses_every_corner) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        uint64_t stream = seed;
        polygon.count = 0;
        while (polygon.count < 50 + 100 * seed)
            add(random_between(&stream, 0, 1), random_between(&stream, 0, 1));
        assert_true(split(seed));
        static bool used[MAX_CORNERS];
        memset(used, 0, sizeof used);
        for (size_t i = 0; i < 3 * (polygon.count - 2); i++)
            used[triangles[i / 3][i % 3]] = true;
        assert_null(memchr(used, false, polygon.count));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_convex_polygon_is_a_fan_from_its_first_corner),
        cmocka_unit_test(random_stars_are_covered),
        cmocka_unit_test(outlines_on_a_grid_are_covered),
        cmocka_unit_test(holes_that_are_joined_by_bridges_stay_empty),
        cmocka_unit_test(long_outlines_are_covered),
        cmocka_unit_test(combs_are_not_taken_for_tangled),
        cmocka_unit_test(a_tangled_outline_is_reported_and_still_uses_every_corner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
