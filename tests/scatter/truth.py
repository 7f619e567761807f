"""Brute force and statistics to judge scatters by."""
import itertools
import math

import numpy as np

from harness.shapes import moved, terrain

HILLS = terrain(24, 6)
UNEVEN_HILLS = {**HILLS, "vertices": HILLS["vertices"] ** [2, 1, 1] / [24, 1, 1]}
GROUND = {"vertices": [[0, 0, 0], [0, 0, 24], [24, 0, 24], [24, 0, 0]],
          "triangles": [[0, 1, 2], [0, 2, 3]]}
MAP_OFFSET = np.array([500000, 100, 5400000])
FAR_HILLS = moved(HILLS, offset=MAP_OFFSET)
SHEAR = {"matrix": [[-2, 0.5, 0, 3], [0.3, 1, 0.2, -1], [0, 0.1, 0.5, 7], [0, 0, 0, 1]]}
STRETCH = {"scale": [10, 1, 0.1]}


def corners(mesh, transform=None):
    """Three world positions for each triangle, under a `matrix` or a `scale`."""
    points = np.asarray(mesh["vertices"], float)[np.asarray(mesh["triangles"])]
    if transform and "matrix" in transform:
        matrix = np.array(transform["matrix"])
        return points @ matrix[:3, :3].T + matrix[:3, 3]
    return points * (transform["scale"] if transform else 1)


def crosses(triangles):
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def areas(triangles):
    return np.linalg.norm(crosses(triangles), axis=1) / 2


def sample(triangles, count, seed=0):
    """Uniform points, by numpy alone."""
    random = np.random.default_rng(seed)
    chosen = random.choice(len(triangles), count, p=areas(triangles) / areas(triangles).sum())
    return np.einsum("ij,ijk->ik", random.dirichlet([1, 1, 1], count), triangles[chosen])


def assert_fits(counts, expected):
    """A chi-square test from both sides, since counts that are too regular are not random either.
    Wilson and Hilferty's cube root makes the statistic normal."""
    counts, expected = np.ravel(counts), np.ravel(expected).astype(float)
    assert counts[expected == 0].sum() == 0
    counts, expected = counts[expected > 0], expected[expected > 0]
    expected *= counts.sum() / expected.sum()
    freedom = len(counts) - 1
    statistic = ((counts - expected) ** 2 / expected).sum() / freedom
    deviation = (statistic ** (1 / 3) - 1 + 2 / (9 * freedom)) / math.sqrt(2 / (9 * freedom))
    assert deviation < 4 and (deviation > -4 or freedom < 5), (statistic, freedom)


def assert_poisson(count, mean):
    assert abs(count - mean) < 4 * math.sqrt(mean), (count, mean)


def subtriangle_counts(barycentrics, side):
    """Points in each of the `side` squared equal parts of a triangle."""
    steps = (barycentrics * side).astype(int)
    counts = np.unique(steps @ [side * side, side, 1], return_counts=True)[1]
    return np.pad(counts, (0, side * side - len(counts)))


def near_pairs(first, second, radius):
    """The indices and the distance of each pair that is nearer than `radius`."""
    origin = np.minimum(first.min(0), second.min(0)) - radius
    key = np.array([1 << 42, 1 << 21, 1])
    voxels = ((second - origin) // radius).astype(np.int64) @ key
    order = np.argsort(voxels)
    asking = ((first - origin) // radius).astype(np.int64) @ key
    found = []
    for step in itertools.product((-1, 0, 1), (-1, 0, 1), (0,)):
        starts, ends = (np.searchsorted(voxels[order], asking + key @ step + k) for k in (-1, 2))
        i = np.repeat(np.arange(len(first)), ends - starts)
        j = order[np.arange(len(i)) - np.repeat(np.cumsum(ends - starts) - ends, ends - starts)]
        found.append((i, j, np.linalg.norm(first[i] - second[j], axis=1)))
    i, j, distances = map(np.concatenate, zip(*found))
    return i[distances < radius], j[distances < radius], distances[distances < radius]


def least_spacing(points, at_most):
    i, j, distances = near_pairs(points, points, at_most)
    return distances[i != j].min(initial=at_most)


def gap_share(points, probes, radius):
    """The share of the probes that no point is within `radius` of."""
    return 1 - len(np.unique(near_pairs(probes, points, radius)[0])) / len(probes)


def hexagonal_spacing(area, count):
    return math.sqrt(2 / math.sqrt(3) * area / count)


def path_distances(points, path):
    path = np.array(path, float)
    starts, axes = path[:-1], np.diff(path, axis=0)
    offsets = points[:, None] - starts
    along = np.clip((offsets * axes).sum(2) / (axes * axes).sum(1), 0, 1)
    return np.linalg.norm(offsets - along[..., None] * axes, axis=2).min(1)


def rotated(quaternions, vector):
    axis, w = quaternions[:, :3], quaternions[:, 3:]
    return vector + 2 * np.cross(axis, np.cross(axis, vector) + w * np.asarray(vector))
