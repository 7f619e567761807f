/* What a bake finds at given spots of its instance. */
#ifndef GEOMETRY_BAKE_BAKER_H
#define GEOMETRY_BAKE_BAKER_H

#include "geometry/bake/inside_out.h"
#include "geometry/bake/wedges.h"
#include "geometry/occlusion/buried.h"
#include "octray/bake.h"

enum {
    BAKER_BATCH = 1 << 15
};

typedef enum burial_rule {
    BURIAL_IGNORED, /* none is tested */
    BURIAL_SKIPS,   /* a buried spot gets no value */
    BURIAL_NOTED,
} burial_rule;

typedef struct baker {
    const octray_view *view;
    const octray_bake *bake;
    const octray_host *host;
    const octray_mesh *mesh;
    octray_transform to_world;
    size_t channels;
    winding_faults faults;
    burial_test burial;
    wedge_table wedges; /* empty unless something needs it */
    octray_sky sky;
    /* The caller fills `spots`, whose instances do not matter, and reads the next two. */
    size_t count;
    octray_spot *spots;
    bool *is_buried;
    vec3 *values;       /* a lone channel is x */
    size_t done, total; /* of spots, for the report */
    octray_sensor *sensors;
    vec3 *smooth_normals;
    double *occlusion;
} baker;

/* Leaves `sky.max_distance` as the bake has it. Finish the baker on failure too. */
bool baker_init(baker *job, const octray_view *view, const octray_bake *bake, bool needs_wedges,
                const octray_host *host, octray_error *error);
void baker_finish(baker *job);

/* Whether the triangle is in the bake's parts, and has an area. */
bool baker_takes(const baker *job, size_t triangle);

/* In the world, with its triangle's normal on the side that is baked. */
octray_sensor baker_sensor(const baker *job, const octray_spot *spot);

/* Fills the values of the `count` spots. */
bool baker_shade(baker *job, burial_rule rule, octray_error *error);

/* Writes the bake's channels. A vector is made unit. */
static inline void baker_store(const baker *job, float *out, vec3 value) {
    if (job->channels == 3) {
        value = vec3_direction(value);
        out[1] = (float)value.y;
        out[2] = (float)value.z;
    }
    out[0] = (float)value.x;
}

/* What stands where nothing is baked. */
static inline void baker_store_neutral(const baker *job, float *out) {
    baker_store(job, out, (vec3){job->channels == 1, 0, 0});
}

#endif
