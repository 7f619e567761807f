"""FBX files, in both encodings, against what went into them."""
import numpy as np
import pytest

from convert.fbx import Fbx, layer
from convert.helper import FBX, Refusal, convert
from convert.models import CLAMP, CONCAVE, MAP, REPEAT, TRIANGLE, materials_in, picture, turned
from formats.bundles import zipped
from formats.reading import Read, facts, refusal
from harness.daemon import Daemon
from harness.shapes import CUBE


@pytest.fixture(params=[Fbx.text, Fbx.binary, lambda file: file.binary(7700)],
                ids=["text", "binary", "wide"])
def save(request):
    return request.param


def showing(vertices=TRIANGLE, faces=([0, 1, 2],), *layers, **node):
    file = Fbx()
    file.model = file.node(**node)
    file.geometry = file.mesh(file.model, vertices, faces, *layers)
    return file


def bind(file, skin, bone, indices, weights, offset):
    matrix = np.eye(4)
    matrix[3, :3] = offset
    cluster = file.add("Deformer", "", "Cluster", skin, ("Indexes", [np.array(indices)]),
                       ("Weights", [np.array(weights, float)]), ("Transform", [matrix]),
                       ("TransformLink", [np.linalg.inv(matrix)]))
    file.connect(bone, cluster)


def test_vertices_are_the_files_and_units_are_only_reported(daemon, save):
    file = showing(CUBE["vertices"], CUBE["triangles"])
    file.settings = {"UnitScaleFactor": 2.54, "UpAxis": 2, "UpAxisSign": -1}
    read = Read(daemon, save(file))
    read.is_mesh(CUBE)
    assert [read.summary[key] for key in ("format", "unit", "up", "groups")] == [
        "fbx", 0.0254, [0, 0, -1], ["node", "mesh"]]


def test_a_concave_polygon_is_split_within_its_outline(daemon, save):
    assert facts(daemon, save(showing(CONCAVE, [range(5)])))["area"] == pytest.approx(2.5)


def test_map_coordinates_keep_their_millimetres(daemon, save):
    for file in [showing(TRIANGLE / 100 + MAP), showing(TRIANGLE / 100, Lcl_Translation=MAP)]:
        Read(daemon, save(file)).has("point", TRIANGLE / 100 + MAP, 1e-8)


@pytest.mark.parametrize("order, axes", enumerate(["xyz", "xzy", "yzx", "yxz", "zxy", "zyx"]))
def test_pivots_offsets_and_rotations_apply_in_turn(daemon, order, axes):
    names = ["Lcl_Translation", "Lcl_Rotation", "Lcl_Scaling", "PreRotation", "PostRotation",
             "RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot",
             "GeometricTranslation", "GeometricRotation", "GeometricScaling"]
    given = dict(zip(names, np.random.default_rng(order).uniform(1, 50, (12, 3))))
    p = turned(TRIANGLE * given["GeometricScaling"], "xyz", given["GeometricRotation"])
    p = (p + given["GeometricTranslation"] - given["ScalingPivot"]) * given["Lcl_Scaling"]
    p += given["ScalingPivot"] + given["ScalingOffset"] - given["RotationPivot"]
    p = turned(p, "zyx", -given["PostRotation"][::-1])
    p = turned(p, axes, given["Lcl_Rotation"][["xyz".index(axis) for axis in axes]])
    p = turned(p, "xyz", given["PreRotation"])
    p += given["RotationPivot"] + given["RotationOffset"] + given["Lcl_Translation"]
    Read(daemon, showing(RotationOrder=order, **given).binary()).has("point", p, 1e-9)


@pytest.mark.parametrize("inherit, legs", [(0, [[0, 2, 0], [-3, 0, 0]]),
                                           (1, [[0, 3, 0], [-2, 0, 0]]),
                                           (2, [[0, 1, 0], [-1, 0, 0]])])
def test_a_child_inherits_scale_in_the_way_that_it_states(daemon, inherit, legs):
    file = Fbx()
    parent = file.node(Lcl_Scaling=[2, 3, 4], GeometricTranslation=[7, 7, 7])
    file.mesh(file.node("child", parent, InheritType=inherit, Lcl_Rotation=[0, 0, 90],
                        Lcl_Translation=[1, 1, 1]), TRIANGLE, [[0, 1, 2]])
    Read(daemon, file.text()).has("point", np.add([[0, 0, 0], *legs], [2, 3, 4]))


def test_a_mirror_keeps_faces_and_normals_outward(daemon, save):
    summary = facts(daemon, save(showing(CUBE["vertices"], CUBE["triangles"],
                                         Lcl_Scaling=[-2, 1, 1])))
    assert summary["oriented"] and summary["volume"] == pytest.approx(2)
    normals = layer("Normal", "Normals", [[1, 0, 1]] * 3)
    Read(daemon, save(showing(TRIANGLE, [[0, 1, 2]], normals, Lcl_Scaling=[-2, 1, 1]))).has(
        "smooth_normal", np.array([-1, 0, 2]) / 5**0.5)


