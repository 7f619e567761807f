/* Lists of names that end in NULL: keys, fields, flags. */
#ifndef TEXT_NAMES_H
#define TEXT_NAMES_H

#include <stddef.h>

/* The place of `name` in `names`, or -1. */
int names_find(const char *const *names, const char *name);

/* The name that takes the fewest edits to reach from `name`, or NULL if none is close. */
const char *names_nearest(const char *const *names, const char *name);

/* Writes "a, b or c", or as much of it as fits, and returns `out`. */
const char *names_list(const char *const *names, char *out, size_t capacity);

typedef struct names_advice {
    char text[320];
} names_advice;

/* `did you mean "a"?` if a name is close, and otherwise `use a, b or c`. */
names_advice names_advise(const char *const *names, const char *name);

#endif
