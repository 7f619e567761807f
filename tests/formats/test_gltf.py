import ctypes
import ctypes.util
import math
import struct

import numpy as np
import pytest

from formats.reading import Read, facts, refusal, without_bad_vertex
from formats.writers import Gltf, gltf_of
from harness.shapes import CUBE, SLANT, SQUARE, moved

QUARTER_TURN = [0, 0, .7071068, .7071068]  # about z


def test_a_glb_and_a_data_uri_hold_the_same_mesh(daemon):
    for file, name in (gltf_of(CUBE).glb(), "glb"), (gltf_of(CUBE).gltf(), "gltf"):
        mesh = Read(daemon, file)
        mesh.is_mesh(CUBE)
        assert mesh.summary["format"] == name


def test_nodes_scale_then_turn_then_move_within_their_parents(daemon):
    document = gltf_of(SLANT, scale=[2, 3, 4], rotation=QUARTER_TURN, translation=[10, 0, 0])
    shear = [1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1]
    document.json["scenes"] = [{"nodes": [document.add("nodes", matrix=shear, children=[0])]}]
    Read(daemon, document.glb()).has("point", [[12, 2, 5], [7, 0, 5], [10, 0, 9]])


def test_a_mirror_keeps_faces_and_normals_outward(daemon):
    document = Gltf()
    normals = document.accessor([[1, 1, 1]] * 3)
    document.show([document.primitive(SLANT, NORMAL=normals)], scale=[-2, 1, 1])
    mesh = Read(daemon, document.glb())
    assert mesh.triangles == [[0, 2, 1]]
    mesh.has("smooth_normal", np.array([-1, 2, 2]) / 3)


def test_the_default_scene_is_read_with_every_use_of_a_mesh(daemon):
    document = gltf_of(SQUARE)
    uses = [document.add("nodes", mesh=0, translation=[0, 0, z]) for z in (2, 1)]
    assert facts(daemon, document.glb())["triangles"] == 2
    document.json["scene"] = document.add("scenes", nodes=uses)
    assert Read(daemon, document.glb()).corners["point"][:, 0, 2].tolist() == [2, 2, 1, 1]
    del document.json["scene"], document.json["scenes"]
    assert facts(daemon, document.glb())["triangles"] == 6
    del document.json["nodes"]
    assert facts(daemon, document.glb())["triangles"] == 2


def test_a_node_scaled_to_nothing_gives_triangles_with_no_area(daemon):
    document = gltf_of(SQUARE)
    document.json["scenes"][0]["nodes"].append(document.add("nodes", mesh=0, scale=[0, 0, 0]))
    summary = facts(daemon, document.glb())
    assert (summary["triangles"], summary["area"]) == (4, 1)


@pytest.mark.parametrize("mode, triangles", [
    (4, [[0, 1, 2]]), (5, [[0, 1, 2], [1, 3, 2]]), (6, [[1, 2, 0], [2, 3, 0]])])
@pytest.mark.parametrize("dtype", [None, "uint8", "uint16", "uint32"])
def test_lists_strips_and_fans_are_read_with_or_without_indices(daemon, mode, triangles, dtype):
    document = Gltf()
    primitive = {"attributes": {"POSITION": document.accessor(SQUARE["vertices"])}, "mode": mode}
    if dtype:
        primitive["indices"] = document.accessor([3, 2, 1, 0], dtype)
        triangles = (3 - np.array(triangles)).tolist()
    assert Read(daemon, document.show([primitive]).glb()).triangles == triangles


def test_interleaved_and_quantised_accessors(daemon):
    document = Gltf()
    view = document.view(b"".join(struct.pack("<3h2x2H3Bx", -32768 * x, 32767 * y, z, 13107, 0,
                                              255, 51, 0) for x, y, z in SQUARE["vertices"]),
                         byteStride=16)
    attributes = {
        name: document.add("accessors", bufferView=view, byteOffset=offset, count=4, type=shape,
                           componentType=code, normalized=True)
        for name, offset, shape, code in [("POSITION", 0, "VEC3", 5122),
                                          ("TEXCOORD_0", 8, "VEC2", 5123),
                                          ("COLOR_0", 12, "VEC3", 5121)]}
    document.json["extensionsRequired"] = ["KHR_mesh_quantization", "KHR_texture_transform"]
    mesh = Read(daemon, document.show([{"attributes": attributes, "mode": 6}]).glb())
    mesh.has_at_vertices("point", moved(SQUARE, [-1, 1, 1])["vertices"])
    mesh.has("uv", [.2, 0])
    mesh.has("color", [1, .2, 0, 1])


