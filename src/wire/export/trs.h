/* A glTF node's transform: it scales, then rotates, then moves. */
#ifndef WIRE_EXPORT_TRS_H
#define WIRE_EXPORT_TRS_H

#include "octray/transform.h"

typedef struct node_trs {
    double translation[3];
    double rotation[4]; /* a unit quaternion: x, y, z, w */
    double scale[3];    /* one is negative for a mirror */
} node_trs;

static inline node_trs trs_identity(void) {
    return (node_trs){.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};
}

/* Sets `outer`'s rotation and scale to those of a regular matrix. If it is sheared, no one node can
 * hold it: the result is then true, and `inner` is a rotation that comes first. */
bool trs_decompose(const double matrix[3][3], node_trs *outer, node_trs *inner);

#endif
