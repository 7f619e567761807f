#include "catalog/catalog.h"

#include <string.h>

#include "base/clock.h"
#include "catalog/head_start.h"
#include "json/scanner.h"

/* In bytes. A name is outside the hash, so nothing else bounds it. */
enum {
    LONGEST_NAME = 1024
};

/* In seconds: for how long the store's word that it has an item holds. */
static const double trust = 0.9;

static const struct {
    cache_builder *build;
    item_describer *describe;
} kinds[CATALOG_KIND_COUNT] = {
    [CATALOG_MESH] = {mesh_build, mesh_describe},
    [CATALOG_SCENE] = {scene_build, scene_describe},
};

static bool load(void *context, catalog_kind kind, const catalog_id *id, cache_content *content,
                 const octray_host *host, octray_error *error) {
    mesh_catalog *catalog = context;
    size_t size;
    void *bytes = store_read_file(&catalog->store, kind, id, &size, host, error);
    if (!bytes)
        return false;
    item_file file = {catalog, kind, bytes, size, .stored = true};
    bool ok = kinds[kind].build(&file, content, host, error);
    octray_free(host, bytes);
    return ok;
}

mesh_catalog *catalog_create(const catalog_options *options, octray_error *error) {
    mesh_catalog *catalog = octray_allocate_zeroed(NULL, 1, sizeof *catalog, error);
    if (!catalog)
        return NULL;
    catalog->max_triangles = options->max_triangles;
    cache_init(&catalog->cache, options->cache_size, options->sponsor, load, catalog);
    if (store_init(&catalog->store, options->directory, options->store_size, error))
        return catalog;
    catalog_destroy(catalog);
    return NULL;
}

void catalog_destroy(mesh_catalog *catalog) {
    if (!catalog)
        return;
    cache_finish(&catalog->cache);
    store_finish(&catalog->store);
    octray_free(NULL, catalog);
}

void catalog_put_box(text_writer *writer, const char *key, const octray_box *box) {
    json_open(writer, key, '{');
    json_put_numbers(writer, "min", box->min, 3);
    json_put_numbers(writer, "max", box->max, 3);
    json_close(writer, '}');
}

void item_put_octree(text_writer *writer, const octray_octree_facts *octree) {
    json_open(writer, "octree", '{');
    json_put_integer(writer, "nodes", (int64_t)octree->nodes);
    json_put_integer(writer, "leaves", (int64_t)octree->leaves);
    json_put_integer(writer, "depth", (int64_t)octree->depth);
    json_put_integer(writer, "bytes", (int64_t)octree->bytes);
    json_close(writer, '}');
}

static bool summarise(const catalog_entry *entry, const char *name, catalog_summary *summary,
                      const octray_host *host, octray_error *error) {
    text_writer writer = writer_growing(host, error);
    json_open(&writer, NULL, '{');
    json_put_string(&writer, "id", entry->id.text);
    json_put_string(&writer, "name", name && *name ? name : NULL);
    bool ok = kinds[entry->kind].describe(&entry->content, &writer);
    json_close(&writer, '}');
    summary->json = writer.text;
    summary->json_size = writer.size;
    return ok && !writer.failed;
}

/* A summary starts with its ID and its name. `name` has room for any, as UTF-8. */
static void read_name(const catalog_summary *summary, char *name, size_t capacity) {
    octray_error ignored;
    json_scanner scanner = json_scan(summary->json, summary->json_size, &ignored);
    json_cursor member = json_enter(&scanner);
    *name = '\0';
    if (json_next(&scanner, &member) && json_skip(&scanner) && json_next(&scanner, &member) &&
        json_peek(&scanner) == JSON_STRING)
        json_read_string(&scanner, name, capacity, NULL);
}

/* Makes a stale summary again from its file. If that cannot be built just now, the old one is
 * better than none; and if the store cannot be written, the new one still serves this call. So it
 * fails only if the host stops, and then frees the summary. */
static bool renew(mesh_catalog *catalog, catalog_kind kind, catalog_summary *summary,
                  const octray_host *host, octray_error *error) {
    if (!summary->is_stale)
        return true;
    char name[3 * LONGEST_NAME + 1];
    read_name(summary, name, sizeof name);
    catalog_summary fresh = {.id = summary->id};
    catalog_entry *entry = catalog_acquire(catalog, kind, fresh.id.text, host, error);
    if (entry && summarise(entry, name, &fresh, host, error)) {
        store_renew_summary(&catalog->store, kind, &fresh, host, error);
        catalog_summary stale = *summary;
        *summary = fresh;
        fresh = stale;
    }
    catalog_release(catalog, entry);
    octray_free(host, fresh.json);
    if (octray_keep_going(host, error))
        return true;
    octray_free(host, summary->json);
    summary->json = NULL;
    return false;
}

