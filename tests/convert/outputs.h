/* Outputs of the converter, written out by hand in the layout's first version, and a way to read
 * any bytes as one. Stores hold such outputs, so these must never change. */
#ifndef CONVERT_OUTPUTS_H
#define CONVERT_OUTPUTS_H

#include "formats/samples.h"

/* A square with every attribute and a material, shown once as it is and once mirrored and moved. */
sample_file model_output(void);

/* One triangle, for the glTF file that `read_output` has. */
sample_file primitives_output(void);

/* Reads a file for which the converter gives these bytes. Gives NULL if the mesh's indices are in
 * range, and otherwise the fault. The mesh is the caller's, and is empty if the reading failed. */
const char *read_output(octray_mesh *mesh, const void *bytes, size_t size, const octray_host *host,
                        octray_error *error);

/* glTF whose one primitive is compressed. */
extern const char draco_gltf[];

#endif
