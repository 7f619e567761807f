"""./dev takes a newcomer to a first hit, or says what is missing."""
import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from harness.daemon import ROOT

pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """What `./dev run` has printed, once it has suggested a request."""
    flags = ["--port", "0", "--data-dir", tmp_path_factory.mktemp("data")]
    with subprocess.Popen([ROOT / "dev", "run", *flags], stdout=subprocess.PIPE, text=True) as dev:
        printed = ""
        while " curl " not in printed and (line := dev.stdout.readline()):
            printed += line
        yield printed
        dev.terminate()
    assert dev.returncode == 0


def type_in(commands):
    return subprocess.run(["bash", "-ec", commands], cwd=ROOT, check=True, capture_output=True,
                          text=True).stdout


def test_run_prints_a_curl_line_that_hits(started):
    hit, = json.loads(type_in(re.search(r"curl .*/raycast.*", started)[0]))["hits"]
    assert hit["hit"] and hit["point"][0] == hit["point"][2] == 64


def test_the_readmes_requests_work_as_typed(started):
    address = re.search(r"listening on http://(\S+)", started)[1]
    readme = (ROOT / "README.md").read_text().replace("localhost:8080", address)
    commands, = re.findall(r"```sh\n(id=.*?)```", readme, re.S)
    summary, hits, scatter = map(json.loads, type_in(commands).splitlines())
    assert summary["triangles"] == 2 * 128 * 128
    assert hits["hits"][0]["hit"]
    assert len(scatter["points"]) == scatter["count"] > 0


def test_the_readmes_python_runs(started):
    address = re.search(r"listening on http://(\S+)", started)[1]
    program, = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    printed = type_in(f"PYTHONPATH=api/python {sys.executable} -c "
                      + shlex.quote(program.replace("127.0.0.1:8080", address)))
    share, trees = map(int, re.match(r"(\d+)% of (\d+) trees", printed).groups())
    assert 0 < share < 100 < trees


@pytest.mark.parametrize("command", ["run", "test"])
def test_without_apt_the_missing_packages_are_named(command, tmp_path):
    for program in ["bash", "dirname", "curl"]:
        (tmp_path / program).symlink_to(shutil.which(program))
    done = subprocess.run([ROOT / "dev", command], env={**os.environ, "PATH": str(tmp_path)},
                          capture_output=True, text=True)
    assert done.returncode == 1
    named = done.stderr.split()
    assert "meson" in named and "libmicrohttpd-dev" in named and "curl" not in named
