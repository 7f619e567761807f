"""What glTF and MTL files say of colour, as the fields `material`, `albedo` and `uv1` give it."""
import base64

import numpy as np
import pytest

from formats.bundles import TRIANGLE_OBJ, picture, plain_picture, zipped
from formats.reading import Read, facts
from formats.writers import Gltf

TRIANGLE = {"vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "triangles": [[0, 1, 2]]}
UVS = [[0, 0], [1, 0], [0, 1]]
RED, GREEN, BLUE, WHITE = [1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]
# Each quarter is wide enough that no filter blends at its middle.
QUARTERS = picture(255 * np.array([[RED, GREEN], [BLUE, WHITE]]).repeat(4, 0).repeat(4, 1))
SPOTS = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75]]


def surface(daemon, file, field, spots=SPOTS, triangle=0):
    """At (x, y) on a triangle whose UVs are its coordinates."""
    return daemon.post("/interpolate", {
        "mesh": daemon.upload(file), "format": "npy", "fields": [field],
        "triangles": [triangle] * len(spots),
        "barycentrics": [[1 - x - y, x, y] for x, y in spots]}).ok().array()[field]


def shows(daemon, file, colors, **where):
    found = surface(daemon, file, "albedo", **where)
    np.testing.assert_allclose(found, np.broadcast_to(colors, found.shape), atol=3e-3)


def textured(use=None, sampler=None, image=None):
    document = Gltf()
    document.add("images", **(image or {"bufferView": document.view(QUARTERS)}))
    document.add("textures", source=0, sampler=document.add("samplers", **(sampler or {})))
    document.add("materials", name="paint",
                 pbrMetallicRoughness={"baseColorTexture": {"index": 0, **(use or {})}})
    primitive = document.primitive(TRIANGLE, TEXCOORD_0=document.accessor(UVS),
                                   TEXCOORD_1=document.accessor(1 - np.array(UVS)))
    return document.show([{**primitive, "material": 0}])


def moved(**transform):
    return {"extensions": {"KHR_texture_transform": transform}}


def obj_with(library, **files):
    return zipped({"a.obj": b"mtllib a.mtl\n" + TRIANGLE_OBJ, "a.mtl": library,
                   "a.png": QUARTERS, **files})


def test_a_gltf_picture_may_lie_in_a_view_a_uri_or_a_file(daemon):
    uri = "data:image/png;base64," + base64.b64encode(QUARTERS).decode()
    for file in (textured().glb(), textured(image={"uri": uri}).gltf(),
                 zipped({"a.glb": textured(image={"uri": "Tex%20A.png"}).glb(),
                         "tex a.PNG": QUARTERS})):
        shows(daemon, file, [RED, GREEN, BLUE])
        summary = facts(daemon, file)
        assert (summary["materials"], summary["unit"], summary["up"]) == (["paint"], 1, [0, 1, 0])


@pytest.mark.parametrize("use, sampler, colors", [
    ({"texCoord": 1}, {}, [WHITE, BLUE, GREEN]),
    (moved(offset=[0.5, 0]), {}, [GREEN, RED, WHITE]),
    (moved(offset=[1, 0]), {"wrapS": 33071}, [GREEN, GREEN, WHITE]),
    (moved(offset=[0, 1]), {"wrapT": 33648}, [BLUE, WHITE, RED]),
    (moved(rotation=np.pi / 2, offset=[0, 1]), {}, [BLUE, RED, WHITE]),
])
def test_a_gltf_texture_has_its_uv_set_transform_and_wrap_modes(daemon, use, sampler, colors):
    shows(daemon, textured(use, sampler).glb(), colors)


def test_the_second_uv_set_is_kept(daemon):
    np.testing.assert_allclose(surface(daemon, textured().glb(), "uv1"), 1 - np.array(SPOTS))


def test_quantised_uvs_are_not_transformed_twice_and_real_ones_still_are(daemon):
    document = textured(moved(scale=[0.01, 0.01]))
    primitives = document.json["meshes"][0]["primitives"]
    primitives[:] = [
        {**document.primitive(TRIANGLE, TEXCOORD_0=document.accessor(100 * np.array(UVS), kind)),
         "material": 0} for kind in ("uint16", "float32")]
    for triangle in 0, 1:
        shows(daemon, document.glb(), [RED, GREEN, BLUE], triangle=triangle)


def test_a_gltf_factor_is_linear_in_either_shading_model(daemon):
    document = textured()
    factor = [0.2140, 1, 0, 0.5]
    for material in ({"pbrMetallicRoughness": {"baseColorFactor": factor}},
                     {"extensions": {"KHR_materials_pbrSpecularGlossiness":
                                     {"diffuseFactor": factor}}}):
        document.json["materials"] = [{**material, "alphaMode": "BLEND"}]
        shows(daemon, document.glb(), [0.5, 1, 0, 0.5])


