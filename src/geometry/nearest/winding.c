#include "geometry/nearest/winding.h"

#include "base/parallel.h"
#include "geometry/solid/caps.h"
#include "geometry/solid/solid.h"
#include "math/vec3.h"

enum {
    NODES_BETWEEN_CHECKS = 256,
    LEAST_BYTES_PER_CAP = 80,
};

typedef struct dipole_sum {
    vec3 moment, flux;
    double area;
} dipole_sum;

/* Where a tree's leaves come from: a model's triangles, or the instances of a winding's scene. */
typedef struct dipole_source {
    const octree *tree;
    hit_filter filter;
    const int8_t *signs;           /* may be NULL */
    const octray_winding *winding; /* NULL for a model */
} dipole_source;

static vec3 column_of(const float rows[3][OCTREE_WIDTH], size_t child) {
    return (vec3){rows[0][child], rows[1][child], rows[2][child]};
}

static void add_patch(dipole_sum *sum, vec3 centre, vec3 flux, double area) {
    sum->moment = vec3_mul_add(sum->moment, centre, area);
    sum->flux = vec3_add(sum->flux, flux);
    sum->area += area;
}

static vec3 centre_of(dipole_sum sum) {
    return sum.area > 0 ? vec3_scale(sum.moment, 1 / sum.area) : sum.moment;
}

static dipole_sum sum_nodes(const dipole_node *nodes, size_t count) {
    dipole_sum sum = {0};
    for (const dipole_node *node = nodes; node < nodes + count; node++)
        for (size_t c = 0; c < OCTREE_WIDTH; c++)
            add_patch(&sum, column_of(node->centres, c), column_of(node->fluxes, c),
                      node->areas[c]);
    return sum;
}

static vec3 leaf_corner(const char *data, octree_ref leaf, size_t corner, size_t lane) {
    return (vec3){octree_leaf_row(data, leaf, 0, corner)[lane],
                  octree_leaf_row(data, leaf, 1, corner)[lane],
                  octree_leaf_row(data, leaf, 2, corner)[lane]};
}

static dipole_sum sum_leaf(const dipole_source *source, octree_ref leaf) {
    const char *data = source->tree->data;
    dipole_sum sum = {0};
    for (size_t lane = 0; lane < octree_kind(leaf); lane++) {
        uint32_t index = octree_leaf_triangle(data, leaf, lane);
        int sign = source->signs ? source->signs[index] : 1;
        if (sign == 0 || octree_leaf_has_piece(data, leaf, lane) ||
            hit_filter_skips(&source->filter, index))
            continue;
        triangle3 t = {leaf_corner(data, leaf, 0, lane), leaf_corner(data, leaf, 1, lane),
                       leaf_corner(data, leaf, 2, lane)};
        vec3 flux = vec3_scale(triangle_cross(t), 0.5 * sign);
        /* A triangle that float32 flattens must still count as shown. */
        add_patch(&sum, triangle_point(t, 1.0 / 3, 1.0 / 3), flux, vec3_length(flux) + 0x1p-100);
    }
    return sum;
}

static dipole_sum sum_instance(const dipole_source *source, size_t instance) {
    const octray_view *view = source->winding->view;
    dipole_sum sum = {0};
    view_tree in;
    if (!view_enter_instance(view, instance, &in))
        return sum;
    const octree *tree = in.tree;
    const octray_transform *to_scene = &view->scene->facts.instances[instance].transform;
    const dipole_node *roots =
        source->winding->models[view->scene->model_indices[instance]].dipoles;
    dipole_sum own = sum_nodes(roots, 1 + tree->has_pieces);

    const double(*rows)[3] = to_scene->linear;
    vec3 x = vec3_load(rows[0]), y = vec3_load(rows[1]), z = vec3_load(rows[2]);
    double volume = fabs(vec3_dot(x, vec3_cross(y, z)));
    double growth =
        max_double(vec3_length(vec3_cross(x, y)),
                   max_double(vec3_length(vec3_cross(y, z)), vec3_length(vec3_cross(z, x))));
    double rescale = source->tree->scale / tree->scale;
    vec3 centre = point_to_world(to_scene, octree_from_frame(tree, centre_of(own)));
    add_patch(&sum, octree_to_frame(source->tree, centre),
              vec3_scale(normal_to_world(to_scene, own.flux), volume * rescale * rescale),
              own.area > 0 ? own.area * growth * rescale * rescale + 0x1p-100 : 0);
    return sum;
}

