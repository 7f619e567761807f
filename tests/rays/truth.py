"""Rays, and their answers by brute force in double precision."""
import numpy as np


def cast(daemon, mesh, origin, direction, **options):
    """The rows for one ray."""
    body = {"mesh": daemon.upload(mesh), "rays": [{"origin": origin, "direction": direction}]}
    return daemon.post("/raycast", {**body, **options}).ok().json()["hits"]


def table(daemon, body, **options):
    return daemon.post("/raycast", body, format="npy", **options).ok().array()


def random_rays(count, seed, reach=1.5):
    """From within `reach` of zero on each axis, with directions of many lengths."""
    random = np.random.default_rng(seed)
    directions = random.normal(size=(count, 3)) * 10 ** random.uniform(-3, 3, (count, 1))
    return np.hstack([random.uniform(-reach, reach, (count, 3)), directions])


def corners(mesh):
    return np.asarray(mesh["vertices"], float)[np.asarray(mesh["triangles"])]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def normals(mesh):
    a, b, c = corners(mesh).transpose(1, 0, 2)
    return unit(np.cross(b - a, c - a))


def crossings(mesh, rays):
    """The distance from each ray to each triangle, or inf (Möller and Trumbore), and for each ray
    whether it keeps far enough from every edge for float32 to agree."""
    a, b, c = corners(mesh).transpose(1, 0, 2)
    offset, direction = rays[:, None, :3] - a, unit(rays[:, None, 3:])
    p, q = np.cross(direction, c - a), np.cross(offset, b - a)
    determinant = (p * (b - a)).sum(-1)
    u, v = (p * offset).sum(-1) / determinant, (q * direction).sum(-1) / determinant
    distance = (q * (c - a)).sum(-1) / determinant
    margin = np.minimum(np.minimum(u, v), 1 - u - v)
    return (np.where((margin >= 0) & (distance >= 0), distance, np.inf),
            (np.abs(margin) > 1e-3).all(axis=1))
