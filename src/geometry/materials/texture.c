/* The filters and wrap modes are those of the OpenGL ES 3.0 specification, which glTF refers to. */
#include "geometry/materials/texture.h"

#include <string.h>

#include "base/parallel.h"
#include "math/srgb.h"

/* The two texels that a place lies between on one axis, and the weight of the second. */
typedef struct texel_pair {
    size_t first, second;
    double weight;
} texel_pair;

/* The four around a place: the upper left and right, and the lower. */
typedef struct texel_square {
    const uint8_t *texels[4];
    double across, down;
} texel_square;

/* Grey is by the weights of Rec. 709, in 256ths so that a grey pixel keeps its value. */
static uint8_t opacity_of(const decoded_picture *picture, const uint8_t *texel) {
    return picture->has_alpha ? texel[3]
                              : (uint8_t)((54 * texel[0] + 183 * texel[1] + 19 * texel[2]) >> 8);
}

static size_t cell_of(size_t texel, size_t size) {
    return texel * OPACITY_CELLS / size;
}

static size_t first_texel_of(size_t cell, size_t size) {
    return (cell * size + OPACITY_CELLS - 1) / OPACITY_CELLS;
}

static uint8_t lesser(uint8_t a, uint8_t b) {
    return a < b ? a : b;
}

/* Paint programs save a grey mask with an alpha channel that they leave full. */
static bool check_alpha(decoded_picture *picture, const octray_host *host, octray_error *error) {
    size_t count = (size_t)picture->raster.width * picture->raster.height, full = 0;
    for (; picture->has_alpha && full < count && picture->raster.pixels[full][3] == UINT8_MAX;
         full++)
        if (!keep_going_at(full, host, error))
            return false;
    picture->has_alpha &= full < count;
    return true;
}

bool decoded_picture_prepare(decoded_picture *picture, const octray_host *host,
                             octray_error *error) {
    if (!check_alpha(picture, host, error))
        return false;
    for (size_t byte = 0; byte <= UINT8_MAX; byte++)
        picture->linear[byte] = srgb_to_linear((double)byte / UINT8_MAX);
    memset(picture->least_opacity, UINT8_MAX, sizeof picture->least_opacity);
    size_t width = picture->raster.width, height = picture->raster.height;
    for (size_t y = 0; y < height; y++) {
        if (!octray_keep_going(host, error))
            return false;
        const uint8_t(*row)[4] = picture->raster.pixels + y * width;
        uint8_t *cells = picture->least_opacity[cell_of(y, height)];
        for (size_t x = 0; x < width;) {
            size_t cell = cell_of(x, width), end = first_texel_of(cell + 1, width);
            uint8_t least = cells[cell];
            for (; x < end; x++)
                least = lesser(least, opacity_of(picture, row[x]));
            cells[cell] = least;
        }
    }
    return true;
}

/* From 0 to 1. Mirroring a place gives the same texels as mirroring theirs. */
static double wrap_place(double place, octray_wrap wrap) {
    if (wrap == OCTRAY_WRAP_REPEAT)
        return place - floor(place);
    if (wrap == OCTRAY_WRAP_CLAMP)
        return clamp(place, 0, 1);
    double within = place - 2 * floor(place / 2);
    return within > 1 ? 2 - within : within;
}

/* `texel` is at most one past either end. */
static size_t wrap_texel(double texel, size_t size, octray_wrap wrap) {
    if (texel < 0)
        return wrap == OCTRAY_WRAP_REPEAT ? size - 1 : 0;
    if (texel >= (double)size)
        return wrap == OCTRAY_WRAP_REPEAT ? 0 : size - 1;
    return (size_t)texel;
}

static texel_pair pair_at(double place, size_t size, octray_wrap wrap, bool is_nearest) {
    double at = wrap_place(place, wrap) * (double)size;
    if (is_nearest) {
        /* Rounding takes a place just before a repeat to 1, which is still in the last texel. */
        size_t texel = wrap_texel(at, size, OCTRAY_WRAP_CLAMP);
        return (texel_pair){texel, texel, 0};
    }
    double first = floor(at - 0.5);
    return (texel_pair){wrap_texel(first, size, wrap), wrap_texel(first + 1, size, wrap),
                        at - 0.5 - first};
}

static texel_square square_at(const octray_raster *raster, const octray_texture *texture,
                              picture_place place) {
    texel_pair x = pair_at(place.at[0], raster->width, texture->wrap[0], texture->is_nearest);
    texel_pair y = pair_at(place.at[1], raster->height, texture->wrap[1], texture->is_nearest);
    const uint8_t(*upper)[4] = raster->pixels + y.first * raster->width;
    const uint8_t(*lower)[4] = raster->pixels + y.second * raster->width;
    return (texel_square){
        {upper[x.first], upper[x.second], lower[x.first], lower[x.second]}, x.weight, y.weight};
}

/* By differences, so that four equal texels give their own value: a cutoff of 1 leaves no hole. */
static double blend(const texel_square *square, const double values[4]) {
    double upper = values[0] + (values[1] - values[0]) * square->across;
    double lower = values[2] + (values[3] - values[2]) * square->across;
    return upper + (lower - upper) * square->down;
}

vec3 sample_color(const decoded_picture *picture, const octray_texture *texture,
                  picture_place place) {
    texel_square square = square_at(&picture->raster, texture, place);
    double color[3], values[4];
    for (size_t channel = 0; channel < 3; channel++) {
        for (size_t i = 0; i < 4; i++)
            values[i] = picture->linear[square.texels[i][channel]];
        color[channel] = blend(&square, values);
    }
    return vec3_load(color);
}

double sample_opacity(const decoded_picture *picture, const octray_texture *texture,
                      picture_place place) {
    texel_square square = square_at(&picture->raster, texture, place);
    double values[4];
    for (size_t i = 0; i < 4; i++)
        values[i] = opacity_of(picture, square.texels[i]);
    return blend(&square, values) / UINT8_MAX;
}

typedef struct cell_range {
    size_t first, last;
} cell_range;

/* Those that either filter may read; all of them if the places wrap around. */
static cell_range cells_between(double low, double high, size_t size, octray_wrap wrap) {
    const double reach = 0.51; /* of a bilinear filter, in texels, with room for rounding */
    double shift = wrap == OCTRAY_WRAP_REPEAT ? floor(low) : 0, count = (double)size;
    double first = (low - shift) * count - reach, last = (high - shift) * count + reach;
    if (wrap == OCTRAY_WRAP_REPEAT ? first < 0 || last >= count
                                   : wrap == OCTRAY_WRAP_MIRROR && (low < 0 || high > 1))
        return (cell_range){0, OPACITY_CELLS - 1};
    return (cell_range){cell_of((size_t)clamp(first, 0, count - 1), size),
                        cell_of((size_t)clamp(last, 0, count - 1), size)};
}

double sample_least_opacity(const decoded_picture *picture, const octray_texture *texture,
                            picture_place low, picture_place high) {
    const octray_raster *raster = &picture->raster;
    cell_range x = cells_between(low.at[0], high.at[0], raster->width, texture->wrap[0]);
    cell_range y = cells_between(low.at[1], high.at[1], raster->height, texture->wrap[1]);
    uint8_t least = UINT8_MAX;
    for (size_t row = y.first; row <= y.last && least > 0; row++)
        for (size_t column = x.first; column <= x.last; column++)
            least = lesser(least, picture->least_opacity[row][column]);
    return (double)least / UINT8_MAX;
}