static void set_dipole(dipole_node *into, dipole_sum sum, const octree_node *node, size_t child) {
    double centre[3], flux[3];
    vec3_store(centre, centre_of(sum));
    vec3_store(flux, sum.flux);
    into->areas[child] = (float)sum.area;
    for (size_t axis = 0; axis < 3; axis++) {
        into->centres[axis][child] = (float)centre[axis];
        into->fluxes[axis][child] = (float)flux[axis];
        into->extents[axis][child] = (float)max_double(centre[axis] - node->planes[axis][0][child],
                                                       node->planes[axis][1][child] - centre[axis]);
    }
}

static void fill_node(const dipole_source *source, dipole_node *table, size_t index) {
    const octree_node *node = (const octree_node *)source->tree->data + index;
    table[index] = (dipole_node){0};
    for (size_t c = 0; c < OCTREE_WIDTH && node->children[c] != OCTREE_NOTHING; c++) {
        octree_ref ref = node->children[c];
        dipole_sum sum = octree_kind(ref) == OCTREE_NODE
                             ? sum_nodes(&table[octree_node_index(ref)], 1)
                         : source->winding ? sum_instance(source, octree_instance(ref))
                                           : sum_leaf(source, ref);
        set_dipole(&table[index], sum, node, c);
    }
}

static dipole_node *build_table(dipole_source source, const octray_host *host,
                                octray_error *error) {
    size_t count = source.tree->facts.nodes;
    dipole_node *table = octray_allocate(host, count, sizeof *table, error);
    for (size_t index = count; table && index-- > 0;) {
        if (index % NODES_BETWEEN_CHECKS == 0 && !octray_keep_going(host, error)) {
            octray_free(host, table);
            return NULL;
        }
        fill_node(&source, table, index);
    }
    return table;
}

static const int8_t *signs_of(const solid_table *solid) {
    return solid->has_signs ? solid->signs : NULL;
}

static void *build_whole(const octray_model *model, const octray_host *host, octray_error *error) {
    const int8_t *signs = signs_of(model_peek_table(model, MODEL_SOLID));
    return build_table((dipole_source){&model->tree, .signs = signs}, host, error);
}

/* What the model holds now, with its one table. */
static size_t bytes_of_caps(const octray_model *caps) {
    return sizeof *caps + octray_mesh_bytes(&caps->mesh) + octray_block_size(caps->area_sums) +
           octray_block_size(caps->tree.block) +
           octray_block_size(model_peek_table(caps, MODEL_WINDING));
}

static void *build_as_wound(const octray_model *model, const octray_host *host,
                            octray_error *error) {
    return build_table((dipole_source){.tree = &model->tree}, host, error);
}

static void *build_caps(const octray_model *model, const octray_host *host, octray_error *error) {
    size_t room = CAPS_BYTES_PER_TRIANGLE * model->mesh.triangle_count;
    mesh_border border;
    octray_mesh mesh = {0};
    octray_model *caps = NULL;
    bool ok = border_init(&border, &model->mesh, signs_of(model_peek_table(model, MODEL_SOLID)),
                          room / LEAST_BYTES_PER_CAP, host, error) &&
              (border.is_too_long || border.count == 0 ||
               caps_span(&mesh, &model->mesh, &border, host, error));
    octray_free(host, border.edges);
    if (ok && mesh.triangle_count > 0) {
        caps = octray_model_create(&mesh, host, error);
        ok = caps && model_need_table(caps, MODEL_WINDING, build_as_wound, host, error);
    }
    octray_mesh_finish(&mesh, host);
    caps_table *table = ok ? octray_allocate(host, 1, sizeof *table, error) : NULL;
    bool fits = table && !border.is_too_long && (!caps || bytes_of_caps(caps) <= room);
    if (table)
        *table = (caps_table){fits, fits ? caps : NULL};
    if (!fits)
        model_destroy(caps, host);
    return table;
}

static bool prepare_model(octray_winding *winding, size_t index, bool as_wound,
                          const octray_host *host, octray_error *error) {
    const octray_view *view = winding->view;
    const octray_model *model = view->scene->facts.models[index];
    const solid_table *solid = model_need_solid(model, host, error);
    if (!solid)
        return false;
    dipole_source source = {&model->tree, hit_filter_of(view, index),
                            .signs = as_wound ? NULL : signs_of(solid)};
    model_winding *own = &winding->models[index];
    own->signs = source.signs;
    own->owns_dipoles = hit_filter_skips_any(&source.filter) || source.signs != signs_of(solid);
    own->dipoles = own->owns_dipoles
                       ? build_table(source, host, error)
                       : model_need_table(model, MODEL_WINDING, build_whole, host, error);
    return own->dipoles != NULL;
}

