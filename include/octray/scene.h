/* A scene places models in one space; a view is a scene as one query sees it. Neither owns the
 * models, which must outlive it. Any number of threads may query one at once. */
#ifndef OCTRAY_SCENE_H
#define OCTRAY_SCENE_H

#include "octray/isa.h"
#include "octray/model.h"
#include "octray/transform.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct octray_scene octray_scene;

typedef struct octray_instance {
    const octray_model *model;
    octray_transform transform;
} octray_instance;

typedef struct octray_scene_facts {
    const octray_instance *instances;
    size_t instance_count;
    const octray_model *const *models; /* distinct, in order of first use */
    size_t model_count;
    uint64_t triangle_count;    /* over all instances */
    octray_box bounds;          /* around each instance's transformed box; zeros if there is none */
    octray_octree_facts octree; /* of the top level */
    size_t bytes;               /* not counting the models */
} octray_scene_facts;

/* Copies `instances`. With none, every query misses. */
octray_scene *octray_scene_create(const octray_instance *instances, size_t count,
                                  const octray_host *host, octray_error *error);

/* A scene of the instances of `base`, which must outlive it, and then these. It reuses the base's
 * tree. A base keeps room for one such scene at a time, with up to an eighth as many instances
 * more; that one takes time only for them and for the distinct models, and others copy the base. */
octray_scene *octray_scene_extend(const octray_scene *base, const octray_instance *instances,
                                  size_t count, const octray_host *host, octray_error *error);

void octray_scene_destroy(octray_scene *scene);
const octray_scene_facts *octray_scene_describe(const octray_scene *scene);

/* The scene that holds `model` alone, as instance 0. It belongs to the model. */
const octray_scene *octray_model_scene(const octray_model *model);

typedef struct octray_view {
    const octray_scene *scene;
    octray_transform transform; /* from the scene's space to the world; set it freely */
    octray_isa isa;             /* one that this CPU has; set it freely */
    bool *hidden_instances;     /* NULL, or a flag per instance */
    bool **hidden_parts;        /* NULL, or per distinct model: NULL, or a flag per part */
    /* Rays pass through the holes of cut-outs. `octray_view_prepare_alpha` sets it; clear it to
     * make them solid again. */
    bool alpha;
} octray_view;

/* All of the scene, unmoved and solid, on the best kernel. Allocates nothing. */
void octray_view_init(octray_view *view, const octray_scene *scene);
void octray_view_finish(octray_view *view, const octray_host *host);

/* Leave part of the scene out of every query. An index out of range, or a name that no model has,
 * is invalid. */
bool octray_view_hide_instance(octray_view *view, size_t instance, const octray_host *host,
                               octray_error *error);
bool octray_view_hide_group(octray_view *view, const char *name, const octray_host *host,
                            octray_error *error);

/* Many groups in one pass. The error for an unknown name points at its place in `names`. */
bool octray_view_hide_groups(octray_view *view, const char *const *names, size_t count,
                             const octray_host *host, octray_error *error);

/* A place on the surface. The weights of the triangle's three vertices are 1 - u - v, u and v. */
typedef struct octray_spot {
    int32_t instance, triangle; /* both -1 for a miss */
    double u, v;
} octray_spot;

#ifdef __cplusplus
}
#endif
#endif
