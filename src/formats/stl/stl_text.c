/* Text STL. The text is cut after facets, the workers read the blocks, and their corners are then
 * joined and welded. Only a solid's name depends on line breaks. */
#include "formats/common/tokenizer.h"
#include "formats/readers.h"
#include "formats/stl/weld.h"

typedef struct stl_solid {
    span name;
    size_t first_facet; /* within its block */
} stl_solid;

typedef struct stl_block {
    span text;
    polygon_list tally;
    vec3 *corners;
    uint32_t *corner_counts; /* of each facet, since a few programs write quads */
    stl_solid *solids;
    size_t solid_count;
    size_t corner_capacity, facet_capacity, solid_capacity;
    bool ends_a_solid;
} stl_block;

typedef struct stl_file {
    mesh_reader *reader;
    stl_block *blocks;
    size_t block_count;
    vec3 *corners;
} stl_file;

bool looks_like_text_stl(span file) {
    tokenizer cursor = tokenizer_of(file);
    span word = token_seek(&cursor) ? token_take(&cursor) : span_head(file, 0);
    return span_begins(word, "solid") || span_is(word, "facet");
}

static bool take(tokenizer *cursor, const char *keyword) {
    token_seek(cursor);
    const char *after = span_after((span){cursor->at, cursor->end}, keyword);
    bool found = after && token_ends_at(cursor, after);
    cursor->at = found ? after : cursor->at;
    return found;
}

/* Takes "endloop" or "end loop", for example. */
static bool take_end(tokenizer *cursor, const char *joined) {
    tokenizer ahead = *cursor;
    if (!take(&ahead, joined) && !(take(&ahead, "end") && take(&ahead, joined + strlen("end"))))
        return false;
    *cursor = ahead;
    return true;
}

static bool read_corner(mesh_reader *reader, tokenizer *cursor, stl_block *block, size_t corner,
                        octray_error *error) {
    double position[3];
    for (size_t axis = 0; axis < 3; axis++)
        if (!token_number(reader, cursor, &position[axis], error))
            return false;
    if (!octray_grow(reader->host, &block->corners, &block->corner_capacity, corner + 1,
                     sizeof *block->corners, error))
        return false;
    block->corners[corner] = vec3_load(position);
    return true;
}

/* The normal is passed over, as the winding overrules it. It may hold anything, even 1.#QNAN. */
static void skip_normal(tokenizer *cursor) {
    take(cursor, "normal");
    for (int i = 0; i < 3 && token_remains(cursor); i++) {
        span rest = {cursor->at, cursor->end};
        if (span_begins(rest, "outer") || span_begins(rest, "vertex"))
            return;
        token_take(cursor);
    }
}

static bool read_facet(mesh_reader *reader, tokenizer *cursor, stl_block *block,
                       octray_error *error) {
    skip_normal(cursor);
    take(cursor, "outer");
    take(cursor, "loop");
    size_t count = 0;
    for (; take(cursor, "vertex"); count++)
        if (!read_corner(reader, cursor, block, block->tally.corner_count + count, error))
            return false;
    if (count < 3)
        return token_expected(reader, *cursor, "vertex", error);
    take_end(cursor, "endloop");
    if (!take_end(cursor, "endfacet")) {
        token_seek(cursor);
        return token_expected(reader, *cursor, "endloop and endfacet", error);
    }
    if (!octray_grow(reader->host, &block->corner_counts, &block->facet_capacity,
                     block->tally.count + 1, sizeof *block->corner_counts, error))
        return false;
    block->corner_counts[block->tally.count] = (uint32_t)count;
    polygons_count(&block->tally, count);
    return true;
}

/* A name is the rest of the line, unless a facet follows it there. */
static span take_name(tokenizer *cursor) {
    tokenizer line = *cursor;
    for (tokenizer ahead = line; token_remains(&ahead);) {
        span word = token_take(&ahead);
        tokenizer next = ahead;
        if (span_is(word, "facet") && span_is(token_take(&next), "normal")) {
            line.end = word.start;
            break;
        }
    }
    span name = token_take_name(&line);
    cursor->at = line.at;
    return text_trim(name);
}

