/* The file that a scene is stored as. Its hash is the scene's ID, so equal scenes give equal
 * bytes, in every release. docs/store.md gives the format. */
#ifndef CATALOG_SCENE_FILE_H
#define CATALOG_SCENE_FILE_H

#include "catalog/id.h"
#include "octray/transform.h"

/* A view of the bytes, which it borrows. */
typedef struct scene_file {
    size_t mesh_count, instance_count;
    const char *bytes;
} scene_file;

size_t scene_file_size(size_t mesh_count, size_t instance_count);

/* Starts a file in `scene_file_size` bytes. The meshes are distinct, and in order of ID. Returns
 * where the first instance goes. */
char *scene_file_write_head(char *out, const catalog_id *meshes, size_t mesh_count,
                            size_t instance_count);

/* Returns where the next one goes. */
char *scene_file_write_instance(char *out, uint32_t mesh, const octray_transform *transform);

bool scene_file_open(scene_file *file, const void *bytes, size_t size, octray_error *error);
bool scene_file_read_mesh(const scene_file *file, size_t index, catalog_id *id,
                          octray_error *error);
bool scene_file_read_instance(const scene_file *file, size_t index, uint32_t *mesh,
                              octray_transform *transform, octray_error *error);

#endif
