"""What the tests of converted models share."""
import io
import struct

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from convert.helper import convert

TRIANGLE = np.array([[0., 0, 0], [1, 0, 0], [0, 1, 0]])
MAP = np.array([512345.678, 5412345.789, 321.5])
# Its area is 2.5, and a fan from its first corner would cover more.
CONCAVE = [[2, 2, 0], [1, 0.5, 0], [0, 2, 0], [0, 0, 0], [2, 0, 0]]
REPEAT, CLAMP, MIRROR = range(3)


def turned(points, axes, degrees):
    return Rotation.from_euler(axes, degrees, degrees=True).apply(points)


def picture(mode):
    Image.new(mode, (2, 2)).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def materials_in(kind, file):
    """By name, from the converter's output as src/formats/converted/layout.h describes it."""
    stream = io.BytesIO(convert(kind, file))

    def take(layout):
        return struct.unpack("<" + layout, stream.read(struct.calcsize("<" + layout)))

    def items(read):
        return [read() for _ in range(*take("I"))]

    def data():
        return stream.read(*take("I"))

    def texture():
        index, uv_set, *wrap = take("4I")
        transform = np.reshape(take("6d"), (2, 3))
        return index < len(pictures) and {"picture": pictures[index], "uv_set": uv_set,
                                          "wrap": wrap, "transform": transform.tolist()}

    take("2I4d")
    items(data)
    pictures = items(lambda: (data().decode(), data()))
    return dict(items(lambda: (data().decode(), (take("4f"), texture(), texture()))))
