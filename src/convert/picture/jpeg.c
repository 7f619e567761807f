/* JPEG through libjpeg-turbo. As in glTF, colour profiles and EXIF's orientation are ignored. */
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include <jerror.h>

#include "convert/picture/raster.h"

static void on_error(j_common_ptr jpeg) {
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    give_up(OCTRAY_MALFORMED, "the JPEG file cannot be decoded: %s", message);
}

/* After these warnings libjpeg would go on with pixels that it makes up. */
static void on_message(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                      code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
        on_error(jpeg);
}

/* Adobe's programs store each ink inverted. */
static void inks_to_colors(JSAMPLE *pixels, size_t count, bool is_inverted) {
    int flip = is_inverted ? 0 : 255;
    for (JSAMPLE *pixel = pixels; pixel < pixels + 4 * count; pixel += 4) {
        for (int i = 0; i < 3; i++)
            pixel[i] = ((pixel[i] ^ flip) * (pixel[3] ^ flip) + 127) / 255;
        pixel[3] = 255;
    }
}

void decode_jpeg_texture(span file) {
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    errors.error_exit = on_error;
    errors.emit_message = on_message;
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, (const unsigned char *)file.start, span_size(file));
    jpeg_read_header(&jpeg, TRUE);
    raster_admit(jpeg.image_width, jpeg.image_height);
    bool has_inks = jpeg.out_color_space == JCS_CMYK;
    if (!has_inks)
        jpeg.out_color_space = JCS_EXT_RGBA;
    jpeg_start_decompress(&jpeg);
    size_t width = jpeg.output_width;
    raster_begin(width, jpeg.output_height, jpeg.num_components == 1 ? 1 : 3);
    JSAMPLE *row = calloc(width, 4);
    while (jpeg.output_scanline < jpeg.output_height) {
        jpeg_read_scanlines(&jpeg, &row, 1);
        if (has_inks)
            inks_to_colors(row, width, jpeg.saw_Adobe_marker);
        output_write(row, 4 * width);
    }
    free(row);
}
