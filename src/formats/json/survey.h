/* Finds a JSON mesh's lists, before any is read. */
#ifndef FORMATS_JSON_SURVEY_H
#define FORMATS_JSON_SURVEY_H

#include "formats/json/json_list.h"

/* The lists, after those of the channels. */
enum {
    KEY_TRIANGLES = CHANNEL_COUNT,
    KEY_FACES,
    KEY_INDICES,
    KEY_NAME,
    KEY_UV1 = KEY_NAME, /* as a list, which only a BufferGeometry has */
    KEY_COUNT,
};

typedef struct json_mesh {
    mesh_reader *reader;
    json_index index;
    json_list lists[KEY_COUNT];
    double full_scales[KEY_COUNT]; /* 0 unless the list is normalised */
    const json_list *faces;        /* NULL if each three vertices are a triangle */
} json_mesh;

/* `mesh` has its reader and its index. It has positions if this succeeds. */
bool json_survey(json_mesh *mesh, octray_error *error);

/* Points an error that is filled at a member of the document, and is false. */
bool json_point_at_key(const char *key, octray_error *error);

#define fail_at_key(key, error, ...)                                                               \
    (octray_error_set(error, OCTRAY_INVALID, __VA_ARGS__), json_point_at_key(key, error))

#endif
