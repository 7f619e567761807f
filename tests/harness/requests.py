"""Requests of a known weight, for tests of the daemon and not of its answers."""
from typing import Any

import numpy as np


def one_ray(mesh: str) -> Any:
    """Hits the top of the cube at distance 4."""
    return {"mesh": mesh, "rays": [{"origin": [0.25, 0.5, 5], "direction": [0, 0, -1]}]}


def falling_rays(count: int) -> Any:
    """Each hits the top of the cube at a distance of its row number, modulo 100, plus 1."""
    rays = np.tile(np.array([0.25, 0.5, 2, 0, 0, -1], np.float32), (count, 1))
    rays[:, 2] += np.arange(count) % 100
    return rays


def occlusion_inside(mesh: str, points: int = 900_000) -> Any:
    """A small body for /occlusion that casts 4,096 rays a point. By default it takes minutes."""
    return {"mesh": mesh, "samples": 4096, "points": [[0.5, 0.5, 0.5]] * points}
