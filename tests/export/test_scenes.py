"""GET /scenes/{id}/model.glb: instances as nodes, and for the GPU."""
import numpy as np
import pytest

import octray
from export.glb import matrix_of, validate
from formats.bundles import TRIANGLE_OBJ, plain_picture, zipped
from harness import shapes

BOTH_WAYS = pytest.mark.parametrize("instancing", ["nodes", "gpu"])
SHEAR = np.array([[1, 0.5, 0, 3], [0, 2, 0.25, 4], [0.1, 0, 1, 5], [0, 0, 0, 1]])


def scene_of(daemon, placed, **query):
    instances = [{"mesh": mesh, "transform": {"matrix": matrix.tolist()}}
                 for mesh, matrix in placed]
    return daemon.post("/scenes", {"instances": instances}, **query).ok().json()["id"]


def exported(daemon, placed, instancing="nodes"):
    path = f"/scenes/{scene_of(daemon, placed)}/model.glb"
    return validate(daemon.get(path, instancing=instancing).ok().body)


def random_matrices(count):
    """About half of them mirror."""
    random = np.random.default_rng(3)
    turns = random.normal(size=(count, 4))
    return [matrix_of(random.normal(size=3) * 9, turn / np.linalg.norm(turn),
                      random.uniform(0.5, 2, 3) * random.choice([-1, 1], 3)) for turn in turns]


def corners_of(mesh, matrix):
    vertices = np.asarray(mesh["vertices"], float) @ matrix[:3, :3].T + matrix[:3, 3]
    return vertices[np.asarray(mesh["triangles"])]


def test_each_mesh_is_written_once_and_each_instance_is_a_node_in_order(daemon):
    meshes = [daemon.upload(shapes.box([0, 0, 0], [1, 2, size + 0.125]), name=f"box {size}")
              for size in range(5)]
    order = [3, 0, 3, 4, 1, 2] * 5
    matrices = random_matrices(len(order))
    glb = exported(daemon, [(meshes[size], matrix) for size, matrix in zip(order, matrices)])
    assert len(glb.json["meshes"]) == 5 and len(glb.json["nodes"]) == len(order) + 1
    found = list(glb.placements())
    assert [glb.json["meshes"][mesh]["name"] for mesh, _ in found] == [f"box {i}" for i in order]
    assert np.allclose([matrix for _, matrix in found], matrices, rtol=0, atol=1e-12)


def test_a_shear_becomes_two_nodes(daemon):
    random = np.random.default_rng(4)
    matrices = [SHEAR, SHEAR * [-1, 1, 1, 1], SHEAR * [1e-5, 1, 1e5, 1]] + [
        np.vstack([random.normal(size=(3, 4)), [0, 0, 0, 1]]) for _ in range(50)]
    cube = daemon.upload(shapes.CUBE)
    glb = exported(daemon, [(cube, matrix) for matrix in matrices])
    assert len(glb.json["nodes"]) == 2 * len(matrices) + 1
    assert np.allclose([matrix for _, matrix in glb.placements()], matrices, rtol=0, atol=1e-9)


def test_gpu_instancing_keeps_mirrors_and_shears_out_of_its_rows(daemon):
    cube, matrices = daemon.upload(shapes.CUBE), random_matrices(40)
    glb = exported(daemon, [(cube, matrix) for matrix in [*matrices, SHEAR]], "gpu")
    batches = [node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]
               for node in glb.json["nodes"] if "extensions" in node]
    assert len(batches) == 2 and len(glb.json["nodes"]) == 5
    assert all((glb.accessor(batch["SCALE"]) > 0).all() for batch in batches)
    first_is_mirrored = np.linalg.det(matrices[0]) < 0
    matrices.sort(key=lambda matrix: (np.linalg.det(matrix) < 0) != first_is_mirrored)
    assert np.allclose([matrix for _, matrix in glb.placements()], [*matrices, SHEAR], atol=1e-5)


