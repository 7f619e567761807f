/* libpng's one-call writer cannot be stopped, and always states a gamma, so this goes by rows. */
#include <png.h>
#include <zlib.h>

#include "text/writer.h"
#include "wire/export/export.h"

typedef struct png_source {
    const png_byte *values;
    size_t width, height;
    export_pixels pixels;
    unsigned bits;
} png_source;

/* The sizes are checked beforehand, which leaves libpng only memory to lack. */
static void on_error(png_structp png, png_const_charp message) {
    octray_error_set(png_get_error_ptr(png), OCTRAY_NO_MEMORY, "the PNG was not written: %s",
                     message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

static void on_bytes(png_structp png, png_bytep bytes, size_t size) {
    writer_append(png_get_io_ptr(png), (const char *)bytes, size);
}

static void on_flush(png_structp png) {
    (void)png;
}

static bool write_rows(png_structp png, png_infop info, const png_source *source,
                       text_writer *out) {
    static const int color_types[] = {[EXPORT_GREY] = PNG_COLOR_TYPE_GRAY,
                                      [EXPORT_RGB] = PNG_COLOR_TYPE_RGB,
                                      [EXPORT_RGBA] = PNG_COLOR_TYPE_RGBA};
    png_set_write_fn(png, out, on_bytes, on_flush);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, (png_uint_32)source->width, (png_uint_32)source->height,
                 (int)source->bits, color_types[source->pixels], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* Noise has no repeats to search for, and flat areas become runs of zeros. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        png_set_swap(png);
    size_t stride = source->width * source->pixels * (source->bits / 8);
    for (size_t row = 0; row < source->height; row++) {
        if (out->failed || !octray_keep_going(out->host, out->error))
            return false;
        png_write_row(png, source->values + row * stride);
    }
    png_write_end(png, NULL);
    return !out->failed;
}

static bool try_rows(png_structp png, png_infop info, const png_source *source, text_writer *out) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    return write_rows(png, info, source, out);
}

char *export_png(const void *values, size_t width, size_t height, export_pixels pixels,
                 unsigned bits, size_t *size, const octray_host *host, octray_error *error) {
    if (width == 0 || height == 0 || width > PNG_UINT_31_MAX || height > PNG_UINT_31_MAX) {
        octray_error_set(error, OCTRAY_INVALID, "a PNG cannot have %zu by %zu pixels", width,
                         height);
        return NULL;
    }
    text_writer out = writer_growing(host, error);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = info ? try_rows(png, info, &(png_source){values, width, height, pixels, bits}, &out)
                   : octray_fail(error, OCTRAY_NO_MEMORY, "there is no memory to write a PNG");
    png_destroy_write_struct(&png, &info);
    *size = out.size;
    if (ok)
        return out.text;
    octray_free(host, out.text);
    return NULL;
}
