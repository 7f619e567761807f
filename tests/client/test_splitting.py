"""A batch past the server's limits gives what a larger server gives in one request."""
import numpy as np
import pytest

import octray
from harness import shapes
from harness.daemon import Daemon

TORUS = shapes.torus(12, 8, bumps=0.1)
TORUS["vertices"] = np.vstack([TORUS["vertices"], [5, 5, 5]])  # which has no normal
ROWS = np.random.default_rng(8).normal(size=(1001, 6))
POINTS, DIRECTIONS = ROWS[:, :3], ROWS[:, 3:]
STRETCH = {"scale": [1, 2, 3], "rotation": [0.5, 0.1, 0.7, 0.5]}


@pytest.fixture(scope="module", params=[("--max-rows", 100, "--max-work", 500),
                                        ("--max-body", 6000)], ids=["rows", "body"])
def small(request):
    with Daemon(*request.param) as daemon, octray.Client(daemon.url) as client:
        yield client.upload(TORUS)


@pytest.mark.parametrize("route, rows, options", [
    ("raycast", dict(origins=POINTS, directions=DIRECTIONS), {}),
    ("raycast", dict(origins=POINTS, directions=DIRECTIONS), dict(mode="all")),
    ("raycast", dict(origins=[0, 0, 0], targets=POINTS), dict(mode="count")),
    ("nearest", dict(points=POINTS), dict(fields=["signed_distance", "point"])),
    ("occlusion", dict(points=POINTS, normals=DIRECTIONS), dict(samples=16)),
    ("occlusion", {}, dict(samples=64)),
    ("occlusion", {}, dict(samples=64, fields=["point", "bent_normal", "occlusion"],
                           transform=STRETCH, precision="float64")),
    ("occlusion", {}, dict(directions=DIRECTIONS[:9], cosine=True)),
    ("occlusion", {}, dict(samples=4, fields=["color"])),
    ("interpolate", dict(triangles=np.arange(1001) % 192, barycentrics=abs(POINTS)), {}),
])
def test_splitting_changes_no_bit(daemon, client, small, route, rows, options):
    request = dict(mesh=client.upload(TORUS).id, format="npy", **rows, **options)
    whole = daemon.post(f"/{route}", request).ok().array()
    split = getattr(small, route)(**rows, **options)
    assert split.dtype == whole.dtype and split.tobytes() == whole.tobytes()


def test_a_batch_that_runs_out_of_time_is_halved(relay, relayed):
    mesh = relayed.upload(TORUS)
    whole = mesh.nearest(POINTS)
    relay.passages.clear()
    relay.faults.append((504, {}))
    assert mesh.nearest(POINTS).tobytes() == whole.tobytes() and len(relay.passages) == 3


def test_a_fault_is_placed_in_the_whole_batch(small):
    directions = DIRECTIONS.copy()
    directions[777] = 0
    with pytest.raises(octray.Error, match=r"\b777\b"):
        small.raycast(POINTS, directions)
    with pytest.raises(octray.Error, match=r"\b777\b"):
        small.occlusion(POINTS, directions, samples=1)


def test_a_row_that_can_never_fit_raises_the_limit(client):
    with pytest.raises(octray.Error, match="--max-work"):
        client.upload(TORUS).occlusion(POINTS, DIRECTIONS, samples=10 ** 12)


def test_progress_counts_up_to_the_total():
    reports = []
    with Daemon("--max-rows", 300) as daemon:
        with octray.Client(daemon.url, progress=lambda *report: reports.append(report)) as client:
            mesh = client.upload(TORUS)
            mesh.nearest(POINTS)
            size = len(mesh.download())
    assert reports == [("upload", size, size),
                       *(("nearest", done, 1001) for done in (251, 502, 753, 1001))]


@pytest.mark.parametrize("quiet_seconds, shown", [(0, True), (1000, False)])
def test_only_slow_work_draws_a_bar(monkeypatch, capsys, quiet_seconds, shown):
    monkeypatch.setattr("octray._progress.QUIET_SECONDS", quiet_seconds)
    with Daemon("--max-rows", 300) as daemon, octray.Client(daemon.url, progress=True) as client:
        client.upload(TORUS).nearest(POINTS)
    assert ("nearest: 100%" in capsys.readouterr().err) == shown


@pytest.mark.parametrize("mode", ["closest", "all"])
def test_slices_that_go_side_by_side_join_in_order(daemon, client, monkeypatch, mode):
    monkeypatch.setattr("octray._batch.ROWS_PER_REQUEST", 1)
    mesh = client.upload(TORUS)
    whole = daemon.post("/raycast", ROWS, mesh=mesh.id, format="npy", mode=mode).ok().array()
    assert mesh.raycast(ROWS, mode=mode).tobytes() == whole.tobytes()


def test_crossings_join_when_the_first_slices_have_one_for_each_ray(client, monkeypatch):
    monkeypatch.setattr("octray._batch.ROWS_PER_REQUEST", 1)
    square = client.upload(shapes.SQUARE)
    origins = np.tile([0.5, 0.25, 1], (1000, 1))
    origins[700:900] = 9
    crossings = square.raycast(origins, [0, 0, -1], mode="all")
    assert crossings["ray"].tolist() == [*range(700), *range(900, 1000)]


def test_rows_with_no_value_are_counted_over_all_slices(small):
    points = POINTS.copy()
    points[::100] = np.nan
    with pytest.warns(octray.ServerWarning, match="^11 rows have no value") as caught:
        small.nearest(points)
    assert [warning.filename for warning in caught] == [__file__]
