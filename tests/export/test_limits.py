"""Exports keep to the daemon's limits, and do not depend on its threads."""
import re
import subprocess

from export.glb import validate
from export.test_materials import RICH, gltf_with, noise, obj_with
from harness import shapes
from harness.daemon import ROOT, Daemon, wait_until

# A small upload, whose merged picture has 4,096 by 4,096 pixels.
COSTLY = obj_with("map_Kd -s 512 512 a.png\nmap_d b.png", a=noise(1), b=noise(2))


def assert_holds_no_memory(daemon):
    wait_until(lambda: daemon.metrics()["octray_memory_reserved_bytes"] == 0)


def test_equal_requests_give_equal_bytes(daemon):
    files = [shapes.as_ply(shapes.terrain(151, 3)), gltf_with(RICH).glb(),
             obj_with("map_Kd a.png\nmap_d b.png", a=noise(6, 300), b=noise(7, 200))]

    def export(server):
        instances = [{"mesh": server.upload(file)} for file in files]
        scene = server.post("/scenes", {"instances": instances}).ok().json()["id"]
        return server.get(f"/scenes/{scene}/model.glb").ok().body

    with Daemon("--threads", 1) as other:
        assert export(other) == export(daemon)


def test_an_export_that_could_never_fit_the_budget_is_too_large(tmp_path):
    with Daemon(data_dir=tmp_path) as daemon:
        mesh = daemon.upload(COSTLY)
    with Daemon("--memory-budget", "48M", data_dir=tmp_path) as daemon:
        assert "--memory-budget" in daemon.get(f"/meshes/{mesh}/model.glb").problem(413)["detail"]
        assert_holds_no_memory(daemon)


def test_an_export_stops_at_its_deadline(tmp_path):
    with Daemon(data_dir=tmp_path) as daemon:
        mesh = daemon.upload(COSTLY)
    with Daemon("--deadline", 0.05, "--threads", 1, data_dir=tmp_path) as daemon:
        assert "--deadline" in daemon.get(f"/meshes/{mesh}/model.glb").problem(504)["detail"]
        assert_holds_no_memory(daemon)


def test_the_commands_in_the_manual_give_valid_files(tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/export.md").read_text(), re.S))
    with Daemon() as daemon:
        script = script.replace("http://127.0.0.1:8080", daemon.url)
        subprocess.check_output(["bash", "-ec", script], cwd=tmp_path)
    assert {path.name: validate(path.read_bytes()).three["triangles"]
            for path in tmp_path.glob("*.glb")} == {"tile.glb": 2, "floor.glb": 4}
