/* One request's scene: things that move or deform, alone or beside a stored scene. */
#ifndef CATALOG_FRAME_H
#define CATALOG_FRAME_H

#include "catalog/catalog.h"

typedef struct catalog_deformation {
    size_t instance;
    const double (*positions)[3];
    size_t count;
} catalog_deformation;

typedef struct catalog_frame {
    catalog_entry *base; /* a stored scene, whose instances come first; or NULL */
    const catalog_instance *instances;
    size_t count;
    const catalog_deformation *deformations; /* at most one for each of `instances` */
    size_t deformation_count;
} catalog_frame;

/* As `catalog_compose`. The entry has its own reference to the base. If a mesh has another number
 * of vertices, the error points at /instances/N/vertices. */
catalog_entry *catalog_compose_frame(mesh_catalog *catalog, const catalog_frame *frame,
                                     const octray_host *host, octray_error *error);

#endif
