"""Textured glTF files, and what their textures hold, by SciPy's sampler."""
import io
import struct
import zlib

import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates

from formats.writers import Gltf
from harness import shapes

NEAREST, LINEAR = 9728, 9729
WRAPS = {"grid-wrap": 10497, "nearest": 33071, "reflect": 33648}  # by SciPy's names
LEFT_HALF = np.array([[[0, 200, 0, 255], [0, 200, 0, 0]]], "u1")
CARD = {**shapes.SQUARE, "uvs": [[0, 1], [1, 1], [1, 0], [0, 0]]}


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(np.asarray(pixels, "u1")).save(file, "png", compress_level=1)
    return file.getvalue()


def undecodable_png():
    """Its header and checksums are sound, so that only decoding finds the fault."""
    file = png(LEFT_HALF)
    start = file.index(b"IDAT")
    chunk = b"IDAT" + b"\xff" * struct.unpack_from(">I", file, start - 4)[0]
    chunk += struct.pack(">I", zlib.crc32(chunk))
    return file[:start] + chunk + file[start + len(chunk):]


def add_part(document, mesh, picture=None, *, name="leaf", mode="MASK", factor=(1, 1, 1, 1),
             filter=NEAREST, wrap="grid-wrap", **reference):
    """A primitive with a material of its own. `picture` is a file."""
    color = {"baseColorFactor": list(factor)}
    if picture is not None:
        color["baseColorTexture"] = {**reference, "index": document.add(
            "textures",
            source=document.add("images", bufferView=document.view(picture), name=name),
            sampler=document.add("samplers", magFilter=filter, minFilter=filter, wrapS=WRAPS[wrap],
                                 wrapT=WRAPS[wrap]))}
    names = {"uvs": "TEXCOORD_0", "uvs1": "TEXCOORD_1", "colors": "COLOR_0"}
    attributes = {names[key]: document.accessor(mesh[key]) for key in names if key in mesh}
    return {**document.primitive(mesh, **attributes),
            "material": document.add("materials", alphaMode=mode, pbrMetallicRoughness=color)}


def textured(mesh, picture=None, plain=None, **material):
    """A GLB of `mesh` with one material, and then of `plain` with none."""
    document = Gltf()
    parts = [add_part(document, mesh, picture, **material)]
    return document.show(parts + ([document.primitive(plain)] if plain else [])).glb()


def sample(values, uvs, filter=LINEAR, wrap="grid-wrap"):
    """One channel of a picture, at places whose v runs down."""
    places = [uvs[..., 1] * values.shape[0] - 0.5, uvs[..., 0] * values.shape[1] - 0.5]
    return map_coordinates(values.astype(float), places, order=int(filter == LINEAR), mode=wrap)
