"""Speaks src/convert/protocol.h to the converter, as the daemon does."""
import struct
import subprocess

import numpy as np

from harness.daemon import BUILD

FBX, COLLADA, TEXTURE, HEIGHTS = 0, 1, 4, 5
WANT_INPUT, WANT_MEMORY, OUTPUT_SIZE, OUTPUT, WANT_JOB, FAILURE = range(1, 7)
MALFORMED, INVALID, UNSUPPORTED, TOO_LARGE = range(1, 5)
MESSAGE = struct.Struct("=IHHQ16x")


class Refusal(Exception):
    """Its arguments are the error's kind and message."""


def convert(kind, data):
    said = subprocess.run([BUILD / "octray-convert"], stdout=subprocess.PIPE,
                          input=struct.pack("=IIQ", 1, kind, len(data)) + data).stdout
    output, stated, at = b"", None, 0
    while at < len(said):
        what, error, _, size = MESSAGE.unpack_from(said, at)
        at += MESSAGE.size
        if what == FAILURE:
            raise Refusal(error, said[at:].decode())
        if what == OUTPUT_SIZE:
            stated = size
        if what == OUTPUT:
            output += said[at:at + size]
            at += size
    assert len(output) == stated
    return output


def decode(kind, data):
    """A picture's pixels, and the number of channels in its file."""
    raster = convert(kind, data)
    width, height, channels, _ = struct.unpack_from("=4I", raster)
    if kind == HEIGHTS:
        return np.frombuffer(raster, "f4", offset=16).reshape(height, width), channels
    return np.frombuffer(raster, "u1", offset=16).reshape(height, width, 4), channels
