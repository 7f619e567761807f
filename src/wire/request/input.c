#include "wire/request/input.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "formats/readers.h"
#include "text/encoding.h"
#include "text/names.h"
#include "text/utf8.h"
#include "wire/reply/encode.h"
#include "wire/request/parameters.h"
#include "wire/request/text_cells.h"

enum {
    PROBE_BYTES = 256,
    TEXT_BYTES_PER_CONTROL = 32, /* at least; in raw numbers, every tenth byte is one */
};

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

static bool takes_rows(const wire_input *input, const wire_document *document,
                       const char *const *keys) {
    return document == &input->body && names_find(keys, "input") >= 0;
}

static bool check_object_ends(const wire_object *body, octray_error *error) {
    json_scanner rest = wire_scanner(body->whole, error);
    rest.at = body->count > 0 ? body->members[body->count - 1].end : body->whole.at + 1;
    return json_take(&rest, '}') && json_end(&rest);
}

/* Takes an object as a query's whole reply, if it is one. Leaves no error if it is not. */
static bool take_reply(wire_input *input, wire_value root) {
    static const char *const keys[] = {"hits",     "points", "count", "area",
                                       "warnings", "layers", NULL};
    octray_error ignored;
    wire_object reply;
    if (!wire_read_object(root, keys, &reply, &ignored) || !check_object_ends(&reply, &ignored))
        return false;
    wire_value hits = wire_get(&reply, "hits"), points = wire_get(&reply, "points");
    input->list = wire_given(hits) ? hits : points;
    if (wire_given(hits) == wire_given(points) || wire_kind(input->list) != JSON_ARRAY)
        return false;
    for (const wire_value *member = reply.members; member < reply.members + reply.count; member++) {
        json_scanner scanner = wire_scanner(*member, &ignored);
        if (member->at != input->list.at && !json_skip(&scanner))
            return false;
    }
    input->kind = WIRE_BODY_LIST;
    return true;
}

static bool read_document(wire_input *input, wire_document *document, span text,
                          const char *const *keys, octray_error *error) {
    if (!json_index_init(&document->index, text.start, span_size(text), input->host, error))
        return false;
    wire_object body;
    wire_value root = root_of(document);
    if (wire_kind(root) == JSON_ARRAY && takes_rows(input, document, keys)) {
        json_scanner scanner = wire_scanner(root, error);
        input->kind = WIRE_BODY_LIST;
        return wire_scan_value(document, &scanner, &input->list) && json_end(&scanner);
    }
    if (!wire_read_object(root, keys, &body, error))
        return takes_rows(input, document, keys) && take_reply(input, root);
    if (!check_object_ends(&body, error))
        return false;
    input->options.whole = root;
    for (size_t i = 0; i < body.count; i++)
        if (!merge(&input->options, body.members[i], error))
            return false;
    return true;
}

static bool is_json_text(span text) {
    octray_error ignored;
    json_scanner scanner = json_scan(text.start, span_size(text), &ignored);
    json_kind kind = json_peek(&scanner);
    return (kind == JSON_OBJECT || kind == JSON_ARRAY) && json_skip(&scanner) && json_end(&scanner);
}

static span without_mark(span text) {
    return (span){text.start + utf8_mark_length(text.start, span_size(text)), text.end};
}

static bool is_ply(span body) {
    return looks_like_ply(span_head(without_mark(body), PROBE_BYTES));
}

/* Tells whether a body that `?input=` calls raw numbers is rows of another format. */
static bool check_raw(span body, const octray_host *host, bool *is_raw, octray_error *error) {
    /* Raw floats can begin as a mark does, and are then seldom valid text. */
    char *narrow = NULL;
    if (encoding_by_mark(body) && !encoding_to_utf8(&body, &narrow, host, error))
        return error->kind == OCTRAY_MALFORMED;
    bool is_json = is_json_text(body);
    *is_raw = !is_ply(body) && !looks_like_text_rows(without_mark(body));
    octray_free(host, narrow);
    return !is_json || octray_fail(error, OCTRAY_INVALID,
                                   "the body is JSON text, not raw numbers; leave ?input= out");
}

