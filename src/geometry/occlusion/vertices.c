/* Baking a scene's vertices.
 *
 * A vertex may lie inside another part, as the foot of a wall lies in the floor slab. It sees no
 * sky, yet its value colours all of its triangles, most of which may be in plain view. */
#include <string.h>

#include "base/parallel.h"
#include "geometry/occlusion/buried.h"
#include "geometry/occlusion/occlusion.h"
#include "geometry/octree/traverse.h"
#include "geometry/scene/normals.h"
#include "math/trig.h"
#include "math/vec3.h"
#include "octray/occlusion.h"
#include "octray/rays.h"
#include "octray/surface.h"

/* A run of one scene's vertices, and what `octray_occlude` found for them. */
typedef struct vertex_bake {
    const octray_view *view;
    const octray_sky *sky;
    size_t first, count;
    const octray_sensor *sensors;
    const int32_t *instances;
    double *occlusion;
    double (*bent_normals)[3]; /* may be NULL */
    double *sky_view;          /* likewise */
} vertex_bake;

enum {
    SPOTS = 32,          /* on the triangles of each buried vertex */
    SPOTS_PER_BAKE = 16, /* this many of those share as many rays as a vertex has */
    VERTICES_AT_ONCE = 256,
    MOST_IN_STAR = 128,
};

typedef struct buried_vertex {
    size_t row, vertex; /* in the bake, and in its mesh */
} buried_vertex;

typedef struct rebake {
    const vertex_bake *bake;
    offset_options offsets;
    bool *is_buried; /* for each row */
    struct rebake_batch *batch;
} rebake;

typedef struct rebake_batch {
    size_t count;
    buried_vertex vertices[VERTICES_AT_ONCE];
    octray_sensor spots[VERTICES_AT_ONCE * SPOTS]; /* a hidden one has no normal */
    double occlusion[VERTICES_AT_ONCE * SPOTS], bent_normals[VERTICES_AT_ONCE * SPOTS][3];
    double sky_view[VERTICES_AT_ONCE * SPOTS];
} rebake_batch;

/* What the view hides shows nowhere: its vertices are mere sensors. */
static void find_buried(void *argument, size_t first, size_t end) {
    const rebake *job = argument;
    const vertex_bake *bake = job->bake;
    test_points list;
    list.count = 0;
    for (size_t row = first; row < end; row++) {
        bool saw_sky = bake->sky->max_distance == INFINITY && bake->occlusion[row] < 1;
        if (!saw_sky && vec3_max_abs(vec3_load(bake->sensors[row].normal)) > 0 &&
            !view_hides_instance(bake->view, (size_t)bake->instances[row]))
            add_test_point(&list, &bake->sensors[row], row);
    }
    keep_buried(&(burial_test){.offsets = job->offsets}, &list);
    for (size_t i = 0; i < list.count; i++)
        job->is_buried[list.places[i]] = true;
}

/* The triangles at a vertex, in the order of the mesh and not of its octree, which other parts can
 * change. Of more than fit, it has an even sample. */
typedef struct vertex_star {
    const octray_view *view;
    size_t instance, vertex;
    size_t count;
    uint32_t triangles[MOST_IN_STAR + 1];
} vertex_star;

static uint32_t golden_rank(uint32_t triangle) {
    return (uint32_t)(triangle * 0x9e3779b9ULL);
}

static bool add_to_star(void *context, size_t index) {
    vertex_star *star = context;
    const uint32_t *corners = view_model(star->view, star->instance)->mesh.triangles[index];
    if ((corners[0] != star->vertex && corners[1] != star->vertex && corners[2] != star->vertex) ||
        view_hides_triangle(star->view, star->instance, index))
        return true;
    uint32_t *triangles = star->triangles;
    size_t place = star->count++;
    for (; place > 0 && triangles[place - 1] > index; place--)
        triangles[place] = triangles[place - 1];
    triangles[place] = (uint32_t)index;
    if (star->count > MOST_IN_STAR) {
        for (size_t i = 0; i < star->count; i++)
            place = golden_rank(triangles[i]) > golden_rank(triangles[place]) ? i : place;
        star->count--;
        memmove(triangles + place, triangles + place + 1,
                (star->count - place) * sizeof *triangles);
    }
    return true;
}

static triangle3 star_triangle(const vertex_star *star, size_t i) {
    return view_triangle(star->view, star->instance, star->triangles[i]);
}