def test_corners_have_their_own_attributes_on_shared_vertices(daemon, save):
    uvs, colors = np.arange(12).reshape(2, 3, 2) / 16, np.arange(24).reshape(2, 3, 4) / 32
    file = showing([*TRIANGLE, [1, 1, 0]], [[0, 1, 2], [2, 1, 3]], layer("UV", "UV", uvs),
                   layer("UV", "UV", 1 - uvs, 1), layer("Color", "Colors", colors))
    summary = facts(daemon, save(file))
    assert summary["vertices"] == 4 and "uv1" in summary["attributes"]
    rows = daemon.post("/interpolate", {
        "mesh": daemon.upload(save(file)), "triangles": [0, 0, 0, 1, 1, 1], "format": "npy",
        "barycentrics": np.tile(np.eye(3), (2, 1)), "fields": ["uv", "color"]}).ok().array()
    assert np.allclose(rows["uv"], uvs.reshape(6, 2))
    assert np.allclose(rows["color"], colors.reshape(6, 4))


def test_faces_keep_their_order_whatever_their_materials(daemon, save):
    slots = [2, 0, 0, 1, 2, 2, 0, 1, 1, 0, 2, 1]
    file = showing(CUBE["vertices"], CUBE["triangles"],
                   layer("Material", "Materials", slots, mapping="ByPolygon"))
    for name in "abc":
        file.add("Material", name, "", file.model)
    read = Read(daemon, save(file))
    read.is_mesh(CUBE)
    points = daemon.post("/scatter", {"mesh": read.summary["id"], "count": 200, "groups": ["b"],
                                      "fields": ["triangle"], "format": "npy"}).ok().array()
    assert set(points["triangle"]) == {3, 7, 8, 11}


def test_each_instance_has_its_own_materials(daemon, save):
    file = showing([*TRIANGLE, [1, 1, 0]], [[0, 1, 2], [2, 1, 3]],
                   layer("Material", "Materials", [0, 1], mapping="ByPolygon"))
    other = file.node("other", Lcl_Translation=[0, 0, 1])
    file.connect(file.geometry, other)
    for name, node in zip("abcd", [file.model, file.model, other, other]):
        file.add("Material", name, "", node)
    mesh = daemon.upload(save(file))
    assert facts(daemon, save(file))["vertices"] == 8
    for triangle, name in enumerate("abcd"):
        points = daemon.post("/scatter", {"mesh": mesh, "count": 5, "groups": [name],
                                          "fields": ["triangle"], "format": "npy"}).ok().array()
        assert set(points["triangle"]) == {triangle}


def test_a_skin_follows_its_bones_whatever_their_names(daemon, save):
    file = showing(Lcl_Translation=[0, 0, 9])
    skin = file.add("Deformer", "", "Skin", file.geometry)
    bind(file, skin, file.node("bone", Lcl_Translation=[4, 0, 0]), [0, 1], [1, 0.25], [0, 0, 0])
    bind(file, skin, file.node("bone", Lcl_Rotation=[0, 0, 90]), [1], [0.25], [1, 0, 0])
    Read(daemon, save(file)).has("point", [[4, 0, 0], [2.5, 1, 0], [0, 1, 9]])


def test_a_skin_that_float32_would_spoil_is_refused(daemon):
    file = showing(TRIANGLE + MAP)
    bind(file, file.add("Deformer", "", "Skin", file.geometry), file.node(Lcl_Translation=MAP),
         [0, 1, 2], [1, 1, 1], -MAP)
    refusal(daemon, file.binary(), 422, "skin of 'mesh'", "origin")


@pytest.mark.parametrize("percent, height", [(0., 0), (25., 1), (75., 6), (100., 10)])
def test_blend_shapes_have_their_stored_weights(daemon, save, percent, height):
    file = showing()
    blend = file.add("Deformer", "", "BlendShape", file.geometry)
    channel = file.add("Deformer", "", "BlendShapeChannel", blend, ("DeformPercent", [percent]),
                       ("FullWeights", [np.array([50., 100])]))
    for z in (2., 10.):
        file.add("Geometry", "", "Shape", channel, ("Indexes", [np.array([2])]),
                 ("Vertices", [np.array([0, 0, z])]))
    Read(daemon, save(file)).has("point", [[0, 0, 0], [1, 0, 0], [0, 1, height]])


