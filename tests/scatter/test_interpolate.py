"""POST /interpolate."""
import numpy as np
import pytest

from harness.shapes import CUBE, SLANT, SQUARE
from scatter.truth import FAR_HILLS, HILLS, SHEAR, corners


def test_weights_are_divided_by_their_sum(daemon):
    body = {"mesh": daemon.upload(SQUARE), "triangles": [0, 1, 1],
            "barycentrics": [[1, 1, 2], [0, 0, 1e-200], [2, 2, 0]]}
    assert daemon.post("/interpolate", body).ok().json() == {"points": [
        {"point": point, "normal": [0, 0, 1]}
        for point in ([0.75, 0.5, 0], [0, 1, 0], [0.5, 0.5, 0])]}


@pytest.mark.parametrize("amount", [{"count": 9000}, {"density": 9}], ids=str)
@pytest.mark.parametrize("mesh, transform", [(HILLS, SHEAR), (FAR_HILLS, {})])
def test_a_scatter_gets_its_own_points_back(daemon, scatter, mesh, transform, amount):
    got = scatter(mesh, transform=transform, **amount)
    options = {"mesh": daemon.upload(mesh), "transform": transform, "format": "npy",
               "precision": "float64"}
    for body in ({"triangles": got["triangle"], "barycentrics": got["barycentric"]}, got.rows,
                 np.column_stack([got["triangle"], got["barycentric"]])):
        back = daemon.post("/interpolate", body, **options).ok().array()
        assert np.array_equal(back, got[["point", "normal"]])


def test_a_json_reply_carries_over_to_a_deformed_copy(daemon, ask):
    rows = ask(HILLS, count=200, orient={}).ok().json()["points"]
    bent = {**HILLS, "vertices": HILLS["vertices"] + np.sin(HILLS["vertices"][:, ::-1])}
    back = daemon.post("/interpolate", {"mesh": daemon.upload(bent), "points": rows}).ok().json()
    expected = [row["barycentric"] @ corners(bent)[row["triangle"]] for row in rows]
    assert np.allclose([row["point"] for row in back["points"]], expected, atol=1e-5)


def test_rows_on_a_scene_name_their_instance(daemon, scatter):
    scene = [(CUBE, SHEAR), (SLANT, {"scale": 5})]
    got = scatter(scene, count=100)
    body = {"instances": [{"mesh": daemon.upload(mesh), "transform": at} for mesh, at in scene],
            "triangles": got["triangle"], "barycentrics": got["barycentric"], "format": "npy"}
    back = daemon.post("/interpolate", {**body, "instance": got["instance"]}).ok().array()
    assert np.array_equal(back["point"], got["point"])
    assert daemon.post("/interpolate", body).problem(422)["pointer"] == "/instance"


def test_no_rows_give_an_empty_table(daemon):
    body = {"mesh": daemon.upload(SQUARE), "triangles": [], "barycentrics": []}
    assert daemon.post("/interpolate", body).ok().json() == {"points": []}


@pytest.mark.parametrize("change, pointer", [
    ({"triangles": [0, 2]}, "/triangles/1"),
    ({"triangles": [0, -1]}, "/triangles/1"),
    ({"triangles": [0.5, 1]}, "/triangles/0"),
    ({"triangles": [0, 1, 1]}, "/barycentrics"),
    ({"triangles": None}, "/triangles"),
    ({"triangles": None, "barycentrics": None}, "/triangles"),
    ({"barycentrics": [[1, 1, 1], [0, 0, 0]]}, "/barycentrics/1"),
    ({"barycentrics": [[2, -0.5, 1], [1, 1, 1]]}, "/barycentrics/0"),
    ({"barycentrics": [[1, 1, 1], [1, 1]]}, "/barycentrics/1"),
    ({"instance": [0, 1]}, "/instance/1"),
], ids=str)
def test_a_wrong_row_is_pointed_at(daemon, change, pointer):
    body = {"mesh": daemon.upload(SQUARE), "triangles": [0, 1], "barycentrics": [[1, 1, 1]] * 2}
    assert daemon.post("/interpolate", {**body, **change}).problem(422)["pointer"] == pointer
