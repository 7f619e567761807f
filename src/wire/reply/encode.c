/* What comes before the rows, whatever the format. */
#include "wire/reply/encode.h"

#include <math.h>

const wire_encoding *wire_encoding_of(const reply_format *layout) {
    static const wire_encoding *const encodings[] = {[WIRE_JSON] = &wire_json,
                                                     [WIRE_NPY] = &wire_npy,
                                                     [WIRE_RAW] = &wire_raw,
                                                     [WIRE_CSV] = &wire_csv,
                                                     [WIRE_PLY] = &wire_ply};
    return encodings[layout->format];
}

/* Makes what has been written a header, and empties the writer. */
static bool move_to_header(text_writer *value, const char *name, wire_reply *reply) {
    value->size = 0;
    value->needs_comma = false;
    return !value->failed &&
           wire_reply_add_header(reply, name, value->text, value->host, value->error);
}

static bool add_summary(wire_reply *reply, const wire_summary *summary, size_t row_count,
                        text_writer *value) {
    json_put_integer(value, NULL, (int64_t)row_count);
    if (!move_to_header(value, "X-Octray-Count", reply))
        return false;
    if (!isnan(summary->area)) {
        json_put_number(value, NULL, summary->area);
        if (!move_to_header(value, "X-Octray-Area", reply))
            return false;
    }
    if (summary->layer_count > 0) {
        wire_write_layers(summary, NULL, value);
        if (!move_to_header(value, "X-Octray-Layers", reply))
            return false;
    }
    wire_write_warnings(summary, NULL, value);
    return move_to_header(value, "X-Octray-Warnings", reply);
}

static bool add_headers(wire_reply *reply, const reply_format *layout, const wire_heading *heading,
                        size_t row_count, text_writer *value) {
    const wire_summary *summary = heading->summary;
    if (layout->format == WIRE_RAW) {
        wire_write_dtype(layout, value);
        if (!move_to_header(value, "X-Octray-Dtype", reply))
            return false;
    }
    return !summary || layout->format == WIRE_JSON || add_summary(reply, summary, row_count, value);
}

bool wire_begin_reply(wire_reply *reply, const reply_format *layout, const wire_heading *heading,
                      size_t row_count, const octray_host *host, octray_error *error) {
    const wire_encoding *encoding = wire_encoding_of(layout);
    reply->content_type = encoding->content_type;
    text_writer out = writer_growing(host, error);
    out.ascii = true;
    bool ok = add_headers(reply, layout, heading, row_count, &out);
    if (ok && encoding->head)
        encoding->head(layout, heading, row_count, &out);
    if (ok && !out.failed && out.size > 0)
        return wire_reply_append(reply, (wire_piece){out.text, out.size, out.text}, host, error);
    octray_free(host, out.text);
    return ok && !out.failed;
}
