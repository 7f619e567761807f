/* Telling a cavity from a part that is wound inside out, by what holds it. */
#ifndef GEOMETRY_SOLID_NESTING_H
#define GEOMETRY_SOLID_NESTING_H

#include "geometry/solid/shells.h"

/* Turns each outermost closed part that faces inward, with all that it holds. Turns an undecided
 * shell into a cavity if what holds it is solid. `shells` are the model's. */
bool shells_face_outward(shell_set *shells, const octray_model *model, const octray_host *host,
                         octray_error *error);

#endif
