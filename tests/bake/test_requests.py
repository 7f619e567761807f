"""What /bake refuses, and how it is followed from Python."""
import re
import subprocess

import numpy as np
import pytest

import octray
from bake.models import FLOOR, WALL, bake, pixels, slab, unwrapped
from cottage import COTTAGE
from harness.daemon import PATIENCE, ROOT, Daemon


@pytest.mark.parametrize("model, options, pointer, words", [
    (WALL, {"size": 64}, "/mesh", "no UVs"),
    (WALL, {"format": "png"}, "/mesh", "no UVs"),
    (FLOOR, {"uv": 1}, "/uv", "no second"),
    (FLOOR, {"size": [1, 2, 3]}, "/size", "width, height"),
    (FLOOR, {"size": 0}, "/size", "1"),
    (FLOOR, {"bits": 12}, "/bits", "8 or 16"),
    (FLOOR, {"onto": "vertices", "format": "png"}, "/format", "glb or ply"),
    (FLOOR, {"onto": "vertices", "padding": 2}, "/padding", "for a texture"),
    (FLOOR, {"onto": "texture", "format": "ply"}, "/format", "png, npy or glb"),
    (FLOOR, {"map": "thickness", "format": "glb"}, "/format", "thickness"),
    (FLOOR, {"map": "oclusion"}, "/map", "occlusion"),
    (FLOOR, {"max_distance": 0}, "/max_distance", "must be"),
    (FLOOR, {"groups": ["roof"]}, "/groups/0", "roof"),
    (FLOOR, {"occluders": {}}, "/occluders/mesh", "missing"),
    (FLOOR, {"transform": {"scale": 0}}, "/transform", ""),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_fault_is_named(daemon, model, options, pointer, words):
    problem = bake(daemon, model, **options).problem(422)
    assert problem["pointer"].startswith(pointer) and words in problem["detail"]


def test_an_unknown_occluder_is_pointed_at(daemon):
    problem = bake(daemon, FLOOR, occluders={"scene": "0" * 64}).problem(404)
    assert problem["pointer"] == "/occluders/scene"


def test_the_limits_hold_before_any_ray_is_cast():
    with Daemon("--max-rows", 1000, "--max-work", 100000) as daemon:
        assert bake(daemon, FLOOR, size=32).problem(413)["limit"] == "rows"
        assert bake(daemon, FLOOR, size=31, samples=105).problem(413)["limit"] == "work"
        assert bake(daemon, FLOOR, onto="vertices", samples=2 ** 62).problem(413)["limit"] == "work"
        bake(daemon, FLOOR, size=31, samples=104).ok()


def test_python_gives_files_arrays_and_warnings(daemon, tmp_path):
    client = octray.Client(daemon.url)
    floor = client.upload(unwrapped(ground=slab(1)).encode())
    lid = [(floor, {"position": [0, 0.01, 0]})]
    stored = client.create_scene(lid)
    for occluders in stored, client.compose(lid):
        baked = floor.bake(size=(8, 4), format="npy", occluders=occluders, max_distance=2)
        assert baked.max_distance == 2 and baked.array().shape == (4, 8)
        assert baked.array()[2, 4] < 0.01
    assert floor.bake(tmp_path / "a.GLB", size=8)[:4] == (tmp_path / "a.GLB").read_bytes()[:4] \
        == b"glTF"
    with pytest.warns(octray.ServerWarning, match="overlap"):
        client.upload({"vertices": np.eye(3), "uvs": [[0, 0], [9, 0], [0, 9]]}).bake(size=8)


def test_python_follows_a_bake_while_it_runs(daemon, monkeypatch):
    monkeypatch.setattr("octray._bake.POLL_SECONDS", 0.001)
    seen = []
    client = octray.Client(daemon.url, progress=lambda *state: seen.append(state))
    client.upload(unwrapped(**COTTAGE).encode()).bake(size=640, samples=16)
    done = [done / total for label, done, total in seen if label == "bake"]
    assert done == sorted(done) and done[-1] == 1 and any(0 < share < 1 for share in done)
    daemon.get("/bake/unknown").problem(404)


def test_the_commands_in_the_manual_work_as_printed(daemon, tmp_path):
    (tmp_path / "scripts").symlink_to(ROOT / "scripts")
    (tmp_path / "data").mkdir()
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/baking.md").read_text(), re.S))
    script = script.replace("localhost:8080", daemon.url).replace('"size":1024', '"size":64')
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, check=True, timeout=PATIENCE)
    assert pixels((tmp_path / "data/occlusion.png").read_bytes()).shape == (64, 64)
    for name in "cottage.glb", "vertices.glb":
        summary = daemon.post("/meshes", (tmp_path / "data" / name).read_bytes()).ok().json()
        assert set(COTTAGE) <= set(summary["groups"])
