"""Calibrated cameras, lidars and poses, against rays that numpy makes and against closed forms."""
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from harness import shapes
from rays.truth import random_rays, table

ROOM = shapes.box([-4, -5, -6], [7, 8, 9])
HALL = shapes.joined(ROOM, shapes.moved(shapes.torus(40, 20, bumps=0.1), 2))
K = np.array([[70, 3, 30.25], [0, 60, 19.5], [0, 0, 1]])
CAMERA = {"intrinsics": K, "width": 64, "height": 48}
LIDAR = {"elevations": [90, 15, 0, -7.5], "azimuths": 300}
EXACT = {"precision": "float64"}


def poses(count, seed=0, offset=0):
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, :3] = Rotation.random(count, random_state=seed).as_matrix()
    matrices[:, :3, 3] = np.random.default_rng(seed).uniform(-3, 3, (count, 3)) + offset
    return matrices


def beams(elevations, azimuths):
    up, turn = np.meshgrid(np.radians(elevations), np.radians(azimuths), indexing="ij")
    return np.stack([np.cos(up) * np.cos(turn), np.cos(up) * np.sin(turn), np.sin(up)],
                    axis=-1).reshape(-1, 3)


def distances_in_room(origin, directions):
    with np.errstate(divide="ignore"):
        walls = np.where(directions >= 0, [7, 8, 9], [-4, -5, -6])
        return np.abs((walls - origin) / directions).min(axis=-1)


@pytest.mark.parametrize("offset", [0, [5e5, 90, 4.6e6]])
def test_each_hit_projects_onto_its_own_pixel(kernel, offset):
    extrinsics = np.linalg.inv(poses(1, offset=offset)[0])
    rows = table(kernel, {"camera": {**CAMERA, "extrinsics": extrinsics}}, **EXACT,
                 mesh=kernel.upload(shapes.moved(HALL, 1, offset)), fields="point,depth")
    seen = rows["point"] @ extrinsics[:3, :3].T + extrinsics[:3, 3]
    assert_allclose(rows["depth"], seen[:, 2], atol=1e-7)
    pixels = np.mgrid[:64, :48].T.reshape(-1, 2)
    assert_allclose((seen @ K.T)[:, :2] / seen[:, 2:], pixels, atol=1e-5)


def test_a_calibrated_camera_is_posed_and_sees_a_wall_at_one_depth(daemon):
    rows = table(daemon, {"camera": CAMERA, "poses": [{}, {"position": [0, 0, 4]}]},
                 mesh=daemon.upload(shapes.ground(200, [-100, -100, 9])), fields="depth")
    assert_allclose(rows["depth"].reshape(2, -1).T, [[9, 5]] * 64 * 48, rtol=1e-6)


@pytest.mark.parametrize("azimuths, degrees", [(300, np.arange(300) * 1.2), (1, [0]),
                                               ([-30, 400, 90], [-30, 40, 90])])
def test_lidar_ranges_in_a_room_from_each_pose(kernel, azimuths, degrees):
    listed, directions = poses(7), beams(LIDAR["elevations"], degrees)
    rows = table(kernel, {"lidar": {**LIDAR, "azimuths": azimuths}, "poses": listed}, **EXACT,
                 mesh=kernel.upload(ROOM)).reshape(7, -1)
    for pose, scan in zip(listed, rows):
        turned = directions @ pose[:3, :3].T
        ranges = distances_in_room(pose[:3, 3], turned)
        assert_allclose(scan["distance"], ranges, atol=1e-8)
        assert_allclose(scan["point"], pose[:3, 3] + ranges[:, None] * turned, atol=1e-8)


def test_a_large_scan_in_tiles_is_that_of_shuffled_rays(kernel):
    mesh, listed = kernel.upload(HALL), poses(5, seed=3)
    lidar = {"elevations": np.linspace(20, -30, 31), "azimuths": 500}
    limits = {"min_distance": 0.5, "max_distance": 9, "fields": "distance,triangle", **EXACT}
    rows = table(kernel, {"lidar": lidar, "poses": listed}, mesh=mesh, **limits)
    directions = beams(lidar["elevations"], np.arange(500) * 0.72)
    rays = np.vstack([np.hstack(np.broadcast_arrays(pose[:3, 3], directions @ pose[:3, :3].T))
                      for pose in listed])
    order = np.random.default_rng(0).permutation(len(rays))
    loose = table(kernel, rays[order], mesh=mesh, **limits)
    assert np.array_equal(rows["triangle"][order], loose["triangle"])
    assert_allclose(rows["distance"][order], loose["distance"], atol=1e-7)
    assert 0.1 < np.isinf(rows["distance"]).mean() < 0.8


