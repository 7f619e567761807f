#include "formats/common/attributes.h"

#include <string.h>

#include "math/vec3.h"

static bool has_values(const octray_attribute *attribute, size_t width) {
    for (size_t i = 0; i < attribute->count * width; i++)
        if (isfinite(attribute->values[i]))
            return true;
    return false;
}

static bool is_used(const octray_attribute *attribute, size_t triangle_count) {
    for (size_t i = 0; attribute->corners && i < 3 * triangle_count; i++)
        if (attribute->corners[i / 3][i % 3] != OCTRAY_NO_VALUE)
            return true;
    return !attribute->corners;
}

static void zero_gaps(octray_attribute *attribute, size_t width) {
    for (size_t i = 0; i < attribute->count * width; i++)
        attribute->values[i] = isfinite(attribute->values[i]) ? attribute->values[i] : 0;
}

/* Most formats do not say what range their colours have. A little over 1 is taken for rounding or
 * a bright light, and not for a nearly black byte. */
static double full_scale(double highest) {
    return highest < 2 ? 1 : highest <= UINT8_MAX + 1 ? UINT8_MAX : UINT16_MAX;
}

static void scale_colors(octray_attribute *colors) {
    float *values = colors->values;
    double highest[2] = {0, 0}; /* of the colours, and of alpha */
    for (size_t i = 0; i < 4 * colors->count; i++)
        highest[i % 4 == 3] = max_double(values[i], highest[i % 4 == 3]);
    double scales[2] = {full_scale(highest[0]), full_scale(highest[1])};
    for (size_t i = 0; i < 4 * colors->count; i++)
        values[i] = (float)max_double(min_double(values[i] / scales[i % 4 == 3], 1), 0);
}

static bool follows_vertices(const octray_mesh *mesh, const octray_attribute *attribute) {
    size_t bytes = mesh->triangle_count * sizeof *mesh->triangles;
    return attribute->corners && attribute->count == mesh->vertex_count &&
           memcmp(attribute->corners, mesh->triangles, bytes) == 0;
}

void attributes_tidy(octray_mesh *mesh, const octray_host *host) {
    for (channel_kind channel = CHANNEL_UV; channel < CHANNEL_COUNT_WITH_UV1; channel++) {
        octray_attribute *attribute = attribute_of(mesh, channel);
        size_t width = attribute_width(channel);
        bool kept = has_values(attribute, width) && is_used(attribute, mesh->triangle_count);
        if (!kept || follows_vertices(mesh, attribute)) {
            octray_free(host, attribute->corners);
            attribute->corners = NULL;
        }
        if (!kept) {
            octray_free(host, attribute->values);
            *attribute = (octray_attribute){0};
        } else if (channel == CHANNEL_COLOR) {
            scale_colors(attribute);
        } else {
            zero_gaps(attribute, width);
        }
    }
}