/* Spreads up to SPOTS evenly over the star's area, and returns how many. */
static size_t spread_spots(const vertex_star *star, octray_sensor *spots) {
    double total = 0, passed = 0, side = view_mirrors(star->view, star->instance) ? -1 : 1;
    for (size_t i = 0; i < star->count; i++)
        total += vec3_length(triangle_cross(star_triangle(star, i)));
    size_t count = 0;
    for (size_t i = 0; i < star->count; i++) {
        triangle3 t = star_triangle(star, i);
        vec3 cross = triangle_cross(t);
        double start = passed, area = vec3_length(cross);
        for (passed += area; count < SPOTS; count++) {
            double place = ((double)count + 0.5) / SPOTS * total;
            if (place >= passed)
                break;
            double out = sqrt((place - start) / area), along = ((double)count + 0.5) * GOLDEN_TURN;
            along -= floor(along);
            vec3_store(spots[count].point, triangle_point(t, out * along, out * (1 - along)));
            vec3_store(spots[count].normal, vec3_scale(cross, side / area));
        }
    }
    return count;
}

/* A spot that the buried vertex can see is buried with it. */
static void list_parted_spots(const offset_options *options, vec3 vertex,
                              const octray_sensor *spots, size_t count, test_points *list) {
    octray_ray rays[SPOTS];
    bool has_target[SPOTS], parted[SPOTS];
    for (size_t i = 0; i < count; i++) {
        rays[i] = (octray_ray){.max_distance = INFINITY};
        vec3_store(rays[i].origin, vertex);
        vec3_store(rays[i].direction, vec3_sub(vec3_load(spots[i].point), vertex));
        has_target[i] = true;
    }
    octray_cast_any(options->view,
                    &(octray_batch){rays, count, has_target, .skip_self = true,
                                    .host = options->host, .tolerance = options->tolerance},
                    parted);
    list->count = 0;
    for (size_t i = 0; i < count && !host_has_stopped(options->host); i++)
        if (parted[i])
            add_test_point(list, &spots[i], i);
}

static void place_spots(void *argument, size_t index) {
    const rebake *job = argument;
    const vertex_bake *bake = job->bake;
    buried_vertex buried = job->batch->vertices[index];
    size_t instance = (size_t)bake->instances[buried.row];
    const octray_model *model = view_model(bake->view, instance);
    vec3 position = vec3_load(model->mesh.positions[buried.vertex]);
    octray_sensor all[SPOTS];
    vertex_star star = {bake->view, instance, .vertex = buried.vertex};
    octree_visit_overlaps(&model->tree, box_between(position, position), add_to_star, &star);

    test_points list;
    list_parted_spots(&job->offsets, vec3_load(bake->sensors[buried.row].point), all,
                      spread_spots(&star, all), &list);
    octray_sensor *visible = job->batch->spots + index * SPOTS;
    memset(visible, 0, sizeof all);
    for (size_t i = 0; i < list.count; i++)
        visible[list.places[i]] = all[list.places[i]];
    keep_buried(&(burial_test){.offsets = job->offsets}, &list);
    for (size_t i = 0; i < list.count; i++)
        visible[list.places[i]] = (octray_sensor){0};
}

static void take_mean(const vertex_bake *bake, const rebake_batch *batch, size_t index) {
    double count = 0, blocked = 0, sky_view = 0;
    vec3 open = {0, 0, 0};
    for (size_t i = index * SPOTS; i < (index + 1) * SPOTS; i++)
        if (vec3_max_abs(vec3_load(batch->spots[i].normal)) > 0) {
            count++;
            blocked += batch->occlusion[i];
            sky_view += batch->sky_view[i];
            open = vec3_mul_add(open, vec3_load(batch->bent_normals[i]), 1 - batch->occlusion[i]);
        }
    size_t row = batch->vertices[index].row;
    if (count > 0)
        bake->occlusion[row] = blocked / count;
    if (count > 0 && bake->sky_view)
        bake->sky_view[row] = sky_view / count;
    if (bake->bent_normals && vec3_max_abs(open) > 0)
        vec3_store(bake->bent_normals[row], vec3_direction(open));
}

static bool rebake_batch_of(rebake *job, octray_error *error) {
    const vertex_bake *bake = job->bake;
    rebake_batch *batch = job->batch;
    octray_sky sky = *bake->sky;
    if (!sky.directions)
        sky.samples = (sky.samples - 1) / SPOTS_PER_BAKE + 1;
    octray_sky_columns columns = {batch->occlusion, batch->bent_normals,
                                  .sky_view = bake->sky_view ? batch->sky_view : NULL};
    if (!octray_run(job->offsets.host, batch->count, place_spots, job, error) ||
        !measure_sky_on_facets(bake->view, &sky, batch->spots, NULL, batch->count * SPOTS, &columns,
                               job->offsets.host, error))
        return false;
    for (size_t i = 0; i < batch->count; i++)
        take_mean(bake, batch, i);
    batch->count = 0;
    return true;
}

