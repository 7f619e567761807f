"""GET /meshes/{id}/model.glb: geometry and names."""
import numpy as np
import pytest

from export.glb import exported
from formats.bundles import zipped
from formats.writers import Gltf, as_obj, ply
from harness import shapes
from harness.colors import to_linear

CORNERS = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"


def triangles_of(mesh):
    return np.asarray(mesh["vertices"], float)[np.asarray(mesh["triangles"])]


def outline(glb):
    """Each node's name, its mesh's name, and the names of that mesh's materials."""
    meshes = glb.json["meshes"]
    return [(node.get("name"), meshes[node["mesh"]].get("name"),
             [glb.material(each).get("name") for each in meshes[node["mesh"]]["primitives"]])
            for node in glb.json["nodes"] if "mesh" in node]


def test_a_mesh_keeps_its_triangles_and_shares_its_vertices(daemon):
    mesh = shapes.torus(24, 12)
    reply = daemon.get(f"/meshes/{daemon.upload(mesh)}/model.glb").ok()
    assert reply.headers["Content-Type"] == "model/gltf-binary"
    glb = exported(daemon, mesh)
    assert glb.file == reply.body and not glb.warnings
    assert np.array_equal(glb.world_triangles(), triangles_of(mesh).astype("f4"))
    assert glb.json["accessors"][0]["count"] == len(mesh["vertices"])
    assert glb.three["triangles"] == len(mesh["triangles"])


@pytest.mark.parametrize("count", [65535, 65536])
def test_indices_are_wide_enough(daemon, count):
    vertices = np.random.default_rng(1).random((count, 3)).astype("f4")
    mesh = {"vertices": vertices, "triangles": np.arange(count + -count % 3).reshape(-1, 3) % count}
    assert np.array_equal(exported(daemon, shapes.as_ply(mesh)).world_triangles(),
                          triangles_of(mesh))


@pytest.mark.parametrize("scale, offset", [
    (1, [512345.678, 20, 5412345.678]), (1e50, 0), (1e-50, 0), (1e40, 1e45)])
def test_precision_is_kept_at_any_place_and_size(daemon, scale, offset):
    mesh = shapes.moved(shapes.torus(8, 6), scale, offset)
    errors = exported(daemon, mesh).world_triangles() - triangles_of(mesh)
    assert np.abs(errors).max() < 1e-6 * scale


def test_a_round_trip_keeps_area_and_bounds(daemon):
    mesh = shapes.moved(shapes.torus(20, 10, 0.1), 3, [4e5, 0, -6e6])
    before, after = (daemon.post("/meshes", file).ok().json()
                     for file in (as_obj(mesh), exported(daemon, as_obj(mesh)).file))
    assert after["area"] == pytest.approx(before["area"], 1e-6) and after["oriented"]
    for side in "min", "max":
        assert after["bounds"][side] == pytest.approx(before["bounds"][side], abs=1e-5)


def test_vertices_are_split_only_where_corners_differ(daemon):
    glb = exported(daemon, (CORNERS + "vt 0 0\nvt 0 0\nvt 1 .25\nvn 0 0 5\n"
                            "f 1/1/1 2/1/1 3/1/1\nf 1/2/1 3/3/1 4/1/1\n").encode())
    assert glb.json["accessors"][0]["count"] == 5
    assert glb.corners("TEXCOORD_0")[1].tolist() == [[0, 1], [1, 0.75], [0, 1]]
    assert (glb.corners("NORMAL") == [0, 0, 1]).all()


def test_triangles_without_normals_stay_flat_among_those_with_them(daemon):
    glb = exported(daemon, (CORNERS + "v 0 0 1\nvn 3 0 4\nvn 0 0 0\nf 1//1 2//1 3//1\nf 1 3 4\n"
                            "f 1 4 5\nf 1//2 5//2 2//2\nf 1 1 2\n").encode())
    expected = np.array([[0.6, 0, 0.8], [0, 0, 1], [1, 0, 0], [0, 1, 0]])
    assert np.allclose(glb.corners("NORMAL")[:4], expected[:, None])


