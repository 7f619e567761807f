/* Embree 4, as its manual says to use it for speed: shared buffers, subnormals flushed to zero, and
 * the hint for coherent packets. */
#include <embree4/rtcore.h>
#include <math.h>
#include <stdlib.h>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#include "engine.h"

enum {
    FLUSH_SUBNORMALS = 0x8040
};

/* Making a device takes longer than a small build, so one serves all. */
static RTCDevice device(void) {
    static RTCDevice made;
    if (!made)
        made = rtcNewDevice("threads=1");
    if (!made)
        abort();
    return made;
}

bool embree_has_packets_of_16(void) {
    return rtcGetDeviceProperty(device(), RTC_DEVICE_PROPERTY_NATIVE_RAY16_SUPPORTED);
}

static RTCScene new_scene(const engine_input *input) {
    RTCScene scene = rtcNewScene(device());
    rtcSetSceneFlags(scene, input->robust ? RTC_SCENE_FLAG_ROBUST : RTC_SCENE_FLAG_NONE);
    if (input->high_quality)
        rtcSetSceneBuildQuality(scene, RTC_BUILD_QUALITY_HIGH);
    return scene;
}

static void attach(RTCScene scene, RTCGeometry geometry) {
    rtcCommitGeometry(geometry);
    rtcAttachGeometry(scene, geometry);
    rtcReleaseGeometry(geometry);
}

void *embree_build(const engine_input *input) {
    RTCScene mesh = new_scene(input);
    RTCGeometry geometry = rtcNewGeometry(device(), RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                               input->vertices, 0, sizeof *input->vertices, input->vertex_count);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                               input->triangles, 0, sizeof *input->triangles,
                               input->triangle_count);
    attach(mesh, geometry);
    rtcCommitScene(mesh);
    if (input->instance_count == 0)
        return mesh;

    RTCScene scene = new_scene(input);
    for (size_t i = 0; i < input->instance_count; i++) {
        geometry = rtcNewGeometry(device(), RTC_GEOMETRY_TYPE_INSTANCE);
        rtcSetGeometryInstancedScene(geometry, mesh);
        rtcSetGeometryTransform(geometry, 0, RTC_FORMAT_FLOAT3X4_ROW_MAJOR, input->matrices[i]);
        attach(scene, geometry);
    }
    rtcCommitScene(scene);
    rtcReleaseScene(mesh);
    return scene;
}

static engine_hit hit_of(float distance, float u, float v, unsigned triangle) {
    return (engine_hit){distance < 0 ? 0 : distance, u, v, (int32_t)triangle};
}

static void cast_singly(RTCScene scene, const engine_job *job) {
    for (size_t i = 0; i < job->count; i++) {
        const float *row = job->rays[i];
        struct RTCRayHit query;
        query.ray = (struct RTCRay){row[0], row[1], row[2],   0,          row[3], row[4],
                                    row[5], 0,      INFINITY, UINT32_MAX, 0,      0};
        query.hit.geomID = query.hit.primID = RTC_INVALID_GEOMETRY_ID;
        query.hit.u = query.hit.v = 0;
        if (job->any)
            rtcOccluded1(scene, &query.ray, NULL);
        else
            rtcIntersect1(scene, &query, NULL);
        job->hits[i] = hit_of(query.ray.tfar, query.hit.u, query.hit.v, query.hit.primID);
    }
}

/* Embree has a type and a function for each size. */
#define DEFINE_CAST_PACKETS(size)                                                                  \
    static void cast_packets_of_##size(RTCScene scene, const engine_job *job) {                    \
        struct RTCIntersectArguments closest;                                                      \
        struct RTCOccludedArguments any;                                                           \
        rtcInitIntersectArguments(&closest);                                                       \
        rtcInitOccludedArguments(&any);                                                            \
        closest.flags = any.flags =                                                                \
            job->coherent ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_INCOHERENT;           \
        _Alignas(64) int valid[size];                                                              \
        struct RTCRayHit##size query = {0};                                                        \
        struct RTCRay##size *rays = &query.ray;                                                    \
        for (size_t k = 0; k < (size); k++)                                                        \
            rays->mask[k] = valid[k] = -1;                                                         \
                                                                                                   \
        for (size_t first = 0; first < job->count; first += (size)) {                              \
            for (size_t k = 0; k < (size); k++) {                                                  \
                const float *row = job->rays[first + k];                                           \
                rays->org_x[k] = row[0], rays->org_y[k] = row[1], rays->org_z[k] = row[2];         \
                rays->dir_x[k] = row[3], rays->dir_y[k] = row[4], rays->dir_z[k] = row[5];         \
                rays->tfar[k] = INFINITY;                                                          \
                query.hit.geomID[k] = query.hit.primID[k] = RTC_INVALID_GEOMETRY_ID;               \
            }                                                                                      \
            if (job->any)                                                                          \
                rtcOccluded##size(valid, scene, rays, &any);                                       \
            else                                                                                   \
                rtcIntersect##size(valid, scene, &query, &closest);                                \
            for (size_t k = 0; k < (size); k++)                                                    \
                job->hits[first + k] =                                                             \
                    hit_of(rays->tfar[k], query.hit.u[k], query.hit.v[k], query.hit.primID[k]);    \
        }                                                                                          \
    }

DEFINE_CAST_PACKETS(8)
DEFINE_CAST_PACKETS(16)

void embree_cast(void *built, const engine_job *job) {
#ifdef __SSE2__
    unsigned modes = _mm_getcsr();
    _mm_setcsr(modes | FLUSH_SUBNORMALS);
#endif
    if (job->packet_size == 0)
        cast_singly(built, job);
    else
        (job->packet_size == 8 ? cast_packets_of_8 : cast_packets_of_16)(built, job);
#ifdef __SSE2__
    _mm_setcsr(modes);
#endif
}

void embree_destroy(void *built) {
    rtcReleaseScene(built);
}