@pytest.mark.parametrize("has_view, first", [(True, [1, 0, 0]), (False, [0, 0, 0])])
def test_a_sparse_accessor_replaces_some_items(daemon, has_view, first):
    document = gltf_of(SLANT)
    accessor = document.json["accessors"][0]
    accessor["sparse"] = {
        "count": 2, "indices": {"bufferView": document.view(bytes([1, 2])), "componentType": 5121},
        "values": {"bufferView": document.view(struct.pack("<6f", 0, 5, 0, 0, 0, 7))}}
    if not has_view:
        del accessor["bufferView"]
    Read(daemon, document.glb()).has("point", [first, [0, 5, 0], [0, 0, 7]])


def test_primitives_share_vertices_and_names_become_groups(daemon):
    document = Gltf()
    shared = document.primitive(SQUARE)
    document.show([{**shared, "material": document.add("materials", name="glass")}, shared,
                   {**shared, "mode": 1}])
    assert Read(daemon, document.glb()).groups == ["glass", "glass", None, None]
    document.json["meshes"][0]["name"] = "pane"
    document.json["scenes"] = [{"nodes": [document.add("nodes", name="window", children=[0])]}]
    mesh = Read(daemon, document.glb())
    assert sorted(mesh.summary["groups"]) == ["glass", "pane", "window"]
    assert (mesh.groups, mesh.summary["vertices"]) == (["window"] * 4, 4)
    assert mesh.warnings[0] == "1 primitive of points or lines was skipped"


def instanced(document, **poses):
    attributes = {name: document.accessor(rows) for name, rows in poses.items()}
    document.json["nodes"][0]["extensions"] = {
        "EXT_mesh_gpu_instancing": {"attributes": attributes}}
    return document


def test_gpu_instances_are_placed_within_their_node(daemon):
    document = instanced(gltf_of(SLANT, scale=[2, 2, 2]), TRANSLATION=[[5, 0, 0], [0, 0, 0]],
                         ROTATION=[[0, 0, 0, 1], QUARTER_TURN])
    Read(daemon, document.glb()).has("point", [[[12, 0, 0], [10, 2, 0], [10, 0, 2]],
                                               [[0, 2, 0], [-2, 0, 0], [0, 0, 2]]])


def test_instancing_is_bounded_by_the_limit_on_triangles(daemon):
    many = {"vertices": SLANT["vertices"], "triangles": [[0, 1, 2]] * 30000}
    refusal(daemon, instanced(gltf_of(many), SCALE=np.ones((30000, 3))).glb(), 413,
            "--max-triangles")


def test_a_long_chain_of_nodes_needs_no_deep_stack(daemon):
    document = gltf_of(SLANT)
    for child in range(50000):
        root = document.add("nodes", children=[child], translation=[1, 0, 0])
    document.json["scenes"] = [{"nodes": [root]}]
    assert facts(daemon, document.glb())["bounds"]["min"] == [50000, 0, 0]


def packed_cube(index_mode):
    """The cube, compressed by meshoptimizer's own encoders."""
    library = ctypes.CDLL(ctypes.util.find_library("meshoptimizer"))
    document = gltf_of(CUBE)
    exponential = np.array(CUBE["vertices"], "<u4") * 4 | 0xfe << 24  # 4 times 2 to the -2
    indices = np.array(CUBE["triangles"], "<u4").ravel()
    index_encoder = {"TRIANGLES": "IndexBuffer", "INDICES": "IndexSequence"}[index_mode]
    for view, encoder, items, packing in [
            (0, "VertexBuffer", exponential, {"mode": "ATTRIBUTES", "filter": "EXPONENTIAL"}),
            (1, index_encoder, indices, {"mode": index_mode})]:
        out, stride = ctypes.create_string_buffer(4096), items[0].nbytes
        size = getattr(library, f"meshopt_encode{encoder}")(
            out, ctypes.c_size_t(len(out)), items.tobytes(), ctypes.c_size_t(len(items)),
            ctypes.c_size_t(stride))
        document.view(out.raw[:size], byteStride=stride, count=len(items), **packing)
        extension = document.json["bufferViews"].pop()
        document.json["bufferViews"][view].update(
            buffer=1, extensions={"EXT_meshopt_compression": extension})
    document.json["buffers"] = [{"byteLength": len(document.data)}, {"byteLength": 240}]
    document.json["extensionsRequired"] = ["EXT_meshopt_compression"]
    return document


