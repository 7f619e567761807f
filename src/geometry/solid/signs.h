/* Which way round each shell counts, and what the shells then enclose. */
#ifndef GEOMETRY_SOLID_SIGNS_H
#define GEOMETRY_SOLID_SIGNS_H

#include "geometry/solid/shells.h"

/* Each shell's sign follows most of its area. The calls below need this one first. */
bool shells_choose_signs(shell_set *shells, const octray_host *host, octray_error *error);

bool shells_are_closed(const shell_set *shells);

/* NaN unless every shell that counts belongs to a closed part. */
double shells_volume(const shell_set *shells);

#endif