@pytest.mark.parametrize("mode", ["closest", "any", "count", "all"])
@pytest.mark.parametrize("end", ["directions", "targets"])
def test_given_rays_are_cast_from_each_pose(daemon, mode, end):
    mesh, listed, rays = daemon.upload(HALL), poses(3, seed=1), random_rays(700, seed=2)
    limits = np.linspace(0, 20, 700)
    forms = [listed[0], {"matrix": listed[1]}, {"elements": listed[2].T.ravel()}]
    rows = table(daemon, {"origins": rays[:, :3], end: rays[:, 3:], "max_distance": limits,
                          "poses": forms}, mesh=mesh, mode=mode, **EXACT)
    origins, ends = (np.vstack([half @ pose[:3, :3].T + moves * pose[:3, 3] for pose in listed])
                     for half, moves in [(rays[:, :3], True), (rays[:, 3:], end == "targets")])
    truth = table(daemon, {"origins": origins, end: ends, "max_distance": np.tile(limits, 3)},
                  mesh=mesh, mode=mode, **EXACT)
    assert rows.dtype == truth.dtype and len(rows) == len(truth) > 0
    for name in rows.dtype.names:
        assert_allclose(rows[name] * 1.0, truth[name] * 1.0, atol=1e-9)


def test_a_row_with_no_value_misses_from_every_pose(daemon):
    reply = daemon.post("/raycast", {"rays": [None, [0, 0, 0, 1, 0, 0]], "poses": [{}, {}]},
                        mesh=daemon.upload(ROOM), fields="distance").ok()
    assert [row.get("distance") for row in reply.json()["hits"]] == [None, 7, None, 7]
    assert "2 rows" in reply.headers["X-Octray-Warnings"]


def test_no_poses_give_no_rows(daemon):
    assert len(table(daemon, {"lidar": LIDAR, "poses": []}, mesh=daemon.upload(ROOM))) == 0


@pytest.mark.parametrize("body, pointer, cause", [
    ({"camera": {**CAMERA, "intrinsics": K.T}}, "/camera/intrinsics", "[fx,skew,cx]"),
    ({"camera": {**CAMERA, "intrinsics": K * [[-1], [1], [1]]}}, "/camera/intrinsics", "focal"),
    ({"camera": {**CAMERA, "intrinsics": K[:2]}}, "/camera/intrinsics", "3 rows"),
    ({"camera": {**CAMERA, "extrinsics": np.diag([2, 2, 2, 1])}}, "/camera/extrinsics", "rigid"),
    ({"camera": {**CAMERA, "extrinsics": poses(1)[0].T}}, "/camera/extrinsics", "last row"),
    ({"camera": {**CAMERA, "fov": 40}}, "/camera/fov", "intrinsics"),
    ({"camera": {"extrinsics": np.eye(4)}}, "/camera/intrinsics", "missing"),
    ({"lidar": {**LIDAR, "elevations": [0, 91]}}, "/lidar/elevations/1", "90"),
    ({"lidar": {**LIDAR, "elevations": []}}, "/lidar/elevations", "at least one"),
    ({"lidar": {**LIDAR, "azimuths": 0}}, "/lidar/azimuths", "1"),
    ({"lidar": LIDAR, "camera": CAMERA}, "/lidar", "camera"),
    ({"lidar": LIDAR, "fields": ["depth"]}, "/fields", "camera"),
    ({"lidar": LIDAR, "poses": [{}, {"scale": 2}]}, "/poses/1", "scales"),
    ({"lidar": LIDAR, "poses": [np.diag([1, 1, -1, 1])]}, "/poses/0", "mirrors"),
])
def test_a_fault_is_named_and_pointed_at(daemon, body, pointer, cause):
    problem = daemon.post("/raycast", body, mesh=daemon.upload(ROOM)).problem(422)
    assert problem["pointer"] == pointer and cause in problem["detail"]


@pytest.mark.parametrize("body", [
    {"lidar": {"elevations": [0] * 9, "azimuths": 2**52}},
    {"camera": {**CAMERA, "width": 2**40, "height": 2**24}},
    {"camera": {**CAMERA, "width": 2**31, "height": 2**32}, "poses": [{}, {}]},
    {"camera": {**CAMERA, "width": 4000, "height": 4000}, "poses": [{}, {}]},
])
def test_too_many_rays_are_refused(daemon, body):
    problem = daemon.post("/raycast", body, mesh=daemon.upload(ROOM)).problem(413)
    assert "--max-rows" in problem["detail"]