static bool rebake_all(rebake *job, octray_error *error) {
    const vertex_bake *bake = job->bake;
    size_t instance = 0, before = 0; /* the vertices of earlier instances */
    for (size_t row = 0; row < bake->count; row++) {
        if (!job->is_buried[row])
            continue;
        if (!job->batch &&
            !(job->batch = octray_allocate_zeroed(job->offsets.host, 1, sizeof *job->batch, error)))
            return false;
        for (; instance < (size_t)bake->instances[row]; instance++)
            before += view_model(bake->view, instance)->mesh.vertex_count;
        job->batch->vertices[job->batch->count++] =
            (buried_vertex){row, bake->first + row - before};
        if (job->batch->count == VERTICES_AT_ONCE && !rebake_batch_of(job, error))
            return false;
    }
    return !job->batch || rebake_batch_of(job, error);
}

/* Gives each buried vertex the mean over the visible surface of its triangles, if they have any. */
static bool rebake_buried_vertices(const vertex_bake *bake, const octray_host *host,
                                   octray_error *error) {
    rebake job = {bake,
                  {bake->view, .tolerance = bake->sky->tolerance, .host = host},
                  .is_buried = octray_allocate_zeroed(host, bake->count, sizeof(bool), error)};
    bool ok = job.is_buried &&
              octray_run_ranges(host, bake->count, OFFSET_BATCH, find_buried, &job, error) &&
              rebake_all(&job, error);
    octray_free(host, job.is_buried);
    octray_free(host, job.batch);
    return ok;
}

enum {
    VERTICES_PER_POLL = 4096
};

size_t octray_count_vertices(const octray_scene *scene) {
    size_t count = 0;
    for (size_t i = 0; i < scene->facts.instance_count; i++)
        count += scene->facts.instances[i].model->mesh.vertex_count;
    return count;
}

static void sense_instance(const octray_view *view, size_t instance, size_t first, size_t count,
                           octray_sensor *sensors) {
    const octray_model *model = view_model(view, instance);
    const vec3 *normals = model_vertex_normals(model);
    octray_transform to_world = view_transform(view, instance);
    for (size_t i = 0; i < count; i++) {
        vec3 point = vec3_load(model->mesh.positions[first + i]), normal = normals[first + i];
        if (!to_world.identity) {
            point = point_to_world(&to_world, point);
            normal = vec3_direction(normal_to_world(&to_world, normal));
        }
        vec3_store(sensors[i].point, point);
        vec3_store(sensors[i].normal, normal);
    }
}

bool octray_sense_vertices(const octray_view *view, size_t first, size_t count,
                           octray_sensor *sensors, int32_t *instances, const octray_host *host,
                           octray_error *error) {
    if (!octray_surface_prepare_smooth(view, host, error))
        return false;
    size_t done = 0;
    for (size_t i = 0; done < count; i++) {
        if (i == view->scene->facts.instance_count)
            return octray_fail(error, OCTRAY_INVALID, "the scene has only %zu vertices",
                               octray_count_vertices(view->scene));
        if (!keep_going_at(i, host, error))
            return false;
        size_t available = view_model(view, i)->mesh.vertex_count;
        if (first >= available) {
            first -= available;
            continue;
        }
        size_t taken = available - first < count - done ? available - first : count - done;
        for (size_t k = 0; k < taken; k += VERTICES_PER_POLL) {
            if (!octray_keep_going(host, error))
                return false;
            sense_instance(view, i, first + k,
                           taken - k < VERTICES_PER_POLL ? taken - k : VERTICES_PER_POLL,
                           sensors + done + k);
        }
        for (size_t k = 0; instances && k < taken; k++)
            instances[done + k] = (int32_t)i;
        done += taken;
        first = 0;
    }
    return true;
}

bool octray_measure_vertex_sky(const octray_view *view, const octray_sky *sky, size_t first,
                               size_t count, const octray_sky_columns *columns,
                               const octray_host *host, octray_error *error) {
    octray_sensor *sensors = octray_allocate(host, count, sizeof *sensors, error);
    int32_t *instances = sensors ? octray_allocate(host, count, sizeof *instances, error) : NULL;
    vertex_bake bake = {view,
                        sky,
                        first,
                        count,
                        sensors,
                        instances,
                        columns->occlusion,
                        columns->bent_normals,
                        columns->sky_view};
    bool ok = instances &&
              octray_sense_vertices(view, first, count, sensors, instances, host, error) &&
              octray_measure_sky(view, sky, sensors, count, columns, host, error) &&
              rebake_buried_vertices(&bake, host, error);
    octray_free(host, sensors);
    octray_free(host, instances);
    return ok;
}

bool octray_occlude_vertices(const octray_view *view, const octray_sky *sky, size_t first,
                             size_t count, double *occlusion, double (*bent_normals)[3],
                             const octray_host *host, octray_error *error) {
    return octray_measure_vertex_sky(view, sky, first, count,
                                     &(octray_sky_columns){occlusion, .bent_normals = bent_normals},
                                     host, error);
}
