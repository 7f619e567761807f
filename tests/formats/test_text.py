"""A text file gives the same mesh however it was saved."""
import gzip
import re

import pytest

from formats import writers
from formats.reading import facts, refusal
from harness.shapes import CUBE, moved

BOX = moved(CUBE, [1.5, 2.25, 1000.125], [-.75, 0, 0])
LINE_FILES = {"obj": writers.as_obj(BOX), "off": writers.as_off(BOX),
              "ply": writers.as_text_ply(BOX), "stl": writers.as_text_stl(BOX)}
FILES = {**LINE_FILES, "json": writers.as_json(BOX), "gltf": writers.gltf_of(BOX).gltf()}
SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    **{f"{coding} with bom": lambda text, coding=coding: ("\ufeff" + text).encode(coding)
       for coding in ("utf-16-le", "utf-16-be", "utf-32-le")},
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "cr cr lf": lambda text: text.replace("\n", "\r\r\n"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "padding": lambda text: "  " + text.replace("\n", " \t\n  "),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n \n"),
    "no final newline": str.rstrip,
    "ctrl-z": lambda text: text + "\x1a",
    "nuls": lambda text: text + "\0" * 600,
    "gzip": lambda text: gzip.compress(text.encode()),
}
TYPINGS = {
    "comment lines": lambda text: "# größe: 1,234\n" + text.replace("\n", "\n# v 1 2 3\n"),
    "trailing comments": lambda text: text.replace("\n", " # 4 5 6\n"),
    "upper case": str.upper,
    "decimal commas": lambda text: text.replace(".", ","),
    "exponents": lambda text: re.sub(r"-?\d+\.\d{6}", lambda n: f"{float(n[0]):+.9E}", text),
    "fortran": lambda text: re.sub(r"\d\.\d{6}", r"\g<0>D+00", text),
    "short numbers": lambda text: re.sub(r"\b0(\.\d\d)0000|(\d\.)0{6}", r"\1\2", text),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", FILES)
def test_how_a_file_is_saved_changes_nothing(daemon, name, saving):
    assert facts(daemon, SAVINGS[saving](FILES[name].decode())) == facts(daemon, FILES[name])


@pytest.mark.parametrize("typing", TYPINGS)
@pytest.mark.parametrize("name", LINE_FILES)
def test_how_a_file_is_typed_changes_nothing(daemon, name, typing):
    assert facts(daemon, TYPINGS[typing](FILES[name].decode())) == facts(daemon, FILES[name])


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("coding", ["UTF-16LE", "UTF-16BE", "UTF-32LE"])
def test_wide_text_with_no_mark_is_refused_by_name(daemon, name, coding):
    refusal(daemon, FILES[name].decode().encode(coding), 415, coding, "byte order mark")


def test_wide_text_of_many_megabytes_is_converted_whole(daemon):
    text = f"# {'一🌲' * 700_000}\n{FILES['obj'].decode()}"
    assert facts(daemon, text.encode("utf-16")) == facts(daemon, FILES["obj"])


@pytest.mark.parametrize("note", ["it’s – ", "一体 "])
def test_wide_text_whose_bytes_make_plausible_floats_is_no_binary_stl(daemon, note):
    text = f"{'#' * 45} {note * 40}\n{FILES['obj'].decode()}"
    assert facts(daemon, text.encode("utf-16")) == facts(daemon, FILES["obj"])


@pytest.mark.parametrize("saving", ["crlf", "cr", "bom", "utf-16-be with bom"])
def test_lines_are_counted_alike(daemon, saving):
    assert refusal(daemon, SAVINGS[saving]("v 0 0 0\n\n# note\nf 1 1 2\n"), 422)["line"] == 4


@pytest.mark.parametrize("line", ["v 1,2,3", "v 1,234.5 0 0", "v 1.234,5 0 0", "v 1,234 0 0"])
def test_a_comma_that_may_not_be_a_decimal_one_is_named(daemon, line):
    assert refusal(daemon, f"v 0.5 0 0\nv 0 1 0\n{line}\nf 1 2 3", 400, "comma")["line"] == 3


def test_commas_that_only_their_habit_explains_are_read_with_a_warning(daemon):
    summary = facts(daemon, "v 0 0 0\nv 1,500 0 0\nv 0 1 0\nf 1 2 3")
    assert summary["area"] == .75 and "'1,500' on line 2" in summary["warnings"][0]
