#include "wire/request/parameters.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "text/number.h"

enum {
    LONGEST_TOKEN = 128 /* past it, a token is a string, and a string is compared as it is spelt */
};

static bool is_json(const char *text, size_t size) {
    octray_error ignored;
    json_scanner scanner = {text, text, text + size, &ignored, false};
    return json_skip(&scanner) && json_end(&scanner);
}

/* In a URL a plus means a space, so 1e+5 arrives as "1e 5". */
static void restore_exponents(char *text, size_t size) {
    bool quoted = false;
    for (size_t i = 0; i + 2 < size; i++) {
        quoted ^= text[i] == '"';
        if (quoted)
            i += text[i] == '\\';
        else if ((text[i] | 0x20) == 'e' && text[i + 1] == ' ' &&
                 isdigit((unsigned char)text[i + 2]))
            text[i + 1] = '+';
    }
}

static bool write_number(text_writer *out, const char *key, const char *token, size_t size) {
    char digits[LONGEST_TOKEN];
    double number;
    if (size >= sizeof digits)
        return false;
    restore_exponents(memcpy(digits, token, size), size);
    if (number_parse(digits, digits + size, &number) != digits + size)
        return false;
    const char *word = isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity";
    if (is_json(digits, size))
        json_put_raw(out, key, digits, size);
    else if (isfinite(number))
        json_put_number(out, key, number);
    else
        json_put_raw(out, key, word, strlen(word));
    return true;
}

static void write_token(text_writer *out, const char *key, const char *token, size_t size) {
    static const char *const words[] = {"true", "false", "null"};
    for (; size > 0 && token[0] == ' '; size--)
        token++;
    while (size > 0 && token[size - 1] == ' ')
        size--;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (size == strlen(words[i]) && strncasecmp(token, words[i], size) == 0) {
            json_put_raw(out, key, words[i], size);
            return;
        }
    if (!write_number(out, key, token, size))
        json_put_text(out, key, token, size);
}

static void write_json(text_writer *out, const char *key, const char *text) {
    size_t size = strlen(text), before = out->size;
    bool needed_comma = out->needs_comma;
    json_put_raw(out, key, text, size);
    if (out->failed)
        return;
    char *copy = out->text + out->size - size;
    restore_exponents(copy, size);
    if (!is_json(copy, size)) {
        out->size = before;
        out->needs_comma = needed_comma;
        json_put_string(out, key, text);
    }
}

static void write_parameter(text_writer *out, const char *key, const char *text) {
    if (strspn(text, "[{\"") > 0) {
        write_json(out, key, text);
    } else if (!strchr(text, ',')) {
        write_token(out, key, text, strlen(text));
    } else {
        json_open(out, key, '[');
        for (const char *comma; (comma = strchr(text, ',')); text = comma + 1)
            write_token(out, NULL, text, comma - text);
        write_token(out, NULL, text, strlen(text));
        json_close(out, ']');
    }
}

void parameters_write(const wire_request *request, text_writer *out) {
    json_open(out, NULL, '{');
    for (size_t i = 0; i < request->parameter_count; i++)
        write_parameter(out, request->parameters[i].key, request->parameters[i].value);
    json_close(out, '}');
}

/* The comparisons below run on text that has been checked, and move both scanners past it. */
static bool same_value(json_scanner *a, json_scanner *b);

static bool same_spelling(json_scanner *a, json_scanner *b) {
    const char *first = a->at, *second = b->at;
    return json_skip(a) && json_skip(b) && a->at - first == b->at - second &&
           memcmp(first, second, a->at - first) == 0;
}

static bool same_number(json_scanner *a, json_scanner *b) {
    double first, second;
    return json_read_number(a, &first) && json_read_number(b, &second) && first == second;
}

static bool same_string(json_scanner *a, json_scanner *b) {
    char first[LONGEST_TOKEN], second[LONGEST_TOKEN];
    json_scanner a_again = *a, b_again = *b;
    size_t length;
    return json_read_string(a, first, sizeof first, &length) &&
           json_read_string(b, second, sizeof second, NULL) && strcmp(first, second) == 0 &&
           (length < sizeof first - 1 || same_spelling(&a_again, &b_again));
}

static bool same_items(json_scanner *a, json_scanner *b) {
    json_cursor first = json_enter(a), second = json_enter(b);
    while (json_next(a, &first))
        if (!json_next(b, &second) || !same_value(a, b))
            return false;
    return !json_next(b, &second);
}

/* Takes the members of `b` in any order. A list has the members x, y, z and w. */
static bool same_members(json_scanner *a, json_scanner *b) {
    const json_scanner b_start = *b;
    json_cursor first = json_enter(a), second = {0};
    while (json_next(a, &first) && first.index < WIRE_MAX_KEYS) {
        *b = b_start;
        for (second = json_enter(b); json_next(b, &second); json_skip(b)) {
            if (second.closer == ']')
                second.key[0] = "xyzw?"[second.index < 4 ? second.index : 4];
            if (strcmp(first.key, second.key) == 0)
                break;
        }
        if (strcmp(first.key, second.key) != 0 || !same_value(a, b))
            return false;
    }
    *b = b_start;
    for (second = json_enter(b); json_next(b, &second);)
        json_skip(b);
    return first.index == second.index && first.index < WIRE_MAX_KEYS;
}

static bool same_value(json_scanner *a, json_scanner *b) {
    json_kind first = json_peek(a), second = json_peek(b);
    if (first == JSON_OBJECT && (second == JSON_OBJECT || second == JSON_ARRAY))
        return same_members(a, b);
    if (first == JSON_ARRAY && second == JSON_OBJECT)
        return same_members(b, a);
    if (first != JSON_ARRAY && second == JSON_ARRAY)
        return json_take(b, '[') && same_value(a, b) && json_take(b, ']');
    if (first != second)
        return false;
    return first == JSON_ARRAY    ? same_items(a, b)
           : first == JSON_NUMBER ? same_number(a, b)
           : first == JSON_STRING ? same_string(a, b)
                                  : same_spelling(a, b);
}

bool parameter_agrees(wire_value parameter, wire_value member) {
    /* Comparing objects takes several passes, and a body can be huge where a URL cannot. */
    const ptrdiff_t longest = 256 << 10;
    if (member.end - member.at > longest || !is_json(member.at, member.end - member.at))
        return false;
    octray_error ignored;
    bool flag;
    if (wire_kind(member) == JSON_BOOLEAN && wire_read_flag(parameter, &flag, &ignored))
        return flag == (*member.at == 't');
    char text[LONGEST_TOKEN];
    if (wire_read_word(member, text, sizeof text, &ignored) && strcmp(text, parameter.typed) == 0)
        return true;
    json_scanner a = wire_scanner(parameter, &ignored), b = wire_scanner(member, &ignored);
    return same_value(&a, &b);
}
