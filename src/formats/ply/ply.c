#include "formats/ply/ply.h"

#include "formats/readers.h"

static const char *const type_names[][2] = {
    [SCALAR_INT8] = {"char", "int8"},        [SCALAR_UINT8] = {"uchar", "uint8"},
    [SCALAR_INT16] = {"short", "int16"},     [SCALAR_UINT16] = {"ushort", "uint16"},
    [SCALAR_INT32] = {"int", "int32"},       [SCALAR_UINT32] = {"uint", "uint32"},
    [SCALAR_INT64] = {"int64", "int64"},     [SCALAR_UINT64] = {"uint64", "uint64"},
    [SCALAR_FLOAT32] = {"float", "float32"}, [SCALAR_FLOAT64] = {"double", "float64"},
};

static const char *const element_names[] = {
    [ELEMENT_VERTICES] = "vertex", [ELEMENT_FACES] = "face", [ELEMENT_STRIPS] = "tristrips"};

static const char *const role_names[][4] = {
    [ROLE_X] = {"x"},
    [ROLE_Y] = {"y"},
    [ROLE_Z] = {"z"},
    [ROLE_U] = {"u", "s", "texture_u", "texture_s"},
    [ROLE_V] = {"v", "t", "texture_v", "texture_t"},
    [ROLE_NX] = {"nx", "normal_x"},
    [ROLE_NY] = {"ny", "normal_y"},
    [ROLE_NZ] = {"nz", "normal_z"},
    [ROLE_RED] = {"red", "r", "diffuse_red"},
    [ROLE_GREEN] = {"green", "g", "diffuse_green"},
    [ROLE_BLUE] = {"blue", "b", "diffuse_blue"},
    [ROLE_ALPHA] = {"alpha", "a", "diffuse_alpha"},
    [ROLE_CORNERS] = {"vertex_indices", "vertex_index"},
    [ROLE_CORNER_UVS] = {"texcoord"},
};

bool looks_like_ply(span file) {
    tokenizer cursor = tokenizer_of(file);
    return token_seek(&cursor) && span_is(token_take(&cursor), "ply") && !token_remains(&cursor);
}

static bool read_format(ply_header *header, octray_error *error) {
    tokenizer start = header->cursor;
    span word = token_take(&header->cursor);
    header->has_format = true;
    header->layout.big_endian = span_is(word, "binary_big_endian");
    header->is_binary = header->layout.big_endian || span_is(word, "binary_little_endian");
    return header->is_binary || span_is(word, "ascii") ||
           token_expected(header->reader, start, "ascii, binary_little_endian or binary_big_endian",
                          error);
}

static bool read_element(ply_header *header, octray_error *error) {
    tokenizer *cursor = &header->cursor;
    record_element element = {token_take(cursor),
                              .properties = header->properties + header->property_count};
    if (header->layout.element_count == PLY_MAX_ELEMENTS)
        return reader_fail(header->reader, cursor->at, error, OCTRAY_INVALID,
                           "the header has more than %d elements", PLY_MAX_ELEMENTS);
    if (!token_whole_number(header->reader, cursor, "the element's count", &element.count, error))
        return false;
    for (element_kind kind = ELEMENT_VERTICES; kind <= ELEMENT_STRIPS; kind++)
        if (span_is(element.name, element_names[kind]) && element.count > 0)
            element.kind = kind;
    for (size_t i = 0; i < header->layout.element_count; i++)
        if (element.kind != ELEMENT_OTHER && header->elements[i].kind == element.kind)
            return reader_fail(header->reader, cursor->at, error, OCTRAY_INVALID,
                               "the header has a second %s element", element_names[element.kind]);
    header->elements[header->layout.element_count++] = element;
    return true;
}

static bool read_type(ply_header *header, scalar_type *type, octray_error *error) {
    tokenizer start = header->cursor;
    span word = token_take(&header->cursor);
    for (*type = 0; *type < LENGTH_OF(type_names); ++*type)
        if (span_is(word, type_names[*type][0]) || span_is(word, type_names[*type][1]))
            return true;
    return token_expected(header->reader, start, "a type such as uchar, int or float", error);
}

static bool suits(const record_element *element, property_role role, property_shape shape) {
    if (role == ROLE_CORNERS)
        return shape == SHAPE_LIST && element->kind >= ELEMENT_FACES;
    if (role == ROLE_CORNER_UVS)
        return shape == SHAPE_LIST && element->kind == ELEMENT_FACES;
    return shape == SHAPE_SCALAR;
}

