"""Gathers the files that a model names, by the rules of the daemon's command line."""
import codecs
import io
import json
import os
import re
import urllib.parse
import zipfile
from pathlib import Path
from typing import Iterator, Mapping

PICTURES = (".png", ".jpg", ".jpeg")
LONGEST_PATH = 1023

NUMBER = rb"[ \t]+[-+]?[.,]?\d[\d.,]*(?:e[-+]?\d+)?(?!\S)"
OPTION = (rb"[ \t]+-(?:(?:o|s|t)(?:%s){0,3}|mm(?:%s){0,2}|" % (NUMBER, NUMBER)
          + rb"(?:bm|cc|boost|blend[uv]|clamp|type|texres|imfchan|colorspace)[ \t]+\S+)(?!\S)")
MAP = re.compile(rb"[ \t]*(?:map_\S*|bump|norm|disp)(?:%s)*[ \t]+(.*)" % OPTION, re.I)
LIBRARIES = re.compile(rb"[ \t]*mtllib[ \t]+([^\r\n]*)", re.I)
URI = re.compile(rb'"uri"\s*:\s*("(?!data:)(?:[^"\\]|\\.){0,6144}")')

Reference = tuple[bytes, tuple[str, ...]]
"""A name, and how such a file's may end."""


def read_with_companions(path: Path) -> bytes:
    """The file, or a ZIP of it and of what it names in its folder or below. Nothing outside that
    folder, and nothing hidden, is ever taken."""
    folder = path.parent.resolve()
    files = {_decoded(os.fsencode(path.name)): path.read_bytes()}
    pending = list(files)
    while pending:
        holder = pending.pop()
        for name, endings in _references(holder.lower(), files[holder]):
            if found := _locate(folder, holder, _decoded(name), endings):
                key = _decoded(os.fsencode(found.relative_to(folder).as_posix()))
                if key not in files:
                    files[key] = found.read_bytes()
                    pending.append(key)
    return pack(files) if len(files) > 1 else files.popitem()[1]


def pack(files: Mapping[str, bytes]) -> bytes:
    """The ZIP that the server makes of a form with these files."""
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, on any machine
            archive.writestr(entry, files[name])
    return output.getvalue()


def _decoded(name: bytes) -> str:
    """UTF-8, with any other byte as Latin-1."""
    return re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xdc00),
                  name.decode(errors="surrogateescape"))


def _references(holder: str, file: bytes) -> Iterator[Reference]:
    if file.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        is_32 = file.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE))
        file = file.decode("utf-32" if is_32 else "utf-16", "replace").encode()
    file = file.removeprefix(codecs.BOM_UTF8)
    if holder.endswith((".gltf", ".glb")):
        yield from _uris(file)
    elif holder.endswith(".obj"):
        yield from _libraries(file)
    elif holder.endswith(".mtl"):
        maps = filter(None, map(MAP.match, file.rstrip(b"\0\x1a").splitlines()))
        yield from ((_name(found[1]).strip(b'"'), PICTURES) for found in maps)
    elif holder.endswith((".dae", ".fbx")):
        for found in re.finditer(rb"\.(?:png|jpe?g)", file, re.I):
            before = file[max(found.start() - LONGEST_PATH, 0):found.end()]
            yield re.split(rb'[\0-\x1f"<>]', before)[-1].lstrip(b" "), PICTURES


def _uris(file: bytes) -> Iterator[Reference]:
    if file.startswith(b"glTF"):
        file = file[20:20 + int.from_bytes(file[12:16], "little")]
    for found in URI.finditer(file):
        try:
            yield json.loads(_decoded(found[1])).encode(errors="replace"), ("",)
        except ValueError:
            continue  # The server names the fault.


def _libraries(file: bytes) -> Iterator[Reference]:
    """Few lines of an OBJ have a letter L, and a byte is found many times faster than a word."""
    for letter in b"lL":
        at = file.find(letter)
        while at >= 0:
            before = file[max(at - 64, 0):at]
            start = at - len(before) + max(before.rfind(b"\n"), before.rfind(b"\r")) + 1
            if found := LIBRARIES.match(file, start):
                for name in re.split(rb'(?i)(?:(?<=\.mtl)|(?<=\.mtl"))[ \t]+', _name(found[1])):
                    yield name.strip(b'"'), (".mtl",)
            at = file.find(letter, found.end() if found else at + 1)


def _name(rest_of_line: bytes) -> bytes:
    return re.split(rb"(?:^|\s)#(?:\s|$)", rest_of_line)[0].strip()


def _locate(folder: Path, holder: str, name: str, endings: tuple[str, ...]) -> Path | None:
    """A path from another machine is tried by each of its ends, and asset sites move pictures."""
    for spelling in name, _decoded(urllib.parse.unquote_to_bytes(name)):
        parts = holder.split("/")[:-1]
        for part in re.split(r"[/\\]", spelling):
            parts = parts[:-1] if part == ".." else parts if part in ("", ".") else [*parts, part]
        if not parts or len(name) > LONGEST_PATH or not parts[-1].lower().endswith(endings):
            continue
        for tried in *(parts[first:] for first in range(len(parts))), ["textures", parts[-1]]:
            if found := _walk(folder, tried):
                return found
    return None


def _walk(folder: Path, parts: list[str]) -> Path | None:
    path = folder
    try:
        for part in parts:
            names = [name for name in os.listdir(path) if not name.startswith(".")
                     and os.fsencode(name).lower() == part.encode().lower()]
            path /= part if part in names else min(names)
        real = path.resolve().relative_to(folder)
    except (OSError, ValueError, RuntimeError):  # none of that name, outside, or a loop of links
        return None
    return path if path.is_file() and not any(part[0] == "." for part in real.parts) else None