static octray_winding *allocate_winding(const octray_view *view, const octray_host *host,
                                        octray_error *error) {
    size_t size = sizeof(octray_winding) + view->scene->facts.model_count * sizeof(model_winding);
    octray_winding *winding = octray_allocate_zeroed(host, 1, size, error);
    if (winding)
        winding->view = view;
    return winding;
}

/* Once the models have their tables. */
static bool build_top_level(octray_winding *winding, const octray_host *host, octray_error *error) {
    const octree *tree = &winding->view->scene->tree;
    if (tree->data)
        winding->top_level =
            build_table((dipole_source){.tree = tree, .winding = winding}, host, error);
    return winding->top_level || !tree->data;
}

static const octray_model *caps_of(const octray_model *model) {
    return ((const caps_table *)model_peek_table(model, MODEL_CAPS))->model;
}

/* Sets the scene and the view. With nothing to place, the view has no scene. */
static bool place_caps(view_caps *caps, const octray_view *view, const octray_host *host,
                       octray_error *error) {
    const octray_scene_facts *facts = &view->scene->facts;
    octray_instance *placed = octray_allocate(host, facts->instance_count, sizeof *placed, error);
    size_t count = 0;
    for (size_t i = 0; placed && i < facts->instance_count; i++) {
        placed[count] =
            (octray_instance){caps_of(view_model(view, i)), facts->instances[i].transform};
        count += placed[count].model && !view_hides_instance(view, i);
    }
    const octray_scene *scene = NULL;
    if (count > 0)
        scene = view->scene->tree.data
                    ? caps->scene = octray_scene_create(placed, count, host, error)
                    : octray_model_scene(placed->model);
    caps->view = (octray_view){.scene = scene, .transform = view->transform, .isa = view->isa};
    bool ok = placed && (scene || count == 0);
    octray_free(host, placed);
    return ok;
}

static bool prepare_caps(view_caps *caps, const octray_view *view, const octray_host *host,
                         octray_error *error) {
    if (!place_caps(caps, view, host, error))
        return false;
    if (!caps->view.scene)
        return true;
    const octray_scene_facts *facts = &caps->view.scene->facts;
    caps->winding = allocate_winding(&caps->view, host, error);
    for (size_t i = 0; caps->winding && i < facts->model_count; i++)
        caps->winding->models[i].dipoles = model_peek_table(facts->models[i], MODEL_WINDING);
    return caps->winding && build_top_level(caps->winding, host, error);
}

/* A model that has groups left out has another border, and is not capped. */
static bool try_to_cap(octray_winding *winding, const octray_host *host, octray_error *error) {
    const octray_scene_facts *facts = &winding->view->scene->facts;
    for (size_t i = 0; i < facts->model_count; i++) {
        if (winding->models[i].owns_dipoles)
            return true;
        const caps_table *table =
            model_need_table(facts->models[i], MODEL_CAPS, build_caps, host, error);
        if (!table || !table->is_complete)
            return table != NULL;
    }
    winding->signs = octray_allocate(host, facts->model_count, sizeof(const int8_t *), error);
    for (size_t i = 0; winding->signs && i < facts->model_count; i++)
        winding->signs[i] = winding->models[i].signs;
    return winding->signs && prepare_caps(&winding->caps, winding->view, host, error);
}

static octray_winding *create(const octray_view *view, bool as_wound, const octray_host *host,
                              octray_error *error) {
    octray_winding *winding = allocate_winding(view, host, error);
    bool ok = winding != NULL;
    for (size_t i = 0; ok && i < view->scene->facts.model_count; i++)
        ok = prepare_model(winding, i, as_wound, host, error);
    if (ok && build_top_level(winding, host, error) &&
        (as_wound || try_to_cap(winding, host, error)))
        return winding;
    octray_winding_destroy(winding, host);
    return NULL;
}

octray_winding *octray_winding_create(const octray_view *view, const octray_host *host,
                                      octray_error *error) {
    return create(view, false, host, error);
}

octray_winding *octray_winding_create_as_wound(const octray_view *view, const octray_host *host,
                                               octray_error *error) {
    return create(view, true, host, error);
}

void octray_winding_destroy(octray_winding *winding, const octray_host *host) {
    if (!winding)
        return;
    for (size_t i = 0; i < winding->view->scene->facts.model_count; i++)
        if (winding->models[i].owns_dipoles)
            octray_free(host, (void *)winding->models[i].dipoles);
    octray_winding_destroy(winding->caps.winding, host);
    octray_scene_destroy(winding->caps.scene);
    octray_free(host, (void *)winding->signs);
    octray_free(host, winding->top_level);
    octray_free(host, winding);
}
