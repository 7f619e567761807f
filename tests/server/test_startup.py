"""The command line, the environment, and what the daemon says as it starts."""
import gzip
import hashlib
import os
import re
import socket
import subprocess

import pytest

from harness import shapes
from harness.daemon import BUILD, ROOT, Daemon, encode
from harness.workloads import falling_rays, occlusion_inside


def octrayd(*words, cwd=None, **env):
    return subprocess.run([BUILD / "octrayd", *map(str, words)], capture_output=True, text=True,
                          cwd=cwd, env={**os.environ, **env}, timeout=60)


def test_the_manual_lists_every_flag():
    flags = set(re.findall(r"^  (--[a-z-]+)", octrayd("--help").stdout, re.M))
    manual = set(re.findall(r"^\| `(--[a-z-]+)", (ROOT / "docs/operations.md").read_text(), re.M))
    assert "--max-body" in flags and flags == manual


def test_version_agrees_with_healthz(daemon):
    assert octrayd("--version").stdout == f"octrayd {daemon.get('/healthz').json()['version']}\n"


@pytest.mark.parametrize("words, complaint", [
    (["--thraeds", 2], "did you mean --threads?"),
    (["--verbose"], "there is no flag --verbose; --help lists them"),
    (["--port"], "--port needs a value"),
    (["--data-dir", "--quiet"], "--data-dir needs a value"),
    (["--port", 65536], "from 0 to 65535"),
    (["--threads=0"], "--threads is '0', but it must be from 1"),
    (["--threads", "1.5"], "whole number"),
    (["--threads", "nan"], "--threads is 'nan'"),
    (["--cache-size", "2 gigs"], "a size such as"),
    (["--cache-size", "-1"], "must be from 0"),
    (["--max-triangles", "31M"], "from 1 to 30000000"),
    (["--deadline", "5m"], "seconds"),
    (["--cors-origin", "example.com"], "an origin such as"),
    (["--cors-origin", "https://example.com/app"], "an origin such as"),
    (["--isa", "mmx"], "portable, avx2 or avx512"),
])
def test_a_bad_flag_is_named(words, complaint):
    result = octrayd(*words)
    assert result.returncode == 2 and complaint in result.stderr


def test_a_bad_variable_is_named():
    assert "OCTRAY_ISA is 'mmx'" in octrayd(OCTRAY_ISA="mmx").stderr


def test_an_empty_token_variable_does_not_switch_tokens_off():
    result = octrayd(OCTRAY_TOKEN_FILE="")
    assert result.returncode == 2 and "OCTRAY_TOKEN_FILE" in result.stderr


def test_the_flag_wins_over_its_twin():
    env = {"OCTRAY_THREADS": "3", "OCTRAY_CACHE_SIZE": "1.5MiB", "OCTRAY_MAX_QUEUE": "junk",
           "OCTRAY_STORE_SIZE": "", "OCTRAY_ISA": "portable"}
    with Daemon("--threads", 2, "--max-queue=2k", env=env) as daemon:
        metrics = daemon.metrics()
    assert metrics["octray_workers"] == 2
    assert metrics["octray_queue_limit_requests"] == 2000
    assert metrics["octray_cache_limit_bytes"] == 1.5 * 2**20
    assert any('isa="portable"' in name for name in metrics)


def test_the_default_thread_count_follows_the_cpus_allowed():
    one_cpu = {min(os.sched_getaffinity(0))}
    with Daemon(preexec_fn=lambda: os.sched_setaffinity(0, one_cpu)) as daemon:
        assert daemon.metrics()["octray_workers"] == 1


def test_named_files_are_registered(tmp_path):
    cube, square = shapes.as_ply(shapes.CUBE), encode(shapes.SQUARE)
    (tmp_path / "cube.ply").write_bytes(cube)
    (tmp_path / "square.json.gz").write_bytes(gzip.compress(square))
    with Daemon(tmp_path / "cube.ply", "--quiet", tmp_path / "square.json.gz") as daemon:
        for content, name in [(cube, "cube.ply"), (square, "square.json.gz")]:
            mesh = hashlib.sha256(content).hexdigest()
            assert f"{mesh}  {tmp_path / name}\n" in daemon.output()
            assert daemon.get(f"/meshes/{mesh}").json()["name"] == name


@pytest.mark.parametrize("words, complaint", [
    (["missing.obj"], "missing.obj: No such file"),
    (["."], "Is a directory"),
    (["bad.obj"], "bad.obj: line 2"),
    (["bad.obj", "--max-body", 5], "--max-body"),
])
def test_a_bad_file_stops_the_start(tmp_path, words, complaint):
    (tmp_path / "bad.obj").write_text("v 0 0 0\nf 1 2 3\n")
    result = octrayd("--port", 0, *words, cwd=tmp_path)
    assert result.returncode == 1 and complaint in result.stderr
    assert (tmp_path / "data").is_dir()


def test_a_taken_port_is_named(daemon, tmp_path):
    result = octrayd("--port", daemon.port, cwd=tmp_path)
    assert result.returncode == 1 and f"port {daemon.port}: Address already in use" in result.stderr


def test_health_check_tells_a_daemon_from_none(daemon):
    assert octrayd("--health-check", OCTRAY_PORT=str(daemon.port)).returncode == 0
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = octrayd("--health-check", "--port", deaf.getsockname()[1])
    assert result.returncode == 1 and "refused" in result.stderr


def test_each_limit_names_its_flag():
    flags = ["--max-triangles", 12, "--max-instances", 2, "--max-rows", 1000, "--max-work", 2000,
             "--store-size", "64k"]
    with Daemon(*flags) as daemon:
        cube = daemon.upload(shapes.CUBE)
        refusals = [
            (daemon.post("/meshes", shapes.soup(13, 1, 0)), 413, "--max-triangles"),
            (daemon.post("/scenes", {"instances": [{"mesh": cube}] * 3}), 413, "--max-instances"),
            (daemon.post("/raycast", falling_rays(1001), mesh=cube), 413, "--max-rows"),
            (daemon.post("/occlusion", occlusion_inside(cube, 3000)), 413, "--max-work"),
            (daemon.post("/meshes", encode(shapes.SQUARE) + b" " * 70000), 507, "--store-size"),
        ]
    for reply, status, flag in refusals:
        problem = reply.problem(status)
        assert flag in problem["detail"] and problem["limit"] in flag
