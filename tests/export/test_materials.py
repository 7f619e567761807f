"""Materials and their pictures in a GLB."""
import copy
import zlib

import numpy as np
import pytest

from export.glb import exported
from formats.bundles import TRIANGLE_OBJ, picture, plain_picture, zipped
from formats.writers import Gltf
from harness import shapes
from harness.colors import to_linear

UVS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
SQUARE_OBJ = (b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
              b"usemtl paint\nf 1/1 2/2 3/3 4/4\n")
TURNED = {"KHR_texture_transform": {"offset": [0.25, 0.5], "rotation": 0.5, "scale": [2, -3]}}
SAMPLERS = [{"magFilter": 9728, "minFilter": 9728, "wrapS": 33071, "wrapT": 33648},
            {"magFilter": 9729, "minFilter": 9987, "wrapS": 10497, "wrapT": 10497}]
RICH = {
    "name": "rich", "alphaMode": "MASK", "alphaCutoff": 0.3, "doubleSided": True,
    "pbrMetallicRoughness": {
        "baseColorFactor": [0.1, 0.2, 0.30000000000000004, 0.9], "baseColorTexture": {"index": 0},
        "metallicFactor": 0.25, "roughnessFactor": 0.5, "metallicRoughnessTexture": {"index": 1}},
    "normalTexture": {"index": 2, "scale": -2, "extensions": TURNED},
    "occlusionTexture": {"index": 3, "strength": 0.5, "texCoord": 1},
    "emissiveTexture": {"index": 0}, "emissiveFactor": [1, 0.5, 0],
    "extensions": {f"KHR_materials_{name}": members for name, members in {
        "anisotropy": {"anisotropyStrength": 0.5, "anisotropyRotation": -1,
                       "anisotropyTexture": {"index": 1}},
        "clearcoat": {"clearcoatFactor": 1, "clearcoatTexture": {"index": 3},
                      "clearcoatRoughnessFactor": 0.1, "clearcoatRoughnessTexture": {"index": 2},
                      "clearcoatNormalTexture": {"index": 1, "scale": 3}},
        "diffuse_transmission": {
            "diffuseTransmissionFactor": 0.5, "diffuseTransmissionTexture": {"index": 1},
            "diffuseTransmissionColorFactor": [0, 1, 0],
            "diffuseTransmissionColorTexture": {"index": 2}},
        "dispersion": {"dispersion": 2},
        "emissive_strength": {"emissiveStrength": 40},
        "ior": {"ior": 1.33},
        "iridescence": {"iridescenceFactor": 1, "iridescenceTexture": {"index": 0},
                        "iridescenceIor": 1.2, "iridescenceThicknessMinimum": 50,
                        "iridescenceThicknessMaximum": 500,
                        "iridescenceThicknessTexture": {"index": 1}},
        "pbrSpecularGlossiness": {
            "diffuseFactor": [1, 1, 0.5, 1], "diffuseTexture": {"index": 1},
            "specularFactor": [0, 0, 1], "glossinessFactor": 0.5,
            "specularGlossinessTexture": {"index": 2}},
        "sheen": {"sheenColorFactor": [1, 0, 1], "sheenColorTexture": {"index": 3},
                  "sheenRoughnessFactor": 0.5, "sheenRoughnessTexture": {"index": 0}},
        "specular": {"specularFactor": 0.5, "specularTexture": {"index": 2},
                     "specularColorFactor": [3, 1, 0], "specularColorTexture": {"index": 1}},
        "transmission": {"transmissionFactor": 0.75, "transmissionTexture": {"index": 3}},
        "unlit": {},
        "volume": {"thicknessFactor": 2, "thicknessTexture": {"index": 0},
                   "attenuationDistance": 5, "attenuationColor": [0.5, 0.5, 1]},
    }.items()}}


def noise(seed, side=8, channels=3):
    return np.random.default_rng(seed).integers(0, 256, (side, side, channels), "u1").squeeze()


PICTURES = [picture(noise(0, channels=4)), picture(noise(1), "JPEG"), picture(noise(2)),
            picture(noise(3, channels=1))]


def gltf_with(*materials, sets=("TEXCOORD_0", "TEXCOORD_1")):
    """A square for each material."""
    document = Gltf()
    document.json.update(materials=list(materials), samplers=copy.deepcopy(SAMPLERS))
    for index, file in enumerate(PICTURES):
        image = document.add("images", bufferView=document.view(file))
        document.add("textures", source=image, sampler=index % 2)
    square = document.primitive(shapes.SQUARE, **{name: document.accessor(UVS) for name in sets})
    return document.show({**square, "material": index} for index in range(len(materials)))


