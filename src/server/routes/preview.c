/* GET /meshes/{id}/preview.png and /scenes/{id}/preview.png */
#include "octray/preview.h"
#include "math/vec3.h"
#include "server/query/query.h"
#include "server/routes/handlers.h"
#include "server/routes/stored.h"
#include "wire/export/export.h"

enum {
    DEFAULT_SIDE = 512
};

static const wire_range side = {.min = 1, .max = 4096, .whole = true};

typedef struct preview_options {
    size_t width, height;
    double up[3]; /* zeros if it is not given */
    bool alpha;
} preview_options;

/* A vector, or an axis by name. */
static bool read_up(wire_value value, double up[3], octray_error *error) {
    static const char *const axes[] = {"x", "y", "z", "-x", "-y", "-z", NULL};
    int axis = 0;
    if (!wire_given(value))
        return true;
    if (wire_kind(value) != JSON_STRING)
        return wire_read_vector(value, 3, up, error) &&
               (up[0] != 0 || up[1] != 0 || up[2] != 0 ||
                wire_fail(value, error, "must not be zero"));
    if (!wire_read_choice(value, axes, &axis, error))
        return false;
    up[axis % 3] = axis < 3 ? 1 : -1;
    return true;
}

static bool read_options(const wire_object *given, preview_options *options, octray_error *error) {
    double width = 0, height = 0;
    *options = (preview_options){.alpha = true};
    bool ok = wire_read_number(wire_get(given, "width"), &side, &width, error) &&
              wire_read_number(wire_get(given, "height"), &side, &height, error) &&
              read_up(wire_get(given, "up"), options->up, error) &&
              wire_read_flag(wire_get(given, "alpha"), &options->alpha, error);
    /* One side alone asks for a square. */
    options->width = (size_t)(width > 0 ? width : height > 0 ? height : DEFAULT_SIDE);
    options->height = height > 0 ? (size_t)height : options->width;
    return ok;
}

static bool check_work(const server_call *call, size_t pixel_count, octray_error *error) {
    size_t rays = pixel_count * OCTRAY_PREVIEW_RAYS;
    return rays <= call->limits->work ||
           octray_fail_limit(error, "work", "%zu pixels take up to %zu rays; the limit is %zu",
                             pixel_count, rays, call->limits->work);
}

static bool reply_png(server_call *call, const preview_options *options, const void *pixels,
                      octray_error *error) {
    size_t size;
    char *png = export_png(pixels, options->width, options->height, EXPORT_RGB, 8, &size,
                           call->host, error);
    if (!png)
        return false;
    call->reply.content_type = "image/png";
    return wire_reply_append(&call->reply, (wire_piece){png, size, png}, call->host, error);
}

static const double *choose_up(const preview_options *options, const catalog_entry *entry) {
    static const double y_axis[3] = {0, 1, 0};
    const double *declared = query_declared_up(entry);
    return vec3_max_abs(vec3_load(options->up)) > 0 ? options->up : declared ? declared : y_axis;
}

/* A picture of the shape is worth more than a refusal. */
static bool prepare_textures(server_call *call, catalog_entry *entry, octray_view *view, bool alpha,
                             wire_input *input, octray_error *error) {
    if (query_prepare_textures(call, entry, view, (texture_needs){alpha, .albedo = true}, input,
                               error))
        return true;
    return error->kind == OCTRAY_TOO_LARGE &&
           wire_input_warn(input, error, "some textures are left out: %s", error->message);
}

static bool render(server_call *call, catalog_entry *entry, const preview_options *options,
                   wire_input *input, octray_error *error) {
    octray_view view;
    octray_view_init(&view, catalog_entry_scene(entry));
    view.isa = call->isa;
    uint8_t(*pixels)[3] =
        octray_allocate(call->host, options->width * options->height, sizeof *pixels, error);
    bool ok = pixels && prepare_textures(call, entry, &view, options->alpha, input, error) &&
              octray_render_preview(&view, options->width, options->height,
                                    choose_up(options, entry), pixels, call->host, error) &&
              reply_png(call, options, pixels, error) &&
              wire_input_report(input, &call->reply, error);
    octray_free(call->host, pixels);
    return ok;
}

static bool preview(server_call *call, catalog_kind kind, octray_error *error) {
    static const char *const keys[] = {"width", "height", "up", "alpha", NULL};
    wire_input input;
    preview_options options;
    catalog_entry *entry = NULL;
    if (stored_open_query(call, keys, &input, error) &&
        read_options(&input.options, &options, error) &&
        check_work(call, options.width * options.height, error))
        entry = catalog_acquire(call->catalog, kind, call->id, call->host, error);
    bool ok = entry && render(call, entry, &options, &input, error);
    catalog_release(call->catalog, entry);
    wire_input_close(&input, NULL);
    return ok;
}

bool route_mesh_preview(server_call *call, octray_error *error) {
    return preview(call, CATALOG_MESH, error);
}

bool route_scene_preview(server_call *call, octray_error *error) {
    return preview(call, CATALOG_SCENE, error);
}
