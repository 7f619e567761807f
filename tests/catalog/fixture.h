/* A catalog in a folder of its own, and small meshes to put in it. Failures end the test. */
#ifndef CATALOG_FIXTURE_H
#define CATALOG_FIXTURE_H

#include "catalog/catalog.h"

typedef struct test_catalog {
    char folder[256];
    mesh_catalog *catalog;
} test_catalog;

void test_catalog_init(test_catalog *test, size_t cache_size, uint64_t store_size);
void test_catalog_finish(test_catalog *test);

/* Another catalog on the same folder, with nothing cached: a replica, or a restart. */
mesh_catalog *test_catalog_open(const test_catalog *test, size_t cache_size, uint64_t store_size);

/* How many files there are under `folder` within the store, and unless NULL their total size. */
size_t test_catalog_files(const test_catalog *test, const char *folder, uint64_t *bytes);

/* An OBJ file of a strip of triangles. Its height in z tells it from others. */
typedef struct strip_file {
    char text[160 << 10];
    size_t size;
    catalog_id id;
} strip_file;

const strip_file *strip_init(strip_file *file, int height, size_t triangles);

/* Unless NULL, `*created` is what the summary said. */
bool strip_add(mesh_catalog *catalog, const strip_file *file, bool *created,
               const octray_host *host, octray_error *error);

int entry_height(const catalog_entry *entry);

/* Acquires the mesh, checks its height and releases it. */
void assert_serves(mesh_catalog *catalog, const catalog_id *id, int height);

#endif
