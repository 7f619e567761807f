/* The values in a request, read where they lie. Each reader leaves its output alone when the value
 * is absent, so that the output's first content is the default. Errors say where the value is.
 * Unless a reader keeps memory, any thread may call it. */
#ifndef WIRE_REQUEST_VALUE_H
#define WIRE_REQUEST_VALUE_H

#include "base/arena.h"
#include "octray/transform.h"
#include "wire/request/multipart.h"
#include "json/index.h"
#include "json/scanner.h"

/* The JSON of the body or of a form's part, or the query string rewritten as a JSON object. */
typedef struct wire_document {
    json_index index;
    memory_arena *arena;   /* for what readers keep */
    const wire_form *form; /* that the request came as, for {"part":NAME}; or NULL */
    bool from_query;
} wire_document;

typedef struct wire_value {
    const wire_document *document;
    const char *at;    /* where it starts; if it is absent, where the object that lacks it does */
    const char *end;   /* NULL if it is absent */
    const char *key;   /* its name, if it is an object's member */
    const char *typed; /* if it is a parameter of the query string, its text there */
} wire_value;

enum {
    WIRE_MAX_KEYS = 40
};

typedef struct wire_object {
    wire_value whole;
    wire_value members[WIRE_MAX_KEYS];
    size_t count;
} wire_object;

/* The numbers that a value may be; both ends belong. */
typedef struct wire_range {
    double min, max;
    bool whole;
    bool takes_void; /* NaN and null are then no error, and give WIRE_VOID */
} wire_range;

/* In no range. */
#define WIRE_VOID (-__builtin_inf())

extern const wire_range wire_finite, wire_positive, wire_not_negative;
extern const wire_range wire_distance; /* from 0 to infinity */
extern const wire_range wire_index;    /* whole, from 0 to INT32_MAX */

static inline bool wire_in_range(const wire_range *range, double number) {
    return number >= range->min && number <= range->max &&
           (!range->whole || number == __builtin_floor(number));
}

static inline bool wire_given(wire_value value) {
    return value.end != NULL;
}

static inline json_scanner wire_scanner(wire_value value, octray_error *error) {
    const json_index *index = &value.document->index;
    return (json_scanner){index->text, value.at, index->end, error, false};
}

/* JSON_NOTHING if it is absent. */
static inline json_kind wire_kind(wire_value value) {
    json_scanner scanner = wire_scanner(value, NULL);
    return wire_given(value) ? json_peek(&scanner) : JSON_NOTHING;
}

/* Fills an OCTRAY_INVALID error that points at `value`. The message goes on from the value's name:
 * "must be positive" comes out as "slope.min must be positive". */
void wire_error_set(wire_value value, octray_error *error, const char *format, ...)
    OCTRAY_PRINTF(3, 4);
#define wire_fail(value, error, ...) (wire_error_set(value, error, __VA_ARGS__), octray_failed())

/* Lays an OCTRAY_INVALID error from the library at `value`, keeping any pointer that it has as the
 * rest of the way. Other kinds stay as they are. */
void wire_error_place(wire_value value, octray_error *error);
#define wire_fail_at(value, error) (wire_error_place(value, error), octray_failed())

/* Fails if `value` is absent. */
bool wire_require(wire_value value, octray_error *error);

/* Fails if both are given. */
bool wire_not_both(wire_value first, wire_value second, octray_error *error);

/* `keys` ends in NULL; any other key, or one that is repeated, is an error. An absent value gives
 * an object with no members. */
bool wire_read_object(wire_value value, const char *const *keys, wire_object *object,
                      octray_error *error);

/* A member that is null is absent. */
wire_value wire_get(const wire_object *object, const char *key);

bool wire_read_flag(wire_value value, bool *flag, octray_error *error);
bool wire_read_number(wire_value value, const wire_range *range, double *number,
                      octray_error *error);

/* A whole number of at least `min`. One past SIZE_MAX gives SIZE_MAX. */
bool wire_read_size(wire_value value, size_t min, size_t *size, octray_error *error);

/* Any whole number of 64 bits, signed or not, exactly. */
bool wire_read_seed(wire_value value, uint64_t *seed, octray_error *error);

/* The place of a string in `names`, which ends in NULL. */
bool wire_read_choice(wire_value value, const char *const *names, int *choice, octray_error *error);

/* A string that fits `out` with its NUL. */
bool wire_read_word(wire_value value, char *out, size_t capacity, octray_error *error);

/* A string of any length, kept until the input is closed. */
bool wire_read_text(wire_value value, const char **text, octray_error *error);

/* `width` finite numbers: a list, or for a width of 2 to 4 an object with x, y, z and w. */
bool wire_read_vector(wire_value value, size_t width, double *vector, octray_error *error);

bool wire_read_transform(wire_value value, octray_transform *transform, octray_error *error);

/* The same for an instance, whose transform may be singular. */
bool wire_read_placement(wire_value value, octray_transform *transform, octray_error *error);

/* Whether the rows of a 4 by 4 matrix end in 0, 0, 0, 1, but for rounding. */
bool wire_matrix_is_affine(const double rows[16]);

/* How many items `wire_read_items` would give. */
size_t wire_count(wire_value value);

/* A list's items, kept until the input is closed. A lone value is a list of one, and an absent one
 * is empty. For numbers and vectors, `wire_read_numbers` is much quicker. */
bool wire_read_items(wire_value value, wire_value **items, size_t *count, octray_error *error);

/* For readers that walk a value with a scanner of their own, and report to its error. */

/* Where the scanner is, for `wire_fail`. */
wire_value wire_here(const wire_document *document, json_scanner *scanner);

/* Moves past the next value, and gives it. A list or an object is not looked into. */
bool wire_scan_value(const wire_document *document, json_scanner *scanner, wire_value *value);

/* As `wire_read_vector`, but with a width of 1 it reads a bare number too. */
bool wire_scan_numbers(const wire_document *document, json_scanner *scanner, size_t width,
                       const wire_range *range, double *numbers);

/* Writes what a number outside `range` is told: "must be ..., not ...". Returns `out`. */
const char *wire_range_message(const wire_range *range, double number, char *out, size_t capacity);

/* Each fills `error`, and is false. `wanted` is such as "a list". */
bool wire_fail_kind(wire_value value, const char *wanted, octray_error *error);
bool wire_fail_key(wire_value value, const char *key, const char *const *keys, octray_error *error);

#endif
