"""The `up` that a file declares is the default for that mesh alone, where it stands."""
import numpy as np
import pytest

from formats.test_3mf import package, part, tetrahedron
from queries.test_preview import preview

Z_UP = package(part(tetrahedron()))
Y, Z = [0, 1, 0], [0, 0, 1]


def targets(daemon):
    mesh = daemon.upload(Z_UP)
    return [({"mesh": mesh}, Z), ({"mesh": mesh, "transform": {"scale": 1}}, Y),
            ({"instances": [{"mesh": mesh}]}, Y)]


@pytest.mark.parametrize("path, options", [
    ("/scatter", lambda up: {"count": 20, "slope": {"min": 170}, "orient": {}, "up": up}),
    ("/raycast", lambda up: {"camera": {"position": [3, 2, 1], "target": [0, 0, 0], "width": 9,
                                        "height": 9, "up": up}})], ids=["scatter", "camera"])
def test_a_query_takes_it_unless_the_mesh_is_placed(daemon, path, options):
    for target, default in targets(daemon):
        unsaid, y, z = (daemon.post(path, {**target, **options(up)}).ok().body
                        for up in (None, Y, Z))
        assert y != z and unsaid == (z if default == Z else y)


def test_a_camera_may_look_along_it(daemon):
    camera = {"position": [0, 0, 5], "target": [0, 0, 0], "width": 9, "height": 9}
    unsaid, y = (daemon.post("/raycast", {"camera": {**camera, "up": up}},
                             mesh=daemon.upload(Z_UP)).ok().body for up in (None, Y))
    assert unsaid == y


def test_a_preview_takes_it(daemon):
    unsaid = preview(daemon, Z_UP, width=32)
    assert np.array_equal(unsaid, preview(daemon, Z_UP, width=32, up="z"))
    assert not np.array_equal(unsaid, preview(daemon, Z_UP, width=32, up="y"))
