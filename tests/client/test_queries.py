"""Arrays in and tables out, against answers that can be worked out by hand."""
import numpy as np
import pytest

import octray
from harness import shapes

DOWN = [0, 0, -1]


@pytest.fixture
def square(client):
    return client.upload(shapes.SQUARE)


def test_a_hit_and_a_miss(square):
    hit, miss = square.raycast([[0.75, 0.25, 5], [2, 2, 5]], DOWN)
    assert (hit["distance"], hit["triangle"], hit["point"].tolist()) == (5, 0, [0.75, 0.25, 0])
    assert (miss["distance"], miss["triangle"]) == (np.inf, -1) and np.isnan(miss["point"]).all()


@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f4", "<f8", "<i8"])
def test_the_result_has_the_shape_of_the_input(square, dtype):
    heights = np.arange(1, 13).reshape(3, 4)
    origins = (heights[..., None] * [0, 0, 1]).astype(dtype)
    rays = np.concatenate([origins, np.broadcast_to(DOWN, origins.shape)], axis=-1).astype(dtype)
    for hits in (square.raycast(origins, DOWN), square.raycast(rays),
                 square.raycast(origins, targets=[0, 0, -1]), square.nearest(origins)):
        assert hits["distance"].tolist() == heights.tolist() and hits.flags.writeable
    strided = square.raycast(origins[::-1, ::2], DOWN)
    assert strided["distance"].tolist() == heights[::-1, ::2].tolist()


def test_an_empty_batch_gives_an_empty_table(square):
    for table in (square.raycast([], []), square.raycast(np.empty((0, 3)), DOWN),
                  square.nearest([]), square.interpolate([], []), square.scatter(0)):
        assert table["point"].shape == (0, 3)
    assert square.occlusion([], [])["occlusion"].shape == (0,)


def test_distances_may_be_for_all_rays_or_for_each(square):
    origins = [[0.5, 0.25, 2]] * 3
    for limits, expected in [(dict(max_distance=[1, 2, np.inf]), [False, True, True]),
                             (dict(min_distance=np.array([1, 2, 3])), [True, True, False]),
                             (dict(max_distance=np.float32(1.5)), [False] * 3),
                             (dict(max_distance=np.inf), [True] * 3)]:
        assert square.raycast(origins, DOWN, mode="any", **limits)["hit"].tolist() == expected


def test_a_camera_gives_an_image(square):
    camera = {"position": [1, 1, 3], "target": [1, 1, 0], "ortho_height": 2, "width": 4,
              "height": 2}
    np.testing.assert_array_equal(square.raycast(camera=camera, fields="depth")["depth"],
                                  [[np.nan] * 4, [np.nan, 3, np.nan, np.nan]])


def test_a_transform_is_parts_or_a_matrix(square):
    matrix = np.diag([2.0, 2, 2, 1])
    matrix[2, 3] = 1e20
    for transform in (matrix, matrix.tolist(), {"scale": 2, "position": matrix[:3, 3]},
                      {"elements": matrix.T.ravel()}):
        spot = square.interpolate(0, [0, 0, 1], transform=transform)
        assert spot["point"].tolist() == [[2, 2, 1e20]]


def test_fields_and_precision_shape_the_table(square):
    hits = square.raycast([0, 0, 1], DOWN, fields=("triangle", "distance"), precision="float64")
    assert hits.dtype == np.dtype([("triangle", "<i4"), ("distance", "<f8")])


def test_a_scatter_is_the_servers_own(daemon, square):
    options = dict(seed=2 ** 63 + 1, avoid=[{"point": np.zeros(3), "radius": np.float32(0.5)}],
                   weights={"triangle": np.array([1, 0])}, orient={"yaw": (0, 360)})
    direct = daemon.post("/scatter", dict(options, mesh=square.id, count=50, format="npy")).array()
    assert square.scatter(np.int64(50), **options).tobytes() == direct.tobytes()


def test_a_mask_serves_as_weights(square):
    assert set(square.scatter(20, weights={"triangle": np.array([False, True])})["triangle"]) == {1}


def test_a_short_scatter_warns_at_the_callers_line(square):
    with pytest.warns(octray.ServerWarning) as caught:
        assert len(square.scatter(100, min_distance=2)) == 1
    assert caught[0].filename == __file__


def test_a_scatter_carries_over_to_a_deformed_scene(client, square):
    floors = [square, (square, {"position": [0, 0, 1]})]
    points = client.create_scene(floors).scatter(30)
    moved = client.compose(floors).interpolate(points["triangle"], points["barycentric"],
                                               instances=points["instance"], transform={"scale": 2})
    assert moved["point"] == pytest.approx(2 * points["point"], abs=1e-6)


def test_placed_meshes_make_the_scene_that_the_server_would(daemon, client, square):
    points = square.scatter(5, orient={"yaw": [0, 360], "scale": [1, 2]}, precision="float64")
    direct = daemon.post("/scenes", points, mesh=square.id).ok().json()
    assert client.create_scene(octray.place(square, points)).id == direct["id"]


def test_directions_and_exclusions_reach_occlusion(client, square):
    floors = client.compose([square.id, (square, {"position": [0, 0, 1]})])
    sun = dict(directions=[[0, 0, 1], [1, 0, 1], [0, 0, -1]], weights=[1, 2, 4])
    for exclude, blocked in [(None, 5 / 7), ({"instances": [1]}, 4 / 7)]:
        result = floors.occlusion([0.75, 0.25, 0], [0, 0, 1], exclude=exclude, **sun)
        assert result["occlusion"] == pytest.approx([blocked])


def test_options_too_long_for_a_url_still_work(client, square):
    stack = [(square, {"position": [0, 0, -level]}) for level in range(500)]
    origins = np.random.default_rng(1).uniform(-0.2, 1.2, (40, 3)).astype(np.float32)
    limits = [np.inf, 9] * 20
    loose, stored = (scene.raycast(origins, DOWN, max_distance=limits, mode="all")
                     for scene in (client.compose(stack), client.create_scene(stack)))
    assert len(stored) > 500 and loose.tobytes() == stored.tobytes()


@pytest.mark.parametrize("arguments, kind, message", [
    (dict(), TypeError, "origins, a camera or a lidar"),
    (dict(origins=[0, 0, 1]), ValueError, "directions or targets"),
    (dict(origins=np.zeros((3, 5)), directions=DOWN), ValueError, r"3 numbers.*\(3, 5\)"),
    (dict(origins=np.zeros((4, 3)), directions=[DOWN] * 2), ValueError, "do not match"),
    (dict(origins=[1j, 0, 0], directions=DOWN), TypeError, "real numbers"),
    (dict(origins=DOWN, directions=DOWN, fields=["distanse"]), octray.Error, '"distance"'),
    (dict(origins=DOWN, directions=DOWN, targets=DOWN), octray.Error, "target"),
])
def test_wrong_rays_are_explained(square, arguments, kind, message):
    with pytest.raises(kind, match=message):
        square.raycast(**arguments)
