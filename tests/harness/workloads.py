"""Requests of a known weight, for tests of the daemon and not of its answers."""
from typing import Any

import numpy as np

from harness import shapes
from harness.daemon import Endpoint, wait_until
from harness.raw import RawClient


def one_ray(mesh: str) -> Any:
    """Hits the top of the cube at distance 4."""
    return {"mesh": mesh, "rays": [{"origin": [0.25, 0.5, 5], "direction": [0, 0, -1]}]}


def falling_rays(count: int) -> Any:
    """Each hits the top of the cube at a distance of its row number, modulo 100, plus 1."""
    rays = np.tile(np.array([0.25, 0.5, 2, 0, 0, -1], np.float32), (count, 1))
    rays[:, 2] += np.arange(count) % 100
    return rays


def occlusion_inside(mesh: str, rays: int = 4_000_000_000) -> Any:
    """A small body for /occlusion, in the cube, whose answer is 1. By default it takes minutes."""
    return {"mesh": mesh, "samples": rays // 1000, "points": [[0.5, 0.5, 0.5]] * 1000,
            "normals": [[0, 0, 1]] * 1000}


def occupy_queue(daemon: Endpoint) -> RawClient:
    """Starts work that lasts until the client that is returned is closed."""
    before = daemon.metrics()["octray_queue_requests"]
    client = RawClient(daemon).post("/occlusion", occlusion_inside(daemon.upload(shapes.CUBE)))
    wait_until(lambda: daemon.metrics()["octray_queue_requests"] > before)
    return client
