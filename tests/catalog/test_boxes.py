"""GET /meshes/{id}/octree."""
import numpy as np
import pytest

from harness import shapes
from harness.daemon import Daemon


def boxes_at(daemon, mesh, depth):
    reply = daemon.get(f"/meshes/{mesh}/octree", depth=depth).ok().json()
    assert reply["depth"] == depth
    return np.array([[box["min"], box["max"]] for box in reply["boxes"]])


@pytest.mark.parametrize("scale, offset", [(1, 0), (1e-6, 0), (50, [500000, 5400000, 0])])
def test_the_boxes_at_each_depth_cover_the_surface_ever_more_tightly(daemon, scale, offset):
    ring = shapes.moved(shapes.torus(40, 20), scale, offset)
    summary = daemon.post("/meshes", ring).ok().json()
    points = np.vstack([ring["vertices"], ring["vertices"][ring["triangles"]].mean(axis=1)])
    levels = [boxes_at(daemon, summary["id"], depth)
              for depth in range(summary["octree"]["depth"] + 1)]
    assert levels[0].tolist() == [[summary["bounds"]["min"], summary["bounds"]["max"]]]

    slack = 1e-6 * scale
    for upper, lower in zip(levels, levels[1:]):
        assert len(upper) < len(lower) <= 8 * len(upper)
        inside = (lower[:, None, 0] - slack <= points) & (points <= lower[:, None, 1] + slack)
        assert inside.all(axis=2).any(axis=0).all()
    volumes = [np.prod(level[:, 1] - level[:, 0], axis=1).sum() for level in levels]
    assert volumes[-1] < volumes[0] / 2
    assert len(levels[-1]) == summary["octree"]["leaves"]
    assert np.array_equal(boxes_at(daemon, summary["id"], 1000), levels[-1])


def test_boxes_count_as_rows():
    with Daemon("--max-rows", 8) as daemon:
        path = f"/meshes/{daemon.upload(shapes.torus(40, 20))}/octree"
        assert daemon.get(path).ok().json()["depth"] == 1
        assert "--max-rows" in daemon.get(path, depth=2).problem(413)["detail"]
