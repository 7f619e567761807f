"""Poses, grids and sun flags come back in their own shapes, however the job was split."""
import numpy as np
import pytest

import octray
from harness import shapes
from harness.daemon import Daemon

RING = shapes.torus(12, 8, bumps=0.1)
LIDAR = {"elevations": np.array([10, 0, -10]), "azimuths": 20}
CAMERA = {"intrinsics": np.array([[4, 0, 3], [0, 4, 2], [0, 0, 1]]), "width": 7, "height": 5}
POSES = np.tile(np.eye(4), (2, 6, 1, 1))
POSES[..., :3, 3] = np.random.default_rng(0).uniform(-1, 1, (2, 6, 3))
RAYS = np.random.default_rng(1).normal(size=(4, 9, 6))
GRID = {"min": [-2, -1, -2], "max": [2, 1, 2], "shape": [5, 11, 13]}


@pytest.fixture(scope="module")
def small():
    with Daemon("--max-rows", 100) as daemon, octray.Client(daemon.url) as client:
        yield client.upload(RING)


@pytest.mark.parametrize("mode", ["closest", "all"])
@pytest.mark.parametrize("rays, plain, shape", [
    ({"lidar": LIDAR}, {"lidar": LIDAR}, (3, 20)), ({"camera": CAMERA}, {"camera": CAMERA}, (5, 7)),
    ({"origins": RAYS}, {"rays": RAYS.reshape(-1, 6)}, (4, 9))])
def test_poses_lead_the_shape(daemon, small, rays, plain, shape, mode):
    whole = daemon.post("/raycast", {**plain, "poses": POSES.reshape(-1, 4, 4)}, mode=mode,
                        mesh=daemon.upload(RING), format="npy").ok().array()
    split = small.raycast(**rays, poses=POSES, mode=mode)
    assert split.shape == ((2, 6, *shape) if mode == "closest" else whole.shape)
    assert split.tobytes() == whole.tobytes() and np.isfinite(split["distance"]).any()


def test_poses_may_be_transforms_or_just_one(small):
    listed = [{"position": pose[:3, 3]} for pose in POSES[0]]
    scans = small.raycast(lidar=LIDAR, poses=POSES[0])
    assert small.raycast(lidar=LIDAR, poses=listed).tobytes() == scans.tobytes()
    for one in (listed[2], POSES[0, 2]):
        scan = small.raycast(lidar=LIDAR, poses=one)
        assert scan.shape == (3, 20) and scan.tobytes() == scans[2].tobytes()
    assert small.raycast(lidar=LIDAR, poses=[]).shape == (0, 3, 20)


def test_a_bad_pose_is_counted_from_the_first(small):
    poses = POSES.reshape(-1, 4, 4).copy()
    poses[9, 0, 0] = 2
    with pytest.raises(octray.Error, match="pose 9 .*rigid"):
        small.raycast(lidar=LIDAR, poses=poses)
    with pytest.raises(octray.Error, match=r"poses\[9\].*rigid"):
        small.raycast(lidar=LIDAR, poses=[{"matrix": pose} for pose in poses])


def test_a_grid_has_its_shape(daemon, small):
    whole = daemon.post("/nearest", {"grid": GRID, "truncate": 0.3}, mesh=daemon.upload(RING),
                        format="npy").ok().array()
    split = small.nearest(grid=GRID, truncate=0.3)
    assert split.shape == (5, 11, 13) and split.tobytes() == whole.tobytes()


def test_large_jobs_report_their_progress(daemon):
    reports = []
    with octray.Client(daemon.url, progress=lambda *report: reports.append(report)) as client:
        square = client.upload(shapes.SQUARE)
        square.raycast(lidar={"elevations": [0], "azimuths": 50_000}, poses=POSES, mode="any")
        square.nearest(grid={**GRID, "shape": [60, 100, 100]}, fields="hit")
    for label in ("raycast", "nearest"):
        done = [done for name, done, total in reports if (name, total) == (label, 600_000)]
        assert len(set(done)) > 2 and done == sorted(done) and done[-1] == 600_000


@pytest.mark.parametrize("fields", ["visible", ["occlusion", "visible"]])
def test_visible_has_a_flag_for_each_point_and_direction(small, fields):
    points, normals, suns = RAYS[..., :3], RAYS[..., 3:], RAYS.reshape(-1, 3)[:13]
    flags = small.occlusion(points, normals, directions=suns, fields=fields)["visible"]
    hit = small.raycast(points[..., None, :], suns, mode="any")["hit"]
    assert flags.dtype == bool and np.array_equal(flags, ~hit & (normals @ suns.T >= 0))


@pytest.mark.parametrize("count", [1, 15])
def test_meshes_deform_beside_a_stored_scene(client, count):
    square = client.upload(shapes.SQUARE)
    lifted = [(square, None, np.add(shapes.SQUARE["vertices"], [0, 0, z], dtype="f4"))
              for z in range(1, count + 1)]
    frame = client.compose(lifted, scene=client.create_scene([square]))
    crossings = frame.raycast([0.75, 0.25, -1], [0, 0, 1], mode="all")
    assert np.array_equal(crossings["distance"], crossings["instance"] + 1)
    assert len(crossings) == count + 1
