#include "wire/request/input.h"

#include <ctype.h>
#include <string.h>

#include "text/encoding.h"
#include "text/names.h"
#include "text/utf8.h"
#include "wire/request/parameters.h"

static wire_value root_of(const wire_document *document) {
    const json_index *index = &document->index;
    json_scanner scanner = json_scan(index->text, index->end - index->text, NULL);
    return wire_here(document, &scanner);
}

static bool read_parameters(wire_input *input, const wire_request *request, const char *const *keys,
                            octray_error *error) {
    static const char none[] = "{}";
    input->query.index = (json_index){none, none + strlen(none), NULL};
    if (request->parameter_count > 0) {
        text_writer json = writer_growing(input->host, error);
        parameters_write(request, &json);
        if (!arena_keep(&input->arena, json.text, error) || json.failed)
            return false;
        input->query.index = (json_index){json.text, json.text + json.size, NULL};
    }
    if (!wire_read_object(root_of(&input->query), keys, &input->options, error))
        return false;
    for (size_t i = 0; i < input->options.count; i++)
        input->options.members[i].typed = request->parameters[i].value;
    return true;
}

static bool merge(wire_object *options, wire_value member, octray_error *error) {
    size_t i = 0;
    while (i < options->count && options->members[i].key != member.key)
        i++;
    if (i == options->count)
        options->count++;
    else if (wire_kind(member) == JSON_NULL)
        return true;
    else if (wire_kind(options->members[i]) != JSON_NULL && !options->members[i].typed)
        return wire_fail(member, error, "is in both the parts \"options\" and \"rows\"");
    else if (wire_kind(options->members[i]) != JSON_NULL &&
             !parameter_agrees(options->members[i], member))
        return wire_fail(member, error, "is in the query string too, with a different value");
    options->members[i] = member;
    return true;
}

static bool read_json(wire_input *input, wire_document *document, const char *text, size_t size,
                      const char *const *keys, octray_error *error) {
    if (!json_index_init(&document->index, text, size, input->host, error))
        return false;
    wire_object body;
    wire_value root = root_of(document);
    if (!wire_read_object(root, keys, &body, error))
        return false;
    json_scanner rest = wire_scanner(root, error);
    rest.at = body.count > 0 ? body.members[body.count - 1].end : root.at + 1;
    if (!json_take(&rest, '}') || !json_end(&rest))
        return false;
    input->options.whole = root;
    for (size_t i = 0; i < body.count; i++)
        if (!merge(&input->options, body.members[i], error))
            return false;
    return true;
}

/* Whether its last line is all numbers. Those bytes, as floats, would be a few thousandths at most,
 * and only a handful of the values that are so small. */
static bool is_table_of_text(const char *text, size_t size) {
    size_t start = utf8_mark_length(text, size), end = start;
    while (end < size && ((unsigned char)text[end] >= ' ' || isspace((unsigned char)text[end])))
        end++;
    if (end < size)
        return false;
    while (end > start && isspace((unsigned char)text[end - 1]))
        end--;
    bool has_digit = false, has_separator = false;
    for (; end > start && text[end - 1] != '\n' && text[end - 1] != '\r'; end--) {
        if (!strchr("0123456789+-.eEnNaA\"'()[],;| \t", text[end - 1]))
            return false;
        has_digit |= isdigit((unsigned char)text[end - 1]) != 0;
        has_separator |= strchr(",;| \t", text[end - 1]) != NULL;
    }
    return has_digit && (has_separator || end > start);
}

static bool refuse_table_of_text(octray_error *error) {
    return octray_fail(error, OCTRAY_UNSUPPORTED,
                       "the body is a table of text, such as CSV, which is not read; send the rows "
                       "as JSON or NPY. ?input= is only for the bytes of raw floats");
}

static bool is_json_text(const char *text, size_t size) {
    octray_error ignored;
    json_scanner scanner = json_scan(text, size, &ignored);
    json_kind kind = json_peek(&scanner);
    return (kind == JSON_OBJECT || kind == JSON_ARRAY) && json_skip(&scanner) && json_end(&scanner);
}

static bool check_not_text(const char *body, size_t size, const octray_host *host,
                           octray_error *error) {
    /* Raw floats can begin as a mark does, and are then seldom valid text. */
    span text = {body, body + size};
    char *narrow = NULL;
    if (encoding_by_mark(text) && !encoding_to_utf8(&text, &narrow, host, error))
        return error->kind == OCTRAY_MALFORMED;
    bool is_json = is_json_text(text.start, span_size(text));
    bool is_table = is_table_of_text(text.start, span_size(text));
    octray_free(host, narrow);
    if (is_json)
        return octray_fail(error, OCTRAY_INVALID,
                           "the body is JSON text, not raw numbers; leave ?input= out");
    return !is_table || refuse_table_of_text(error);
}

