/* The JSON of a glTF file. Finding a member takes time in proportion to its object's size, so each
 * object is looked at once, however often the file refers to it. */
#ifndef FORMATS_GLTF_DOCUMENT_H
#define FORMATS_GLTF_DOCUMENT_H

#include <cJSON.h>

#include "base/arena.h"
#include "formats/common/reader.h"

enum {
    GLTF_MAX_EXPANSION = 64 /* the most that meshopt's codecs can reach */
};

/* The top-level lists, whose entries are referred to by index. */
typedef enum gltf_list {
    GLTF_ACCESSORS,
    GLTF_BUFFERS,
    GLTF_VIEWS,
    GLTF_IMAGES,
    GLTF_MATERIALS,
    GLTF_MESHES,
    GLTF_NODES,
    GLTF_SAMPLERS,
    GLTF_SCENES,
    GLTF_SKINS,
    GLTF_TEXTURES,
    GLTF_LIST_COUNT,
} gltf_list;

typedef struct gltf_entry {
    const cJSON *json;
    void *loaded;   /* what its loader made of it */
    uint32_t group; /* that has its name, once `is_named` */
    bool is_named;
    octray_texture *picture; /* for an image, or the view that holds it, once it is loaded */
    /* For a node. */
    bool is_reached;
    struct gltf_entry *parent, *trail;
} gltf_entry;

typedef struct gltf_document {
    mesh_reader *reader;
    octray_error *error;
    cJSON *root;
    size_t tree_bytes; /* reserved with the host */
    span binary;       /* a GLB's second chunk */
    gltf_entry *entries[GLTF_LIST_COUNT];
    size_t counts[GLTF_LIST_COUNT];
    bool has_parents;         /* the nodes have theirs */
    memory_arena arena;       /* all that `gltf_allocate` gave out */
    size_t expansion_left;    /* bytes that compressed and sparse data may still unpack to */
    struct gltf_draco *draco; /* all its compressed primitives, once one has been needed */
    struct gltf_material *materials;
} gltf_document;

const char *gltf_list_key(gltf_list list);

/* Finish the document on failure too. */
bool gltf_document_init(gltf_document *document, mesh_reader *reader, span json, span binary,
                        octray_error *error);
void gltf_document_finish(gltf_document *document);

/* Zeros that live as long as the document. */
void *gltf_allocate(gltf_document *document, size_t count, size_t size);

/* The same, for data that the file does not hold byte for byte, which is bounded in all. */
void *gltf_expand(gltf_document *document, const cJSON *owner, size_t count, size_t size);

/* Points an error that is filled at `value`, and is false. */
bool gltf_fail_at(const gltf_document *document, const cJSON *value, octray_error *error);

#define gltf_fail(document, value, ...)                                                            \
    (octray_error_set((document)->error, __VA_ARGS__),                                             \
     gltf_fail_at(document, value, (document)->error), octray_failed())

/* NULL if `object` is no object, or the member is absent or null. */
const cJSON *gltf_member(const cJSON *object, const char *key);
const cJSON *gltf_extension(const cJSON *object, const char *name);

/* NULL if the member is absent or empty. */
const cJSON *gltf_first_item(const cJSON *object, const char *key);

/* Empty unless the member is a string. */
const char *gltf_string(const cJSON *object, const char *key);

/* These read a member, and leave the result as it is if the member is absent. */
bool gltf_size(gltf_document *document, const cJSON *object, const char *key, size_t *size);
bool gltf_numbers(gltf_document *document, const cJSON *object, const char *key, double *numbers,
                  size_t count);

bool gltf_needed_size(gltf_document *document, const cJSON *object, const char *key, size_t *size);

/* The entry whose index is `value`, or NULL on failure. */
gltf_entry *gltf_entry_at(gltf_document *document, const cJSON *value, gltf_list list);

/* The same, for a member that must be there. */
gltf_entry *gltf_follow(gltf_document *document, const cJSON *object, const char *key,
                        gltf_list list);

#endif
