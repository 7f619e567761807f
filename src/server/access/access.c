#include "server/access/access.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool equals(const char *text, size_t length, const char *name, size_t name_length) {
    return length == name_length && strncasecmp(text, name, length) == 0;
}

static bool is(const char *header, const char *value) {
    return header && strcasecmp(header, value) == 0;
}

static bool is_listed(const name_list *list, const char *text, size_t length) {
    for (const struct listed_name *name = list->names; name < list->names + list->count; name++)
        if (equals(text, length, name->text, name->length) ||
            equals("*", 1, name->text, name->length))
            return true;
    return false;
}

/* No stranger's DNS decides where these lead. */
static bool cannot_be_rebound(const char *name) {
    const char *dot = strrchr(name, '.');
    struct in_addr address;
    return *name == '[' || inet_pton(AF_INET, name, &address) == 1 ||
           is(dot ? dot + 1 : name, "localhost");
}

/* Beyond loopback the daemon cannot know its own names, unless it is told them. */
static bool check_host(const access_policy *policy, const char *host, server_problem *problem) {
    const name_list *allowed = &policy->settings->allowed_hosts;
    if (!host || (!policy->loopback && allowed->count == 0))
        return true;
    char name[256] = "";
    size_t length = strcspn(host, ":");
    length -= length > 0 && host[length - 1] == '.';
    if (length < sizeof name)
        memcpy(name, host, length);
    return cannot_be_rebound(name) || is(name, policy->settings->host) ||
           is_listed(allowed, host, length) || is_listed(allowed, host, strlen(host)) ||
           problem_refuse(problem, PROBLEM_FOREIGN_HOST,
                          "the daemon does not answer to the name \"%.200s\"; use its address, or "
                          "start it with --allow-host",
                          name);
}

static const char *after_scheme(const char *url) {
    const char *slashes = strstr(url, "://");
    return slashes ? slashes + 3 : "";
}

bool access_shares_with(const access_policy *policy, const access_headers *headers) {
    return headers->origin &&
           is_listed(&policy->settings->cors_origins, headers->origin, strlen(headers->origin));
}

/* A browser sends no Origin for a link or a picture, but says whether another site asked. A link
 * shows the reply only to the user. */
static bool check_embedding(const access_policy *policy, const access_headers *headers,
                            server_problem *problem) {
    if (!headers->fetch_site || is(headers->fetch_site, "none") ||
        is(headers->fetch_destination, "document"))
        return true;
    const char *page = headers->referer ? headers->referer : "";
    const char *authority = after_scheme(page);
    size_t length = *authority ? (size_t)(authority - page) + strcspn(authority, "/?#") : 0;
    return is_listed(&policy->settings->cors_origins, page, length) ||
           problem_refuse(problem, PROBLEM_FOREIGN_ORIGIN,
                          "a page on another origin may not embed this; --cors-origin lets it in");
}

bool access_check_page(const access_policy *policy, const access_headers *headers,
                       server_problem *problem) {
    if (!check_host(policy, headers->host, problem))
        return false;
    /* The browser's word holds even behind a proxy that rewrites Host. */
    if (is(headers->fetch_site, "same-origin"))
        return true;
    if (!headers->origin)
        return check_embedding(policy, headers, problem);
    const char *authority = after_scheme(headers->origin);
    return (*authority && !headers->fetch_site && is(headers->host, authority)) ||
           access_shares_with(policy, headers) ||
           problem_refuse(
               problem, PROBLEM_FOREIGN_ORIGIN,
               "pages from \"%.200s\" may not use this daemon; --cors-origin lets them in",
               headers->origin);
}

bool access_check_token(const access_policy *policy, const access_headers *headers,
                        route_access needed, server_problem *problem) {
    static const char scheme[] = "Bearer ";
    if (needed == ACCESS_PUBLIC || policy->tokens.count == 0)
        return true;
    if (!headers->authorization || strncasecmp(headers->authorization, scheme, strlen(scheme)) != 0)
        return problem_refuse(problem, PROBLEM_UNAUTHORIZED,
                              "this route needs the header \"Authorization: Bearer TOKEN\"");
    const char *token = headers->authorization + strlen(scheme);
    token += strspn(token, " ");
    route_access granted = tokens_check(&policy->tokens, token, strlen(token));
    if (granted == ACCESS_PUBLIC)
        return problem_refuse(problem, PROBLEM_UNAUTHORIZED, "the token is not known");
    return granted >= needed ||
           problem_refuse(problem, PROBLEM_READ_ONLY,
                          "the token is read-only, and this route changes the store");
}
