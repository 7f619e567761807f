"""Another commit of octray, built beside this one so that the two can take turns."""
import importlib.util
import subprocess
import sys
from pathlib import Path
from typing import Any

from harness.daemon import BUILD, ROOT


def build(commit: str) -> Path:
    """Gives its checkout, which is kept for the next run."""
    found = subprocess.run(["git", "rev-parse", "--verify", "--quiet", "--end-of-options",
                            f"{commit}^{{commit}}"], cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if found.returncode != 0:
        raise SystemExit(f"--against: git knows no commit {commit!r}")
    name = found.stdout.strip()
    checkout = BUILD / "older" / name
    if not (checkout / "build" / "build.ninja").exists():
        checkout.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", name], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=checkout, check=True)
        subprocess.run(["meson", "setup", "build", f"-Dembree={sys.prefix}"], cwd=checkout,
                       check=True, stdout=sys.stderr)
    subprocess.run(["ninja", "-C", "build"], cwd=checkout, check=True, stdout=sys.stderr)
    return checkout


def client_package(checkout: Path) -> Any:
    """Its Python client, under another name than ours."""
    spec = importlib.util.spec_from_file_location(
        "older_octray", checkout / "api" / "python" / "octray" / "__init__.py")
    assert spec and spec.loader
    package = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    return package
