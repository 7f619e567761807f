/* Bearer tokens. Only their digests are kept, and no message quotes one. */
#ifndef SERVER_ACCESS_TOKENS_H
#define SERVER_ACCESS_TOKENS_H

#include "os/sha256.h"
#include "server/routes/router.h"

typedef struct known_token {
    sha256_hex digest;
    route_access access;
} known_token;

/* Starts as zeros. */
typedef struct token_set {
    known_token *tokens;
    size_t count, capacity;
} token_set;

/* Replaces the set with the file's tokens, of which there must be some, or leaves it as it was. */
bool tokens_load(token_set *set, const char *path, octray_error *error);

void tokens_finish(token_set *set);

/* What the token may do: ACCESS_PUBLIC if it is unknown. The time that this takes tells nothing of
 * the tokens in the set. */
route_access tokens_check(const token_set *set, const char *token, size_t length);

#endif
