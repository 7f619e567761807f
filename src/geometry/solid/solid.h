/* How each triangle counts toward the solid that a model encloses. */
#ifndef GEOMETRY_SOLID_SOLID_H
#define GEOMETRY_SOLID_SOLID_H

#include "geometry/scene/view.h"
#include "octray/solid.h"

typedef struct solid_table {
    octray_solid_facts facts;
    bool has_signs; /* if not, every triangle counts as it is wound */
    int8_t signs[]; /* 1 as it is wound, -1 the other way round, and 0 not at all */
} solid_table;

const solid_table *model_need_solid(const octray_model *model, const octray_host *host,
                                    octray_error *error);

#endif