@pytest.mark.parametrize("file, words", [
    (textured(image={"uri": "lost.png"}).glb(), ["lost.png", "not sent"]),
    (textured(image={"uri": "data:;base64,UklGRg=="}).glb(), ["/images/0", "neither"]),
    (textured(image={"bufferView": 99}).glb(), ["paint", "99"]),
    (textured({"texCoord": 2}).glb(), ["paint", "UV set 2"]),
    (obj_with("newmtl paint\nmap_Kd lost.png"), ["lost.png", "not among"]),
    (obj_with("newmtl paint\nmap_Kd b.png", **{"b.png": QUARTERS[:-20]}), ["b.png", "cut short"]),
    (obj_with("newmtl paint\nKd spectral x.rfl"), ["Kd spectral", "a.mtl"]),
    (b"mtllib lost.mtl\n" + TRIANGLE_OBJ, ["lost.mtl"]),
], ids=lambda value: value[0] if isinstance(value, list) else "")
def test_a_fault_in_a_material_costs_a_warning_and_not_the_model(daemon, file, words):
    [warning] = facts(daemon, file)["warnings"]
    assert all(word in warning for word in words), warning
    shows(daemon, file, WHITE)


def test_many_faults_give_few_warnings(daemon):
    document = textured()
    document.json["materials"] = [{"pbrMetallicRoughness": {"baseColorFactor": 1}}] * 5000
    warnings = facts(daemon, document.glb())["warnings"]
    assert len(warnings) == 11 and warnings[-1].startswith("4990 more")


@pytest.mark.parametrize("library, colors", [
    ("newmtl other\nKd 0 0 0\nnewmtl paint\nKd 0.5 1 0\nd 0.25\nTr 0", [0.5, 1, 0, 0.25]),
    ("\ufeffNEWMTL paint\r\n\r\n\tkd 0,5 # grey\r\n", [0.5, 0.5, 0.5, 1]),
    ("newmtl paint\nKd 0.5 1 0\n".encode("utf-16"), [0.5, 1, 0, 1]),
    ("newmtl paint\nmap_Kd a.png", [BLUE, WHITE, RED]),
    ("newmtl paint\nKd 0 0 0\nmap_Kd C:\\maps\\A.PNG", [BLUE, WHITE, RED]),
    ('newmtl paint\nmap_Kd -bm 1 -o 0.5 0 0 -s 1 1 "a.png"', [WHITE, BLUE, GREEN]),
    ("newmtl paint\nmap_Kd -clamp on -o 1 -mm 0 1 a.png", [WHITE, WHITE, GREEN]),
])
def test_an_mtl_file_gives_its_colour_with_v_up(daemon, library, colors):
    shows(daemon, obj_with(library), colors)


@pytest.mark.parametrize("maps, mask", [
    ("map_d b.png", picture([[0] * 4 + [255] * 4])),
    ("map_d b.png", picture([[[0, 0, 0, 255]] * 4 + [[255] * 4] * 4])),
    ("d 0.3\nmap_d b.png", picture([[[255, 0]] * 4 + [[0, 255]] * 4])),
    ("map_Kd b.png\nmap_d b.png", picture([[[9, 9, 9, 0]] * 4 + [[9, 9, 9, 255]] * 4])),
], ids=["grey", "grey with unused alpha", "alpha", "the colour's alpha"])
def test_map_d_cuts_holes(daemon, maps, mask):
    mesh = daemon.upload(obj_with(f"newmtl paint\n{maps}", **{"b.png": mask}))
    rays = np.array([[x, 0.1, 1, 0, 0, -1] for x in (0.25, 0.75)])
    hits = daemon.post("/raycast", rays, mesh=mesh, format="npy").ok().array()
    assert hits["triangle"].tolist() == [-1, 0]


def test_a_dark_colour_with_full_alpha_has_no_holes(daemon):
    file = obj_with("newmtl paint\nmap_Kd b.png\nmap_d b.png",
                    **{"b.png": plain_picture(0, 0, 0, 255)})
    ray = {"origin": [0.2, 0.2, 1], "direction": [0, 0, -1]}
    assert daemon.post("/raycast", [ray], mesh=daemon.upload(file)).ok().json()["hits"][0]["hit"]


def test_obj_materials_follow_usemtl_across_libraries(daemon):
    faces = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3\nusemtl b\nf 1 2 3 4\nusemtl a a\nf 1 2 3"
    file = zipped({"a.obj": f"mtllib my one.mtl sub/two.mtl\n{faces}\nusemtl b\nf 1 2 3\n",
                   "my one.mtl": "newmtl a a\nKd 1 0 0", "sub/two.mtl": "newmtl b\nmap_Kd a.png",
                   "sub/a.png": plain_picture(0, 0, 255), "a.png": QUARTERS})
    assert facts(daemon, file)["materials"] == ["b", "a a"]
    assert [surface(daemon, file, "material", triangle=i)[0] for i in range(5)] == [-1, 0, 0, 1, 0]
    shows(daemon, file, RED, triangle=3)


def test_zbrush_polypaint_gives_vertex_colours(daemon):
    head, face = b"v 0 0 0\nv 1 0 0\nv 0 1 0\n", b"# End of MRGB block\nf 1 2 3\n\n\0\r\n"
    painted = head + b"#MRGB ffff0000ff00ff00\r\n#MRGB 000000FF\r\n" + face
    Read(daemon, painted).has("color", [RED, GREEN, BLUE])
    short = facts(daemon, head + b"#MRGB ffff0000\n" + face)
    assert short["attributes"] == [] and "1 for 3 vertices" in short["warnings"][0]
