"""Includes run one way, and no files call each other in a circle."""
import json
import re
import subprocess
from graphlib import TopologicalSorter

import pytest

from harness.daemon import BUILD, ROOT

pytestmark = pytest.mark.unsanitized

SOURCE = ROOT / "src"
# A folder may include those in earlier rows.
LAYERS = [{"base"}, {"math"}, {"simd"}, {"geometry"}, {"text"}, {"json"}, {"formats", "os"},
          {"catalog", "convert", "wire", "viewer"}, {"server"}]
INCLUDES = {
    str(path.relative_to(SOURCE)):
        set(re.findall(r'^#include "((?!octray/).*)"', path.read_text(), re.M))
    for path in SOURCE.rglob("*") if path.suffix in (".c", ".cc", ".h")}


def folder_of(name):
    return name.split("/")[0]


def test_a_folder_includes_only_those_below_it():
    level = {folder: number for number, layer in enumerate(LAYERS) for folder in layer}
    assert not [(name, header) for name, headers in INCLUDES.items() for header in headers
                if folder_of(header) != folder_of(name)
                and level[folder_of(header)] >= level[folder_of(name)]]


def test_only_the_readers_see_the_private_headers_of_geometry():
    users = {folder_of(name) for name, headers in INCLUDES.items()
             if "geometry" in map(folder_of, headers)}
    assert users == {"geometry", "formats"}


def test_no_headers_include_each_other_in_a_circle():
    assert len(list(TopologicalSorter(INCLUDES).static_order())) == len(INCLUDES)


def test_no_files_call_each_other_in_a_circle():
    homes, needs = {}, {}
    for unit in json.loads((BUILD / "compile_commands.json").read_text()):
        path = (BUILD / unit["file"]).resolve()
        if unit["output"].startswith("src/") and path.is_relative_to(SOURCE):
            name = str(path.relative_to(SOURCE))
            symbols = subprocess.check_output(["nm", "-gP", BUILD / unit["output"]], text=True)
            for symbol, kind, *_ in map(str.split, symbols.splitlines()):
                if kind == "U":
                    needs.setdefault(name, set()).add(symbol)
                else:
                    homes[symbol] = name
    calls = {name: {homes[symbol] for symbol in symbols if symbol in homes} - {name}
             for name, symbols in needs.items()}
    assert len(list(TopologicalSorter(calls).static_order())) > 100
