#include "wire/request/row_pattern.h"

#include <string.h>

#include "wire/request/columns.h"

#define IGNORED SIZE_MAX

typedef struct pattern_builder {
    row_pattern *pattern;
    const wire_rows *rows;
    json_scanner scanner;
} pattern_builder;

static pattern_step *end_text(pattern_builder *from) {
    pattern_step *step = &from->pattern->steps[from->pattern->count];
    step->size = from->scanner.at - step->text;
    return step;
}

/* A number, or a vector whose first number goes to `slot`. */
static bool learn_value(pattern_builder *from, size_t slot) {
    json_scanner *scanner = &from->scanner;
    json_kind kind = json_peek(scanner);
    if (kind == JSON_ARRAY || kind == JSON_OBJECT) {
        for (json_cursor item = json_enter(scanner); json_next(scanner, &item);) {
            size_t axis = kind == JSON_ARRAY ? item.index : strcspn("xyzw", item.key);
            if (!learn_value(from, slot == IGNORED ? IGNORED : slot + axis))
                return false;
        }
        return true;
    }
    if (kind != JSON_NUMBER)
        return json_skip(scanner);
    if (from->pattern->count == PATTERN_MAX_NUMBERS)
        return false;
    pattern_step *step = end_text(from);
    step->slot = slot;
    step->range = slot == IGNORED ? NULL : rows_part_at(from->rows, slot)->range;
    json_skip(scanner);
    from->pattern->steps[++from->pattern->count].text = scanner->at;
    return true;
}

static bool learn_row(pattern_builder *from, const rows_source *source, bool is_object) {
    json_scanner *scanner = &from->scanner;
    bool ok = true;
    if (source->flat) {
        for (size_t i = 0; ok && i < source->plain_width; i++)
            ok = (i == 0 || json_take(scanner, ',')) && learn_value(from, source->slots[i]);
    } else if (is_object) {
        for (json_cursor member = json_enter(scanner); ok && json_next(scanner, &member);) {
            int slot = column_of_member(from->rows, source, member.key).slot;
            ok = learn_value(from, slot < 0 ? IGNORED : (size_t)slot);
        }
    } else if (json_peek(scanner) == JSON_ARRAY) {
        for (json_cursor item = json_enter(scanner); ok && json_next(scanner, &item);)
            ok = learn_value(from, source->slots[item.index]);
    } else {
        ok = learn_value(from, source->slots[0]);
    }
    return ok;
}

bool pattern_learn(row_pattern *pattern, const wire_rows *rows, const rows_source *source,
                   bool is_object, json_scanner scanner) {
    pattern_builder from = {pattern, rows, scanner};
    pattern->count = 0;
    pattern->steps[0].text = scanner.at;
    return learn_row(&from, source, is_object) && json_take(&from.scanner, ',') && end_text(&from);
}

/* Compares a word at a time. The step's own text lies earlier, so that can be read past as well. */
static bool matches(const pattern_step *step, const char *at, const char *end) {
    uint64_t ours, theirs;
    if ((size_t)(end - at) < step->size + sizeof ours)
        return false;
    for (size_t done = 0;; done += sizeof ours) {
        memcpy(&ours, step->text + done, sizeof ours);
        memcpy(&theirs, at + done, sizeof theirs);
        if (step->size - done < sizeof ours)
            return ((ours ^ theirs) & ((1ULL << 8 * (step->size - done)) - 1)) == 0;
        if (ours != theirs)
            return false;
    }
}

bool pattern_read(const row_pattern *pattern, json_scanner *scanner, double *out) {
    const char *at = scanner->at, *end = scanner->end;
    for (const pattern_step *step = pattern->steps; matches(step, at, end); step++) {
        const char *first = at + step->size;
        if (step == &pattern->steps[pattern->count]) {
            scanner->at = first;
            return true;
        }
        double number;
        at = json_parse_number(first, end, &number);
        if (!at || (step->range && !wire_in_range(step->range, number)))
            return false;
        if (step->range)
            out[step->slot] = number;
    }
    return false;
}
