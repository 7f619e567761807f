"""The converter gives the pixels that went into a picture."""
import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from convert.helper import (HEIGHTS, INVALID, MALFORMED, TEXTURE, TOO_LARGE, UNSUPPORTED, Refusal,
                            decode)

pytestmark = pytest.mark.unsanitized

ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2),
         (0, 1, 1, 2)]
SAMPLES = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by PNG's colour type


def noise(top, *shape):
    return np.random.default_rng(top).integers(0, top + 1, (19, 21, *shape))


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(samples, color_type, depth, interlaced=False, chunks=b"", size=None):
    def scanline(row):
        bits = row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
        return b"\0" + np.packbits(bits.astype("u1")).tobytes()

    passes = [samples[y::down, x::across] for x, y, across, down in ADAM7]
    rows = b"".join(scanline(row) for part in (passes if interlaced else [samples]) for row in part)
    header = struct.pack(">IIBBBBB", *(size or samples.shape[1::-1]), depth, color_type, 0, 0,
                         interlaced)
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"gAMA", struct.pack(">I", 10**5))
            + chunks + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b""))


def tiff(samples, order="<", tile=None, photometric=1, planar=False):
    height, width, count = samples.shape
    across, down = tile or (width, 4)
    padded = np.pad(samples, [(0, -height % down if tile else 0), (0, -width % across), (0, 0)])
    blocks = [plane[y:y + down, x:x + across].astype(samples.dtype.newbyteorder(order)).tobytes()
              for plane in (np.moveaxis(padded, 2, 0) if planar else [padded])
              for y in range(0, height, down) for x in range(0, width, across)]
    sizes = [len(block) for block in blocks]
    starts = np.cumsum([8] + sizes[:-1])
    tags = {256: [width], 257: [height], 258: [8 * samples.itemsize] * count, 262: [photometric],
            277: [count], 284: [1 + planar], 339: [" uif".index(samples.dtype.kind)] * count,
            **({322: [across], 323: [down], 324: starts, 325: sizes} if tile else
               {273: starts, 278: [down], 279: sizes})}
    body, entries = b"".join(blocks), b""
    for tag, values in sorted(tags.items()):
        entries += struct.pack(order + "HHII", tag, 4, len(values),
                               values[0] if len(values) == 1 else 8 + len(body))
        body += np.array(values, order + "u4").tobytes()
    return ({"<": b"II", ">": b"MM"}[order] + struct.pack(order + "HI", 42, 8 + len(body)) + body
            + struct.pack(order + "H", len(tags)) + entries + bytes(4))


def saved(image, kind, **options):
    image.save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


def refusal(kind, data):
    with pytest.raises(Refusal) as caught:
        decode(kind, data)
    return caught.value.args


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("color_type, depth", [(0, 1), (0, 2), (0, 4)] + [
    (color_type, depth) for color_type in (0, 2, 4, 6) for depth in (8, 16)])
def test_a_png_keeps_its_values_whatever_its_gamma(color_type, depth, interlaced):
    top, count = 2**depth - 1, SAMPLES[color_type]
    samples = noise(top, count)
    expected = np.full((19, 21, 4), top)
    expected[..., :3] = samples[..., :3 if count > 2 else 1]
    if count % 2 == 0:
        expected[..., 3] = samples[..., -1]
    pixels, channels = decode(TEXTURE, png(samples, color_type, depth, interlaced))
    assert channels == count and (pixels == np.round(expected * 255 / top)).all()

    samples[..., :3 if count > 2 else 1] = samples[..., :1]
    heights, _ = decode(HEIGHTS, png(samples, color_type, depth, interlaced))
    assert (heights == np.float32(samples[..., 0] / top)).all()


@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_a_palette_gives_colours_and_alpha(depth):
    indices, palette = noise(2**depth - 1), noise(255, 4).reshape(-1, 4)[:2**depth].astype("u1")
    chunks = chunk(b"PLTE", palette[:, :3].tobytes()) + chunk(b"tRNS", palette[:, 3].tobytes())
    pixels, channels = decode(TEXTURE, png(indices, 3, depth, chunks=chunks))
    assert channels == 4 and (pixels == palette[indices]).all()


