/* The solid that a mesh encloses, however its triangles are wound. Safe to call from many threads
 * on one model. */
#ifndef OCTRAY_SOLID_H
#define OCTRAY_SOLID_H

#include "octray/model.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct octray_solid_facts {
    bool closed;   /* as `octray_mesh_is_closed` says */
    bool oriented; /* neighbours agree on their winding, and closed parts face outward */
    /* Of the parts, less their cavities; an overlap counts twice. NaN if there is no inside. */
    double volume;
    /* The triangles that the solid takes the other way round, and those that repeat another. */
    size_t reversed_count, repeated_count;
} octray_solid_facts;

/* Works them out on the first call. They live as long as the model. */
const octray_solid_facts *octray_model_describe_solid(const octray_model *model,
                                                      const octray_host *host, octray_error *error);

#ifdef __cplusplus
}
#endif
#endif
