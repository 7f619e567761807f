#include "server/access/tokens.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <string.h>
#include <strings.h>

#include "os/file.h"
#include "text/encoding.h"
#include "text/utf8.h"

enum {
    LARGEST_FILE = 1 << 20
};

static const char blanks[] = " \t";

static known_token digest_of(const char *token, size_t length) {
    return (known_token){.digest = sha256_of(token, length)};
}

route_access tokens_check(const token_set *set, const char *token, size_t length) {
    known_token given = digest_of(token, length);
    for (const known_token *known = set->tokens; known < set->tokens + set->count; known++)
        given.access |= known->access *
                        (CRYPTO_memcmp(&known->digest, &given.digest, sizeof given.digest) == 0);
    return given.access;
}

/* ACCESS_PUBLIC if the word is not a role. */
static route_access role_named(const char *word) {
    static const struct {
        const char *name;
        route_access access;
    } roles[] = {
        {"read-only", ACCESS_READ},
        {"ro", ACCESS_READ},
        {"read-write", ACCESS_WRITE},
        {"rw", ACCESS_WRITE},
    };
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (strcasecmp(word, roles[i].name) == 0)
            return roles[i].access;
    return ACCESS_PUBLIC;
}

/* RFC 6750's alphabet. Insisting on it keeps "TOKEN,read-only" from becoming a token that writes.
 */
static bool is_token(const char *word) {
    size_t length =
        strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~+/");
    return length > 0 && !word[length + strspn(word + length, "=")];
}

static bool read_line(token_set *set, char *line, octray_error *error) {
    const char *token = NULL;
    route_access access = ACCESS_PUBLIC;
    char *rest;
    for (char *word = strtok_r(line, blanks, &rest); word && *word != '#';
         word = strtok_r(NULL, blanks, &rest)) {
        route_access role = role_named(word);
        if (role != ACCESS_PUBLIC ? access != ACCESS_PUBLIC : token != NULL)
            return octray_fail(error, OCTRAY_INVALID,
                               "a line holds one token, and then read-only or read-write");
        if (role != ACCESS_PUBLIC)
            access = role;
        else
            token = word;
    }
    if (!token)
        return access == ACCESS_PUBLIC ||
               octray_fail(error, OCTRAY_INVALID, "the token is missing");
    if (!is_token(token))
        return octray_fail(error, OCTRAY_INVALID,
                           "a token has only letters, digits, -._~+/ and a closing =, and a space "
                           "parts it from its role");

    known_token added = digest_of(token, strlen(token));
    added.access = access == ACCESS_PUBLIC ? ACCESS_WRITE : access;
    route_access earlier = tokens_check(set, token, strlen(token));
    if (earlier != ACCESS_PUBLIC)
        return earlier == added.access ||
               octray_fail(error, OCTRAY_INVALID, "an earlier line gives this token another role");
    if (!octray_grow(NULL, &set->tokens, &set->capacity, set->count + 1, sizeof added, error))
        return false;
    set->tokens[set->count++] = added;
    return true;
}

static bool read_lines(token_set *set, char *text, size_t size, octray_error *error) {
    if (strlen(text) != size)
        return octray_fail(error, OCTRAY_INVALID, "it is not text");
    text += utf8_mark_length(text, size);
    for (size_t number = 1; *text; number++) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (*end != '\0') + (strncmp(end, "\r\n", 2) == 0);
        *end = '\0';
        if (!read_line(set, line, error))
            return octray_fail(error, error->kind, "line %zu: %s", number, error->message);
    }
    return set->count > 0 || octray_fail(error, OCTRAY_INVALID, "it holds no token");
}

bool tokens_load(token_set *set, const char *path, octray_error *error) {
    size_t size = 0;
    char *file = file_read(AT_FDCWD, path, LARGEST_FILE, &size, NULL, error), *copy = NULL;
    span text = {file, file ? file + size : NULL};
    token_set loaded = {0};
    bool ok = file && encoding_to_utf8(&text, &copy, NULL, error) &&
              read_lines(&loaded, copy ? copy : file, span_size(text), error);
    octray_free(NULL, copy);
    octray_free(NULL, file);
    tokens_finish(ok ? set : &loaded);
    if (!ok)
        return octray_fail(error, error->kind, "the token file %s: %s", path, error->message);
    *set = loaded;
    return true;
}

void tokens_finish(token_set *set) {
    octray_free(NULL, set->tokens);
    *set = (token_set){0};
}
