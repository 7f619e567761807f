"""Generated meshes, each a dictionary that uploads as JSON."""
from typing import Any

import numpy as np

Mesh = dict[str, Any]

SQUARE: Mesh = {
    "vertices": [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]],
    "triangles": [[0, 1, 2], [0, 2, 3]],
}
CUBE: Mesh = {
    "vertices": [[i & 1, i >> 1 & 1, i >> 2] for i in range(8)],
    "triangles": [[0, 2, 3], [0, 3, 1], [4, 5, 7], [4, 7, 6], [0, 1, 5], [0, 5, 4],
                  [2, 6, 7], [2, 7, 3], [0, 4, 6], [0, 6, 2], [1, 3, 7], [1, 7, 5]],
}
SLANT: Mesh = {"vertices": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "triangles": [[0, 1, 2]]}


def _quads(index: Any) -> Any:
    """Two triangles for each cell of a grid of vertex indices."""
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[:-1, 1:], index[1:, 1:]
    return np.stack([a, b, c, c, b, d], axis=-1).reshape(-1, 3)


def terrain(cells: int, height: float) -> Mesh:
    """Hills over `cells` by `cells` unit squares in x and z, facing +y."""
    z, x = np.mgrid[:cells + 1, :cells + 1] / cells
    y = sum(np.sin((7 << k) * x + 2 * z + k) * np.cos((7 << k) * z - 3 * x) / (2 << k)
            for k in range(6))
    vertices = np.stack([np.rint(x * cells), y * height, np.rint(z * cells)], axis=-1)
    return {"vertices": vertices.reshape(-1, 3),
            "triangles": _quads(np.arange(x.size).reshape(x.shape))}


def torus(around: int, across: int, bumps: float = 0.0) -> Mesh:
    """A closed ring of radius 1 about the y axis, with 2 * around * across triangles."""
    u, v = np.meshgrid(np.arange(around) * 2 * np.pi / around,
                       np.arange(across) * 2 * np.pi / across)
    tube = 0.4 + bumps * np.sin(9 * u) * np.sin(5 * v)
    ring = 1 + tube * np.cos(v)
    vertices = np.stack([ring * np.cos(u), tube * np.sin(v), ring * np.sin(u)], axis=-1)
    index = np.pad(np.arange(u.size).reshape(u.shape), (0, 1), mode="wrap")
    return {"vertices": vertices.reshape(-1, 3), "triangles": _quads(index)}


def soup(count: int, size: float, seed: int) -> Mesh:
    """Unconnected triangles up to about `size` across, around the cube from -1 to 1."""
    random = np.random.default_rng(seed)
    corners = random.uniform(-1, 1, (count, 1, 3)) + random.uniform(-.5, .5, (count, 3, 3)) * size
    return {"vertices": corners.reshape(-1, 3), "triangles": np.arange(3 * count).reshape(-1, 3)}


def moved(mesh: Mesh, scale: Any = 1, offset: Any = 0) -> Mesh:
    return {**mesh, "vertices": np.asarray(mesh["vertices"], float) * scale + offset}


def as_ply(mesh: Mesh) -> bytes:
    """Binary PLY with float32 positions."""
    faces = np.zeros(len(mesh["triangles"]), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, mesh["triangles"]
    header = (f"ply\nformat binary_little_endian 1.0\nelement vertex {len(mesh['vertices'])}\n"
              "property float x\nproperty float y\nproperty float z\n"
              f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n")
    return header.encode() + np.asarray(mesh["vertices"], "<f4").tobytes() + faces.tobytes()


def box(low: Any, high: Any) -> Mesh:
    return moved(CUBE, np.subtract(high, low), low)


def ground(width: float, corner: Any = (0, 0, 0)) -> Mesh:
    """A square that faces +z."""
    return moved(SQUARE, width, corner)


def ball(around: int, rings: int) -> Mesh:
    """Closed, of radius 1, with `around` by `rings` facets."""
    u, v = np.meshgrid(np.arange(around) * 2 * np.pi / around, np.arange(1, rings) * np.pi / rings)
    belt = np.stack([np.sin(v) * np.cos(u), np.cos(v), np.sin(v) * np.sin(u)], axis=-1)
    index = np.vstack([[u.size] * around, np.arange(u.size).reshape(u.shape),
                       [u.size + 1] * around])
    triangles = _quads(np.pad(index, ((0, 0), (0, 1)), mode="wrap"))[:, ::-1]
    return {"vertices": np.vstack([belt.reshape(-1, 3), [0, 1, 0], [0, -1, 0]]),
            "triangles": triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]}


def reversed_where(mesh: Mesh, chosen: Any = True) -> Mesh:
    triangles = np.asarray(mesh["triangles"])
    return {**mesh, "triangles": np.where(np.reshape(chosen, (-1, 1)), triangles[:, ::-1],
                                          triangles)}


def joined(*meshes: Mesh) -> Mesh:
    starts = np.cumsum([0, *(len(mesh["vertices"]) for mesh in meshes)])
    return {"vertices": np.vstack([mesh["vertices"] for mesh in meshes]),
            "triangles": np.vstack([np.asarray(mesh["triangles"]) + start
                                    for mesh, start in zip(meshes, starts)])}
