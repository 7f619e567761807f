/* A TIFF's first picture as heights, through libtiff. Unsigned samples run from 0 to 1. Floats and
 * signed integers have no black or white, so they keep their values, except that the lowest
 * integer, with which elevation models mark a void, becomes NaN. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tiffio.h>

#include "convert/picture/raster.h"

typedef struct tiff_source {
    span file;
    uint64_t position;
} tiff_source;

/* A strip is handled as a tile of the picture's width. */
typedef struct tiff_picture {
    TIFF *tiff;
    uint32_t width, height, tile_width, tile_height;
    uint16_t bits, format, photometric, samples;
    size_t colors, planes; /* to be read: 1 or 3 */
    size_t pixel_step;     /* in samples, within a plane */
    size_t row_size, tile_size;
    uint16_t *palette[3];
} tiff_picture;

/* libtiff also reports faults that it gets past, so a message waits until a call fails. */
static char last_error[256];

static void on_error(const char *module, const char *format, va_list arguments) {
    (void)module;
    vsnprintf(last_error, sizeof last_error, format, arguments);
}

__attribute__((noreturn)) static void fail_to_decode(void) {
    give_up(OCTRAY_MALFORMED, "the TIFF file cannot be decoded: %s",
            *last_error ? last_error : "its data is cut short");
}

static tmsize_t on_read(thandle_t handle, void *bytes, tmsize_t wanted) {
    tiff_source *source = handle;
    if (source->position >= span_size(source->file))
        return 0;
    span part = span_head((span){source->file.start + source->position, source->file.end}, wanted);
    memcpy(bytes, part.start, span_size(part));
    source->position += span_size(part);
    return (tmsize_t)span_size(part);
}

static toff_t on_size(thandle_t handle) {
    return span_size(((tiff_source *)handle)->file);
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence) {
    tiff_source *source = handle;
    toff_t base = whence == SEEK_CUR ? source->position : whence == SEEK_END ? on_size(handle) : 0;
    return source->position = base + offset;
}

static int on_close(thandle_t handle) {
    (void)handle;
    return 0;
}

static bool has_readable_samples(const tiff_picture *picture) {
    unsigned bits = picture->bits;
    if (picture->photometric == PHOTOMETRIC_PALETTE)
        return picture->format == SAMPLEFORMAT_UINT && bits <= 16 && 16 % bits == 0;
    if (picture->format == SAMPLEFORMAT_IEEEFP)
        return bits == 32 || bits == 64;
    if (picture->format == SAMPLEFORMAT_INT)
        return bits == 8 || bits == 16 || bits == 32;
    return picture->format == SAMPLEFORMAT_UINT && 32 % bits == 0;
}

static void read_sample_layout(tiff_picture *picture) {
    TIFF *tiff = picture->tiff;
    uint16_t planar, compression;
    picture->photometric = PHOTOMETRIC_MINISBLACK;
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &picture->photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &picture->bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &picture->format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &picture->samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &planar);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &compression);
    if (picture->photometric == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG &&
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        picture->photometric = PHOTOMETRIC_RGB;
    picture->colors = picture->photometric == PHOTOMETRIC_RGB ? 3 : 1;
    if (picture->photometric > PHOTOMETRIC_PALETTE || picture->samples < picture->colors)
        give_up(OCTRAY_INVALID, "a heightmap must be grey, but the TIFF is in colour space %u",
                picture->photometric);
    if (picture->bits == 0 || !has_readable_samples(picture))
        give_up(OCTRAY_UNSUPPORTED,
                "the TIFF has samples of %u bits in format %u; save it with integers of 8 or 16 "
                "bits, or floats of 32",
                picture->bits, picture->format);
    uint16_t **palette = picture->palette;
    if (picture->photometric == PHOTOMETRIC_PALETTE &&
        !TIFFGetField(tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
        give_up(OCTRAY_MALFORMED, "the TIFF file lacks its palette");
    picture->planes = planar == PLANARCONFIG_SEPARATE ? picture->colors : 1;
    picture->pixel_step = planar == PLANARCONFIG_SEPARATE ? 1 : picture->samples;
}

static void read_tile_layout(tiff_picture *picture) {
    TIFF *tiff = picture->tiff;
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &picture->tile_width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &picture->tile_height);
        raster_admit(picture->tile_width, picture->tile_height);
        picture->row_size = TIFFTileRowSize(tiff);
    } else {
        uint32_t rows;
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &rows);
        picture->tile_width = picture->width;
        picture->tile_height = rows < picture->height ? rows : picture->height;
        picture->row_size = TIFFScanlineSize(tiff);
    }
    picture->tile_size = picture->row_size * picture->tile_height;
    if (picture->tile_size == 0 || picture->width == 0 || picture->height == 0)
        give_up(OCTRAY_MALFORMED, "the TIFF file's picture has no pixels");
}

