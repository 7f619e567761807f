#include "octray/nearest.h"

#include "geometry/nearest/closest_point.h"

enum {
    POINTS_PER_BATCH = 1024,
    POINTS_PER_SCOUT = 4,
};

/* No surface is farther than a spot that a neighbour has found. */
static double reach_to(const octray_view *view, vec3 point, octray_spot spot) {
    if (spot.triangle < 0)
        return INFINITY;
    triangle3 t = view_triangle(view, (size_t)spot.instance, (size_t)spot.triangle);
    return vec3_length(vec3_sub(point, triangle_point(t, spot.u, spot.v))) * (1 + 0x1p-20) +
           OCTREE_EXACT_ERROR * (triangle_max_abs(t) + vec3_max_abs(point));
}

/* Every `stride`th point is a scout, which is searched first, and bounds those beside it. */
static void find_nearest(const octray_view *view, const double (*points)[3], size_t count,
                         size_t stride, double max_distance, octray_spot *spots, double *distances,
                         const octray_host *host) {
    point_search searches[POINTS_PER_BATCH];
    nearby_spot found[POINTS_PER_BATCH];
    for (size_t first = 0; first < count; first += POINTS_PER_BATCH) {
        size_t taken = count - first < POINTS_PER_BATCH ? count - first : POINTS_PER_BATCH;
        search_batch batch = {view, searches, 0, 1, host};
        for (size_t i = 0; i < taken; i++)
            found[i] = (nearby_spot){INFINITY, {-1, -1, 0, 0}};
        for (size_t i = 0; i < taken; i += stride)
            searches[batch.count++] =
                (point_search){vec3_load(points[first + i]), max_distance, &found[i], 0};
        find_closest_points(&batch);
        batch.count = 0;
        for (size_t scout = 0; scout < taken; scout += stride) {
            size_t next = scout + stride < taken ? scout + stride : taken;
            for (size_t i = scout + 1; i < next; i++) {
                vec3 point = vec3_load(points[first + i]);
                double reach = min_double(reach_to(view, point, found[scout].spot), max_distance);
                if (next < taken)
                    reach = min_double(reach_to(view, point, found[next].spot), reach);
                searches[batch.count++] = (point_search){point, reach, &found[i], 0};
            }
        }
        if (batch.count > 0)
            find_closest_points(&batch);
        for (size_t i = 0; i < taken; i++) {
            spots[first + i] = found[i].spot;
            distances[first + i] = found[i].distance;
        }
    }
}

void octray_find_nearest(const octray_view *view, const double (*points)[3], size_t count,
                         double max_distance, octray_spot *spots, double *distances,
                         const octray_host *host) {
    find_nearest(view, points, count, 1, max_distance, spots, distances, host);
}

void octray_find_nearest_along(const octray_view *view, const double (*points)[3], size_t count,
                               double max_distance, octray_spot *spots, double *distances,
                               const octray_host *host) {
    find_nearest(view, points, count, POINTS_PER_SCOUT, max_distance, spots, distances, host);
}
