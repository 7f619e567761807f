"""Distance grids, against closed forms and against the same points given one by one."""
import numpy as np
import pytest
from numpy.testing import assert_allclose

from harness import shapes

GRID = {"min": [-1.6, -0.75, -1.5], "max": [1.5, 0.8, 1.7], "shape": [29, 18, 33]}
RING = shapes.torus(40, 20, bumps=0.1)
CENTRES = RING["vertices"][RING["triangles"]].mean(axis=1)
MESHES = {
    "closed": RING,
    "holed": {**RING, "triangles": RING["triangles"][np.sin(5 * CENTRES).prod(axis=1) < 0.3]},
    "halved": {**RING, "triangles": RING["triangles"][CENTRES[:, 0] < 0.2]},
    "overlapping": shapes.joined(RING, shapes.box([0, -0.5, 0], [1.4, 0.6, 1.4])),
    "soup": shapes.soup(200, 0.5, seed=1),
}


def points_of(grid):
    axes = map(np.linspace, grid["min"], grid["max"], grid["shape"])
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)


def nearest(daemon, mesh, body, **options):
    return daemon.post("/nearest", body, mesh=daemon.upload(mesh), format="npy",
                       precision="float64", **options).ok().array()


@pytest.mark.parametrize("truncate", [None, 0.05])
def test_the_field_of_a_box(daemon, truncate):
    half = np.array([1, 0.5, 1.25])
    beyond = np.abs(points_of(GRID)) - half
    truth = np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(axis=1), 0)
    rows = nearest(daemon, shapes.box(-half, half), {"grid": GRID, "truncate": truncate},
                   fields="hit,signed_distance")
    assert rows["hit"].all()
    assert_allclose(rows["signed_distance"], np.clip(truth, -(truncate or 9), truncate or 9),
                    atol=1e-12)


@pytest.mark.parametrize("name", MESHES)
@pytest.mark.parametrize("transform", [{}, {"scale": [1, 2, -0.7], "rotation": [1, 2, 3, 9]}])
def test_a_grid_gives_what_its_points_give(daemon, name, transform):
    options = {"transform": transform, "fields": "signed_distance,inside,point,triangle"}
    rows = nearest(daemon, MESHES[name], {"grid": GRID}, **options)
    assert rows.tobytes() == nearest(daemon, MESHES[name], points_of(GRID), **options).tobytes()
    band = nearest(daemon, MESHES[name], {"grid": GRID, "truncate": 0.1}, transform=transform,
                   fields="signed_distance")
    assert np.array_equal(band["signed_distance"], np.clip(rows["signed_distance"], -0.1, 0.1))
    assert name == "soup" or 0.02 < rows["inside"].mean() < 0.5


def test_a_fine_grid_at_map_coordinates_over_vast_ground(daemon):
    place = np.array([5e5, 4.6e6, 90])
    site = shapes.joined(shapes.moved(RING, 1, place), shapes.ground(1e9, [-4e8, -5e8, 89.9]))
    grid = {**GRID, "min": place - 0.1, "max": place + [1e-7, 1, 0.3]}
    rows = nearest(daemon, site, {"grid": grid})
    assert rows["hit"].all() and rows.tobytes() == nearest(daemon, site, points_of(grid)).tobytes()


def test_truncation_leaves_other_fields_and_misses_as_they_are(daemon):
    points = [[0.5, 0.5, 0.4], [0.5, 0.5, 3], [0, 0, 9], None]
    rows = nearest(daemon, shapes.CUBE, {"points": points, "truncate": 0.1, "max_distance": 5})
    assert_allclose(rows["distance"], [0.4, 2, np.inf, np.inf])
    assert_allclose(rows["signed_distance"], [-0.1, 0.1, np.nan, np.nan])


def test_a_slice_and_a_range(daemon):
    plane = {**GRID, "shape": [7, 1, 5]}
    whole = nearest(daemon, RING, points_of(plane))
    assert nearest(daemon, RING, {"grid": plane}).tobytes() == whole.tobytes()
    assert nearest(daemon, RING, {"grid": plane}, range=[8, 20]).tobytes() == whole[8:28].tobytes()


@pytest.mark.parametrize("body, pointer", [
    ({"grid": {**GRID, "shape": [2, 2]}}, "/grid/shape"),
    ({"grid": {**GRID, "shape": [2, 0, 2]}}, "/grid/shape/1"),
    ({"grid": {**GRID, "min": [9, 0, 0]}}, "/grid/min"),
    ({"grid": {**GRID, "max": None}}, "/grid/max"),
    ({"grid": GRID, "points": [[0, 0, 0]]}, "/points"),
    ({"grid": GRID, "range": [0, 10**6]}, "/range"),
    ({"grid": GRID, "truncate": 0}, "/truncate"),
    ({"grid": GRID, "truncate": 1, "fields": ["distance"]}, "/truncate"),
])
def test_a_fault_is_pointed_at(daemon, body, pointer):
    problem = daemon.post("/nearest", body, mesh=daemon.upload(RING)).problem(422)
    assert problem["pointer"] == pointer


@pytest.mark.parametrize("side", [1000, 2**22, 2**53])
def test_a_vast_grid_is_refused(daemon, side):
    daemon.post("/nearest", {"grid": {**GRID, "shape": [side] * 3}},
                mesh=daemon.upload(RING)).problem(413)