/* libtiff has put the bytes in the machine's order. */
static uint32_t bits_at(const void *row, size_t index, unsigned bits) {
    if (bits == 32)
        return ((const uint32_t *)row)[index];
    if (bits == 16)
        return ((const uint16_t *)row)[index];
    size_t first = index * bits;
    return ((const uint8_t *)row)[first / 8] >> (8 - bits - first % 8) & ((1U << bits) - 1);
}

static float sample_at(const tiff_picture *picture, const void *row, size_t index) {
    if (picture->format == SAMPLEFORMAT_IEEEFP)
        return picture->bits == 32 ? ((const float *)row)[index]
                                   : (float)((const double *)row)[index];
    int64_t value = bits_at(row, index, picture->bits), range = INT64_C(1) << picture->bits;
    if (picture->format == SAMPLEFORMAT_INT)
        return value == range / 2 ? NAN : (float)(value > range / 2 ? value - range : value);
    if (picture->photometric == PHOTOMETRIC_MINISWHITE)
        value = range - 1 - value;
    return (float)((double)value / (double)(range - 1));
}

/* False if the pixel has a colour. `row` is in the first of the tile's planes. */
static bool height_at(const tiff_picture *picture, const char *row, size_t column, float *height) {
    size_t index = column * picture->pixel_step;
    if (picture->photometric == PHOTOMETRIC_PALETTE) {
        uint16_t *const *palette = picture->palette;
        uint32_t entry = bits_at(row, index, picture->bits);
        *height = (float)palette[0][entry] / UINT16_MAX;
        return palette[0][entry] == palette[1][entry] && palette[0][entry] == palette[2][entry];
    }
    *height = sample_at(picture, row, index);
    for (size_t color = 1; color < picture->colors; color++) {
        float other = picture->planes > 1
                          ? sample_at(picture, row + color * picture->tile_size, index)
                          : sample_at(picture, row, index + color);
        if (other != *height && !(isnan(other) && isnan(*height)))
            return false;
    }
    return true;
}

static void read_tile(const tiff_picture *picture, size_t left, size_t top, size_t rows,
                      char *tile) {
    TIFF *tiff = picture->tiff;
    tmsize_t size = (tmsize_t)picture->tile_size;
    for (size_t plane = 0; plane < picture->planes; plane++, tile += size) {
        tmsize_t read =
            TIFFIsTiled(tiff)
                ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), tile, size)
                : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), tile, size);
        if (read < (tmsize_t)(rows * picture->row_size))
            fail_to_decode();
    }
}

/* Decodes one row of tiles, of which `rows` rows of pixels are in the picture. */
static void write_band(const tiff_picture *picture, size_t top, size_t rows) {
    size_t width = picture->width;
    char *tile = calloc(picture->planes, picture->tile_size);
    float *band = calloc(rows * width, sizeof *band);
    for (size_t left = 0; left < width; left += picture->tile_width) {
        read_tile(picture, left, top, rows, tile);
        for (size_t row = 0; row < rows; row++)
            for (size_t x = left; x < width && x < left + picture->tile_width; x++)
                if (!height_at(picture, tile + row * picture->row_size, x - left,
                               &band[row * width + x]))
                    raster_refuse_color(x, top + row);
    }
    output_write(band, rows * width * sizeof *band);
    free(band);
    free(tile);
}

void decode_tiff_heights(span file) {
    TIFFSetErrorHandler(on_error);
    TIFFSetWarningHandler(NULL);
    tiff_source source = {file, 0};
    tiff_picture picture = {.tiff = TIFFClientOpen("heightmap", "rm", &source, on_read, on_read,
                                                   on_seek, on_close, on_size, NULL, NULL)};
    if (!picture.tiff)
        fail_to_decode();
    TIFFGetField(picture.tiff, TIFFTAG_IMAGEWIDTH, &picture.width);
    TIFFGetField(picture.tiff, TIFFTAG_IMAGELENGTH, &picture.height);
    raster_admit(picture.width, picture.height);
    read_sample_layout(&picture);
    read_tile_layout(&picture);
    raster_begin(picture.width, picture.height,
                 picture.palette[0] ? 3 : picture.colors + (picture.samples > picture.colors));
    for (size_t top = 0; top < picture.height; top += picture.tile_height) {
        size_t rest = picture.height - top;
        write_band(&picture, top, rest < picture.tile_height ? rest : picture.tile_height);
    }
}