static bool read_text(wire_input *input, wire_document *document, const char *text, size_t size,
                      const char *const *keys, octray_error *error) {
    span body = {text, text + size};
    char *copy;
    if (!encoding_to_utf8(&body, &copy, input->host, error) ||
        (copy && !arena_keep(&input->arena, copy, error)))
        return false;
    text = body.start;
    size = span_size(body);
    json_scanner scanner = json_scan(text, size, error);
    json_kind kind = json_peek(&scanner);
    if (scanner.at == scanner.end && !memchr(text, '\0', size))
        return true;
    if (kind == JSON_OBJECT || (json_skip(&scanner) && json_end(&scanner)))
        return read_json(input, document, text, size, keys, error);
    if (names_find(keys, "input") < 0)
        return false;
    if (is_table_of_text(text, size) && kind != JSON_ARRAY)
        return refuse_table_of_text(error);
    if (size >= 4 && memcmp(text, "PK\3\4", 4) == 0)
        return octray_fail(error, OCTRAY_UNSUPPORTED,
                           "the body is a ZIP archive, as numpy.savez writes; send one array, as "
                           "numpy.save writes it");
    return octray_fail_at_offset(error, scanner.at - text, OCTRAY_MALFORMED,
                                 "the body is neither a JSON object nor an NPY array; raw numbers "
                                 "need ?input=float32 or ?input=float64");
}

/* Reads a form's options, and narrows `body` to its rows. */
static bool read_form(wire_input *input, const char *const *keys, span *body, octray_error *error) {
    const wire_form *form = &input->form;
    const span *options = wire_form_find(form, "options"), *rows = wire_form_find(form, "rows");
    for (const struct wire_form_part *part = form->parts; part < form->parts + form->count; part++)
        if (&part->content != options && &part->content != rows &&
            !array_is_npy(part->content.start, span_size(part->content)))
            return octray_fail(error, OCTRAY_INVALID,
                               "the form's part \"%s\" is not an NPY array, and is not named "
                               "\"options\" or \"rows\"",
                               part->name);
    *body = rows ? *rows : (span){body->end, body->end};
    input->body.form = input->form_options.form = input->query.form = form;
    return !options ||
           read_text(input, &input->form_options, options->start, span_size(*options), keys, error);
}

bool wire_input_open(wire_input *input, const wire_request *request, const char *const *keys,
                     const octray_host *host, octray_error *error) {
    static const char *const raw_types[] = {"float32", "float64", NULL};
    *input = (wire_input){.host = host, .arena.host = host, .query.from_query = true};
    input->body.arena = input->form_options.arena = input->query.arena = &input->arena;
    span rows = {request->body, request->body + request->body_size};
    int raw_type = -1;
    if (!read_parameters(input, request, keys, error) ||
        !wire_read_form(request, &input->form, error) ||
        (input->form.count > 0 && !read_form(input, keys, &rows, error)) ||
        !wire_read_choice(wire_get(&input->options, "input"), raw_types, &raw_type, error))
        return false;

    const char *body = rows.start;
    size_t size = span_size(rows);
    if (array_is_npy(body, size))
        return names_find(keys, "input") >= 0
                   ? array_from_npy(&input->array, body, size, error)
                   : octray_fail(error, OCTRAY_INVALID, "this route takes JSON, not an NPY array");
    if (raw_type >= 0)
        return check_not_text(body, size, host, error) &&
               array_from_raw(&input->array, body, size, (size_t)4 << raw_type, error);
    if (!read_text(input, &input->body, body, size, keys, error))
        return false;
    wire_value misplaced = wire_get(&input->options, "input");
    return !wire_given(misplaced) ||
           wire_fail(misplaced, error,
                     "is for a body of raw numbers, and goes in the query string");
}

static void close_document(wire_document *document, const octray_host *host,
                           octray_error *failure) {
    const json_index *body = &document->index;
    if (failure && body->text &&
        (failure->kind == OCTRAY_MALFORMED || failure->kind == OCTRAY_INVALID ||
         failure->kind == OCTRAY_NOT_FOUND)) {
        json_scanner scanner = json_scan(body->text, body->end - body->text, failure);
        json_skip(&scanner);
        json_end(&scanner);
    }
    json_index_finish(&document->index, host);
}

void wire_input_close(wire_input *input, octray_error *failure) {
    close_document(&input->body, input->host, failure);
    close_document(&input->form_options, input->host, failure);
    arena_finish(&input->arena);
}