@pytest.mark.parametrize("index_mode", ["TRIANGLES", "INDICES"])
def test_meshopt_data_is_unpacked(daemon, index_mode):
    assert facts(daemon, packed_cube(index_mode).glb()) == facts(daemon, gltf_of(CUBE).glb())


@pytest.mark.parametrize("view, change, status", [
    (0, {"byteStride": 6}, 422), (0, {"byteStride": 0}, 422), (0, {"byteStride": 260}, 422),
    (0, {"filter": "OCTAHEDRAL"}, 422), (0, {"filter": "QUATERNION"}, 422),
    (0, {"count": 2 ** 31}, 422), (0, {"byteLength": 20}, 400), (0, {"filter": "COLOR"}, 415),
    (1, {"count": 35}, 422), (1, {"byteStride": 1}, 422), (1, {"byteLength": 3}, 400)])
def test_what_meshopt_forbids_is_refused(daemon, view, change, status):
    document = packed_cube("TRIANGLES")
    document.json["bufferViews"][view]["extensions"]["EXT_meshopt_compression"].update(change)
    pointer = refusal(daemon, document.glb(), status)["pointer"]
    assert pointer == f"/bufferViews/{view}/extensions/EXT_meshopt_compression"


def test_a_uri_is_never_opened(daemon, tmp_path):
    document = gltf_of(SQUARE)
    (tmp_path / "square.bin").write_bytes(document.data)
    for uri in "square.bin", str(tmp_path / "square.bin"), (tmp_path / "square.bin").as_uri():
        document.json["buffers"] = [{"byteLength": len(document.data), "uri": uri}]
        assert refusal(daemon, document.gltf(), 422, "not sent")["pointer"] == "/buffers/0/uri"


def test_an_external_picture_is_not_needed(daemon):
    document = gltf_of(SQUARE)
    document.add("images", uri="absent.png")
    Read(daemon, document.gltf()).is_mesh(SQUARE)


@pytest.mark.parametrize("kind, change, pointer, words", [
    ("nodes", {"children": [0]}, "/nodes/0", "cycle"),
    ("nodes", {"mesh": 1}, "/nodes/0/mesh", "'meshes' has 1"),
    ("nodes", {"scale": [1, 1]}, "/nodes/0/scale", "3 finite numbers"),
    ("accessors", {"count": 5}, "/accessors/0", "do not fit"),
    ("accessors", {"count": -1}, "/accessors/0/count", "whole number"),
    ("accessors", {"count": 2 ** 26, "bufferView": None}, "/accessors/0", "more than a file"),
    ("accessors", {"count": 3}, "/accessors/1", "vertex 3"),
    ("accessors", {"componentType": 1}, "/accessors/0", "componentType"),
    ("accessors", {"type": "VEC2"}, "/meshes/0/primitives/0/attributes/POSITION", "VEC3"),
    ("bufferViews", {"byteOffset": 1000}, "/bufferViews/0", "its buffer has only"),
    ("bufferViews", {"byteStride": 4}, "/accessors/0", "stride"),
])
def test_a_fault_is_pointed_at(daemon, kind, change, pointer, words):
    document = gltf_of(SQUARE)
    document.json[kind][0].update(change)
    assert refusal(daemon, document.glb(), 422, words)["pointer"] == pointer


def test_a_coordinate_that_is_not_finite_costs_its_own_triangles(daemon):
    file = gltf_of({**SQUARE, "vertices": [*SQUARE["vertices"][:3], [0, math.inf, 0]]}).glb()
    assert without_bad_vertex(daemon, file)["area"] == 0.5


@pytest.mark.parametrize("change, words", [
    ({"extensionsRequired": ["VENDOR_curved_faces"]}, "VENDOR_curved_faces"),
    ({"asset": {"version": "1.0"}}, "glTF 1.0"),
    ({"meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 0}]}]}, "point cloud"),
])
def test_what_cannot_be_read_is_named(daemon, change, words):
    document = gltf_of(SQUARE)
    document.json.update(change)
    refusal(daemon, document.glb(), 415, words)


def test_nesting_is_bounded(daemon):
    refusal(daemon, '{"asset":' + "[" * 100000, 400, "nesting")
