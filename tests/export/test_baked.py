"""What a bake adds to a GLB, and the PLY that only a bake gives."""
import numpy as np
import pytest

from export.glb import validate
from export.test_materials import PICTURES, RICH, gltf_with
from harness import shapes
from harness.colors import to_linear, to_srgb

# An orange floor under a roof, which share a material. The roof's UVs leave the picture.
SHED = (b"v 0 0 0 1 .5 0\nv 0 0 1 1 .5 0\nv 1 0 0 1 .5 0\n"
        b"v 0 .2 0 1 1 1\nv 0 .2 1 1 1 1\nv 1 .2 0 1 1 1\nvt 0 0\nvt 0 .75\nvt 1 0\nvt 2 0\n"
        b"vn 0 3 0\nusemtl paint\no floor\nf 1/1/1 2/2/1 3/3/1\no roof\nf 4/1/1 5/2/1 6/4/1\n")


def bake(daemon, mesh, **options):
    request = {"mesh": daemon.upload(mesh), "samples": 16, "max_distance": 5, **options}
    return daemon.post("/bake", request).ok().body


def ply_vertices(file):
    header, body = file.split(b"end_header\n", 1)
    lines = header.decode().split("element vertex ")[1].split("element face")[0].splitlines()
    types = {"float": "<f4", "double": "<f8", "uchar": "u1"}
    return np.frombuffer(body, [(name, types[kind]) for _, kind, name in map(str.split, lines[1:])],
                         int(lines[0]))


def columns(rows, names):
    return np.stack([rows[name] for name in names.split()], 1)


@pytest.mark.parametrize("baked, wrap", [("floor", 33071), ("roof", 10497)])
def test_only_baked_parts_get_the_texture_which_repeats_only_if_it_must(daemon, baked, wrap):
    glb = validate(bake(daemon, SHED, format="glb", size=8, groups=[baked]))
    materials = {mesh["name"]: glb.material(mesh["primitives"][0]) for mesh in glb.json["meshes"]}
    sampler = glb.sampler(materials[baked].pop("occlusionTexture"))
    assert sampler["wrapS"] == sampler["wrapT"] == wrap
    assert materials["floor"] == materials["roof"] and materials["roof"]["name"] == "paint"


def test_the_baked_texture_replaces_the_sources_and_leaves_the_rest(daemon):
    glb = validate(bake(daemon, gltf_with(RICH).glb(), format="glb", size=4, uv=1))
    material, = glb.json["materials"]
    use = material["occlusionTexture"]
    assert use == {"index": use["index"], "texCoord": 1} and glb.pixels(use).shape == (4, 4)
    assert glb.image(material["normalTexture"]) == PICTURES[2]


def test_a_ply_has_srgb_colours_dimmed_by_its_linear_occlusion(daemon):
    rows = ply_vertices(bake(daemon, SHED, onto="vertices", format="ply"))
    assert rows["occlusion"][:3].min() > 0.2 and not rows["occlusion"][3:].any()
    own = to_linear(np.repeat([[1, 0.5, 0], [1, 1, 1]], 3, 0))
    assert np.allclose(columns(rows, "red green blue"),
                       255 * to_srgb(own * (1 - rows["occlusion"][:, None])), atol=0.51)
    assert columns(rows, "s t")[:3].tolist() == [[0, 0], [0, 0.75], [1, 0]]
    assert (columns(rows, "nx ny nz") == [0, 1, 0]).all() and rows["x"].dtype == "f4"


def test_data_takes_the_place_of_colours_and_is_not_curved(daemon):
    options = {"onto": "vertices", "map": "bent_normal"}
    linear = validate(bake(daemon, SHED, format="glb", **options)).corners("COLOR_0").reshape(-1, 3)
    rows = ply_vertices(bake(daemon, SHED, format="ply", **options))
    assert linear[:3, 2].min() > 0 and "occlusion" not in rows.dtype.names
    assert np.allclose(columns(rows, "red green blue"), 255 * linear, atol=0.51)


def test_a_ply_at_map_coordinates_has_doubles(daemon):
    mesh = shapes.moved(shapes.SLANT, 1, [512345.678, 20, 5412345.678])
    rows = ply_vertices(bake(daemon, mesh, format="ply"))
    assert np.array_equal(columns(rows, "x y z"), mesh["vertices"])
