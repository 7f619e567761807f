"""COLLADA files against what went into them."""
import numpy as np
import pytest

from convert.helper import COLLADA, Refusal, convert
from convert.models import CLAMP, CONCAVE, MAP, MIRROR, TRIANGLE, materials_in, picture, turned
from formats.bundles import zipped
from formats.reading import Read, facts, refusal
from harness.shapes import CUBE

SHOW = '<instance_geometry url="#shape"/>'


def words(values):
    return " ".join(map(str, np.ravel(values).tolist()))


def source(name, rows, params="XYZ", kind="float"):
    array, stride = "Name" if kind == "name" else "float", np.size(rows) // len(rows)
    return (f'<source id="{name}"><{array}_array id="{name}-array" count="{np.size(rows)}">'
            f'{words(rows)}</{array}_array>\n<technique_common><accessor source="#{name}-array" '
            f'count="{len(rows)}" stride="{stride}">'
            + "".join(f'<param name="{param}" type="{kind}"/>' for param in params)
            + "</accessor></technique_common></source>\n")


def faces(*lists, kind="triangles", inputs="", material="", count=None):
    count = count or (np.size(lists) // 3 if kind == "triangles" else len(lists))
    return (f'<{kind} count="{count}" material="{material}"><input semantic="VERTEX" '
            f'source="#vertices" offset="0"/>{inputs}'
            + "".join(f"<p>{words(indices)}</p>" for indices in lists) + f"</{kind}>\n")


def geometry(vertices=TRIANGLE, primitives=faces([0, 1, 2]), sources="", name="shape"):
    return (f'<library_geometries><geometry id="{name}"><mesh>{source(name + "-xyz", vertices)}'
            f'{sources}<vertices id="vertices"><input semantic="POSITION" source="#{name}-xyz"/>'
            f"</vertices>{primitives}</mesh></geometry></library_geometries>\n")


def dae(libraries=geometry(), node=SHOW):
    return ('<?xml version="1.0" encoding="utf-8"?>\n<COLLADA version="1.4.1">\n'
            f'{libraries}<library_visual_scenes><visual_scene id="scene"><node name="Küche">{node}'
            '</node></visual_scene></library_visual_scenes>\n'
            '<scene><instance_visual_scene url="#scene"/></scene></COLLADA>')


def bound(inner="", **targets):
    return ('<instance_geometry url="#shape"><bind_material><technique_common>' + "".join(
        f'<instance_material symbol="{symbol}" target="#{target}">{inner}</instance_material>'
        for symbol, target in targets.items())
        + "</technique_common></bind_material></instance_geometry>")


def material(name, shading="", params=""):
    return (f'<library_effects><effect id="{name}-fx"><profile_COMMON>{params}<technique sid="t">'
            f"<lambert>{shading}</lambert></technique></profile_COMMON></effect></library_effects>"
            f'<library_materials><material id="{name}"><instance_effect url="#{name}-fx"/>'
            "</material></library_materials>")


def controller(name, body):
    return f'<library_controllers><controller id="{name}">{body}</controller></library_controllers>'


def morph(method):
    return geometry(TRIANGLE + [0, 0, 4], name="target") + controller("morph", (
        f'<morph source="#shape" method="{method}">{source("targets", ["target"], "T", "name")}'
        f'{source("shares", [0.25], "W")}<targets><input semantic="MORPH_TARGET" '
        'source="#targets"/><input semantic="MORPH_WEIGHT" source="#shares"/></targets></morph>'))


def test_vertices_are_the_files_and_units_are_only_reported(daemon):
    asset = '<asset><unit meter="0.0254"/><up_axis>Z_UP</up_axis></asset>'
    read = Read(daemon, dae(asset + geometry(CUBE["vertices"], faces(CUBE["triangles"]))))
    read.is_mesh(CUBE)
    assert [read.summary[key] for key in ("format", "unit", "up", "groups")] == [
        "dae", 0.0254, [0, 0, 1], ["Küche", "shape"]]


@pytest.mark.parametrize("primitives", [
    faces(range(5), kind="polygons"), faces([1, 2, 3, 4, 0], kind="trifans"),
    faces([2, 3, 1, 4, 0], kind="tristrips"),
    faces(range(5), kind="polylist", inputs="<vcount>5</vcount>")])
def test_each_kind_of_primitive_covers_its_outline_facing_one_way(daemon, primitives):
    a, b, c = Read(daemon, dae(geometry(CONCAVE, primitives))).corners["point"].swapaxes(0, 1)
    areas = np.cross(b - a, c - a)[:, 2] / 2
    assert len(areas) == 3 and min(areas) > 0 and sum(areas) == pytest.approx(2.5)


def test_map_coordinates_keep_their_millimetres(daemon):
    for file in [dae(geometry(TRIANGLE / 100 + MAP)),
                 dae(geometry(TRIANGLE / 100), f"<translate>{words(MAP)}</translate>{SHOW}")]:
        Read(daemon, file).has("point", TRIANGLE / 100 + MAP, 1e-8)


def test_transforms_apply_from_the_inside_out(daemon):
    library = f'<library_nodes><node id="part"><scale>2 3 4</scale>{SHOW}</node></library_nodes>'
    node = ("<matrix>1 0 0 5 0 1 2 6 0 0 1 7 0 0 0 1</matrix><rotate>2 0 0 30</rotate>"
            '<node><lookat>1 1 1 0 1 1 0 1 0</lookat><instance_node url="#part"/></node>')
    points = turned(turned(TRIANGLE * [2, 3, 4], "y", 90) + 1, "x", 30)
    Read(daemon, dae(geometry() + library, node)).has(
        "point", points @ [[1, 0, 0], [0, 1, 0], [0, 2, 1]] + [5, 6, 7], 1e-12)


def test_corners_have_their_own_attributes(daemon):
    uvs, colors = [[0.5, 0.25], [1, 0], [0, 1]], [[1, 0, 0], [0, 1, 0], [0, 0, 0.5]]
    inputs = ('<input semantic="TEXCOORD" source="#uv" offset="1" set="1"/>'
              '<input semantic="TEXTANGENT" source="#gone" offset="3"/>'
              '<input semantic="COLOR" source="#rgb" offset="0"/>'
              '<input semantic="NORMAL" source="#normal" offset="2"/>')
    read = Read(daemon, dae(geometry(
        TRIANGLE, faces([0, 2, 0, 9, 1, 1, 0, 9, 2, 0, 0, 9], inputs=inputs, count=1),
        source("uv", uvs, "ST") + source("rgb", colors, "RGB") + source("normal", [[0, 3, 4]]))))
    read.has("uv", uvs[::-1])
    read.has("color", np.c_[colors, [1, 1, 1]])
    read.has("smooth_normal", [0, 0.6, 0.8])


def test_instances_that_share_some_materials_keep_their_faces(daemon):
    vertices = np.array([*TRIANGLE, [1, 1, 0]])
    shape = geometry(vertices, faces([0, 1, 2], material="p") + faces([2, 1, 3], material="q"))
    file = dae(shape + "".join(map(material, "abc")), bound(p="a", q="b") + bound(p="a", q="c"))
    read = Read(daemon, file)
    read.has("point", vertices[[[0, 1, 2], [2, 1, 3]] * 2])
    points = daemon.post("/scatter", {"mesh": read.summary["id"], "count": 9, "format": "npy",
                                      "groups": ["c"], "fields": ["triangle"]})
    assert set(points.ok().array()["triangle"]) == {3}
    assert facts(daemon, dae(shape + material("a")))["materials"] == []


@pytest.mark.parametrize("method, scale", [("NORMALIZED", 1), ("RELATIVE", 1.25)])
def test_a_morph_has_its_stored_weights(daemon, method, scale):
    Read(daemon, dae(geometry() + morph(method), '<instance_controller url="#morph"/>')).has(
        "point", scale * TRIANGLE + [0, 0, 1])


def test_a_skin_follows_the_skeleton_that_its_instance_names(daemon):
    inverse, shape = np.eye(4), np.diag([2., 2, 2, 1])
    inverse[0, 3] = -1
    skin = controller("skin", (
        f'<skin source="#morph"><bind_shape_matrix>{words(shape)}</bind_shape_matrix>'
        + source("joints", ["hip", "knee"], "J", "name") + source("weights", [1, 0.5], "W")
        + source("binds", [np.eye(4), inverse], "T", "float4x4")
        + '<joints><input semantic="JOINT" source="#joints"/><input semantic="INV_BIND_MATRIX" '
        'source="#binds"/></joints><vertex_weights count="3"><input semantic="JOINT" '
        'source="#joints" offset="0"/><input semantic="WEIGHT" source="#weights" offset="1"/>'
        "<vcount>1 2 1</vcount><v>0 0 0 1 1 1 1 0</v></vertex_weights></skin>"))
    nodes = "".join(
        f'<node id="rig{z}" sid="hip"><translate>0 0 {z}</translate><node sid="knee"><translate>'
        f'5 0 0</translate></node></node><node><instance_controller url="#skin"><skeleton>#rig{z}'
        "</skeleton></instance_controller></node>" for z in (10, 20))
    posed = np.array([[0, 0, 2], [4, 0, 2], [4, 2, 2]])
    file = dae(geometry() + morph("NORMALIZED") + skin, nodes)
    Read(daemon, file).has("point", [posed + [0, 0, 10], posed + [0, 0, 20]])
    refusal(daemon, file.replace("1 0</v>", "2 0</v>"), 422, "<vertex_weights> does not fit")
    refusal(daemon, file.replace("hip knee", "hip toe"), 422, "bone", "not in the scene")


def test_materials_have_their_colours_and_textures(daemon):
    images = ('<library_images><image id="bark"><init_from>maps/old%20bark.png</init_from></image>'
              f'<image id="mask"><data>{picture("L").hex()}</data></image></library_images>')
    params = ('<newparam sid="surface"><surface type="2D"><init_from>bark</init_from></surface>'
              '</newparam><newparam sid="sampler"><sampler2D><source>surface</source>'
              "<wrap_s>MIRROR</wrap_s><wrap_t>CLAMP</wrap_t></sampler2D></newparam>")
    textured = ('<diffuse><texture texture="sampler" texcoord="B"><extra><technique profile="MAYA">'
                "<repeatU>4</repeatU></technique></extra></texture></diffuse>"
                '<transparent><texture texture="mask" texcoord="CHANNEL1"/></transparent>')
    plain = ("<diffuse><color>1 0.5 0</color></diffuse><transparent><color>0 0 0 0.5</color>"
             "</transparent><transparency><float>0.5</float></transparency>")
    inputs = "".join(f'<input semantic="TEXCOORD" source="#uv" offset="0" set="{number}"/>'
                     for number in (1, 2))
    shape = geometry(TRIANGLE, faces([0, 1, 2], inputs=inputs, material="p")
                     + faces([0, 2, 1], material="q"), source("uv", TRIANGLE[:, :2], "ST"))
    file = dae(shape + images + material("wood", textured, params) + material("glass", plain),
               bound('<bind_vertex_input semantic="B" input_set="2"/>', p="wood", q="glass"))
    found = materials_in(COLLADA, file.encode())
    assert found["glass"][0] == pytest.approx([1, 0.21404, 0, 0.25], abs=1e-5)
    _, color, opacity = found["wood"]
    assert color == {"picture": ("maps/old%20bark.png", b""), "uv_set": 1, "wrap": [MIRROR, CLAMP],
                     "transform": [[4, 0, 0], [0, 1, 0]]}
    assert opacity["picture"] == ("mask", picture("L")) and opacity["uv_set"] == 0
    assert any("bark.png" in warning for warning in facts(daemon, file)["warnings"])
    summary = facts(daemon, zipped({"tree.dae": file, "maps/old bark.png": picture("RGB")}))
    assert summary["materials"] == ["wood", "glass"]
    assert not any("picture" in warning for warning in summary["warnings"])


def test_lines_are_a_warning_beside_faces_and_an_error_alone(daemon):
    lines = faces([0, 1], kind="lines")
    summary = facts(daemon, dae(geometry(TRIANGLE, lines + faces([0, 1, 2]))))
    assert summary["triangles"] == 1 and "lines was skipped" in summary["warnings"][0]
    refusal(daemon, dae(geometry(TRIANGLE, lines)), 415, "no faces")


def test_text_is_read_as_people_save_it(daemon):
    text = dae('<asset><unit meter="0.5"/></asset>' + geometry(TRIANGLE + 0.5))
    expected = facts(daemon, text)
    for saved in [text.encode("utf-8-sig"), text.encode("utf-16"), text.encode("utf-32"),
                  text.encode("latin-1"), text.replace("\n", "\r\n"), f"\n{text}\n\0",
                  text.replace(".5", ",5"), text.replace("utf-8", "gb2312")]:
        assert facts(daemon, saved) == expected


@pytest.mark.parametrize("old, new, status, cause", [
    ("1.0 0.0 0.0", "1,0 0.0 0.0", 400, "line 3: <float_array> has '1,0'"),
    ("</mesh>", "", 400, "mismatched tag"),
    ("<p>0 1 2", "<p>0 1 x", 400, "'x' for an index"),
    ("<p>0 1 2", "<p>0 1 3", 422, "index"),
    ("<p>0 1 2", "<p>0 1 -1", 422, "index"),
    ("<p>0 1 2", "<p>0 1", 422, "count"),
    ("#shape\"", "parts.dae#shape\"", 422, "'parts.dae#shape', which is no <geometry>"),
    (SHOW, "", 422, "no meshes"),
    (SHOW, '<node id="a"><instance_node url="#a"/></node>', 422, "contains itself"),
    (faces([0, 1, 2]), "<polygons><ph/></polygons>", 415, "holes"),
])
def test_a_fault_is_named(daemon, old, new, status, cause):
    refusal(daemon, dae().replace(old, new), status, cause)


def test_instances_depth_and_entities_are_bounded(daemon):
    def doubling(levels):
        nodes = "".join(f'<node id="n{i + 1}">' + f'<instance_node url="#n{i}"/>' * 2 + "</node>"
                        for i in range(levels))
        return dae(f'{geometry()}<library_nodes><node id="n0">{SHOW}</node>{nodes}</library_nodes>',
                   f'<instance_node url="#n{levels}"/>')

    assert facts(daemon, doubling(6))["triangles"] == 64
    assert refusal(daemon, doubling(60), 413, "1000000")["limit"] == "nodes"
    assert refusal(daemon, doubling(5000), 413, "1000")["limit"] == "depth"
    assert facts(daemon, dae(node="<node>" * 990 + SHOW + "</node>" * 990))["triangles"] == 1
    assert refusal(daemon, dae(node="<node>" * 100_000), 413, "1000")["limit"] == "depth"
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 9}">' for i in range(12))
    doctype = f'<!DOCTYPE COLLADA [<!ENTITY e0 "octray">{entities}]><COLLADA'
    refusal(daemon, dae(node="&e12;").replace("<COLLADA", doctype), 400, "amplification")


@pytest.mark.unsanitized
def test_a_file_cut_at_any_byte_is_an_error():
    file = dae().encode()
    for size in range(len(file)):
        with pytest.raises(Refusal, match="cut short"):
            convert(COLLADA, file[:size])