def test_vertex_colours_become_linear(daemon):
    colors = np.array([[255, 128, 0, 255], [10, 20, 30, 128], [0, 0, 0, 0]])
    properties = ["float x", "float y", "float z",
                  *(f"uchar {name}" for name in ("red", "green", "blue", "alpha"))]
    file = ply("ascii", ("vertex", properties, np.hstack([np.eye(3, dtype=int), colors]).tolist()),
               ("face", ["list uchar int vertex_indices"], [[[0, 1, 2]]]))
    found = exported(daemon, file).corners("COLOR_0")[0]
    assert np.allclose(found, np.hstack([to_linear(colors[:, :3] / 255), colors[:, 3:] / 255]))


def test_a_gltf_keeps_its_colours_and_both_uv_sets(daemon):
    document, random = Gltf(), np.random.default_rng(2)
    values = {name: random.random((3, width), "f4")
              for name, width in [("TEXCOORD_0", 2), ("TEXCOORD_1", 2), ("COLOR_0", 3)]}
    document.show([document.primitive({"vertices": np.eye(3), "triangles": [0, 1, 2]}, **{
        name: document.accessor(rows) for name, rows in values.items()})])
    glb = exported(daemon, document.glb())
    for name, rows in values.items():
        assert np.array_equal(glb.corners(name)[0], rows)


def test_values_that_are_not_finite_are_left_out(daemon):
    glb = exported(daemon, (CORNERS + "v nan 0 0\nvt inf 0\nvn nan 0 1\no lost\nf 1 2 5\n"
                            "o kept\nf 1/1/1 2/1/1 3/1/1\nf 5 3 4\nf 1 3 4\n").encode())
    assert glb.three == {"triangles": 2, "min": [0, 0, 0], "max": [1, 1, 0]}
    assert outline(glb) == [("kept", "kept", [None])]


def test_an_obj_has_a_node_for_each_object_and_a_primitive_for_each_material(daemon):
    face = "f 1 2 3\n"
    glb = exported(daemon, (f"{CORNERS}o hut\nusemtl wood\n{face}usemtl tin\n{face}usemtl wood\n"
                            f"{face}o tin\nusemtl tin\n{face}o cart\ng wheel\n{face}").encode())
    assert outline(glb) == [("hut", "hut", ["wood", "tin"]), ("tin", "tin", ["tin"]),
                            ("wheel", "cart", ["tin"])]
    assert glb.three["triangles"] == 5 and len(glb.json["materials"]) == 2


def test_materials_alone_make_no_objects(daemon):
    file = f"{CORNERS}usemtl wood\nf 1 2 3\nusemtl tin\nf 1 3 4\n".encode()
    assert outline(exported(daemon, file, name="hut")) == [("hut", "hut", ["wood", "tin"])]


def test_a_gltf_keeps_its_names_as_text(daemon):
    node, mesh, material = 'a","mesh":9,"x":"', "\\ \n </script>", "größe \U0001f333"
    document = Gltf()
    primitive = document.primitive(shapes.box([0, 0, 0], [1, 1, 1]))
    document.show([{**primitive, "material": document.add("materials", name=material)}], name=node)
    document.json["meshes"][0]["name"] = mesh
    assert outline(exported(daemon, document.glb())) == [(node, mesh, [material])]


def test_a_declared_up_and_unit_become_y_and_metres(daemon):
    vertices = [[5000, 0, 0], [5000, 20, 0], [5000, 0, 30]]
    model = ('<model unit="millimeter"><resources><object id="1"><mesh><vertices>'
             + "".join('<vertex x="%d" y="%d" z="%d"/>' % tuple(each) for each in vertices)
             + '</vertices><triangles><triangle v1="0" v2="1" v3="2"/></triangles></mesh></object>'
             '</resources><build><item objectid="1"/></build></model>')
    glb = exported(daemon, zipped({"3D/3dmodel.model": model.encode()}))
    assert np.allclose(glb.world_triangles(), [[[5, 0, 0], [5, 0, -0.02], [5, 0.03, 0]]])


def test_bad_requests_are_refused(daemon):
    mesh = daemon.upload(shapes.ground(1))
    daemon.get(f"/meshes/{'0' * 12}/model.glb").problem(404)
    daemon.get(f"/scenes/{mesh}/model.glb").problem(404)
    assert "gpu" in daemon.get(f"/meshes/{mesh}/model.glb", instancing="cpu").problem(422)["detail"]
