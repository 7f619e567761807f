#include "catalog/fixture.h"

#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>

#include "support/check.h"

mesh_catalog *test_catalog_open(const test_catalog *test, size_t cache_size, uint64_t store_size) {
    octray_error error;
    catalog_options options = {test->folder, cache_size, store_size, .max_triangles = 1000000};
    mesh_catalog *catalog = catalog_create(&options, &error);
    assert_ok(catalog, error);
    return catalog;
}

void test_catalog_init(test_catalog *test, size_t cache_size, uint64_t store_size) {
    const char *scratch = getenv("TMPDIR");
    snprintf(test->folder, sizeof test->folder, "%s/octray-XXXXXX", scratch ? scratch : "/tmp");
    require(mkdtemp(test->folder), "cannot create %s", test->folder);
    test->catalog = test_catalog_open(test, cache_size, store_size);
}

static FTS *walk(const test_catalog *test, const char *folder) {
    char path[2 * sizeof test->folder];
    snprintf(path, sizeof path, "%s/%s", test->folder, folder);
    FTS *tree = fts_open((char *[]){path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    require(tree, "cannot walk %s", path);
    return tree;
}

void test_catalog_finish(test_catalog *test) {
    catalog_destroy(test->catalog);
    FTS *tree = walk(test, "");
    for (const FTSENT *item; (item = fts_read(tree));)
        if (item->fts_info != FTS_D)
            assert_int_equal(remove(item->fts_path), 0);
    fts_close(tree);
}

size_t test_catalog_files(const test_catalog *test, const char *folder, uint64_t *bytes) {
    size_t count = 0;
    uint64_t total = 0;
    FTS *tree = walk(test, folder);
    for (const FTSENT *item; (item = fts_read(tree));)
        if (item->fts_info == FTS_F)
            count++, total += (uint64_t)item->fts_statp->st_size;
    fts_close(tree);
    if (bytes)
        *bytes = total;
    return count;
}

const strip_file *strip_init(strip_file *file, int height, size_t triangles) {
    text_writer writer = writer_over(file->text, sizeof file->text);
    for (size_t i = 0; i < triangles + 2; i++)
        writer_print(&writer, "v %zu %zu %d\n", i / 2, i % 2, height);
    for (size_t i = 1; i <= triangles; i++)
        writer_print(&writer, "f %zu %zu %zu\n", i, i + 1, i + 2);
    assert_false(writer.failed);
    file->size = writer.size;
    file->id = sha256_of(file->text, file->size);
    return file;
}

bool strip_add(mesh_catalog *catalog, const strip_file *file, bool *created,
               const octray_host *host, octray_error *error) {
    catalog_summary summary;
    catalog_upload upload = {file->text, file->size, SIZE_MAX, .name = "strip"};
    bool ok = catalog_add_mesh(catalog, &upload, &summary, host, error);
    if (created)
        *created = summary.created;
    octray_free(host, summary.json);
    return ok;
}

int entry_height(const catalog_entry *entry) {
    return (int)octray_model_mesh(catalog_entry_model(entry))->positions[0][2];
}

void assert_serves(mesh_catalog *catalog, const catalog_id *id, int height) {
    octray_error error;
    catalog_entry *entry = catalog_acquire(catalog, CATALOG_MESH, id->text, NULL, &error);
    assert_ok(entry, error);
    assert_int_equal(entry_height(entry), height);
    catalog_release(catalog, entry);
}
