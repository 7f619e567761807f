#include "formats/ply/record_index.h"

static bool add_block(record_index *survey, record_source *source, const record_element *element,
                      size_t record) {
    const octray_host *host = source->reader->host;
    if (!octray_keep_going(host, source->error) ||
        !octray_grow(host, &survey->blocks, &survey->block_capacity, survey->block_count + 1,
                     sizeof *survey->blocks, source->error))
        return false;
    survey->blocks[survey->block_count++] = (record_block){
        .element = element,
        .start = source->cursor.at,
        .first_row = element->kind == ELEMENT_VERTICES ? record : survey->polygons.count,
        .first_corner = survey->polygons.corner_count,
    };
    return true;
}

/* Adds the record's number to the message of a fault within it. */
static bool blame_record(const record_source *source, const record_element *element,
                         size_t record) {
    octray_error *error = source->error;
    int64_t offset = error->offset;
    return offset >= 0 &&
           octray_fail_at_offset(error, offset, error->kind, "%s (at %s %zu of the %zu declared)",
                                 error->message, token_quote(element->name).text, record + 1,
                                 element->count);
}

/* In bytes, or 0 if records differ in size. */
static size_t fixed_size(const record_source *source, const record_element *element) {
    size_t size = 0;
    for (size_t i = 0; i < element->property_count; i++) {
        if (source_is_text(source) || element->properties[i].shape != SHAPE_SCALAR)
            return 0;
        size += scalar_size(element->properties[i].type);
    }
    return size;
}

static bool stride_over(record_index *survey, record_source *source, const record_element *element,
                        size_t size) {
    if (element->count > source_left(source) / size)
        return source_truncated(source) ||
               blame_record(source, element, source_left(source) / size);
    size_t step = BLOCK_BYTES / size + 1;
    for (size_t record = 0; record < element->count; record += step) {
        if (!add_block(survey, source, element, record))
            return false;
        size_t count = element->count - record < step ? element->count - record : step;
        survey->blocks[survey->block_count - 1].count = count;
        survey->blocks[survey->block_count - 1].stride = size;
        source->cursor.at += count * size;
    }
    return true;
}

static void count_face(polygon_list *polygons, element_kind kind, size_t corner_count) {
    if (kind == ELEMENT_FACES) {
        polygons_count(polygons, corner_count);
        return;
    }
    if (polygons->first_strip == polygons->strip_end)
        polygons->first_strip = polygons->count;
    polygons->strip_end = ++polygons->count;
    polygons->corner_count += corner_count;
    polygons->mixed = true;
}

static bool walk_record(record_index *survey, record_source *source,
                        const record_element *element) {
    if (!source_begin_record(source))
        return false;
    bool needs_a_look = source->coding != RECORDS_IN_LINES || element->kind >= ELEMENT_FACES;
    for (size_t i = 0; needs_a_look && i < element->property_count; i++) {
        const record_property *property = &element->properties[i];
        size_t length;
        if (!source_length(source, property, &length) ||
            !source_skip(source, property->type, length))
            return false;
        if (property->role == ROLE_CORNERS)
            count_face(&survey->polygons, element->kind, length);
        survey->has_face_color_lists |=
            property->role == ROLE_COLOR && element->kind == ELEMENT_FACES && length >= 3;
    }
    source_end_record(source);
    return true;
}

/* Where the count of corners is in a record, if that is its only list and is of the usual types. */
static bool find_plain_corners(const record_element *element, size_t *count_offset,
                               size_t *stride) {
    *stride = 0;
    for (size_t i = 0; i < element->property_count; i++) {
        const record_property *property = &element->properties[i];
        if (property->shape == SHAPE_SCALAR) {
            *stride += scalar_size(property->type);
            continue;
        }
        if (property->role != ROLE_CORNERS || scalar_size(property->count_type) != 1 ||
            (property->type != SCALAR_INT32 && property->type != SCALAR_UINT32))
            return false;
        *count_offset = *stride;
        *stride += 1 + 3 * sizeof(uint32_t);
    }
    return element->kind == ELEMENT_FACES;
}

/* Most binary files hold only triangles. Supposing so lets their counts be checked side by side,
 * where a walk must wait for each count to find the next. Takes a whole block or nothing. */
static size_t take_plain_triangles(record_index *survey, record_source *source, record_block *block,
                                   size_t records_left) {
    size_t offset = 0, stride;
    if (source->coding != RECORDS_LITTLE_ENDIAN ||
        !find_plain_corners(block->element, &offset, &stride))
        return 0;
    size_t count = BLOCK_BYTES / stride < records_left ? BLOCK_BYTES / stride : records_left;
    if (count * stride > source_left(source))
        return 0;
    for (size_t i = 0; i < count; i++)
        if (block->start[i * stride + offset] != 3)
            return 0;
    block->stride = stride;
    block->index_offset = offset + 1;
    source->cursor.at += count * stride;
    polygon_list triangles = polygons_of_triangles(count);
    polygons_count_all(&survey->polygons, &triangles);
    return count;
}

static bool walk_element(record_index *survey, record_source *source,
                         const record_element *element) {
    for (size_t record = 0; record < element->count;) {
        if (!add_block(survey, source, element, record))
            return false;
        record_block *block = &survey->blocks[survey->block_count - 1];
        size_t first = record;
        record += take_plain_triangles(survey, source, block, element->count - record);
        for (; block->stride == 0 && record < element->count &&
               source->cursor.at - block->start < BLOCK_BYTES;
             record++)
            if (!walk_record(survey, source, element))
                return blame_record(source, element, record);
        block->count = record - first;
    }
    return true;
}

static bool survey_as(record_coding coding, record_index *survey, mesh_reader *reader,
                      const record_layout *layout, octray_error *error) {
    *survey = (record_index){
        .coding = coding, .blocks = survey->blocks, .block_capacity = survey->block_capacity};
    record_source source = {reader, {layout->body, reader->file.end, false}, coding, error};
    for (size_t i = 0; i < layout->element_count; i++) {
        const record_element *element = &layout->elements[i];
        size_t size = fixed_size(&source, element);
        if (element->property_count > 0 && !(size > 0 ? stride_over(survey, &source, element, size)
                                                      : walk_element(survey, &source, element)))
            return false;
    }
    if (source_is_text(&source))
        token_seek(&source.cursor);
    survey->bytes_left_over = source_left(&source);
    return true;
}

bool index_records(record_index *survey, mesh_reader *reader, const record_layout *layout,
                   octray_error *error) {
    if (!reader->is_text)
        return survey_as(layout->big_endian ? RECORDS_BIG_ENDIAN : RECORDS_LITTLE_ENDIAN, survey,
                         reader, layout, error);
    /* Line breaks are passed over only if that accounts for every word, so that a short line in an
     * ordinary file is reported, and does not shift the values after it. */
    for (record_coding coding = RECORDS_IN_LINES; coding <= RECORDS_IN_WORDS; coding++) {
        bool ok = survey_as(coding, survey, reader, layout, error);
        if (ok ? survey->bytes_left_over == 0 : error->kind != OCTRAY_MALFORMED)
            return ok;
    }
    return survey_as(RECORDS_IN_LINES, survey, reader, layout, error);
}
