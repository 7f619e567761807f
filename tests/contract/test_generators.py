"""Code generators can read the document, and what they make of it can be used."""
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from contract.document import OPERATIONS, QUERIES, properties, resolved
from harness.daemon import ROOT

DOCUMENT = ROOT / "api/openapi.yaml"
TOOLS = ["openapi-typescript@7.13.0", "openapi-fetch@0.17.0", "typescript@5.9.3"]


def test_there_are_no_merge_keys():
    assert "<<" not in {getattr(event, "value", None) for event in yaml.parse(DOCUMENT.read_text())}


@pytest.mark.parametrize("path", QUERIES)
def test_each_parameter_is_a_key_of_the_body(path):
    operation = OPERATIONS["POST", path]
    keys = properties(operation["requestBody"]["content"]["application/json"]["schema"])
    for parameter in map(resolved, operation["parameters"]):
        if parameter["name"] != "input":
            assert keys[parameter["name"]].get("enum") == parameter["schema"].get("enum")


@pytest.mark.unsanitized
def test_generated_typescript_compiles_for_the_manuals_calls(tmp_path):
    shutil.copy(Path(__file__).parent / "calls.ts", tmp_path)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    for command in (["npm", "install", "--prefer-offline", "--ignore-scripts", *TOOLS],
                    ["npx", "openapi-typescript", DOCUMENT, "-o", "octray.d.ts"],
                    ["npx", "tsc", "--noEmit", "--strict", "--skipLibCheck", "--target", "es2022",
                     "--module", "nodenext", "calls.ts"]):
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