static bool read_summary(mesh_catalog *catalog, catalog_kind kind, catalog_summary *summary,
                         const octray_host *host, octray_error *error) {
    return store_read_summary(&catalog->store, kind, summary, host, error) &&
           renew(catalog, kind, summary, host, error);
}

static bool build_and_store(item_file *file, head_start *start, const char *name,
                            catalog_summary *summary, const octray_host *host,
                            octray_error *error) {
    disk_store *store = &file->catalog->store;
    entry_cache *cache = &file->catalog->cache;
    if (!store_check_room(store, file->kind, &summary->id, file->size, error))
        return false;
    store_draft draft;
    draft_start(&draft, store->root, file->bytes, file->size, host);
    cache_builder *build = start->running ? head_start_claim : kinds[file->kind].build;
    void *argument = start->running ? (void *)start : file;
    catalog_entry *entry =
        cache_acquire(cache, file->kind, &summary->id, build, argument, host, error);
    double asked = clock_seconds();
    bool ok = entry && summarise(entry, name, summary, host, error) &&
              store_add(store, file->kind, &draft, summary, host, error);
    if (ok && file->kind == CATALOG_MESH)
        cache_vouch(cache, entry, asked);
    if (entry && !ok)
        cache_forget(cache, file->kind, &summary->id);
    cache_release(cache, entry);
    draft_finish(&draft);
    return ok;
}

static bool identify(const item_file *file, catalog_id *id, const octray_host *host,
                     octray_error *error) {
    if (!file->id.wait)
        return catalog_id_of_file(file->bytes, file->size, id, host, error);
    *id = *file->id.wait(file->id.context);
    return octray_keep_going(host, error);
}

bool item_add(item_file *file, const char *name, catalog_summary *summary, const octray_host *host,
              octray_error *error) {
    disk_store *store = &file->catalog->store;
    if (name && strlen(name) > LONGEST_NAME)
        return octray_fail(error, OCTRAY_INVALID, "the name has %zu bytes; the most is %d",
                           strlen(name), LONGEST_NAME);
    head_start start;
    head_start_begin(&start, file, host);
    if (!identify(file, &summary->id, host, error)) {
        head_start_drop(&start);
        return false;
    }
    file->stored = store_has(store, file->kind, &summary->id);
    if (file->stored)
        head_start_drop(&start);
    if (file->stored &&
        store_keeps(store, file->kind, &summary->id, file->bytes, file->size, host) &&
        store_read_summary(store, file->kind, summary, host, error))
        return renew(file->catalog, file->kind, summary, host, error);
    bool ok = build_and_store(file, &start, name, summary, host, error);
    head_start_drop(&start);
    if (ok)
        return renew(file->catalog, file->kind, summary, host, error);
    octray_free(host, summary->json);
    *summary = (catalog_summary){0};
    return false;
}

/* The store has the last word on what exists, which is how another replica's delete is noticed. */
static bool find(mesh_catalog *catalog, catalog_kind kind, const char *text, catalog_id *id,
                 octray_error *error) {
    if (store_find(&catalog->store, kind, text, id, error))
        return true;
    if (error->kind == OCTRAY_NOT_FOUND && catalog_id_parse_whole(text, id))
        cache_forget(&catalog->cache, kind, id);
    return false;
}

/* Gives the entry back if all its meshes are still stored. Otherwise it lets go of it, and of the
 * deleted mesh that it would keep in memory. */
static catalog_entry *check_meshes(mesh_catalog *catalog, catalog_entry *entry,
                                   octray_error *error) {
    for (size_t i = 0; entry && i < entry->content.mesh_count; i++)
        if (!scene_check_mesh(catalog, &entry->content.meshes[i]->id, error)) {
            cache_forget(&catalog->cache, entry->kind, &entry->id);
            cache_release(&catalog->cache, entry);
            return NULL;
        }
    return entry;
}

catalog_entry *catalog_acquire(mesh_catalog *catalog, catalog_kind kind, const char *id,
                               const octray_host *host, octray_error *error) {
    double asked = clock_seconds();
    catalog_id whole;
    if (!find(catalog, kind, id, &whole, error))
        return NULL;
    catalog_entry *entry = check_meshes(
        catalog, cache_acquire(&catalog->cache, kind, &whole, NULL, NULL, host, error), error);
    if (entry)
        cache_vouch(&catalog->cache, entry, asked);
    return entry;
}