@BOTH_WAYS
def test_three_and_a_round_trip_find_the_same_outward_solids(daemon, instancing):
    cube, matrices = daemon.upload(shapes.CUBE), [*random_matrices(12), SHEAR * [1, -1, 1, 1]]
    for place, matrix in enumerate(matrices):
        matrix[0, 3] = 10 * place
    glb = exported(daemon, [(cube, matrix) for matrix in matrices], instancing)
    points = np.concatenate([corners_of(shapes.CUBE, each) for each in matrices]).reshape(-1, 3)
    summary = daemon.post("/meshes", glb.file).ok().json()
    assert summary["oriented"] and glb.three["triangles"] == 12 * len(matrices)
    assert summary["volume"] == pytest.approx(np.abs(np.linalg.det(matrices)).sum(), 1e-5)
    for bounds in glb.three, summary["bounds"]:
        assert np.allclose([bounds["min"], bounds["max"]], [points.min(0), points.max(0)], 0, 1e-4)


@BOTH_WAYS
def test_precision_is_kept_for_far_meshes_and_far_instances(daemon, instancing):
    place = np.array([512345.678, 20.1, 5412345.678])
    near = shapes.torus(6, 4)
    far = shapes.moved(near, 1, place)
    placed = [(far, np.eye(4)), (near, matrix_of(place + 0.3, [0, 0.6, 0, 0.8]))]
    glb = exported(daemon, [(daemon.upload(mesh), matrix) for mesh, matrix in placed], instancing)
    expected = np.concatenate([corners_of(*each) for each in placed])
    assert np.abs(glb.world_triangles() - expected).max() < 1e-5


@BOTH_WAYS
def test_a_singular_instance_keeps_its_place_and_shows_nothing(daemon, instancing):
    cube = daemon.upload(shapes.CUBE)
    glb = exported(daemon, [(cube, matrix_of([x, 0, 0], scale=[1, x % 2, 1])) for x in (1, 2, 3)],
                   instancing)
    assert [(matrix[0, 3], matrix[:3, :3].any()) for _, matrix in glb.placements()] == [
        (1, True), (2, False), (3, True)]


@BOTH_WAYS
def test_an_instance_past_the_range_of_float32_is_valid(daemon, instancing):
    cube = daemon.upload(shapes.CUBE)
    glb = exported(daemon, [(cube, matrix_of([x, 0, 0])) for x in (0, 1e50)], instancing)
    assert [matrix[0, 3] for _, matrix in glb.placements()] == [0, 1e50]


@BOTH_WAYS
def test_an_empty_scene_is_valid(daemon, instancing):
    assert exported(daemon, [], instancing).three["triangles"] == 0


def test_a_picture_that_meshes_share_is_embedded_once(daemon):
    file = plain_picture(9, 8, 7)
    meshes = [daemon.upload(zipped({"a.obj": b"mtllib a.mtl\n" + TRIANGLE_OBJ, name: file,
                                    "a.mtl": f"newmtl paint\nmap_Kd {name}\n".encode()}))
              for name in ("a.png", "b.png")]
    glb = exported(daemon, [(mesh, np.eye(4)) for mesh in meshes])
    assert len(glb.json["images"]) == 1
    assert [glb.image(material["pbrMetallicRoughness"]["baseColorTexture"])
            for material in glb.json["materials"]] == [file, file]


def test_the_python_client_exports_to_bytes_and_to_a_path(daemon, tmp_path):
    client, cube = octray.Client(daemon.url), daemon.upload(shapes.CUBE)
    assert validate(client.mesh(cube).export()).three["triangles"] == 12
    scene = client.scene(scene_of(daemon, [(cube, matrix) for matrix in random_matrices(3)]))
    file = scene.export(tmp_path / "scene.glb", instancing="gpu")
    assert (tmp_path / "scene.glb").read_bytes() == file
    assert validate(file).json["extensionsUsed"] == ["EXT_mesh_gpu_instancing"]