def obj_with(statements, **pictures):
    return zipped({"a.obj": SQUARE_OBJ, "a.mtl": f"newmtl paint\n{statements}\n".encode(),
                   **{f"{name}.png": picture(pixels) for name, pixels in pictures.items()}})


def spelt_out(value, texture_of):
    """With each texture's file and sampler in place of its index, and free of rounding."""
    if not isinstance(value, dict):
        return value
    return {key: texture_of(value) if key == "index" else
            np.round(member, 12).tolist() if key in ("rotation", "scale") else
            spelt_out(member, texture_of) for key, member in value.items()}


def paths_in(value):
    members = (value.items() if isinstance(value, dict) else
               enumerate(value) if isinstance(value, list) else [])
    return [(key, *path) for key, member in members for path in [(), *paths_in(member)]]


def albedo(daemon, file):
    """All over the unit square, from above."""
    spots = np.random.default_rng(5).random((300, 2)).tolist()
    rays = [{"origin": [x, y, 1], "direction": [0, 0, -1]} for x, y in spots]
    return daemon.post("/raycast", {"rays": rays, "alpha": False}, mesh=daemon.upload(file),
                       format="npy", fields="albedo").ok().array()["albedo"]


def base_color(glb):
    return glb.json["materials"][0]["pbrMetallicRoughness"]


def test_a_gltf_material_comes_back_whole_with_each_picture_once(daemon):
    glb = exported(daemon, gltf_with(RICH).glb())
    found, = glb.json["materials"]
    assert spelt_out(found, lambda use: (glb.image(use), glb.sampler(use))) == spelt_out(
        RICH, lambda use: (PICTURES[use["index"]], SAMPLERS[use["index"] % 2]))
    assert len(glb.json["images"]) == len(glb.json["textures"]) == len(PICTURES)


@pytest.mark.parametrize("fault", [None, -1, 0, 0.5, 7, 1e300, "x", True, [], [2, -2, 2], {}])
def test_no_fault_in_a_material_makes_the_glb_invalid(daemon, fault):
    materials = []
    for *way, last in paths_in(RICH):
        materials.append(holder := copy.deepcopy(RICH))
        for key in way:
            holder = holder[key]
        holder[last] = fault
    document = gltf_with(*materials)
    document.json["samplers"][0] = dict.fromkeys(SAMPLERS[0], fault)
    assert len(exported(daemon, document.glb()).json["materials"]) == len(materials)


def test_a_missing_picture_is_a_warning_and_its_texture_is_dropped(daemon):
    document = gltf_with({"normalTexture": {"index": 2}, "emissiveTexture": {"index": 0}})
    document.json["images"][2] = {"uri": "lost.png"}
    warning, = daemon.post("/meshes", document.glb()).ok().json()["warnings"]
    assert "lost.png" in warning
    assert list(exported(daemon, document.glb()).json["materials"][0]) == ["emissiveTexture"]


@pytest.mark.parametrize("sets", [[], ["TEXCOORD_0"], ["TEXCOORD_1"]])
def test_textures_are_dropped_where_their_uvs_are_missing(daemon, sets):
    material, = exported(daemon, gltf_with(RICH, sets=sets).glb()).json["materials"]
    assert ("normalTexture" in material) == ("TEXCOORD_0" in sets)
    assert ("occlusionTexture" in material) == ("TEXCOORD_1" in sets)


def test_an_extension_that_needs_tangents_gets_a_flat_normal_map(daemon):
    brushed = {"extensions": {"KHR_materials_anisotropy": {"anisotropyStrength": 1}}}
    material, = exported(daemon, gltf_with(brushed).glb()).json["materials"]
    assert material["extensions"] == brushed["extensions"]
    assert material["normalTexture"]["scale"] == 0


def test_specular_glossiness_gets_a_fallback(daemon):
    glb = exported(daemon, gltf_with({"extensions": {"KHR_materials_pbrSpecularGlossiness": {
        "diffuseFactor": [1, 0.5, 0, 1], "diffuseTexture": {"index": 2}}}}).glb())
    assert base_color(glb)["baseColorFactor"] == [1, 0.5, 0, 1]
    assert glb.image(base_color(glb)["baseColorTexture"]) == PICTURES[2]


def test_every_texture_lands_in_its_place_on_quantised_and_on_real_uvs(daemon):
    scales = {"normalTexture": [0.25, 0.5], "emissiveTexture": [2, 3]}
    document = gltf_with({key: {"index": 0, "extensions": {"KHR_texture_transform": {
        "scale": scale, "offset": [0.5, 0]}}} for key, scale in scales.items()})
    whole = document.primitive(shapes.SQUARE, TEXCOORD_0=document.accessor(UVS, "uint16"))
    document.json["meshes"][0]["primitives"].insert(0, {**whole, "material": 0})
    glb = exported(daemon, document.glb())
    assert len(glb.primitives()) == 2
    for primitive in glb.primitives():
        for key, scale in scales.items():
            rest = glb.material(primitive)[key].get("extensions", {}).get(
                "KHR_texture_transform", {"scale": 1, "offset": 0})
            placed = glb.corners("TEXCOORD_0", primitive) * rest["scale"] + rest["offset"]
            assert np.allclose(placed, UVS[shapes.SQUARE["triangles"]] * scale + [0.5, 0])


