"""Bakes that come back as models: onto vertices, or with the texture in a GLB."""
import numpy as np
import pytest

from bake.models import FLOOR, WALL, bake, open_beside_wall, slab, unwrapped
from cottage import COTTAGE, box
from export.glb import validate
from formats.bundles import plain_picture, zipped
from formats.reading import Read
from harness import shapes
from harness.colors import to_srgb


def corners(daemon, model, **options):
    """Each corner's position, its triangle's normal, and its colour."""
    glb = validate(bake(daemon, model, onto="vertices", **options).ok().body)
    points = glb.world_triangles()
    normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return points, normals, glb.corners("COLOR_0")[..., :3]


def test_a_corner_is_the_weighted_mean_over_its_triangles(daemon):
    triangle = {"vertices": FLOOR["vertices"][:3], "colors": [[1, 0.5, 0]] * 3}
    _, _, colors = corners(daemon, triangle, occluders={"mesh": daemon.upload(WALL)},
                           max_distance=0.8)
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], 200_000)
    light = open_beside_wall(weights[:, 2], 0.8) @ weights / weights.sum(axis=0)
    np.testing.assert_allclose(colors[0], np.outer(light, [1, 0.214, 0]), atol=0.004)


@pytest.mark.parametrize("bottom", [0, -0.5], ids=["standing", "sunk"])
def test_a_crate_has_grey_walls_and_a_white_top_though_they_share_vertices(daemon, bottom):
    model = shapes.joined(shapes.box([-1, bottom, -1], [1, 2, 1]),
                          {"vertices": np.array(FLOOR["vertices"]) * 400 - [200, 0, 200],
                           "triangles": [[0, 1, 2], [0, 2, 3]]})
    points, normals, colors = corners(daemon, model)
    assert (colors[(normals[:, 1] == 1) & (points[:, 0, 1] == 2)] == 1).all()
    np.testing.assert_allclose(colors[normals[:, 1] == 0], 0.5, atol=0.02)
    assert colors[np.abs(points[:, 0, 0]) == 200].min() > 0.99


def test_smooth_corners_agree_across_seams(daemon):
    ring = shapes.torus(48, 24)
    loose = {"vertices": ring["vertices"][ring["triangles"]].reshape(-1, 3)}
    points, _, colors = corners(daemon, loose, samples=64)
    rows = np.c_[points.reshape(-1, 3), colors.reshape(-1, 3)]
    assert len(np.unique(rows, axis=0)) == len(ring["vertices"]) and colors.min() < 0.8


def test_a_mesh_with_no_uvs_comes_back_as_a_glb_and_a_ply_agrees_with_it(daemon):
    model = shapes.joined(shapes.box([0, 0, 0.2], [1, 1, 1]), shapes.ground(3, (-1, -1, 0)))
    reply = bake(daemon, model).ok()
    assert reply.headers["Content-Type"] == "model/gltf-binary"
    linear = validate(reply.body).corners("COLOR_0")[..., :3]
    found = Read(daemon, bake(daemon, model, format="ply").ok().body).corners["color"][..., :3]
    np.testing.assert_allclose(found, to_srgb(linear), atol=0.5 / 255 + 1e-6)
    assert linear.min() < 0.3


def test_other_maps_and_unchosen_groups_on_vertices(daemon):
    model = unwrapped(ground=slab(1), lid=box((-1, 0.1, -1), (1, 0.2, 1)))
    _, normals, colors = corners(daemon, unwrapped(lid=box((0, 0, 0), (1, 1, 1))),
                                 map="bent_normal")
    np.testing.assert_allclose(2 * colors - 1, normals[:, None].repeat(3, 1), atol=0.01)
    points, normals, colors = corners(daemon, model, groups=["lid"], max_distance=9)
    assert (colors[points[:, 0, 1] == 0] == 1).all() and colors[normals[:, 1] == -1].max() < 0.2


def test_a_baked_glb_has_the_texture_beside_the_sources_materials_and_names(daemon):
    paint = plain_picture(200, 100, 50)
    model = zipped({"a.obj": "mtllib a.mtl\nusemtl plaster\n" + unwrapped(**COTTAGE),
                    "a.mtl": "newmtl plaster\nmap_Kd a.png", "a.png": paint})
    options = {"size": 64, "samples": 16}
    glb = validate(bake(daemon, model, format="glb", **options).ok().body)
    [material] = glb.json["materials"]
    assert material["name"] == "plaster"
    assert glb.image(material["pbrMetallicRoughness"]["baseColorTexture"]) == paint
    assert glb.image(material["occlusionTexture"]) == bake(daemon, model, **options).body
    assert set(COTTAGE) <= {node.get("name") for node in glb.json["nodes"]}


def test_the_glbs_uvs_find_the_shade_in_its_texture(daemon):
    floor = {**FLOOR, "uvs": FLOOR["uvs"][:, ::-1] * 0.5 + 0.25}
    glb = validate(bake(daemon, floor, format="glb", size=64, max_distance=0.8,
                        occluders={"mesh": daemon.upload(WALL)}).ok().body)
    picture = glb.pixels(glb.json["materials"][0]["occlusionTexture"]) / 255
    columns, rows = (glb.corners("TEXCOORD_0").reshape(-1, 2) * 64).astype(int).T
    np.testing.assert_allclose(picture[rows, columns],
                               open_beside_wall(glb.world_triangles()[..., 0].ravel(), 0.8),
                               atol=0.04)