def test_materials_have_their_colours_and_textures(daemon, save):
    uvs = TRIANGLE[:, :2]
    file = showing(TRIANGLE, [[0, 1, 2]], layer("UV", "UV", uvs), layer("UV", "UV", uvs, 1),
                   layer("Material", "Materials", [0], mapping="AllSame"))
    material = file.add("Material", "leaf", "", file.model, DiffuseColor=[1, 0.5, 0])
    color = file.add("Texture", "", "", None, ("RelativeFilename", ["maps\\leaf.png"]),
                     WrapModeV=1, UVSet="set1", Scaling=[2, 3, 1], Translation=[0.5, 0, 0])
    mask = file.add("Texture", "", "", None, ("RelativeFilename", ["mask.png"]))
    file.add("Video", "", "Clip", mask, ("RelativeFilename", ["mask.png"]),
             ("Content", [picture("L")]))
    file.connect(color, material, "DiffuseColor")
    file.connect(mask, material, "TransparentColor")
    factor, color, opacity = materials_in(FBX, save(file))["leaf"]
    assert factor == pytest.approx([1, 0.21404, 0, 1], abs=1e-5)
    assert color == {"picture": ("maps\\leaf.png", b""), "uv_set": 1, "wrap": [REPEAT, CLAMP],
                     "transform": [[2, 0, 0.5], [0, 3, 0]]}
    assert opacity["picture"] == ("mask.png", picture("L"))
    warning, = facts(daemon, save(file))["warnings"]
    assert "leaf.png" in warning
    summary = facts(daemon, zipped({"tree.fbx": save(file), "maps/leaf.png": picture("RGB")}))
    assert summary["warnings"] == [] and summary["materials"] == ["leaf"]


def test_what_is_no_mesh_is_a_warning_beside_one_and_an_error_alone(daemon, save):
    beside, alone = showing(), Fbx()
    refusal(daemon, save(alone), 422, "no meshes")
    for file in (beside, alone):
        file.add("Geometry", "", "NurbsSurface", file.node())
    assert "curved surfaces was skipped" in facts(daemon, save(beside))["warnings"][0]
    refusal(daemon, save(alone), 415, "NURBS")


def test_a_mesh_that_cannot_be_read_is_never_left_out(daemon, save):
    file = showing()
    file.mesh(file.node("bad"), TRIANGLE, [[0, 1, 7]])
    refusal(daemon, save(file), 422, "vertex 7", "are 3")
    file = showing()
    file.mesh(file.node("bad"), TRIANGLE, [[0, 1, 2]], layer("Normal", "Normals", [1, 0]))
    refusal(daemon, save(file), 422, "'bad'", "three")


def test_only_version_7_is_read(daemon):
    for write in (showing().text, showing().binary):
        refusal(daemon, write(6100), 415, "FBX", "6100", "export")
        assert facts(daemon, write(7000))["triangles"] == 1


def test_text_is_read_as_editors_save_it_but_not_with_decimal_commas(daemon):
    text = showing(TRIANGLE / 2, name="Küche").text().decode()
    expected = facts(daemon, text)
    assert expected["groups"][0] == "Küche"
    for saved in [text.encode("utf-8-sig"), text.encode("utf-16"), text.encode("latin-1"),
                  text.replace("\n", "\r\n"), text.replace("\n", "\r"), "\n" + text.strip()]:
        assert facts(daemon, saved) == expected
    assert refusal(daemon, text.replace("0.5", "0,5"), 400, "decimal commas")["line"] > 0


def test_instances_are_bounded():
    def doubling(levels):
        file = showing()
        file.connections.pop(0)
        for level in range(levels):
            parent = file.node()
            file.connections.pop()
            file.connect(file.model, parent)
            file.connect(file.model, parent)
            file.model = parent
        file.connect(file.model, 0)
        return file

    with Daemon("--max-triangles", 16) as daemon:
        assert facts(daemon, doubling(4).binary())["triangles"] == 16
        assert refusal(daemon, doubling(5).binary(), 413)["limit"] == "triangles"
        assert refusal(daemon, doubling(60).binary(), 413, "1000000")["limit"] == "nodes"
        assert refusal(daemon, doubling(1100).binary(), 413, "1000")["limit"] == "depth"
        assert refusal(daemon, "; FBX\n" + "A: {" * 100_000, 413)["limit"] == "depth"
        file = showing()
        file.connect(file.model, file.node("child", file.model))
        refusal(daemon, file.text(), 422, "contains itself")


@pytest.mark.unsanitized
@pytest.mark.parametrize("file", [showing().text().strip(), showing().binary()[:-9]],
                         ids=["text", "binary"])
def test_a_file_cut_at_any_byte_is_an_error(file):
    convert(FBX, file)
    for size in range(len(file)):
        with pytest.raises(Refusal):
            convert(FBX, file[:size])