def test_a_transparent_colour_gives_alpha():
    greys = noise(3)
    pixels, channels = decode(TEXTURE, png(greys, 0, 2, chunks=chunk(b"tRNS", b"\0\2")))
    assert channels == 2 and (pixels[..., 3] == 255 * (greys != 2)).all()


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_jpeg_is_close_to_what_was_saved(mode, progressive):
    y, x = np.mgrid[:40, :50]
    image = Image.fromarray(np.uint8(np.dstack([5 * x, 6 * y, 250 - x - y]))).convert(mode)
    data = saved(image, "JPEG", quality=98, subsampling=0, progressive=progressive)
    pixels, channels = decode(TEXTURE, data)
    assert channels == (1 if mode == "L" else 3)
    assert np.abs(pixels - np.array(image.convert("RGBA"), int)).max() <= 4


@pytest.mark.parametrize("layout", [{}, {"order": ">"}, {"tile": (16, 16)}])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_tiff_runs_from_black_to_white(dtype, layout):
    top = np.iinfo(dtype).max
    samples = noise(top, 1).astype(dtype)
    expected = np.float32(samples[..., 0] / top)
    for data in [tiff(samples, **layout), tiff(top - samples, photometric=0, **layout),
                 tiff(samples.repeat(3, 2), photometric=2, **layout),
                 tiff(samples.repeat(3, 2), photometric=2, planar=True, **layout)]:
        assert (decode(HEIGHTS, data)[0] == expected).all()


@pytest.mark.parametrize("dtype, void", [("f4", np.nan), ("f8", np.nan), ("i2", -32768)])
def test_floats_and_signed_integers_keep_their_values_and_voids(dtype, void):
    expected = noise(9000, 1) - 400.
    samples = expected.astype(dtype)
    samples[3, 4], expected[3, 4] = void, np.nan
    assert np.array_equal(decode(HEIGHTS, tiff(samples))[0], expected[..., 0], equal_nan=True)


@pytest.mark.parametrize("compression", ["tiff_lzw", "tiff_adobe_deflate", "packbits"])
def test_a_tiff_may_be_compressed(compression):
    greys = noise(255).astype("u1")
    heights, _ = decode(HEIGHTS, saved(Image.fromarray(greys), "TIFF", compression=compression))
    assert (heights == np.float32(greys / 255)).all()


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_a_heightmap_must_be_grey(kind, mode):
    image = Image.new("RGB", (9, 7), (51, 51, 51))
    assert np.allclose(decode(HEIGHTS, saved(image.convert(mode), kind))[0], 0.2, atol=1e-3)
    image.putpixel((5, 2), (51, 51, 204))
    error, message = refusal(HEIGHTS, saved(image.convert(mode), kind))
    assert error == INVALID and "column 5 of row 2" in message


def test_too_many_pixels_are_refused_from_the_header():
    jpeg = bytearray(saved(Image.new("L", (8, 8)), "JPEG"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 16384, 16385)
    wide = tiff(np.zeros((2, 7, 1), "u1")).replace(struct.pack("<HHII", 256, 4, 1, 7),
                                                   struct.pack("<HHII", 256, 4, 1, 2**27 + 1))
    for kind, data in [(TEXTURE, png(noise(1), 0, 1, size=(16385, 16384))), (TEXTURE, jpeg),
                       (HEIGHTS, wide)]:
        error, message = refusal(kind, data)
        assert error == TOO_LARGE and str(16384**2) in message


@pytest.mark.parametrize("kind, name", [(TEXTURE, "PNG"), (TEXTURE, "JPEG"), (HEIGHTS, "TIFF")])
def test_a_cut_picture_is_never_filled_in(kind, name):
    data = saved(Image.fromarray(noise(255).astype("u1")), name)
    for size in range(4, len(data) - 24, 29):
        error, message = refusal(kind, data[:size])
        assert error == MALFORMED and name in message


def test_another_kind_of_picture_is_unsupported():
    image = Image.new("L", (4, 4))
    assert refusal(TEXTURE, saved(image, "GIF"))[0] == UNSUPPORTED
    assert refusal(HEIGHTS, saved(image, "JPEG"))[0] == UNSUPPORTED
