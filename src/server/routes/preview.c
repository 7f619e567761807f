/* GET /meshes/{id}/preview.png and /scenes/{id}/preview.png */
#include <png.h>

#include "math/vec3.h"
#include "octray/preview.h"
#include "server/query/query.h"
#include "server/routes/handlers.h"
#include "server/routes/stored.h"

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
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)options->width,
                       .height = (png_uint_32)options->height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    char *png = octray_allocate(call->host, size, 1, error);
    if (!png)
        return false;
    if (!png_image_write_to_memory(&image, png, &size, 0, pixels, 0, NULL)) {
        octray_free(call->host, png);
        return octray_fail(error, OCTRAY_NO_MEMORY, "the PNG was not written: %s", image.message);
    }
    call->reply.content_type = "image/png";
    return wire_reply_append(&call->reply, (wire_piece){png, size, png}, call->host, error);
}

static const double *choose_up(const preview_options *options, const catalog_entry *entry) {
    static const double y_axis[3] = {0, 1, 0};
    const double *declared = query_declared_up(entry);
    return vec3_max_abs(vec3_load(options->up)) > 0 ? options->up : declared ? declared : y_axis;
}

static bool render(server_call *call, catalog_entry *entry, const preview_options *options,
                   wire_input *input, octray_error *error) {
    octray_view view;
    octray_view_init(&view, catalog_entry_scene(entry));
    view.isa = call->isa;
    texture_needs needs = {.alpha = options->alpha, .albedo = true};
    if (!query_prepare_textures(call, entry, &view, needs, input, error))
        return false;
    uint8_t(*pixels)[3] =
        octray_allocate(call->host, options->width * options->height, sizeof *pixels, error);
    bool ok = pixels &&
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
