#include "wire/export/opacity.h"

#include "formats/common/reader.h"
#include "formats/picture/picture.h"
#include "math/vec3.h"

enum {
    LONGEST_GROWN_SIDE = 4096, /* for a picture that holds many repeats of another */
    PIXELS_PER_TASK = 1 << 14,
};

typedef uint8_t rgba[4];

typedef struct layer {
    const octray_texture *texture;
    raster_header *raster;  /* NULL for plain white */
    double from_base[2][3]; /* from the merged picture to this one, each from 0 to 1 */
} layer;

typedef struct merging {
    layer color, opacity;
    bool is_grey; /* the opacity is its picture's grey, and not its alpha */
    size_t sides[2];
    rgba *pixels;
} merging;

static double determinant_of(const octray_texture *texture) {
    const double(*m)[3] = texture->transform;
    return m[0][0] * m[1][1] - m[0][1] * m[1][0];
}

const octray_texture *opacity_base_of(const octray_material *material) {
    double color = fabs(determinant_of(&material->color));
    double opacity = fabs(determinant_of(&material->opacity));
    return material->color.is_set && isnormal(color) && (color <= opacity || !isnormal(opacity))
               ? &material->color
               : &material->opacity;
}

bool textures_align(const octray_texture *a, const octray_texture *b) {
    bool align = a->uv_set == b->uv_set && a->wrap[0] == b->wrap[0] && a->wrap[1] == b->wrap[1];
    for (size_t i = 0; i < 6; i++)
        align &= a->transform[i / 3][i % 3] == b->transform[i / 3][i % 3];
    return align;
}

static const rgba *texels_of(const raster_header *raster) {
    return (const rgba *)(raster + 1);
}

static size_t wrap_texel(double texel, double size, octray_wrap wrap) {
    if (texel >= 0 && texel < size)
        return (size_t)texel;
    double period = wrap == OCTRAY_WRAP_MIRROR ? 2 * size : size;
    if (wrap != OCTRAY_WRAP_CLAMP) {
        texel -= period * floor(texel / period);
        texel = texel < size ? texel : period - 1 - texel;
    }
    return (size_t)clamp(texel, 0, size - 1);
}

/* Bilinear, and exact at the centre of a texel. */
static void sample(const layer *from, vec3 place, rgba out) {
    const double sides[2] = {from->raster->width, from->raster->height};
    size_t texels[2][2];
    double shares[2];
    for (size_t axis = 0; axis < 2; axis++) {
        double at = vec3_dot(vec3_load(from->from_base[axis]), place) * sides[axis] - 0.5;
        double low = floor(from->texture->is_nearest ? at + 0.5 : at);
        shares[axis] = from->texture->is_nearest ? 0 : clamp(at - low, 0, 1);
        texels[axis][0] = wrap_texel(low, sides[axis], from->texture->wrap[axis]);
        texels[axis][1] = wrap_texel(low + 1, sides[axis], from->texture->wrap[axis]);
    }
    double sums[4] = {0.5, 0.5, 0.5, 0.5};
    for (size_t k = 0; k < 4; k++) {
        size_t index = texels[1][k / 2] * from->raster->width + texels[0][k % 2];
        double weight = (k % 2 ? shares[0] : 1 - shares[0]) * (k / 2 ? shares[1] : 1 - shares[1]);
        for (size_t i = 0; i < 4; i++)
            sums[i] += weight * texels_of(from->raster)[index][i];
    }
    for (size_t i = 0; i < 4; i++)
        out[i] = (uint8_t)sums[i];
}

/* As queries weigh it: by Rec. 709, in 256ths. */
static uint8_t grey_of(const rgba texel) {
    return (uint8_t)((54 * texel[0] + 183 * texel[1] + 19 * texel[2]) >> 8);
}

