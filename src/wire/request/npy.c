/* The header of an NPY file, versions 1 to 3: a Python literal such as
 * {'descr': '<f4', 'fortran_order': False, 'shape': (1000, 6), } */
#include "wire/request/array.h"

#include <stdlib.h>
#include <string.h>

#include "text/names.h"

static const char magic[6] = "\x93NUMPY";

bool array_is_npy(const char *bytes, size_t size) {
    return size >= sizeof magic && memcmp(bytes, magic, sizeof magic) == 0;
}

/* The JSON scanner serves for white space and punctuation. Where one of these functions has no
 * better cause than the syntax, it leaves `failed` unset. */

static bool refuse(json_scanner *header, const char *what) {
    header->failed = true;
    return octray_fail_at_offset(header->error, header->at - header->start, OCTRAY_INVALID,
                                 "the NPY array has %s", what);
}

static bool read_quoted(json_scanner *header, char out[JSON_MAX_KEY]) {
    char quote = json_next_byte(header);
    if (quote != '\'' && quote != '"')
        return false;
    const char *text = header->at + 1, *close = memchr(text, quote, header->end - text);
    if (!close)
        return false;
    size_t length = close - text < JSON_MAX_KEY ? close - text : JSON_MAX_KEY - 1;
    memcpy(out, text, length);
    out[length] = '\0';
    header->at = close + 1;
    return true;
}

/* After an item. Python allows a comma after the last. */
static bool ends_item(json_scanner *header, char closer) {
    return json_take(header, ',') || json_next_byte(header) == closer;
}

/* A product that overflows becomes SIZE_MAX, which no body holds. */
static size_t times(size_t a, size_t b) {
    return __builtin_mul_overflow(a, b, &a) ? SIZE_MAX : a;
}

static bool read_shape(json_scanner *header, size_t *shape, size_t *axis_count, size_t *product) {
    if (!json_take(header, '('))
        return false;
    *product = 1;
    for (*axis_count = 0; !json_take(header, ')'); ++*axis_count) {
        double length;
        json_scanner number = *header;
        if (*axis_count == ARRAY_MAX_AXES)
            return refuse(header, "too many axes");
        if (!json_read_number(&number, &length) || !(length >= 0 && length < 0x1p62) ||
            length != (double)(size_t)length)
            return false;
        header->at = number.at;
        json_take(header, 'L');
        shape[*axis_count] = (size_t)length;
        *product = times(*product, (size_t)length);
        if (!ends_item(header, ')'))
            return false;
    }
    return true;
}

/* Reads a type such as '<f4', and gives its size. */
static bool read_type(json_scanner *header, bool in_record, array_field *field, size_t *size) {
    char text[JSON_MAX_KEY];
    if (json_next_byte(header) == '[')
        return refuse(header, "records within records");
    if (!read_quoted(header, text))
        return false;
    const char *kind = text + (strspn(text, "<>|=") > 0);
    *size = *kind ? strtoul(kind + 1, NULL, 10) : 0;
    field->swapped = text[0] == '>';
    field->type = array_type_of(*kind, *size);
    /* A record may have flags and padding, as long as nobody reads them. */
    if (field->type || (in_record && (*kind == 'b' || *kind == 'V')))
        return true;
    header->failed = true;
    return octray_fail(header->error, OCTRAY_INVALID,
                       "the NPY array's dtype is '%s', not one of real numbers; convert it with "
                       "astype(float)",
                       text);
}

/* ('name', '<f4') or ('name', '<f4', (3,)) */
static bool read_field(json_scanner *header, wire_array *array) {
    array_field field = {.offset = array->item_size, .width = 1};
    size_t size, shape[ARRAY_MAX_AXES], axis_count;
    if (!json_take(header, '(') || !read_quoted(header, field.name) || !json_take(header, ',') ||
        !read_type(header, true, &field, &size))
        return false;
    if (json_take(header, ',') && json_next_byte(header) == '(' &&
        !read_shape(header, shape, &axis_count, &field.width))
        return false;
    if (times(size, field.width) > INT32_MAX - array->item_size)
        return refuse(header, "records that are too large");
    if (array->field_count == ARRAY_MAX_FIELDS)
        return refuse(header, "too many fields");
    array->item_size += size * field.width;
    if (field.name[0])
        array->fields[array->field_count++] = field;
    return ends_item(header, ')') && json_take(header, ')');
}

static bool read_dtype(json_scanner *header, wire_array *array) {
    array->structured = json_take(header, '[');
    if (array->structured) {
        while (!json_take(header, ']'))
            if (!read_field(header, array) || !ends_item(header, ']'))
                return false;
        return array->item_size > 0 || refuse(header, "empty records");
    }
    array_field *field = &array->fields[array->field_count++];
    field->width = 1;
    return read_type(header, false, field, &array->item_size);
}

static bool read_order(json_scanner *header, wire_array *array) {
    array->fortran_order = json_next_byte(header) == 'T';
    for (const char *letter = array->fortran_order ? "True" : "False"; *letter; letter++)
        if (!json_take(header, *letter))
            return false;
    return true;
}

static bool read_axes(json_scanner *header, wire_array *array) {
    return read_shape(header, array->shape, &array->axis_count, &array->item_count);
}

static bool read_header(json_scanner *header, wire_array *array) {
    static const char *const keys[] = {"descr", "fortran_order", "shape", NULL};
    static bool (*const readers[])(json_scanner *, wire_array *) = {read_dtype, read_order,
                                                                    read_axes};
    if (!json_take(header, '{'))
        return false;
    unsigned unread = 7;
    while (!json_take(header, '}')) {
        char key[JSON_MAX_KEY];
        int known = read_quoted(header, key) && json_take(header, ':') ? names_find(keys, key) : -1;
        if (known < 0 || !(unread >> known & 1) || !readers[known](header, array) ||
            !ends_item(header, '}'))
            return false;
        unread &= ~(1U << known);
    }
    return unread == 0;
}

bool array_from_npy(wire_array *array, const char *bytes, size_t size, octray_error *error) {
    enum {
        VERSION_AT = sizeof magic,
        LENGTH_AT = VERSION_AT + 2,
    };
    int version = size > VERSION_AT ? (unsigned char)bytes[VERSION_AT] : 1;
    if (version < 1 || version > 3)
        return octray_fail_at_offset(error, VERSION_AT, OCTRAY_MALFORMED,
                                     "NPY has the versions 1 to 3, not %d", version);
    size_t start = LENGTH_AT + (version == 1 ? 2 : 4);
    uint32_t length = 0;
    if (size >= start)
        memcpy(&length, bytes + LENGTH_AT, start - LENGTH_AT);
    if (size < start || size - start < length)
        return octray_fail_at_offset(error, size, OCTRAY_MALFORMED, "the NPY header is cut short");

    *array = (wire_array){.header_size = start + length};
    json_scanner header = {bytes, bytes + start, bytes + array->header_size, error, false};
    if (!read_header(&header, array))
        return !header.failed && octray_fail_at_offset(error, header.at - bytes, OCTRAY_MALFORMED,
                                                       "the NPY header is malformed at offset %td",
                                                       header.at - bytes);
    size_t present = size - array->header_size;
    if (times(array->item_count, array->item_size) != present)
        return octray_fail_at_offset(
            error, size, OCTRAY_MALFORMED,
            "the NPY header promises %zu items of %zu bytes, but %zu bytes follow it",
            array->item_count, array->item_size, present);
    array->data = bytes + array->header_size;
    return true;
}
