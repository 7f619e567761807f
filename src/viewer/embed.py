"""Writes the C source of `embedded_files`: embed.py OUTPUT FILE...  YAML goes in as JSON."""
import json
import sys
from pathlib import Path

import yaml

CONTENT_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}


def served(path: Path) -> tuple[Path, bytes]:
    if path.suffix != ".yaml":
        return path, path.read_bytes()
    document = yaml.safe_load(path.read_bytes())
    return path.with_suffix(".json"), json.dumps(document, separators=(",", ":")).encode() + b"\n"


def source(paths: list[Path]) -> str:
    arrays, entries = [], []
    for index, (path, content) in enumerate(map(served, paths)):
        array = f"file_{index}"
        numbers = ",\n".join(",".join(map(str, content[start:start + 24]))
                             for start in range(0, len(content), 24))
        arrays.append(f"static const unsigned char {array}[] = {{\n{numbers}}};")
        content_type = CONTENT_TYPES[path.suffix]
        entries.append(f'{{"{path.name}", "{content_type}", {array}, sizeof {array}}},')
    return "\n".join(['#include "viewer/embedded_files.h"', *arrays,
                      "const embedded_file embedded_files[] = {", *entries, "{0}};\n"])


if __name__ == "__main__":
    output, *inputs = map(Path, sys.argv[1:])
    output.write_text(source(inputs))
