#include "octray/nearest.h"

#include "geometry/nearest/closest_point.h"

enum {
    POINTS_PER_BATCH = 1024
};

void octray_find_nearest(const octray_view *view, const double (*points)[3], size_t count,
                         double max_distance, octray_spot *spots, double *distances,
                         const octray_host *host) {
    point_search searches[POINTS_PER_BATCH];
    nearby_spot found[POINTS_PER_BATCH];
    for (size_t first = 0; first < count; first += POINTS_PER_BATCH) {
        size_t taken = count - first < POINTS_PER_BATCH ? count - first : POINTS_PER_BATCH;
        for (size_t i = 0; i < taken; i++) {
            found[i] = (nearby_spot){INFINITY, {-1, -1, 0, 0}};
            searches[i] = (point_search){vec3_load(points[first + i]), max_distance, &found[i], 0};
        }
        find_closest_points(&(search_batch){view, searches, taken, 1, host});
        for (size_t i = 0; i < taken; i++) {
            spots[first + i] = found[i].spot;
            distances[first + i] = found[i].distance;
        }
    }
}
