"""/metrics and the log."""
import datetime
import re
import subprocess

import pytest

from harness import shapes
from harness.daemon import BUILD, PATIENCE, Daemon, Endpoint, encode, wait_until
from harness.raw import RawClient
from harness.workloads import falling_rays, one_ray


def test_metrics_count_what_happened():
    with Daemon() as daemon:
        cube = daemon.upload(shapes.CUBE)
        daemon.post("/raycast", one_ray(cube)).ok()
        daemon.post("/raycast", falling_rays(5000), mesh=cube).ok()
        daemon.post("/raycast", b"{").problem(400)
        daemon.post("/scatter", {"mesh": cube, "count": 70}).ok()
        daemon.request("BREW", '/a"b').problem(404)
        metrics = daemon.metrics()
        text = daemon.get("/metrics").body
    raycast = 'method="POST",route="/raycast"'
    expected = {
        f'requests_total{{{raycast},status="200"}}': 2,
        f'requests_total{{{raycast},status="400"}}': 1,
        'requests_total{method="other",route="other",status="404"}': 1,
        f'request_duration_seconds_bucket{{{raycast},le="+Inf"}}': 3,
        f"request_duration_seconds_count{{{raycast}}}": 3,
        "rays_total": 5001, "points_total": 70, "builds_total": 1, "cache_entries": 1,
        "queue_requests": 0, "memory_reserved_bytes": 0,
    }
    assert {name: metrics[f"octray_{name}"] for name in expected} == expected
    assert metrics[f"octray_request_duration_seconds_sum{{{raycast}}}"] > 0
    subprocess.run(["promtool", "check", "metrics"], input=text, check=True)


def test_each_request_has_one_line_with_its_id():
    with Daemon() as daemon:
        replies = [daemon.post("/meshes", shapes.CUBE), daemon.get('/a%0A{"status":200}%1B%ff'),
                   daemon.get("/" + "%01" * 5000), daemon.get("/healthz")]
        wait_until(lambda: len(daemon.log()) >= len(replies))
        lines = daemon.log()
    assert [(line["id"], line["status"], line["out"]) for line in lines] == [
        (reply.headers["X-Request-Id"], reply.status, len(reply.body)) for reply in replies]
    assert [lines[0][key] for key in ["client", "method", "path", "in"]] == [
        "127.0.0.1", "POST", "/meshes", len(encode(shapes.CUBE))]
    assert lines[1]["path"] == '/a\n{"status":200}\x1b\xff' and lines[1]["code"] == "not_found"
    logged = datetime.datetime.strptime(lines[0]["time"], "%Y-%m-%dT%H:%M:%S.%f%z")
    assert abs(datetime.datetime.now(datetime.timezone.utc) - logged).total_seconds() < PATIENCE


def test_quiet_logs_only_the_daemons_own_failures():
    with Daemon("--quiet", "--store-size", 1) as daemon:
        daemon.get("/nothing").problem(404)
        daemon.post("/meshes", shapes.CUBE).problem(507)
        [line] = wait_until(daemon.log)
    assert line["code"] == "disk_full" and line["detail"]


@pytest.mark.concurrent
@pytest.mark.parametrize("reader", ["stuck", "gone"])
def test_a_log_that_nobody_reads_holds_nothing_up(tmp_path, reader):
    with subprocess.Popen([BUILD / "octrayd", "--port=0", f"--data-dir={tmp_path}"], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            daemon = Endpoint(int(re.search(r":(\d+)$", process.stdout.readline())[1]))
            if reader == "gone":
                process.stderr.close()
            with RawClient(daemon) as client:
                for _ in range(2500):
                    assert client.begin("GET", "/" + "%01" * 160, {}).reply().status == 404
            assert daemon.metrics()["octray_log_dropped_lines_total"] > 0 or reader == "gone"
            process.terminate()
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
