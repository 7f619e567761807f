"""The fields of a row that lies on the surface, here as /nearest gives them."""
import numpy as np
import pytest
from numpy.testing import assert_allclose

from harness import shapes
from harness.shapes import CUBE, SQUARE

SHEAR = np.array([[-2, 1, 0, 5], [0, 0.5, 0.3, -1], [0.2, 0, 1, 2], [0, 0, 0, 1]])
SQUARE_OBJ = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"


def describe(daemon, mesh, points, fields, **options):
    return daemon.post("/nearest", np.asarray(points, float), mesh=daemon.upload(mesh),
                       fields=fields, format="npy", precision="float64", **options).ok().array()


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.mark.parametrize("matrix", [np.eye(4), SHEAR])
def test_every_field_follows_from_the_triangle_and_its_weights(daemon, matrix):
    random = np.random.default_rng(1)
    ring = shapes.torus(12, 8, bumps=0.1)
    given = {"normals": random.normal(size=(96, 3)), "uvs": random.random((96, 2)),
             "colors": random.random((96, 4))}
    points = random.uniform(-1.5, 1.5, (300, 3)) @ matrix[:3, :3].T + matrix[:3, 3]
    rows = describe(daemon, {**ring, **given}, points,
                    "point,normal,smooth_normal,triangle,face,vertices,barycentric,uv,color",
                    transform={"matrix": matrix})

    def blend(values):
        return np.einsum("ij,ijk->ik", rows["barycentric"], values[rows["vertices"]])

    def to_world(normals):
        return unit(normals @ np.linalg.inv(matrix[:3, :3]))

    assert (rows["vertices"] == ring["triangles"][rows["triangle"]]).all()
    assert (rows["face"] == rows["triangle"]).all() and (rows["barycentric"] >= 0).all()
    a, b, c = ring["vertices"][rows["vertices"].T]
    assert_allclose(rows["point"], blend(ring["vertices"]) @ matrix[:3, :3].T + matrix[:3, 3],
                    atol=1e-14)
    assert_allclose(rows["normal"], to_world(np.cross(b - a, c - a)), atol=1e-14)
    assert_allclose(rows["smooth_normal"], to_world(blend(unit(given["normals"]))), atol=1e-5)
    assert_allclose(rows["uv"], blend(given["uvs"]), atol=1e-7)
    assert_allclose(rows["color"], blend(given["colors"]), atol=1e-7)


def test_smooth_normals_do_not_show_how_faces_were_cut(daemon):
    outward = 2 * np.array(CUBE["vertices"]) - 1
    rows = describe(daemon, CUBE, 0.5 + outward, "smooth_normal")
    assert_allclose(rows["smooth_normal"], unit(outward))


def test_the_two_faces_of_a_sheet_do_not_cancel(daemon):
    sheet = {**SQUARE, "triangles": SQUARE["triangles"] + [[0, 2, 1], [0, 3, 2]]}
    rows = describe(daemon, sheet, [[0.75, 0.25, 1]], "smooth_normal")
    assert rows["smooth_normal"].tolist() == [[0, 0, 1]]


def test_a_seam_gives_each_side_its_own_uv(daemon):
    obj = SQUARE_OBJ + "vt 0 0\nvt 1 0\nvt 1 1\nvt 0.5 0.5\nf 1/1 2/2 3/3\nf 1/4 3/4 4/4\n"
    rows = describe(daemon, obj, [[0.75, 0.25, 1], [0.25, 0.75, 1]], "uv")
    assert rows["uv"].tolist() == [[0.75, 0.25], [0.5, 0.5]]


def test_a_face_without_values_in_a_file_that_has_some(daemon):
    obj = SQUARE_OBJ + "vt 0.5 0.5\nvn 0 0 2\nf 1 2 3\ng lid\nf 1/1/1 3/1/1 4/1/1\n"
    bare, full = describe(daemon, obj, [[0.75, 0.25, 1], [0.25, 0.75, 1]], "uv,smooth_normal,group")
    assert np.isnan(bare["uv"]).all() and full["uv"].tolist() == [0.5, 0.5]
    assert bare["smooth_normal"].tolist() == full["smooth_normal"].tolist() == [0, 0, 1]
    assert (bare["group"], full["group"]) == (-1, 0)


@pytest.mark.parametrize("field", ["uv", "color"])
def test_a_mesh_with_none_is_refused(daemon, field):
    reply = daemon.post("/nearest", {"mesh": daemon.upload(SQUARE), "points": [[0, 0, 0]],
                                     "fields": [field]})
    assert field in reply.problem(422)["detail"]
