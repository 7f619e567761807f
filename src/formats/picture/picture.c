#include "formats/picture/picture.h"

#include <zlib.h>

#include "formats/common/scalar.h"

enum {
    PNG_SIGNATURE_BYTES = 8,
    PNG_CHUNK_FRAME = 12, /* length, type and checksum */
    PNG_HEADER_BYTES = 13,
    JPEG_FRAME_BYTES = 8,
    JPEG_START_OF_SCAN = 0xda,
};

static bool fail_cut(span file, const char *format, octray_error *error) {
    return octray_fail_at_offset(error, span_size(file), OCTRAY_MALFORMED,
                                 "the %s file is cut short", format);
}

static bool inspect_png(span file, picture_header *header, octray_error *error) {
    /* By colour type: grey, colour, a palette, grey with alpha, and colour with alpha. */
    static const uint8_t channels[8] = {[0] = 1, [2] = 3, [3] = 3, [4] = 2, [6] = 4};
    header->format = "png";
    for (const char *at = file.start + PNG_SIGNATURE_BYTES; file.end - at >= PNG_CHUNK_FRAME;) {
        size_t size = load_32(at, true);
        const char *type = at + 4, *data = at + 8;
        if (size > (size_t)(file.end - at) - PNG_CHUNK_FRAME)
            break;
        /* Decoders pass over a damaged chunk whose type begins in lower case. */
        if (*type < 'a' && crc32_z(0, (const Bytef *)type, size + 4) != load_32(data + size, true))
            return octray_fail_at_offset(error, at - file.start, OCTRAY_MALFORMED,
                                         "a chunk of the PNG file fails its checksum");
        if (memcmp(type, "IHDR", 4) == 0 && size == PNG_HEADER_BYTES)
            *header = (picture_header){"png", load_32(data, true), load_32(data + 4, true),
                                       channels[data[9] & 7]};
        if (memcmp(type, "tRNS", 4) == 0)
            header->channels += header->channels % 2;
        if (memcmp(type, "IEND", 4) == 0)
            return true;
        at += size + PNG_CHUNK_FRAME;
    }
    return fail_cut(file, "PNG", error);
}

/* Three of the sixteen codes from 0xc0 are for tables. */
static bool starts_frame(uint8_t marker) {
    return marker >> 4 == 0xc && marker != 0xc4 && marker != 0xc8 && marker != 0xcc;
}

static bool inspect_jpeg(span file, picture_header *header, octray_error *error) {
    header->format = "jpeg";
    for (const char *at = file.start + 2; file.end - at >= 4;) {
        uint8_t marker = (uint8_t)at[1];
        if ((uint8_t)*at != 0xff || marker == 0xff) {
            at++; /* padding */
            continue;
        }
        size_t size = load_16(at + 2, true);
        if (size > (size_t)(file.end - at) - 2)
            break;
        if (starts_frame(marker) && size >= JPEG_FRAME_BYTES)
            *header = (picture_header){"jpeg", load_16(at + 7, true), load_16(at + 5, true),
                                       at[9] == 1 ? 1 : 3};
        at += 2 + size;
        if (marker == JPEG_START_OF_SCAN)
            return span_holds((span){at, file.end}, "\xff\xd9") || fail_cut(file, "JPEG", error);
    }
    return fail_cut(file, "JPEG", error);
}

bool picture_inspect(span file, picture_header *header, octray_error *error) {
    *header = (picture_header){0};
    bool is_png = span_begins(file, "\x89png\r\n\x1a\n");
    if (!is_png && !span_begins(file, "\xff\xd8\xff"))
        return octray_fail(error, OCTRAY_UNSUPPORTED, "the picture is neither a PNG nor a JPEG");
    if (!(is_png ? inspect_png : inspect_jpeg)(file, header, error))
        return false;
    uint64_t pixels = (uint64_t)header->width * header->height;
    if (pixels == 0 || header->channels == 0)
        return octray_fail(error, OCTRAY_MALFORMED, "the picture's header is missing or damaged");
    return pixels <= PICTURE_MAX_PIXELS ||
           octray_fail_limit(error, "pixels", "the picture has %u by %u pixels; the limit is %d",
                             header->width, header->height, PICTURE_MAX_PIXELS);
}

raster_header *picture_decode(const file_converter *converter, conversion_kind kind, span file,
                              const octray_host *host, octray_error *error) {
    if (!converter->run) {
        octray_error_set(error, OCTRAY_UNSUPPORTED, "only the daemon decodes pictures");
        return NULL;
    }
    size_t size;
    raster_header *raster =
        (raster_header *)converter->run(converter->context, kind, file, &size, host, error);
    if (!raster)
        return NULL;
    uint64_t pixels = size >= sizeof *raster ? (uint64_t)raster->width * raster->height : 0;
    if (pixels > 0 && pixels <= PICTURE_MAX_PIXELS && size == sizeof *raster + 4 * pixels)
        return raster;
    octray_free(host, raster);
    octray_error_set(error, OCTRAY_MALFORMED, "the decoded picture is not of the size it states");
    return NULL;
}
