/* The header of Stanford's PLY, which describes the records that follow it. */
#ifndef FORMATS_PLY_PLY_H
#define FORMATS_PLY_PLY_H

#include "formats/common/tokenizer.h"
#include "formats/ply/records.h"

enum {
    PLY_MAX_ELEMENTS = 64,
    PLY_MAX_PROPERTIES = 1024, /* in all */
};

/* It points into itself, so it must not move. */
typedef struct ply_header {
    mesh_reader *reader;
    tokenizer cursor;
    record_layout layout;
    bool has_format, is_binary;
    record_element elements[PLY_MAX_ELEMENTS];
    record_property properties[PLY_MAX_PROPERTIES];
    size_t property_count;
} ply_header;

/* Whatever its elements are. On success the reader is set for the body, as text or binary. */
bool ply_read_header(ply_header *header, mesh_reader *reader, octray_error *error);

#endif
