#include "server/routes/sky_options.h"

#include <math.h>
#include <string.h>

#include "math/vec3.h"

/* Their sums must stay finite. */
static const wire_range weight = {.max = 1e100};

static bool read_directions(wire_value value, octray_sky *sky, octray_error *error) {
    double *numbers;
    if (!wire_read_numbers(value, 3, &wire_finite, &numbers, &sky->samples, error))
        return false;
    if (sky->samples == 0)
        return wire_fail(value, error, "must hold at least one direction");
    sky->directions = (const double(*)[3])numbers;
    for (size_t i = 0; i < sky->samples; i++)
        if (vec3_max_abs(vec3_load(sky->directions[i])) == 0) {
            octray_error_set(error, OCTRAY_INVALID, "direction %zu (from 0) is zero", i);
            if (wire_count(value) == sky->samples)
                octray_error_point_at(error, "/%zu", i);
            return wire_fail_at(value, error);
        }
    return true;
}

static bool read_weights(wire_value value, octray_sky *sky, octray_error *error) {
    double *weights;
    size_t count;
    if (!wire_given(value))
        return true;
    if (!wire_read_numbers(value, 1, &weight, &weights, &count, error))
        return false;
    if (count != sky->samples)
        return wire_fail(value, error, "must have a number for each of the %zu directions, not %zu",
                         sky->samples, count);
    sky->weights = weights;
    for (size_t i = 0; i < count; i++)
        if (weights[i] > 0)
            return true;
    return wire_fail(value, error, "must not all be 0");
}

static bool read_up(const query_state *query, double up[3], octray_error *error) {
    wire_value value = query_option(query, "up");
    const double *usual = query_default_up(query);
    if (usual)
        memcpy(up, usual, sizeof(double[3]));
    return !wire_given(value) ||
           (wire_read_vector(value, 3, up, error) &&
            (vec3_max_abs(vec3_load(up)) > 0 || wire_fail(value, error, "must not be zero")));
}

bool sky_read_options(const query_state *query, octray_sky *sky, octray_error *error) {
    wire_value samples = query_option(query, "samples"), cosine = query_option(query, "cosine");
    wire_value directions = query_option(query, "directions");
    wire_value weights = query_option(query, "weights");
    *sky = (octray_sky){.samples = SKY_DEFAULT_SAMPLES,
                        .max_distance = INFINITY,
                        .cosine = !wire_given(directions)};
    if (!wire_not_both(samples, directions, error) ||
        !wire_read_size(samples, 1, &sky->samples, error) ||
        !wire_read_number(query_option(query, "max_distance"), &wire_distance, &sky->max_distance,
                          error) ||
        !wire_read_seed(query_option(query, "seed"), &sky->seed, error) ||
        !wire_read_flag(cosine, &sky->cosine, error) || !read_up(query, sky->up, error) ||
        !query_read_tolerance(query, &sky->tolerance, error))
        return false;
    if (wire_given(directions))
        return read_directions(directions, sky, error) && read_weights(weights, sky, error);
    if (wire_given(weights))
        return wire_fail(weights, error, "needs \"directions\"");
    return sky->cosine ||
           wire_fail(cosine, error,
                     "can be false only with \"directions\": samples always have it");
}

static bool read_share(wire_value value, octray_translucent_group *group, octray_error *error) {
    static const char *const words[] = {"alpha", NULL};
    int word;
    group->from_alpha = wire_kind(value) == JSON_STRING;
    return group->from_alpha
               ? wire_read_choice(value, words, &word, error)
               : wire_read_number(value, &(wire_range){.max = 1}, &group->share, error);
}

typedef struct group_list {
    octray_translucent_group *groups;
    size_t count, capacity;
} group_list;

/* A group's name may be longer than the scanner's keys, so this reads each as a value. */
static bool read_group(const wire_document *document, json_scanner *scanner, group_list *list,
                       octray_error *error) {
    octray_translucent_group group = {0};
    wire_value name, share;
    if (json_peek(scanner) != JSON_STRING)
        return json_expected(scanner, "a group's name");
    if (!wire_scan_value(document, scanner, &name) || !wire_read_text(name, &group.name, error) ||
        !(json_take(scanner, ':') || json_expected(scanner, "':'")) ||
        !wire_scan_value(document, scanner, &share))
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->groups[i].name, group.name) == 0)
            return wire_fail(share, error, "is given twice");
    if (!read_share(share, &group, error) ||
        !octray_grow(document->arena->host, &list->groups, &list->capacity, list->count + 1,
                     sizeof group, error))
        return false;
    list->groups[list->count++] = group;
    return true;
}

static bool read_groups(wire_value value, group_list *list, octray_error *error) {
    json_scanner scanner = wire_scanner(value, error);
    if (!json_take(&scanner, '{'))
        return wire_fail_kind(value, "an object", error);
    if (json_take(&scanner, '}'))
        return true;
    do {
        if (!octray_keep_going(value.document->arena->host, error) ||
            !read_group(value.document, &scanner, list, error))
            return false;
    } while (json_take(&scanner, ','));
    return json_take(&scanner, '}') || json_expected(&scanner, "',' or '}'");
}

static bool prepare_groups(query_state *query, const group_list *list,
                           octray_transmittance **transmittance, octray_error *error) {
    bool needs_alpha = false;
    for (size_t i = 0; i < list->count; i++)
        needs_alpha |= list->groups[i].from_alpha;
    if (needs_alpha &&
        !query_prepare_textures(query->call, query->entry, &query->view,
                                (texture_needs){.albedo = true}, &query->input, error))
        return false;
    *transmittance = octray_transmittance_create(&query->view, list->groups, list->count,
                                                 query->call->host, error);
    if (*transmittance)
        return true;
    error->pointer[0] = '\0';
    return wire_fail_at(query_option(query, "transmittance"), error);
}

bool sky_read_transmittance(query_state *query, octray_transmittance **transmittance,
                            octray_error *error) {
    wire_value value = query_option(query, "transmittance");
    group_list list = {0};
    bool ok = !wire_given(value) ||
              (read_groups(value, &list, error) &&
               (list.count == 0 || prepare_groups(query, &list, transmittance, error)));
    octray_free(query->call->host, list.groups);
    return ok;
}