static property_role role_of(const record_element *element, span name, property_shape shape) {
    for (property_role role = 0; role < LENGTH_OF(role_names); role++)
        for (size_t i = 0; i < LENGTH_OF(*role_names) && role_names[role][i]; i++)
            if (span_is(name, role_names[role][i]) && suits(element, role, shape) &&
                !element_has(element, role))
                return role;
    return ROLE_NONE;
}

static bool read_property(ply_header *header, octray_error *error) {
    tokenizer *cursor = &header->cursor, ahead = *cursor;
    if (header->layout.element_count == 0)
        return reader_fail(header->reader, cursor->at, error, OCTRAY_MALFORMED,
                           "the property comes before any element");
    if (header->property_count == PLY_MAX_PROPERTIES)
        return reader_fail(header->reader, cursor->at, error, OCTRAY_INVALID,
                           "the header has more than %d properties", PLY_MAX_PROPERTIES);
    record_property property = {0};
    if (span_is(token_take(&ahead), "list")) {
        *cursor = ahead;
        property.shape = SHAPE_LIST;
        if (!read_type(header, &property.count_type, error))
            return false;
    }
    if (!read_type(header, &property.type, error))
        return false;
    record_element *element = &header->elements[header->layout.element_count - 1];
    property.name = token_take(cursor);
    property.role = role_of(element, property.name, property.shape);
    element->properties[element->property_count++] = property;
    header->property_count++;
    return true;
}

/* Leaves the cursor after `end_header`. Some programs put a bare note before the first element. */
static bool read_lines(ply_header *header, octray_error *error) {
    tokenizer *cursor = &header->cursor;
    for (size_t line = 1;; line++, token_skip_line(cursor)) {
        if (!keep_going_at(line, header->reader->host, error))
            return false;
        bool more = token_seek(cursor);
        tokenizer start = *cursor;
        span word = token_take(cursor);
        if (span_is(word, "end_header"))
            return true;
        bool is_note = span_begins(word, "comment") || span_is(word, "obj_info") ||
                       (more && header->layout.element_count == 0);
        bool ok = span_is(word, "format")     ? read_format(header, error)
                  : span_is(word, "element")  ? read_element(header, error)
                  : span_is(word, "property") ? read_property(header, error)
                                              : is_note || token_expected(header->reader, start,
                                                                          "element, property or "
                                                                          "end_header",
                                                                          error);
        if (!ok)
            return false;
    }
}

static bool check_elements(const ply_header *header, octray_error *error) {
    const mesh_reader *reader = header->reader;
    for (size_t i = 0; i < header->layout.element_count; i++) {
        const record_element *element = &header->elements[i];
        if (element->kind == ELEMENT_VERTICES &&
            !(element_has(element, ROLE_X) && element_has(element, ROLE_Y) &&
              element_has(element, ROLE_Z)))
            return reader_fail(reader, element->name.start, error, OCTRAY_INVALID,
                               "the vertices lack the properties x, y and z");
        if (element->kind >= ELEMENT_FACES && !element_has(element, ROLE_CORNERS))
            return reader_fail(reader, element->name.start, error, OCTRAY_INVALID,
                               "the faces lack the list vertex_indices");
    }
    return true;
}

/* After a CR, an LF is the body's first byte if the header's other lines end in a bare CR. */
static const char *find_body(const ply_header *header) {
    tokenizer first = tokenizer_of(header->reader->file), last = header->cursor;
    const char *first_break = token_line_end(&first), *last_break = token_line_end(&last);
    token_skip_line(&first);
    token_skip_line(&last);
    bool has_bare_returns = *first_break == '\r' && first.at == first_break + 1;
    return has_bare_returns && last.at == last_break + 2 ? last_break + 1 : last.at;
}

bool ply_read_header(ply_header *header, mesh_reader *reader, octray_error *error) {
    *header = (ply_header){.reader = reader, .cursor = tokenizer_of(reader->file)};
    header->layout.elements = header->elements;
    if (!read_lines(header, error))
        return false;
    if (!header->has_format)
        return reader_fail(reader, header->cursor.at, error, OCTRAY_MALFORMED,
                           "the header has no format line");
    header->layout.body = find_body(header);
    reader->is_text = !header->is_binary;
    if (reader->is_text)
        reader->file.end = text_trim((span){header->layout.body, reader->file.end}).end;
    return true;
}

bool read_ply(mesh_reader *reader, octray_error *error) {
    ply_header header;
    if (!ply_read_header(&header, reader, error))
        return false;
    if (!check_elements(&header, error)) {
        reader->is_text = true; /* the fault is on a line of the header */
        return false;
    }
    return records_read(reader, &header.layout, error);
}
