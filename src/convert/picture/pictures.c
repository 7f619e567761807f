/* Chooses a picture's decoder by its first bytes. */
#include "convert/conversions.h"
#include "convert/picture/raster.h"

static bool is_png(span file) {
    return span_begins(file, "\x89png");
}

void convert_texture(const char *input, size_t size) {
    span file = {input, input + size};
    if (is_png(file))
        decode_png_texture(file);
    else if (span_begins(file, "\xff\xd8\xff"))
        decode_jpeg_texture(file);
    else
        give_up(OCTRAY_UNSUPPORTED, "the picture is neither a PNG nor a JPEG");
}

void convert_heights(const char *input, size_t size) {
    span file = {input, input + size};
    if (is_png(file))
        decode_png_heights(file);
    else if (span_begins(file, "ii") || span_begins(file, "mm"))
        decode_tiff_heights(file);
    else
        give_up(OCTRAY_UNSUPPORTED, "the heightmap is neither a PNG nor a TIFF");
}
