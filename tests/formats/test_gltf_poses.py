"""A glTF is read as a viewer shows it at rest."""
import numpy as np
import pytest
from numpy.testing import assert_allclose

from formats.reading import Read, facts, refusal
from formats.writers import Gltf, gltf_of

CORNER = {"vertices": np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]]), "triangles": [[0, 1, 2]]}


def rigged(joints, weights, binds=None, **node):
    document = Gltf()
    attributes = {"JOINTS_0": document.accessor([[0, 1, 0, 0]] * 3, "uint8"),
                  "WEIGHTS_0": document.accessor(np.pad(weights, ((0, 0), (0, 2))))}
    document.show([document.primitive(CORNER, **attributes)], skin=0, **node)
    nodes = [document.add("nodes", **joint) for joint in joints]
    document.json["scenes"][0]["nodes"].append(document.add("nodes", children=nodes,
                                                            translation=[0, 0, 5]))
    document.add("skins", joints=nodes)
    if binds is not None:
        columns = np.transpose(binds, (0, 2, 1)).reshape(-1, 16)
        document.json["skins"][0]["inverseBindMatrices"] = document.accessor(columns, type="MAT4")
    return document


def morphing(mesh_weights, **node):
    document = Gltf()
    targets = [{"POSITION": document.accessor(moves)} for moves in
               ([[0, 0, 0], [1, 0, 0], [0, 0, 0]], [[0, 0, 4]] * 3)]
    document.show([{**document.primitive(CORNER), "targets": targets}], **node)
    document.json["meshes"][0]["weights"] = mesh_weights
    return document


def test_a_skin_is_posed_by_its_joints_and_not_by_its_node(daemon):
    document = rigged([{"scale": [2, 2, 2]}, {}], [[1, 0]] * 3, scale=[0.01] * 3)
    summary = facts(daemon, document.glb())
    assert (summary["area"], summary["bounds"]) == (2, {"min": [0, 0, 5], "max": [2, 2, 5]})


def test_joints_blend_after_their_inverse_bind_matrices(daemon):
    bind = np.eye(4)
    bind[:3, 3] = [-1, 0, 0]
    quarter_turn = {"rotation": [0, 0, 0.5 ** 0.5, 0.5 ** 0.5]}
    document = rigged([{}, quarter_turn], [[1, 0], [0.75, 0.25], [0, 1]], [np.eye(4), bind])
    Read(daemon, document.glb()).has("point", [[0, 0, 5], [0.75, 0, 5], [-1, -1, 5]])


def test_a_joint_that_the_skin_lacks_is_named(daemon):
    refusal(daemon, rigged([{}], [[0.5, 0.5]] * 3).glb(), 422, "joint")


@pytest.mark.parametrize("node, width, height", [({}, 2, 1), ({"weights": [2, 0]}, 3, 0)])
def test_default_morph_weights_apply_and_a_node_overrides_them(daemon, node, width, height):
    Read(daemon, morphing([1, 0.25], **node).glb()).has(
        "point", [[0, 0, height], [width, 0, height], [0, 1, height]])


@pytest.mark.parametrize("dtype, stored", [("uint16", 4096), ("float32", 1)])
def test_a_texture_transform_restores_quantised_uvs_alone(daemon, dtype, stored):
    document = Gltf()
    uvs = document.accessor(CORNER["vertices"][:, :2] * stored, dtype, normalized=stored > 1)
    texture = {"index": 0, "extensions": {"KHR_texture_transform": {"scale": [65535 / 4096] * 2}}}
    material = document.add("materials", pbrMetallicRoughness={"baseColorTexture": texture})
    document.json["extensionsUsed"] = ["KHR_mesh_quantization", "KHR_texture_transform"]
    document.show([{**document.primitive(CORNER, TEXCOORD_0=uvs), "material": material}])
    row = daemon.post("/nearest", {"mesh": daemon.upload(document.glb()), "fields": ["uv"],
                                   "points": [[0.5, 0.25, 0]]}).ok().json()["points"][0]
    assert_allclose(row["uv"], [0.5, 0.25], atol=1e-6)


def test_a_hidden_node_is_left_out_with_its_children(daemon):
    document = gltf_of(CORNER)
    child = document.add("nodes", mesh=0, translation=[0, 0, 2])
    hidden = document.add("nodes", mesh=0, children=[child], translation=[0, 0, 1],
                          extensions={"KHR_node_visibility": {"visible": False}})
    document.json["scenes"][0]["nodes"].append(hidden)
    document.json["extensionsRequired"] = document.json["extensionsUsed"] = ["KHR_node_visibility"]
    assert facts(daemon, document.glb())["triangles"] == 1
