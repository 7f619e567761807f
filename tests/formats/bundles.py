"""Archives, forms and pictures, as other programs write them."""
import io
import zipfile

import numpy as np
from PIL import Image

from harness.daemon import encode

TRIANGLE_OBJ = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nusemtl paint\nf 1/1 2/2 3/3\n"


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), encode(content), compression)
    return output.getvalue()


def form_of(files, **fields):
    parts = [(f'name="file"; filename="{name}"', content) for name, content in files.items()]
    parts += [(f'name="{name}"', content) for name, content in fields.items()]
    return b"".join(f"--edge\r\nContent-Disposition: form-data; {header}\r\n\r\n".encode()
                    + encode(content) + b"\r\n" for header, content in parts) + b"--edge--\r\n"


def picture(pixels, format="PNG", dtype="uint8", **options):
    output = io.BytesIO()
    Image.fromarray(np.asarray(pixels, dtype)).save(output, format, **options)
    return output.getvalue()


def plain_picture(*color):
    return picture(np.full((2, 2, len(color)), color))
