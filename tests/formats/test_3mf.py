"""3MF packages: objects, components, parts and properties."""
import numpy as np
import pytest

from formats.bundles import picture, zipped
from formats.reading import Read, facts, refusal
from harness.daemon import Daemon

SCHEMAS = "http://schemas.microsoft.com/3dmanufacturing"
CORNERS = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]
FACES = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]


def tetrahedron(id=1, attributes="", properties=("",) * 4, corners=CORNERS):
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>\n' for x, y, z in corners)
    triangles = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}" {more}/>\n'
                        for (a, b, c), more in zip(FACES, properties))
    return (f'<object id="{id}" {attributes}><mesh><vertices>{vertices}</vertices>'
            f"<triangles>{triangles}</triangles></mesh></object>")


def assembly(id, *components):
    inner = "".join(f"<component {attributes}/>" for attributes in components)
    return f'<object id="{id}" name="assembly"><components>{inner}</components></object>'


def part(resources, items='<item objectid="1"/>', attributes=""):
    return (f'<model xmlns="{SCHEMAS}/core/2015/02" xmlns:p="{SCHEMAS}/production/2015/06" '
            f'xmlns:m="{SCHEMAS}/material/2015/02" xmlns:x="urn:other" {attributes}>'
            f"<resources>{resources}</resources><build>{items}</build></model>")


def package(root, **others):
    relationships = (f'<Relationships><Relationship Target="/3D/root.model" Id="r" '
                     f'Type="{SCHEMAS}/2013/01/3dmodel"/></Relationships>')
    return zipped({"_rels/.rels": relationships, "3D/a decoy.model": "", "3D/root.model": root,
                   **{f"3D/{name}": content for name, content in others.items()}})


def test_a_mesh_keeps_its_order_doubles_unit_and_axes(daemon):
    corners = np.array(CORNERS) * 0.001 + [5e6, 0, 0]
    read = Read(daemon, package(part(tetrahedron(corners=corners), attributes='unit="inch"')))
    read.is_mesh({"vertices": corners, "triangles": FACES})
    assert [read.summary[key] for key in ("format", "unit", "up")] == ["3mf", 0.0254, [0, 0, 1]]


def test_components_in_other_parts_are_placed_and_mirrors_stay_outward(daemon):
    turned = 'transform="0 1 0 -1 0 0 0 0 1 10 0 0"'
    root = part(assembly(1, f'objectid="1" p:path="/3D/b.model" {turned}',
                         'objectid="1" p:path="/3D/B.MODEL" transform="1 0 0 0 1 0 0 0 -1 0 0 0"'),
                '<item objectid="1" transform="2 0 0 0 2 0 0 0 2 0 0 5"/>',
                'requiredextensions="p m"')
    file = package(root, **{"b.model": part(tetrahedron(attributes='name="tooth"'))})
    for upload in file, zipped({"kit/a.3mf": file, "readme.txt": ""}):
        summary = facts(daemon, upload)
        assert summary["bounds"] == {"min": [0, 0, 3], "max": [20, 2, 7]}
        assert (summary["oriented"], summary["groups"]) == (True, ["tooth", "assembly"])
        assert summary["volume"] == pytest.approx(2 * 8 / 6)


def test_base_materials_colours_and_textures_reach_the_albedo(daemon):
    resources = (
        '<basematerials id="2"><base name="red" displaycolor="#FF0000"/>'
        '<base name="grey" displaycolor="#808080FF"/></basematerials>'
        '<m:colorgroup id="3"><m:color color="#00FF00"/><m:color color="#0000FF"/></m:colorgroup>'
        '<m:texture2d id="4" path="/3D/a.png" filter="nearest"/><m:texture2dgroup id="5" texid="4">'
        '<m:tex2coord u="0.5" v="0.75"/></m:texture2dgroup>'
        + tetrahedron(1, 'pid="2" pindex="1"',
                      ["", 'p1="0"', 'pid="3" p1="0" p2="0" p3="1"', 'pid="5" p1="0"']))
    yellow_over_black = picture([[[255, 255, 0]], [[0, 0, 0]]])
    mesh = daemon.upload(package(part(resources), **{"a.png": yellow_over_black}))
    rows = daemon.post("/interpolate", {
        "mesh": mesh, "triangles": [0, 1, 2, 3], "barycentrics": [[0, 0, 1]] * 4,
        "fields": ["albedo", "material"], "format": "npy"}).ok().array()
    np.testing.assert_allclose(rows["albedo"][:, :3],
                               [[128 / 255] * 3, [1, 0, 0], [0, 0, 1], [1, 1, 0]], atol=1e-3)
    assert rows["material"].tolist() == [1, 0, -1, 2]


def test_other_namespaces_and_encodings_change_nothing(daemon):
    plain = part(tetrahedron())
    for text in (plain.replace("<vertices>", '<vertices><x:vertex x="7"/>'),
                 "\ufeff" + plain.replace("\n", "\r\n"), plain.encode("utf-16")):
        assert facts(daemon, package(text)) == facts(daemon, package(plain))


def chain(length, width):
    return tetrahedron(length + 1) + "".join(
        assembly(i, *[f'objectid="{i + 1}"'] * width) for i in range(length, 0, -1))


@pytest.mark.parametrize("root, status, words", [
    (part(tetrahedron(), ""), 422, ["no triangles"]),
    (part(tetrahedron(2)), 422, ["no object 1"]),
    (part(tetrahedron() * 2), 422, ["two resources"]),
    (part(assembly(1, 'objectid="1"')), 422, ["of itself"]),
    (part(assembly(1, 'objectid="1" p:path="/3D/lost.model"')), 422, ["lost.model"]),
    (part(tetrahedron(corners=CORNERS[:3])), 422, ["root.model: line 5", "vertex 3"]),
    (part(tetrahedron(corners=[["0,5", 0, 0]])), 422, ["line 1", "'0,5'"]),
    (part(tetrahedron(), attributes='requiredextensions="x"'), 415, ["'x'"]),
    (part(tetrahedron())[:-3], 400, ["root.model: line 9"]),
    ('<!DOCTYPE model [<!ENTITY a "b">]>' + part(tetrahedron()), 422, ["DOCTYPE"]),
    (part("<a>" * 100000), 413, ["64 deep"]),
    (part(chain(100000, 1)), 413, ["64 deep"]),
    (part(chain(60, 2)), 413, ["triangles"]),
    (part(f'<a b="{"c" * (2 << 20)}"/>'), 413, ["tag"]),
], ids=lambda value: value[0] if isinstance(value, list) else "")
def test_a_fault_is_named(daemon, root, status, words):
    refusal(daemon, package(root), status, *words)


def test_the_limit_on_triangles_counts_each_use():
    with Daemon("--max-triangles", 8) as daemon:
        assert facts(daemon, package(part(chain(1, 2))))["triangles"] == 8
        assert refusal(daemon, package(part(chain(1, 3))), 413)["limit"] == "triangles"