static bool read_solid(mesh_reader *reader, tokenizer *cursor, stl_block *block,
                       octray_error *error) {
    if (!octray_grow(reader->host, &block->solids, &block->solid_capacity, block->solid_count + 1,
                     sizeof *block->solids, error))
        return false;
    cursor->at += strlen("solid");
    block->solids[block->solid_count++] = (stl_solid){take_name(cursor), block->tally.count};
    return true;
}

static bool read_block(void *argument, size_t index, octray_error *error) {
    const stl_file *file = argument;
    stl_block *block = &file->blocks[index];
    bool ok = true;
    for (tokenizer cursor = tokenizer_of(block->text); ok && token_seek(&cursor);) {
        span rest = {cursor.at, cursor.end};
        block->ends_a_solid = span_begins(rest, "endsolid") || span_begins(rest, "end solid");
        if (take(&cursor, "facet"))
            ok = read_facet(file->reader, &cursor, block, error);
        else if (span_begins(rest, "solid"))
            ok = read_solid(file->reader, &cursor, block, error);
        else if (block->ends_a_solid || span_begins(rest, "color"))
            take_name(&cursor);
        else
            ok = token_expected(file->reader, cursor, "facet or endsolid", error);
    }
    return ok;
}

/* The start of a line after `at` that begins with a facet. */
static const char *facet_boundary(span text, const char *at) {
    tokenizer cursor = {at, text.end, false};
    for (token_skip_line(&cursor); token_seek(&cursor); token_skip_line(&cursor))
        if (span_begins((span){cursor.at, cursor.end}, "facet"))
            break;
    return cursor.at;
}

static bool cut_into_blocks(stl_file *file, octray_error *error) {
    span rest = file->reader->file;
    file->blocks = octray_allocate_zeroed(file->reader->host, span_size(rest) / BLOCK_BYTES + 1,
                                          sizeof *file->blocks, error);
    while (file->blocks && rest.start < rest.end) {
        span text = {rest.start, facet_boundary(rest, span_head(rest, BLOCK_BYTES).end)};
        file->blocks[file->block_count++].text = text;
        rest.start = text.end;
    }
    return file->blocks != NULL;
}

static bool name_solids(mesh_reader *reader, const stl_block *block, size_t first_facet,
                        octray_error *error) {
    for (const stl_solid *solid = block->solids; solid < block->solids + block->solid_count;
         solid++) {
        uint32_t group;
        if (!groups_intern(reader, solid->name, &group, error) ||
            !groups_begin_part(reader, first_facet + solid->first_facet, &group, 1, error))
            return false;
    }
    return true;
}

static bool join_blocks(stl_file *file, octray_error *error) {
    mesh_reader *reader = file->reader;
    if (!file->blocks[file->block_count - 1].ends_a_solid)
        return reader_fail(reader, reader->file.end, error, OCTRAY_MALFORMED,
                           "the file ends before endsolid, so it is truncated");
    for (size_t i = 0; i < file->block_count; i++)
        polygons_count_all(&reader->polygons, &file->blocks[i].tally);
    if (!polygons_allocate(reader, (bool[CHANNEL_COUNT]){true}, error))
        return false;
    file->corners =
        octray_allocate(reader->host, reader->polygons.corner_count, sizeof(vec3), error);
    if (!file->corners)
        return false;
    for (size_t i = 0, facet = 0, corner = 0; i < file->block_count; i++) {
        const stl_block *block = &file->blocks[i];
        if (block->solids && !name_solids(reader, block, facet, error))
            return false;
        if (block->corners)
            memcpy(file->corners + corner, block->corners,
                   block->tally.corner_count * sizeof(vec3));
        for (size_t k = 0; k < block->tally.count; corner += block->corner_counts[k++])
            polygons_set_start(&reader->polygons, facet++, corner);
    }
    return true;
}

bool read_text_stl(mesh_reader *reader, octray_error *error) {
    stl_file file = {.reader = reader};
    bool ok = cut_into_blocks(&file, error) &&
              parallel_try(reader->host, file.block_count, read_block, &file, error) &&
              join_blocks(&file, error);
    for (size_t i = 0; i < file.block_count; i++) {
        octray_free(reader->host, file.blocks[i].corners);
        octray_free(reader->host, file.blocks[i].corner_counts);
        octray_free(reader->host, file.blocks[i].solids);
    }
    octray_free(reader->host, file.blocks);
    ok = ok && weld_corners(reader, (point_soup){.doubles = file.corners}, error);
    octray_free(reader->host, file.corners);
    return ok;
}
