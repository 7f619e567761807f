"""What people get from a release archive or a git URL works, far from the checkout."""
import os
import re
import shutil
import subprocess
import sys

import pytest

from convert.fbx import Fbx
from harness import shapes
from harness.daemon import ROOT, Daemon

pytestmark = pytest.mark.unsanitized

GUIDE = (ROOT / "docs/library.md").read_text()
INSTALL, COMPILE = re.findall(r"```sh\n(.*?)```", GUIDE, re.S)


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, **options)
    assert done.returncode == 0, done.stdout[-4000:]
    return done.stdout


def type_in(commands, directory, home):
    cache = run("ccache", "--get-config", "cache_dir").strip()
    return run("bash", "-ec", commands, cwd=directory,
               env={**os.environ, "HOME": str(home), "CCACHE_DIR": cache})


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A home directory, with an archive of the working tree installed in it, and only the client's
    source left. A clone has all that an archive has."""
    home, scratch = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("git")
    run("git", "init", "--bare", scratch)
    git = ["git", "--git-dir", scratch, "--work-tree", ROOT]
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "archive", "--output", scratch / "octray.tar", run(*git, "write-tree").strip())
    shutil.unpack_archive(scratch / "octray.tar", source := home / "octray")
    # With the flags of the build under test, ccache has most of it already.
    flags = " --werror" if os.environ.get("CI") else ""
    type_in(INSTALL.replace("\n", f"{flags}\n", 1), source, home)
    shutil.move(source / "api/python", home / "client")
    shutil.rmtree(source)
    return home


@pytest.fixture
def installed(home):
    with Daemon(program=home / ".local/bin/octrayd", cwd=home) as daemon:
        yield daemon


def test_the_daemon_casts_scatters_and_serves_its_viewer(installed):
    mesh = installed.upload(shapes.CUBE)
    reply = installed.post("/raycast", {"mesh": mesh, "rays": [[.2, .3, 4, 0, 0, -1]]})
    assert reply.json()["hits"][0]["distance"] == 3
    assert len(installed.post("/scatter", {"mesh": mesh, "count": 9}).json()["points"]) == 9
    script, = re.findall(r'<script[^>]* src="([^"]+)"', installed.get("/").ok().body.decode())
    assert b"import" in installed.get("/" + script.lstrip("/")).ok().body
    assert "/raycast" in installed.get("/openapi.json").json()["paths"]


def test_the_daemon_finds_its_converter(installed):
    file = Fbx()
    file.mesh(file.node(), shapes.CUBE["vertices"], shapes.CUBE["triangles"])
    assert installed.post("/meshes", file.binary()).ok().json()["volume"] == 1


def libraries_of(program):
    return set(re.findall(r"NEEDED +(\S+)", run("objdump", "-p", program)))


def test_only_the_converter_links_the_large_parsers(home):
    def parsers_in(program):
        return set(re.findall("assimp|draco|jpeg|png|tiff", str(libraries_of(program))))

    assert len(parsers_in(home / ".local/bin/octray-convert")) == 5
    assert parsers_in(home / ".local/bin/octrayd") == {"png"}  # which writes previews
    assert parsers_in(home / ".local/lib/liboctray.so") == set()


def test_the_image_has_each_program_and_the_packages_that_it_needs(home):
    _, building, running = (ROOT / "docker/Dockerfile").read_text().split("\nFROM ")
    packages = type_in('source scripts/install.sh; echo "${build_packages[@]}"', ROOT, home).split()
    assert set(packages) - set(building.split()) == {"ninja-build"}  # which meson brings
    if not shutil.which("dpkg") or "bookworm" not in run("cat", "/etc/os-release"):
        pytest.skip("the image's packages are Debian 12's")
    for program in (home / ".local/bin").iterdir():
        assert f"/usr/local/bin/{program.name}" in running.split()
        owners = {run("dpkg", "--search", f"/*lib/*-gnu/{library}").split(":")[0]
                  for library in libraries_of(program) if not re.match("lib[cm]\\.|ld-", library)}
        assert owners - {"libstdc++6", "libgcc-s1"} <= set(running.split())


@pytest.mark.parametrize("number", [0, 1], ids=["from a file", "from arrays"])
def test_the_guides_programs_link_and_run(home, number):
    (home / "first.c").write_text(re.findall(r"```c\n(.*?)```", GUIDE, re.S)[number])
    assert type_in(COMPILE, home, home) == re.findall(r"t prints `(.*)`", GUIDE)[number] + "\n"


def test_the_library_exports_just_what_its_headers_declare(home):
    headers = "".join(path.read_text() for path in (home / ".local/include/octray").iterdir())
    declared = set(re.findall(r"^(?!typedef|static|#)\w[^(;\n]*?\b(octray_\w+)\(", headers, re.M))
    symbols = run("nm", "-D", "--defined-only", "--format=just-symbols",
                  home / ".local/lib/liboctray.so")
    assert set(symbols.split()) == declared


@pytest.mark.parametrize("language", ["c", "c++"])
def test_each_header_compiles_alone(home, language):
    include = home / ".local/include"
    run("cc", "-fsyntax-only", "-Wall", "-Werror", "-I", include, "-x", language,
        *(include / "octray").iterdir())


def test_the_wheel_installs_and_talks_to_the_daemon(home, installed):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", home,
        home / "client")
    run(sys.executable, "-m", "venv", "--system-site-packages", home / "venv")
    python = home / "venv/bin/python"
    run(python, "-m", "pip", "install", "--no-index", *home.glob("octray-*.whl"))
    program = (f"import octray; square = octray.Client('{installed.url}').upload({shapes.SQUARE})\n"
               "print(square.raycast([.5, .25, 2], [0, 0, -1])['distance'][0], octray.__file__)")
    distance, path = run(python, "-I", "-c", program, cwd=home).split()
    assert float(distance) == 2 and path.startswith(str(home / "venv"))
