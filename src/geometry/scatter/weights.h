/* A scatter's weights, as shares of the largest one. */
#ifndef GEOMETRY_SCATTER_WEIGHTS_H
#define GEOMETRY_SCATTER_WEIGHTS_H

#include "geometry/scatter/poisson_process.h"
#include "octray/scatter.h"

typedef struct weight_field {
    octray_weights given;
    double most; /* what a share of 1 stands for */
    bool mask;   /* any weight above zero counts as 1 */
} weight_field;

/* Checks the weights against the scene, and borrows their values. */
bool weights_init(weight_field *field, const octray_weights *given, const octray_scene *scene,
                  bool mask, octray_error *error);

static inline bool weights_are_given(const weight_field *field) {
    return field->given.kind != OCTRAY_WEIGHTS_NONE;
}

/* `position` is where `at` lies in the world. */
double weights_at(const weight_field *field, const world_triangle *f, vec2 at, vec3 position);

/* Holds every weight in the cell, and shrinks to fit as cells do. */
octray_range weights_over(const weight_field *field, const world_triangle *f,
                          const cell_corners *extent);

#endif
