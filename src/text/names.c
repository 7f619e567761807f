#include "text/names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "text/writer.h"

enum {
    COMPARED_LENGTH = 48,
    SHORTEST_ABBREVIATION = 3,
};

/* Of the two names' letters: with more edits than this, they are not close. */
static const double most_edits = 0.25;

int names_find(const char *const *names, const char *name) {
    for (int i = 0; names[i]; i++)
        if (names[i][0] == name[0] && strcmp(names[i], name) == 0)
            return i;
    return -1;
}

static int least(int a, int b) {
    return a < b ? a : b;
}

/* Counts insertions and deletions, blind to case. Charging a substitution as both keeps a short
 * unrelated name from beating a longer one that holds what was typed. */
static int edits_between(const char *a, const char *b) {
    int width = (int)strnlen(b, COMPARED_LENGTH), row[COMPARED_LENGTH + 1];
    for (int j = 0; j <= width; j++)
        row[j] = j;
    for (int i = 0; i < COMPARED_LENGTH && a[i]; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= width; j++) {
            bool same = tolower((unsigned char)a[i]) == tolower((unsigned char)b[j - 1]);
            int edits = same ? diagonal : 1 + least(row[j], row[j - 1]);
            diagonal = row[j];
            row[j] = edits;
        }
    }
    return row[width];
}

const char *names_nearest(const char *const *names, const char *name) {
    const char *nearest = NULL;
    double best = 0;
    for (; *names; names++) {
        double share = edits_between(name, *names) / (double)(strlen(name) + strlen(*names));
        size_t shorter = strnlen(name, strlen(*names));
        bool is_close = share <= most_edits || (shorter >= SHORTEST_ABBREVIATION &&
                                                strncasecmp(name, *names, shorter) == 0);
        if (is_close && (!nearest || share < best)) {
            nearest = *names;
            best = share;
        }
    }
    return nearest;
}

const char *names_list(const char *const *names, char *out, size_t capacity) {
    text_writer writer = writer_over(out, capacity);
    for (size_t i = 0; names[i]; i++)
        writer_print(&writer, "%s%s", i == 0 ? "" : names[i + 1] ? ", " : " or ", names[i]);
    return out;
}

names_advice names_advise(const char *const *names, const char *name) {
    const char *nearest = names_nearest(names, name);
    names_advice advice;
    char known[sizeof advice.text - sizeof "use "];
    text_writer writer = writer_over(advice.text, sizeof advice.text);
    if (nearest)
        writer_print(&writer, "did you mean \"%s\"?", nearest);
    else
        writer_print(&writer, "use %s", names_list(names, known, sizeof known));
    return advice;
}
