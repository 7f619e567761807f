/* Each format's test and reader, for the table that lists them. */
#ifndef FORMATS_READERS_H
#define FORMATS_READERS_H

#include "formats/common/reader.h"

/* Whether the header's count explains the size to the byte, which outweighs any other sign. */
bool is_exactly_binary_stl(span file);
bool looks_like_empty_stl(span file);
bool looks_like_binary_stl(span file);
bool read_binary_stl(mesh_reader *reader, octray_error *error);

bool looks_like_text_stl(span file);
bool read_text_stl(mesh_reader *reader, octray_error *error);

bool looks_like_ply(span file);
bool read_ply(mesh_reader *reader, octray_error *error);

bool looks_like_off(span file);
bool read_off(mesh_reader *reader, octray_error *error);

bool looks_like_obj(span file);
bool read_obj(mesh_reader *reader, octray_error *error);

bool looks_like_glb(span file);
bool read_glb(mesh_reader *reader, octray_error *error);

bool looks_like_gltf(span file);
bool read_gltf(mesh_reader *reader, octray_error *error);

bool looks_like_json(span file);
bool is_json_mesh_key(const char *key);
bool read_json(mesh_reader *reader, octray_error *error);

/* These two read the whole of the reader's bundle. */
bool looks_like_3mf(const file_bundle *bundle);
bool read_3mf(mesh_reader *reader, octray_error *error);

bool looks_like_heightmap(const file_bundle *bundle);
bool read_heightmap(mesh_reader *reader, octray_error *error);

/* Files of other kinds, known by their first bytes. Reading one fails, and says what to do. */
bool looks_unsupported(span file);
bool refuse_unsupported(mesh_reader *reader, octray_error *error);

/* Fails for a file that nothing recognised, with the best guess at what it is. */
bool refuse_unknown(mesh_reader *reader, octray_error *error);

#endif
