/* Scans and printable parts are mostly one closed shell that faces outward. That can be shown from
 * their indices alone, at a tenth of the cost of matching their edges. */
#ifndef GEOMETRY_SOLID_LONE_SHELL_H
#define GEOMETRY_SOLID_LONE_SHELL_H

#include "geometry/scene/view.h"

/* If `*is_lone` comes back false, the mesh may still be such a shell. */
bool check_lone_shell(const octray_model *model, bool *is_lone, const octray_host *host,
                      octray_error *error);

#endif
