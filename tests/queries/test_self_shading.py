"""Occlusion where parts meet, and on facets that stand for a curved surface."""
import numpy as np
from numpy.testing import assert_allclose

import octray
from harness import shapes
from harness.shapes import box, joined

# The walls go into both the slab and the roof.
HUT = joined(box([-1, -0.05, -1], [1, 2.05, 1]), box([-1.1, -0.2, -1.1], [1.1, 0, 1.1]),
             box([-1.4, 2, -1.4], [1.4, 2.2, 1.4]))


def ask(daemon, route, **options):
    return daemon.post(route, {"format": "npy", **options}).ok().array()


def test_a_buried_vertex_takes_the_value_of_the_surface_that_shows(daemon):
    mesh = daemon.upload(HUT)
    spots = ask(daemon, "/scatter", mesh=mesh, count=2000, height=[0.001, 1.999])
    walls = ask(daemon, "/occlusion", mesh=mesh, points=spots["point"], normals=spots["normal"])
    baked = ask(daemon, "/occlusion", mesh=mesh)["occlusion"]
    assert_allclose(baked[:8], walls["occlusion"].mean(), atol=0.07)
    assert_allclose(baked[:8].mean(), walls["occlusion"].mean(), atol=0.02)
    with octray.Client(daemon.url) as client:
        assert (client.upload(HUT).occlusion()["occlusion"] == baked).all()


def test_a_part_that_shows_nowhere_stays_dark(daemon):
    mesh = daemon.upload(joined(box([1, 1, 1], [2, 2, 2]), box([0, 0, 0], [3, 3, 3])))
    assert ask(daemon, "/occlusion", mesh=mesh)["occlusion"].tolist() == [1] * 8 + [0] * 8


def test_ranges_add_up_to_the_whole_bake(daemon):
    mesh = daemon.upload(HUT)
    parts = [ask(daemon, "/occlusion", mesh=mesh, range=pair) for pair in ([0, 5], [5, 19])]
    assert (np.concatenate(parts) == ask(daemon, "/occlusion", mesh=mesh)).all()
    problem = daemon.post("/occlusion", {"mesh": mesh, "range": [20, 5]}).problem(422)
    assert problem["pointer"].startswith("/range")


def test_a_convex_mesh_does_not_shade_itself_under_smooth_normals(daemon):
    mesh = daemon.upload(shapes.ball(8, 6))
    spots = ask(daemon, "/scatter", mesh=mesh, count=2000, fields=["point", "smooth_normal"])
    sensors = {"mesh": mesh, "points": spots["point"], "normals": spots["smooth_normal"]}
    assert ask(daemon, "/occlusion", **sensors)["occlusion"].max() == 0
    sun = [0.3, 0.5, 0.8]
    shaded = ask(daemon, "/occlusion", **sensors, directions=[sun])["occlusion"]
    assert (shaded == (spots["smooth_normal"] @ sun < 0)).all()
