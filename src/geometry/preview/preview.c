/* Each pixel has four camera rays, which smooth the edges, and one measure of ambient occlusion,
 * taken where the first of them lands. Both sides of a triangle look alike. */
#include "octray/preview.h"

#include "geometry/occlusion/occlusion.h"
#include "geometry/preview/framing.h"
#include "geometry/scene/attribute.h"
#include "geometry/scene/view.h"
#include "math/box.h"
#include "math/vec3.h"
#include "octray/surface.h"

enum {
    PIXELS_PER_TASK = 128,
    CAMERA_RAYS = 4,
    RAYS_PER_TASK = PIXELS_PER_TASK * CAMERA_RAYS,
};

/* A rotated grid, in pixels from the centre. */
static const double ray_offsets[CAMERA_RAYS][2] = {
    {0.125, -0.375}, {0.375, 0.125}, {-0.125, 0.375}, {-0.375, -0.125}};

/* Colours are in sRGB, and amounts of light are linear. */
static const vec3 background = {0.13, 0.145, 0.17}, clay = {0.95, 0.92, 0.87};
static const double sky_light = 0.4, key_light = 0.6, least_light = 0.04;
/* Of the scene's diagonal: farther things cast no shade, so that rooms are not black. */
static const double shade_reach = 0.15;

typedef struct preview_job {
    const octray_view *view;
    octray_camera camera;
    octray_sky sky;
    vec3 up, toward_light;
    octray_host in_place; /* the caller's, without its threads */
    uint8_t (*pixels)[3];
} preview_job;

/* What a run of pixels sees, with each pixel's rays side by side. */
typedef struct pixel_run {
    size_t count;
    octray_ray rays[RAYS_PER_TASK];
    octray_spot spots[RAYS_PER_TASK];
    double points[RAYS_PER_TASK][3], normals[RAYS_PER_TASK][3], albedos[RAYS_PER_TASK][4];
    double occlusion[PIXELS_PER_TASK];
} pixel_run;

static void aim(const preview_job *job, size_t first, pixel_run *run) {
    vec3 right = vec3_load(job->camera.right), down = vec3_load(job->camera.down);
    for (size_t pixel = 0; pixel < run->count; pixel++) {
        octray_ray centre;
        octray_camera_rays(&job->camera, first + pixel, 1, &centre);
        for (size_t i = 0; i < CAMERA_RAYS; i++) {
            octray_ray *ray = &run->rays[pixel * CAMERA_RAYS + i];
            vec3 offset =
                vec3_mul_add(vec3_scale(right, ray_offsets[i][0]), down, ray_offsets[i][1]);
            *ray = centre;
            vec3_store(ray->direction, vec3_add(vec3_load(centre.direction), offset));
        }
    }
}

static vec3 facing_normal(const pixel_run *run, size_t ray) {
    vec3 normal = vec3_load(run->normals[ray]);
    return vec3_scale(normal, vec3_dot(normal, vec3_load(run->rays[ray].direction)) > 0 ? -1 : 1);
}

/* False if the host has stopped. */
static bool look(const preview_job *job, pixel_run *run) {
    octray_error stopped;
    octray_batch batch = {
        .rays = run->rays, .count = run->count * CAMERA_RAYS, .host = &job->in_place};
    double distances[RAYS_PER_TASK];
    octray_cast_closest(job->view, &batch, run->spots, distances);
    if (!octray_keep_going(&job->in_place, &stopped))
        return false;
    octray_surface_describe(job->view, run->spots, batch.count,
                            &(octray_surface_columns){.point = run->points,
                                                      .normal = run->normals,
                                                      .albedo = run->albedos});

    octray_sensor sensors[PIXELS_PER_TASK] = {0};
    for (size_t ray = batch.count; ray-- > 0;)
        if (run->spots[ray].triangle >= 0) {
            vec3_store(sensors[ray / CAMERA_RAYS].point, vec3_load(run->points[ray]));
            vec3_store(sensors[ray / CAMERA_RAYS].normal, facing_normal(run, ray));
        }
    return measure_sky_on_facets(job->view, &job->sky, sensors, NULL, run->count,
                                 &(octray_sky_columns){.occlusion = run->occlusion}, &job->in_place,
                                 &stopped);
}

/* Clay stands in for the white of what has neither a material nor a colour. */
static vec3 base_color(const preview_job *job, const pixel_run *run, size_t ray) {
    const octray_mesh *mesh = &view_model(job->view, (size_t)run->spots[ray].instance)->mesh;
    size_t triangle = (size_t)run->spots[ray].triangle;
    const float *colors[3];
    bool has_own = material_index_of(mesh, triangle) >= 0 ||
                   attribute_at_corners(mesh, &mesh->colors, 4, triangle, colors);
    return has_own ? vec3_load(run->albedos[ray]) : clay;
}

static vec3 color_seen(const preview_job *job, const pixel_run *run, size_t ray) {
    if (run->spots[ray].triangle < 0)
        return background;
    vec3 normal = facing_normal(run, ray);
    double open = 1 - run->occlusion[ray / CAMERA_RAYS];
    double direct = sky_light * (0.7 + 0.3 * vec3_dot(normal, job->up)) +
                    key_light * max_double(vec3_dot(normal, job->toward_light), 0);
    /* A square root is near enough to sRGB's curve. */
    return vec3_scale(base_color(job, run, ray), sqrt(least_light + direct * open));
}

static void render_pixels(void *argument, size_t first, size_t end) {
    const preview_job *job = argument;
    pixel_run run;
    run.count = end - first;
    aim(job, first, &run);
    if (!look(job, &run))
        return;
    for (size_t pixel = 0; pixel < run.count; pixel++) {
        vec3 sum = {0, 0, 0};
        for (size_t i = 0; i < CAMERA_RAYS; i++)
            sum = vec3_add(sum, color_seen(job, &run, pixel * CAMERA_RAYS + i));
        double channels[3];
        vec3_store(channels, vec3_scale(sum, 1.0 / CAMERA_RAYS));
        for (int channel = 0; channel < 3; channel++)
            job->pixels[first + pixel][channel] =
                (uint8_t)(clamp(channels[channel], 0, 1) * UINT8_MAX + 0.5);
    }
}

bool octray_render_preview(const octray_view *view, size_t width, size_t height, const double up[3],
                           uint8_t (*pixels)[3], const octray_host *host, octray_error *error) {
    octray_box bounds = framed_bounds(view, host);
    preview_job job = {
        .view = view,
        .sky = {.samples = OCTRAY_PREVIEW_RAYS - CAMERA_RAYS,
                .max_distance = shade_reach * vec3_length(box_size(bounds))},
        .up = vec3_direction(vec3_load(up)),
        .in_place = host ? *host : (octray_host){0},
        .pixels = pixels,
    };
    job.in_place.run = NULL;
    if (!(vec3_length(job.up) > 0))
        return octray_fail(error, OCTRAY_INVALID, "\"up\" must have a direction");
    if (!frame_scene(&job.camera, view, box_centre(bounds), width, height, job.up, host, error))
        return false;
    /* Over the viewer's left shoulder. */
    vec3 light = vec3_mul_add(vec3_scale(job.up, 0.6), vec3_load(job.camera.forward), -1);
    job.toward_light =
        vec3_normalize(vec3_mul_add(light, vec3_normalize(vec3_load(job.camera.right)), -0.7));
    return octray_run_ranges(host, width * height, PIXELS_PER_TASK, render_pixels, &job, error);
}
