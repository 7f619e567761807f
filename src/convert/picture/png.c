/* PNG through libpng. Values are the file's own: no gamma or colour profile is applied. */
#include <png.h>
#include <stdlib.h>

#include "convert/picture/raster.h"
#include "formats/common/scalar.h"

typedef struct png_file {
    span rest;
    png_structp png;
    png_infop info;
} png_file;

typedef void row_writer(const png_file *file, const png_byte *pixels, size_t row);

static void on_error(png_structp png, const char *message) {
    (void)png;
    give_up(OCTRAY_MALFORMED, "the PNG file cannot be decoded: %s", message);
}

static void on_read(png_structp png, png_bytep bytes, size_t size) {
    span *rest = png_get_io_ptr(png);
    if (size > span_size(*rest))
        give_up(OCTRAY_MALFORMED, "the PNG file is cut short");
    memcpy(bytes, rest->start, size);
    rest->start += size;
}

/* Reads the header and begins the raster. Samples will have 8 bits or more, with no palette. */
static void open_png(png_file *file) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, NULL);
    png_infop info = png_create_info_struct(png);
    if (!info)
        give_up(OCTRAY_SYSTEM, "libpng is not of the version that the converter was built with");
    *file = (png_file){file->rest, png, info};
    png_set_read_fn(png, &file->rest, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* Skips every chunk that the pixels do not need. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    uint32_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    raster_admit(width, height);
    int type = png_get_color_type(png, info);
    bool has_alpha = type & PNG_COLOR_MASK_ALPHA || png_get_valid(png, info, PNG_INFO_tRNS);
    raster_begin(width, height, (type & PNG_COLOR_MASK_COLOR ? 3 : 1) + has_alpha);
    png_set_expand(png);
}

/* Only an interlaced picture is held whole. */
static void decode_rows(const png_file *file, row_writer *write_row) {
    int passes = png_set_interlace_handling(file->png);
    png_read_update_info(file->png, file->info);
    size_t height = png_get_image_height(file->png, file->info);
    size_t row_size = png_get_rowbytes(file->png, file->info);
    png_byte *rows = calloc(passes > 1 ? height : 1, row_size);
    for (int pass = 1; pass <= passes; pass++)
        for (size_t row = 0; row < height; row++) {
            png_byte *pixels = rows + (passes > 1 ? row * row_size : 0);
            png_read_row(file->png, pixels, NULL);
            if (pass == passes)
                write_row(file, pixels, row);
        }
    free(rows);
}

static void write_colors(const png_file *file, const png_byte *pixels, size_t row) {
    (void)row;
    output_write(pixels, png_get_rowbytes(file->png, file->info));
}

void decode_png_texture(span file) {
    png_file source = {.rest = file};
    open_png(&source);
    png_set_scale_16(source.png);
    png_set_gray_to_rgb(source.png);
    png_set_add_alpha(source.png, 0xff, PNG_FILLER_AFTER);
    decode_rows(&source, write_colors);
}

static void write_heights(const png_file *file, const png_byte *pixels, size_t row) {
    size_t width = png_get_image_width(file->png, file->info);
    size_t channels = png_get_channels(file->png, file->info);
    for (size_t column = 0; column < width; column++) {
        const char *pixel = (const char *)pixels + 2 * channels * column;
        if (channels >= 3 && memcmp(pixel, pixel + 2, 4) != 0)
            raster_refuse_color(column, row);
        float height = (float)load_16(pixel, true) / UINT16_MAX;
        output_write(&height, sizeof height);
    }
}

void decode_png_heights(span file) {
    png_file source = {.rest = file};
    open_png(&source);
    png_set_expand_16(source.png);
    decode_rows(&source, write_heights);
}
