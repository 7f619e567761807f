#include "server/routes/bake_options.h"

enum {
    DEFAULT_SIZE = 1024,
    DEFAULT_PADDING = 8,
    DEFAULT_SAMPLES = 256,
};

static const char *const maps[] = {"occlusion", "bent_normal", "thickness", NULL};
static const char *const targets[] = {"vertices", "texture", NULL};
static const char *const formats[] = {"png", "npy", "glb", "ply", NULL};
static const char *const texture_keys[] = {"size", "uv", "padding", "bits", NULL};

static const wire_range side = {.min = 1, .max = 32768, .whole = true};
static const wire_range uv_set = {.min = 0, .max = 1, .whole = true};
static const wire_range reach = {.min = 1e-100, .max = __builtin_inf()};

/* The first of the options that only a texture has, or an absent one. */
static wire_value first_texture_option(const query_state *query) {
    const char *const *key = texture_keys;
    while (key[1] && !wire_given(query_option(query, *key)))
        key++;
    return query_option(query, *key);
}

/* Whatever asks for a texture gets one, or is told why not. */
static bool read_target(const query_state *query, const octray_mesh *mesh, bake_options *options,
                        octray_error *error) {
    wire_value format = query_option(query, "format"), stray = first_texture_option(query);
    int chosen = -1;
    if (!wire_read_choice(format, formats, &chosen, error))
        return false;
    bool is_picture = chosen == BAKE_PNG || chosen == BAKE_NPY;
    int onto_texture = chosen != BAKE_PLY && (is_picture || wire_given(stray) || mesh->uvs.values);
    if (!wire_read_choice(query_option(query, "onto"), targets, &onto_texture, error))
        return false;
    options->onto_texture = onto_texture;
    options->format = chosen >= 0 ? (bake_format)chosen : onto_texture ? BAKE_PNG : BAKE_GLB;
    if (onto_texture && chosen == BAKE_PLY)
        return wire_fail(format, error, "must be png, npy or glb for a texture");
    if (!onto_texture && is_picture)
        return wire_fail(format, error, "must be glb or ply for vertices");
    if (onto_texture && chosen == BAKE_GLB && options->bake.map != OCTRAY_BAKE_OCCLUSION)
        return wire_fail(format, error, "must be png or npy: a GLB has no texture for %s",
                         maps[options->bake.map]);
    return onto_texture || !wire_given(stray) ||
           wire_fail(stray, error, "is for a texture, but this bake is onto vertices");
}

static bool read_size(wire_value value, octray_atlas *atlas, octray_error *error) {
    double one = DEFAULT_SIZE, *sides = &one;
    size_t count = 1;
    if (wire_given(value) && !wire_read_numbers(value, 1, &side, &sides, &count, error))
        return false;
    if (count != 1 && count != 2)
        return wire_fail(value, error, "must be one number, or [width, height]");
    atlas->width = (size_t)sides[0];
    atlas->height = (size_t)sides[count - 1];
    return true;
}

static bool read_atlas(const query_state *query, const octray_mesh *mesh, bake_options *options,
                       octray_error *error) {
    wire_value bits = query_option(query, "bits");
    double set = 0;
    size_t depth = 8;
    options->atlas.padding = DEFAULT_PADDING;
    if (!read_size(query_option(query, "size"), &options->atlas, error) ||
        !wire_read_number(query_option(query, "uv"), &uv_set, &set, error) ||
        !wire_read_size(query_option(query, "padding"), 0, &options->atlas.padding, error) ||
        !wire_read_size(bits, 0, &depth, error))
        return false;
    if (depth != 8 && depth != 16)
        return wire_fail(bits, error, "must be 8 or 16");
    if (wire_given(bits) && options->format == BAKE_NPY)
        return wire_fail(bits, error, "is for a PNG: an NPY array is float32");
    options->bits = (unsigned)depth;
    options->atlas.uv_set = (uint32_t)set;
    if (set == 0 && !mesh->uvs.values)
        return wire_fail(query_option(query, "mesh"), error,
                         "has no UVs, which a texture needs; unwrap it, or bake onto vertices");
    return set == 0 || mesh->uvs1.values ||
           wire_fail(query_option(query, "uv"), error, "is 1, but the mesh has no second UV set");
}

/* A view that hides the groups has a flag for each of their parts. */
static bool read_groups(query_state *query, const octray_model *model, octray_bake *bake,
                        octray_error *error) {
    wire_value list = query_option(query, "groups");
    if (!wire_given(list))
        return true;
    if (wire_count(list) == 0)
        return wire_fail(list, error, "must name at least one group");
    size_t count = octray_model_mesh(model)->groups.part_count;
    bool *parts = arena_allocate(&query->input.arena, count, sizeof *parts, error);
    octray_view chosen;
    octray_view_init(&chosen, octray_model_scene(model));
    bool ok = parts && query_hide_groups(query, &chosen, list, error);
    for (size_t i = 0; ok && i < count; i++)
        parts[i] = chosen.hidden_parts[0] && chosen.hidden_parts[0][i];
    bake->parts = parts;
    octray_view_finish(&chosen, query->call->host);
    return ok;
}

static bool check_size(const query_state *query, const octray_mesh *mesh,
                       const bake_options *options, octray_error *error) {
    const server_limits *limits = query->call->limits;
    size_t texels = options->atlas.width * options->atlas.height;
    if (texels > limits->rows)
        return octray_fail_limit(error, "rows", "the texture has %zu texels; the limit is %zu",
                                 texels, limits->rows);
    size_t count = options->onto_texture ? texels : octray_bake_corner_work(mesh);
    return options->bake.samples <= limits->work / count ||
           octray_fail_limit(error, "work",
                             "the bake casts up to %zu times %zu rays; the limit is %zu in all",
                             count, options->bake.samples, limits->work);
}

bool bake_read_options(query_state *query, bake_options *options, octray_error *error) {
    const octray_model *model = catalog_entry_model(query->entry);
    const octray_mesh *mesh = octray_model_mesh(model);
    *options = (bake_options){.bake.samples = DEFAULT_SAMPLES};
    octray_bake *bake = &options->bake;
    wire_value distance = query_option(query, "max_distance");
    int map = OCTRAY_BAKE_OCCLUSION;
    if (!wire_read_choice(query_option(query, "map"), maps, &map, error))
        return false;
    bake->map = (octray_bake_map)map;
    return wire_read_size(query_option(query, "samples"), 1, &bake->samples, error) &&
           wire_read_seed(query_option(query, "seed"), &bake->seed, error) &&
           wire_read_number(distance, map == OCTRAY_BAKE_THICKNESS ? &wire_positive : &reach,
                            &bake->max_distance, error) &&
           read_target(query, mesh, options, error) &&
           (!options->onto_texture || read_atlas(query, mesh, options, error)) &&
           read_groups(query, model, bake, error) && check_size(query, mesh, options, error);
}