static void merge_pixels(void *argument, size_t first, size_t end) {
    const merging *self = argument;
    for (size_t i = first; i < end; i++) {
        size_t column = i % self->sides[0], row = i / self->sides[0];
        vec3 place = {((double)column + 0.5) / (double)self->sides[0],
                      ((double)row + 0.5) / (double)self->sides[1], 1};
        rgba mask;
        memset(self->pixels[i], UINT8_MAX, sizeof(rgba));
        if (self->color.raster)
            sample(&self->color, place, self->pixels[i]);
        sample(&self->opacity, place, mask);
        self->pixels[i][3] = self->is_grey ? grey_of(mask) : mask[3];
    }
}

/* Also makes the merged picture fine enough for this one. */
static void place_layer(merging *self, layer *own, const octray_texture *base) {
    const double(*m)[3] = base->transform, determinant = determinant_of(base);
    const double sides[2] = {own->raster->width, own->raster->height};
    for (size_t i = 0; i < 2; i++) {
        const double *row = own->texture->transform[i];
        double *out = own->from_base[i];
        out[i] = 1;
        if (!isnormal(determinant) || textures_align(own->texture, base))
            continue;
        out[0] = (row[0] * m[1][1] - row[1] * m[1][0]) / determinant;
        out[1] = (row[1] * m[0][0] - row[0] * m[0][1]) / determinant;
        out[2] = row[2] - out[0] * m[0][2] - out[1] * m[1][2];
    }
    for (size_t i = 0; i < 2; i++) {
        double texels =
            fabs(own->from_base[0][i]) * sides[0] + fabs(own->from_base[1][i]) * sides[1];
        double side = clamp(round(texels), 1, max_double(sides[i], LONGEST_GROWN_SIDE));
        self->sides[i] = (size_t)max_double(side, (double)self->sides[i]);
    }
}

/* A picture that can never be decoded leaves no raster, as it has no effect on queries either. */
static bool decode(const export_job *job, const octray_picture *pictures, layer *own,
                   octray_error *error) {
    if (!own->texture->is_set)
        return true;
    const octray_picture *picture = &pictures[own->texture->picture];
    span file = {picture->file, (const char *)picture->file + picture->file_size};
    octray_error cause;
    own->raster = picture_decode(job->converter, CONVERT_TEXTURE, file, job->host, &cause);
    if (own->raster || is_fault_of_file(&cause))
        return true;
    *error = cause;
    return false;
}

static bool is_opaque(const raster_header *raster) {
    for (size_t i = 0; i < (size_t)raster->width * raster->height; i++)
        if (texels_of(raster)[i][3] != UINT8_MAX)
            return false;
    return true;
}

static bool write_merged(const export_job *job, merging *self, const octray_texture *base,
                         char **png, size_t *size, octray_error *error) {
    place_layer(self, &self->opacity, base);
    if (self->color.raster)
        place_layer(self, &self->color, base);
    /* A wide picture and a tall one must not make a vast one. */
    while (self->sides[0] * self->sides[1] > PICTURE_MAX_PIXELS)
        self->sides[self->sides[1] > self->sides[0]] /= 2;
    size_t count = self->sides[0] * self->sides[1];
    return (self->pixels = octray_allocate(job->host, count, sizeof(rgba), error)) &&
           octray_run_ranges(job->host, count, PIXELS_PER_TASK, merge_pixels, self, error) &&
           (*png = export_png(self->pixels, self->sides[0], self->sides[1], EXPORT_RGBA, 8, size,
                              job->host, error));
}

bool opacity_merge(const export_job *job, const octray_picture *pictures,
                   const octray_material *material, char **png, size_t *size, octray_error *error) {
    const octray_texture *color = &material->color, *opacity = &material->opacity;
    merging self = {.color.texture = color, .opacity.texture = opacity};
    *png = NULL;
    bool ok = decode(job, pictures, &self.opacity, error);
    if (self.opacity.raster) {
        self.is_grey = is_opaque(self.opacity.raster);
        if (self.is_grey || !color->is_set || color->picture != opacity->picture ||
            !textures_align(color, opacity))
            ok = decode(job, pictures, &self.color, error) &&
                 write_merged(job, &self, opacity_base_of(material), png, size, error);
    }
    octray_free(job->host, self.color.raster);
    octray_free(job->host, self.opacity.raster);
    octray_free(job->host, self.pixels);
    return ok;
}
