/* The product of a scatter's weights, as shares of the most that it can be. */
#ifndef GEOMETRY_SCATTER_WEIGHTS_H
#define GEOMETRY_SCATTER_WEIGHTS_H

#include "geometry/scatter/poisson_process.h"
#include "octray/scatter.h"

typedef struct weight_factor {
    const octray_weights *given;
    double most;  /* what a share of 1 stands for */
    uint64_t key; /* of noise */
} weight_factor;

typedef struct weight_field {
    weight_factor factors[OCTRAY_MAX_WEIGHTS];
    size_t count;
    double most;
    bool binary; /* any weight above zero counts as 1 */
} weight_field;

/* Checks the weights against the scene, and borrows them. */
bool weights_init(weight_field *field, const octray_scatter_options *options,
                  const octray_scene *scene, octray_error *error);

static inline bool weights_are_given(const weight_field *field) {
    return field->count > 0;
}

/* `position` is where `at` lies in the world. */
double weights_at(const weight_field *field, const world_triangle *f, vec2 at, vec3 position);

/* The product as a chance, never binary. Only a factor that passes 1 is scaled down. */
double weights_chance(const weight_field *field, const world_triangle *f, vec2 at, vec3 position);

/* Holds every weight in the cell. Its max is 0 once a small enough cell has no other. */
octray_range weights_over(const weight_field *field, const world_triangle *f,
                          const cell_corners *extent);

#endif