catalog_entry *catalog_acquire_cached(mesh_catalog *catalog, catalog_kind kind, const char *id) {
    catalog_id whole;
    return catalog_id_parse_whole(id, &whole)
               ? cache_find_vouched(&catalog->cache, kind, &whole, clock_seconds() - trust)
               : NULL;
}

void catalog_release(mesh_catalog *catalog, catalog_entry *entry) {
    cache_release(&catalog->cache, entry);
}

const octray_scene *catalog_entry_scene(const catalog_entry *entry) {
    return entry->content.model ? octray_model_scene(entry->content.model) : entry->content.scene;
}

const octray_model *catalog_entry_model(const catalog_entry *entry) {
    return entry->content.model;
}

/* A client that is told of a mesh skips its upload, so a damaged one must not be vouched for. */
static bool check_usable(mesh_catalog *catalog, catalog_kind kind, const catalog_id *id,
                         const octray_host *host, octray_error *error) {
    catalog_entry *entry = cache_find(&catalog->cache, kind, id);
    if (entry) {
        entry = check_meshes(catalog, entry, error);
        catalog_release(catalog, entry);
        return entry != NULL;
    }
    item_file file = {.catalog = catalog, .kind = kind};
    void *bytes = store_read_file(&catalog->store, kind, id, &file.size, host, error);
    file.bytes = bytes;
    bool ok = bytes && (kind != CATALOG_SCENE || scene_check_file(&file, error));
    octray_free(host, bytes);
    return ok;
}

bool catalog_describe(mesh_catalog *catalog, catalog_kind kind, const char *id,
                      catalog_summary *summary, const octray_host *host, octray_error *error) {
    *summary = (catalog_summary){0};
    return find(catalog, kind, id, &summary->id, error) &&
           check_usable(catalog, kind, &summary->id, host, error) &&
           read_summary(catalog, kind, summary, host, error);
}

void *catalog_read_file(mesh_catalog *catalog, catalog_kind kind, const char *id, size_t *size,
                        const octray_host *host, octray_error *error) {
    catalog_id whole;
    if (!find(catalog, kind, id, &whole, error))
        return NULL;
    void *bytes = store_read_file(&catalog->store, kind, &whole, size, host, error);
    /* A cached copy would go on vouching for it, and clients would skip the upload that heals. */
    if (!bytes && error->kind == OCTRAY_DAMAGED)
        cache_forget(&catalog->cache, kind, &whole);
    return bytes;
}

static bool list_item(mesh_catalog *catalog, catalog_kind kind, const catalog_id *id,
                      text_writer *writer) {
    catalog_summary summary = {.id = *id};
    if (read_summary(catalog, kind, &summary, writer->host, writer->error)) {
        json_put_raw(writer, NULL, summary.json, summary.json_size);
        octray_free(writer->host, summary.json);
    } else if (writer->error->kind == OCTRAY_DAMAGED) {
        json_open(writer, NULL, '{');
        json_put_string(writer, "id", id->text);
        json_put_boolean(writer, "damaged", true);
        json_close(writer, '}');
    } else if (writer->error->kind != OCTRAY_NOT_FOUND) {
        return false;
    }
    return !writer->failed;
}

bool catalog_list(mesh_catalog *catalog, catalog_kind kind, const catalog_id *after, size_t limit,
                  text_writer *writer) {
    size_t count = 0;
    catalog_id *ids = octray_allocate(writer->host, limit + 1, sizeof *ids, writer->error);
    bool ok = ids && store_list(&catalog->store, kind, after, ids, limit + 1, &count, writer->host,
                                writer->error);
    if (ok) {
        json_open(writer, NULL, '{');
        json_open(writer, catalog_plural(kind), '[');
        for (size_t i = 0; ok && i < count && i < limit; i++)
            ok = !writer->failed && octray_keep_going(writer->host, writer->error) &&
                 list_item(catalog, kind, &ids[i], writer);
        json_close(writer, ']');
        json_put_string(writer, "next", count > limit ? ids[limit - 1].text : NULL);
        json_close(writer, '}');
    }
    octray_free(writer->host, ids);
    return ok && !writer->failed;
}

bool catalog_delete(mesh_catalog *catalog, catalog_kind kind, const char *id,
                    const octray_host *host, octray_error *error) {
    catalog_id whole;
    if (!find(catalog, kind, id, &whole, error))
        return false;
    bool ok = store_remove(&catalog->store, kind, &whole, host, error);
    cache_forget(&catalog->cache, kind, &whole);
    return ok;
}

catalog_statistics catalog_measure(mesh_catalog *catalog) {
    catalog_statistics statistics = cache_measure(&catalog->cache);
    statistics.damaged = atomic_load(&catalog->store.damaged);
    return statistics;
}