def test_other_formats_are_not_metal(daemon):
    bare = base_color(exported(daemon, shapes.CUBE))
    assert bare == {"baseColorFactor": [1, 1, 1, 1], "metallicFactor": 0}
    glb = exported(daemon, obj_with("Kd 0.8 0.5 0.1\nd 0.25"))
    assert base_color(glb) == {"baseColorFactor": pytest.approx(
        [*to_linear(np.array([0.8, 0.5, 0.1])), 0.25]), "metallicFactor": 0}
    assert glb.json["materials"][0]["alphaMode"] == "BLEND"


@pytest.mark.parametrize("file", [
    obj_with("Kd 0.8 0.5 0.9\nmap_Kd a.png", a=noise(1)),
    obj_with("map_Kd -s 2 3 -o 0.25 0.125 -clamp on a.png", a=noise(1)),
    obj_with("map_Kd a.png\nmap_d b.png", a=noise(1), b=noise(2, channels=1)),
    obj_with("map_d -s 2 2 b.png", b=noise(2)),
    gltf_with({"alphaMode": "BLEND", "pbrMetallicRoughness": {
        "baseColorTexture": {"index": 0, "texCoord": 1, "extensions": TURNED}}}).glb(),
], ids=["tinted", "moved", "cut out", "only cut out", "turned"])
def test_a_round_trip_keeps_the_albedo(daemon, file):
    before = albedo(daemon, file)
    assert before.std(0).max() > 0.05
    assert np.allclose(albedo(daemon, exported(daemon, file).file), before, atol=1e-4)


@pytest.mark.parametrize("mask", [
    noise(2, channels=1), np.dstack([noise(4), noise(2, channels=1)]),
    np.dstack([*[noise(2, channels=1)] * 3, np.full((8, 8), 255)]),
], ids=["grey", "alpha", "opaque"])
def test_an_opacity_picture_becomes_the_colours_alpha(daemon, mask):
    glb = exported(daemon, obj_with("map_Kd a.png\nmap_d b.png", a=noise(1), b=mask))
    assert glb.json["materials"][0]["alphaMode"] == "MASK" and len(glb.json["images"]) == 1
    assert np.array_equal(glb.pixels(base_color(glb)["baseColorTexture"]),
                          np.dstack([noise(1), noise(2, channels=1)]))


def test_a_tiled_colour_is_repeated_within_its_mask(daemon):
    mask = noise(2, 24, 1)
    glb = exported(daemon, obj_with("map_Kd -s 3 3 a.png\nmap_d b.png", a=noise(1), b=mask))
    use = base_color(glb)["baseColorTexture"]
    assert "extensions" not in use
    assert np.array_equal(glb.pixels(use), np.dstack([np.tile(noise(1), (3, 3, 1)), mask]))


def test_a_picture_that_is_its_own_mask_is_kept_byte_for_byte(daemon):
    glb = exported(daemon, obj_with("map_Kd a.png\nmap_d a.png", a=noise(0, channels=4)))
    assert glb.image(base_color(glb)["baseColorTexture"]) == PICTURES[0]


def test_a_mask_that_cannot_be_decoded_leaves_the_colour_as_it_is(daemon):
    damaged = bytearray(PICTURES[3])
    damaged[24] = 3  # no such bit depth
    damaged[29:33] = zlib.crc32(damaged[12:29]).to_bytes(4, "big")
    glb = exported(daemon, zipped({
        "a.obj": SQUARE_OBJ, "a.mtl": b"newmtl paint\nmap_Kd a.png\nmap_d b.png\n",
        "a.png": PICTURES[2], "b.png": bytes(damaged)}))
    assert glb.image(base_color(glb)["baseColorTexture"]) == PICTURES[2]


def test_materials_share_one_merged_picture(daemon):
    library = "".join(f"newmtl {name}\nmap_Kd a.png\nmap_d b.png\n" for name in ("paint", "more"))
    glb = exported(daemon, zipped({
        "a.obj": b"mtllib a.mtl\n" + TRIANGLE_OBJ + b"usemtl more\nf 1/1 3/3 2/2\n",
        "a.mtl": library.encode(), "a.png": plain_picture(1, 2, 3), "b.png": PICTURES[3]}))
    assert (len(glb.json["materials"]), len(glb.json["images"])) == (2, 1)
