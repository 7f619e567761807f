/* Chooses how far a bake's rays reach. */
#ifndef GEOMETRY_BAKE_REACH_H
#define GEOMETRY_BAKE_REACH_H

#include "geometry/bake/baker.h"

/* Sets the baker's `sky.max_distance`, unless the bake has given one. */
bool reach_choose(baker *job, octray_error *error);

#endif
