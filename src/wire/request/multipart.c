#include "wire/request/multipart.h"

#include <ctype.h>
#include <string.h>

#include "formats/bundle/path.h"

/* RFC 2046 allows 70 bytes; some clients write more. */
enum {
    MAX_BOUNDARY = 200
};

/* Takes one line off `text`, and gives it without the white space at its end. */
static span take_line(span *text) {
    const char *newline = memchr(text->start, '\n', span_size(*text));
    span line = {text->start, newline ? newline : text->end};
    text->start = newline ? newline + 1 : text->end;
    while (line.end > line.start && isspace((unsigned char)line.end[-1]))
        line.end--;
    return line;
}

/* Takes a header parameter's value, quoted or not, off `text`, and copies what fits. */
static void take_value(span *text, char *out, size_t capacity) {
    bool quoted = span_begins(*text, "\"");
    size_t length = 0;
    for (text->start += quoted; text->start < text->end; text->start++) {
        if (quoted && span_begins(*text, "\\\""))
            text->start++;
        else if (quoted ? *text->start == '"' : *text->start == ';' || *text->start == ' ')
            break;
        if (length + 1 < capacity)
            out[length++] = *text->start;
    }
    out[length] = '\0';
}

/* Copies the value after `key`, which ends in "=", from a header such as `form-data; name="f"`. */
static bool find_parameter(span header, const char *key, char *out, size_t capacity) {
    while ((header.start = memchr(header.start, ';', span_size(header)))) {
        while (span_begins(header, ";") || span_begins(header, " ") || span_begins(header, "\t"))
            header.start++;
        bool wanted = span_begins(header, key);
        const char *equals = memchr(header.start, '=', span_size(header));
        if (!equals)
            break;
        header.start = equals + 1;
        take_value(&header, out, wanted ? capacity : 1);
        if (wanted)
            return true;
    }
    return false;
}

/* The name is `utf-8''caf%C3%A9` (RFC 8187), or else as browsers and curl write it. */
static void read_disposition(span header, form_part *part) {
    char *name = part->file_name;
    find_parameter(header, "name=", part->field, sizeof part->field);
    bool is_extended = find_parameter(header, "filename*=", name, sizeof part->file_name);
    part->is_file =
        is_extended || find_parameter(header, "filename=", name, sizeof part->file_name);
    const char *quote = is_extended ? strrchr(name, '\'') : NULL;
    if (quote)
        memmove(name, quote + 1, strlen(quote + 1) + 1);
    path_decode_percents(name, is_extended ? NULL : "\"\r\n");
}

static void read_part(span text, form_part *part) {
    part->field[0] = part->file_name[0] = '\0';
    part->is_file = false;
    for (span header; header = take_line(&text), span_size(header) > 0;)
        if (span_begins(header, "content-disposition:"))
            read_disposition(header, part);
    part->content = text;
}

typedef struct form {
    char delimiter[sizeof "\n--" + MAX_BOUNDARY];
    span rest; /* what follows the last delimiter that was read */
} form;

/* Moves past the next delimiter, and returns where it starts, or NULL. */
static const char *pass_delimiter(form *parts) {
    size_t length = strlen(parts->delimiter);
    for (const char *found;
         (found = memmem(parts->rest.start, span_size(parts->rest), parts->delimiter, length));) {
        parts->rest.start = found + length;
        span after = parts->rest;
        if (span_begins(after, "--") || span_size(take_line(&after)) == 0)
            return found;
    }
    return NULL;
}

/* A form is known by its first two lines. Only one that starts with a preamble needs its header. */
static bool open_form(const wire_request *request, form *parts) {
    span body = {request->body, request->body + request->body_size}, rest = body;
    *parts = (form){"\n--", body};
    char *boundary = parts->delimiter + strlen(parts->delimiter);
    span first = span_begins(body, "--") ? take_line(&rest) : (span){body.start, body.start};
    if (span_size(first) > 2 && span_size(first) - 2 <= MAX_BOUNDARY &&
        !memchr(first.start, '\0', span_size(first)) && span_begins(rest, "content-")) {
        memcpy(boundary, first.start + 2, span_size(first) - 2);
        parts->rest.start = first.end;
        return true;
    }
    const char *type = request->content_type ? request->content_type : "";
    span header = {type, type + strlen(type)};
    return span_begins(header, "multipart/") &&
           find_parameter(header, "boundary=", boundary, MAX_BOUNDARY + 1) && pass_delimiter(parts);
}

static bool take_part(form *parts, form_part *part, octray_error *error) {
    span opening = take_line(&parts->rest);
    span text = {parts->rest.start, NULL};
    bool crlf = text.start - opening.start >= 2 && text.start[-2] == '\r';
    text.end = pass_delimiter(parts);
    if (!text.end)
        return octray_fail(error, OCTRAY_MALFORMED, "the form ends before its closing boundary");
    if (crlf && span_size(text) > 0 && text.end[-1] == '\r')
        text.end--;
    read_part(text, part);
    return true;
}

bool wire_visit_form(const wire_request *request, form_part_visitor *visit, void *context,
                     bool *is_form, octray_error *error) {
    form parts;
    *is_form = open_form(request, &parts);
    for (form_part part; *is_form && !span_begins(parts.rest, "--");)
        if (!take_part(&parts, &part, error) || !visit(context, &part, error))
            return false;
    return true;
}

const span *wire_form_find(const wire_form *named, const char *name) {
    for (size_t i = 0; i < named->count; i++)
        if (strcmp(named->parts[i].name, name) == 0)
            return &named->parts[i].content;
    return NULL;
}

static bool add_named(void *context, const form_part *part, octray_error *error) {
    wire_form *named = context;
    if (wire_form_find(named, part->field))
        return octray_fail(error, OCTRAY_INVALID, "the form has the part \"%s\" twice",
                           part->field);
    if (named->count == WIRE_MAX_PARTS)
        return octray_fail(error, OCTRAY_INVALID, "a form may have %d parts at most",
                           WIRE_MAX_PARTS);
    memcpy(named->parts[named->count].name, part->field, sizeof part->field);
    named->parts[named->count++].content = part->content;
    return true;
}

bool wire_read_form(const wire_request *request, wire_form *named, octray_error *error) {
    named->count = 0;
    bool is_form;
    return wire_visit_form(request, add_named, named, &is_form, error) &&
           (!is_form || named->count > 0 ||
            octray_fail(error, OCTRAY_INVALID, "the form has no parts"));
}
