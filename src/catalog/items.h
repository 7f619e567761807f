/* What the catalog does alike for meshes and scenes, and what each kind does in its own way. */
#ifndef CATALOG_ITEMS_H
#define CATALOG_ITEMS_H

#include <stdatomic.h>

#include "catalog/cache.h"
#include "catalog/store.h"

struct mesh_catalog {
    disk_store store;
    entry_cache cache;
    size_t max_triangles;
    atomic_bool has_head_start;
};

/* A mesh or a scene as the bytes that are stored, which it borrows. */
typedef struct item_file {
    mesh_catalog *catalog;
    catalog_kind kind;
    const void *bytes;
    size_t size;
    catalog_coming_id id; /* if someone has started on it */
    bool stored;          /* so it has passed the limits once, and need not again */
} item_file;

/* Builds it, stores it and gives its summary. */
bool item_add(item_file *file, const char *name, catalog_summary *summary, const octray_host *host,
              octray_error *error);

/* The argument of both is an `item_file`. */
cache_builder mesh_build, scene_build;

/* Each writes the members of a summary that follow its ID and name. */
typedef bool item_describer(const cache_content *content, text_writer *writer);
item_describer mesh_describe, scene_describe;

void item_put_octree(text_writer *writer, const octray_octree_facts *octree);

/* Fails, naming the mesh, unless a scene's mesh is still in the store. */
bool scene_check_mesh(mesh_catalog *catalog, const catalog_id *mesh, octray_error *error);

/* The same for each mesh in a scene's file. */
bool scene_check_file(const item_file *file, octray_error *error);

#endif