bool wire_refuse_unknown_body(octray_error *error) {
    return octray_fail(error, OCTRAY_MALFORMED,
                       "the body is not JSON, NPY, PLY or text with rows of numbers; raw numbers "
                       "need ?input=float32 or ?input=float64");
}

static bool take_file(wire_input *input, span body, octray_error *error) {
    input->file = without_mark(body);
    input->kind = is_ply(body) ? WIRE_BODY_PLY : WIRE_BODY_TEXT;
    if (span_size(body) >= 4 && memcmp(body.start, "PK\3\4", 4) == 0)
        return octray_fail(error, OCTRAY_UNSUPPORTED,
                           "the body is a ZIP archive, such as a workbook or what numpy.savez "
                           "writes; send one sheet as CSV, or one array as numpy.save writes it");
    span probe = span_head(text_trim(body), PROBE_BYTES);
    return input->kind == WIRE_BODY_PLY ||
           (span_size(probe) > 0 &&
            text_count_controls(probe) * TEXT_BYTES_PER_CONTROL <= span_size(probe)) ||
           wire_refuse_unknown_body(error);
}

static bool read_text(wire_input *input, wire_document *document, span body,
                      const char *const *keys, octray_error *error) {
    char *copy;
    if (!encoding_to_utf8(&body, &copy, input->host, error) ||
        (copy && !arena_keep(&input->arena, copy, error)))
        return false;
    json_scanner scanner = json_scan(body.start, span_size(body), error);
    json_kind kind = json_peek(&scanner);
    if (scanner.at == scanner.end && !memchr(body.start, '\0', span_size(body)))
        return true;
    if (kind != JSON_OBJECT && takes_rows(input, document, keys))
        return kind == JSON_ARRAY ? read_document(input, document, body, keys, error)
                                  : take_file(input, body, error);
    return (kind == JSON_OBJECT || (json_skip(&scanner) && json_end(&scanner))) &&
           read_document(input, document, body, keys, error);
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
    return !options || read_text(input, &input->form_options, *options, keys, error);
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
    if (array_is_npy(body, size)) {
        input->kind = WIRE_BODY_ARRAY;
        return takes_rows(input, &input->body, keys)
                   ? array_from_npy(&input->array, body, size, error)
                   : octray_fail(error, OCTRAY_INVALID, "this route takes JSON, not an NPY array");
    }
    bool is_raw = raw_type >= 0;
    if (is_raw && !check_raw(rows, host, &is_raw, error))
        return false;
    if (is_raw) {
        input->kind = WIRE_BODY_ARRAY;
        return array_from_raw(&input->array, body, size, (size_t)4 << (raw_type > 0), error);
    }
    if (!read_text(input, &input->body, rows, keys, error))
        return false;
    wire_value declared = wire_get(&input->options, "input");
    if (raw_type >= 0)
        return wire_input_warn(input, error, "the body is %s, not raw numbers, and was read so",
                               input->kind == WIRE_BODY_PLY ? "a PLY file" : "text");
    return !wire_given(declared) ||
           wire_fail(declared, error, "is for a body of raw numbers, and goes in the query string");
}

bool wire_input_warn(wire_input *input, octray_error *error, const char *format, ...) {
    if (input->warning_count == WIRE_MAX_WARNINGS)
        return true;
    char *warning = arena_allocate(&input->arena, sizeof error->message, 1, error);
    if (!warning)
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning, sizeof error->message, format, arguments);
    va_end(arguments);
    input->warnings[input->warning_count++] = warning;
    return true;
}

bool wire_input_report(const wire_input *input, wire_reply *reply, octray_error *error) {
    if (input->warning_count == 0)
        return true;
    text_writer list = writer_growing(input->host, error);
    list.ascii = true;
    wire_write_warnings(
        &(wire_summary){NAN, input->warnings, .warning_count = input->warning_count}, NULL, &list);
    bool ok = !list.failed &&
              wire_reply_add_header(reply, "X-Octray-Warnings", list.text, input->host, error);
    octray_free(input->host, list.text);
    return ok;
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
