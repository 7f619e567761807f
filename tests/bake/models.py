"""Small models with UVs, and what a bake of them says."""
import io

import numpy as np
from PIL import Image

from cottage import box, obj_lines

UP = [[0, 0, 0], [0, 0, 1], [1, 0, 1], [1, 0, 0]]
# Has u along x and v along z. A tall wall stands on its edge at x = 0.
FLOOR = {"vertices": UP, "faces": [[0, 1, 2, 3]], "uvs": np.array(UP)[:, ::2]}
WALL = {"vertices": [[0, -9, -9], [0, 9, -9], [0, 9, 9], [0, -9, 9]], "faces": [[0, 1, 2, 3]]}


def unwrapped(**objects):
    return "\n".join(obj_lines(objects))


def inward(quads):
    return [[a, d, c, b] for a, b, c, d in quads]


def slab(half):
    return [box((-half, -1, -half), (half, 0, half))[3]]


def open_beside_wall(distance, reach):
    """Directions, by their cosine, fill a disc evenly; those that reach the wall are a segment."""
    t = np.minimum(np.asarray(distance) / reach, 1)
    return 1 - (np.arccos(t) - t * np.sqrt(1 - t * t)) / np.pi


def bake(daemon, model, **options):
    return daemon.post("/bake", {"mesh": daemon.upload(model), **options})


def texels(daemon, model, **options):
    return bake(daemon, model, **{"size": 64, "format": "npy", **options}).ok().array()


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)))


def filtered(picture, uvs):
    """Bilinear, with repeats, and v up."""
    height, width = picture.shape
    x, y = uvs[:, 0] * width - 0.5, (1 - uvs[:, 1]) * height - 0.5
    return sum(picture[(np.floor(y) + down).astype(int) % height,
                       (np.floor(x) + across).astype(int) % width]
               * abs(1 - across - x % 1) * abs(1 - down - y % 1)
               for across in (0, 1) for down in (0, 1))


def shown_at(daemon, model, picture, points):
    found = daemon.post("/nearest", np.array(points, float), mesh=daemon.upload(model),
                        fields="uv", format="npy")
    return filtered(picture, found.ok().array()["uv"])
