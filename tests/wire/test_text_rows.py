"""Rows of text give the same answers however they were saved, or an error that names the place."""
import csv
import gzip
import io
import json
import subprocess

import numpy as np
import pytest

from harness.daemon import Daemon
from harness.shapes import SQUARE
from wire.test_forms import form

POINTS = np.array([[0.25, 0.25, 2], [0.5, 0.125, -1234.5], [0.75, 1, 12000]])
NAMES = ["Old oak", 'The "big" one,\nby the road; 2', "#3"]


def lines(pattern, head="", points=POINTS):
    return head + "".join(pattern.format(*point, i=i) for i, point in enumerate(points))


def savetxt(points=POINTS, **options):
    stream = io.StringIO()
    np.savetxt(stream, points, **options)
    return stream.getvalue()


def with_names(**dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(
        [["name", "x", "y", "z"], *([name, *point] for name, point in zip(NAMES, POINTS))])
    return stream.getvalue()


def commas(text):
    return text.replace(".", ",")


CSV, BARE = lines("{},{},{}\n", "x,y,z\n"), lines("{},{},{}\n")
GERMAN = commas(lines("{};{};{}\r\n", "X;Y;Z\r\n"))
CLEAN = {
    "csv": CSV,
    "no header": BARE,
    "no last line break": CSV.strip(),
    "bare returns": CSV.replace("\n", "\r"),
    "tsv": CSV.replace(",", "\t"),
    "bars": CSV.replace(",", "|"),
    "spaces after commas": CSV.replace(",", ", "),
    "tabs after commas": BARE.replace(",", ",\t"),
    "xyz": lines("{} {} {}\n"),
    "aligned": lines("  {:12}\t{:12}\t\t{:12}  \n"),
    "xyz with decimal commas": commas(lines("{} {} {}\n")),
    "tsv with decimal commas": commas(lines("{}\t{}\t{}\n", "x\ty\tz\n")),
    "quoted decimal commas": commas(lines('"{}","{}","{}"\n', "x,y,z\n")),
    "fortran": lines("{:.8E} {:.8E} {:.8E}\n").replace("E", "D"),
    "savetxt": savetxt(),
    "savetxt with a header": savetxt(POINTS[:, ::-1], header="z y x", footer="the end"),
    "savetxt with commas": savetxt(POINTS[:, ::-1], header="z y x", delimiter=","),
    "savetxt with no mark": savetxt(POINTS[:, ::-1], header="z y x", delimiter=",", comments=""),
    "savetxt with notes": savetxt(POINTS[:, ::-1], header="Scan 7\nz y x\nz is up"),
    "savetxt with a title": savetxt(header="My survey points"),
    "cloudcompare": lines("{2} {1} {0}\n", "//Z Y X\n"),
    "a reply's names": lines("{2},{1},{0}\n", "point_z,point_y,point_x\n"),
    "units": lines("{2},{1},{0}\n", "Z (m),Point Y [m],pointX\n"),
    "semicolons": GERMAN,
    "semicolons and no header": commas(lines("{};{};{}\r\n")),
    "semicolons and points": CSV.replace(",", ";"),
    "excel's sep": "sep=;\r\n" + GERMAN,
    "excel's sep and no header": "sep=,\r\n" + BARE,
    "a title": "Site A, north;;\r\n;;\r\n" + GERMAN,
    "a title that names axes": "Heights over x and y\n\n" + CSV,
    "a title and no header": "Site A;;\n" + commas(lines("{};{};{}\n")),
    "empty lines": "\n \n" + CSV.replace("\n", "\n\n  \n"),
    "empty rows at the ends": GERMAN.replace("Z\r\n", "Z\r\n;;\r\n") + ";;\r\n;;\r\n",
    "comments": "# made 2024-05-01\n" + CSV.replace("\n", "\n# 1,2,3\n#4,5,6\n"),
    "a long preamble": "# Lorem ipsum\n" * 9000 + CSV,
    "comments after rows": lines("{} {} {} # checked, twice\n"),
    "comments after cells": lines("{},{},{} # checked, twice\n", "x,y,z\n"),
    "trailing separators": CSV.replace("\n", ",\n"),
    "trailing separators and no header": BARE.replace("\n", ",\n"),
    "all quoted": lines('"{}","{}","{}"\r\n', '"x","y","z"\r\n'),
    "pandas": lines("{i},{},{},{}\n", ",x,y,z\n"),
    "pandas with no names": lines("{i},{},{},{}\n", ",0,1,2\n"),
    "r": lines('"{i}",{},{},{}\n', '"","x","y","z"\n'),
    "bom": GERMAN.encode("utf-8-sig"),
    "utf-16": CSV.replace(",", "\t").encode("utf-16"),
    "ctrl-z": CSV + "\x1a",
    "gzip": gzip.compress(CSV.encode()),
}


@pytest.fixture(scope="module")
def ask(daemon):
    mesh = daemon.upload(SQUARE)
    return lambda body, route="/nearest", **options: daemon.post(route, body, mesh=mesh, **options)


def warnings_of(reply):
    return json.loads(reply.ok().headers.get("X-Octray-Warnings", "[]"))


def check_points(reply, points=POINTS):
    """Over the square, the nearest point is straight below."""
    rows = reply.ok().json()["points"]
    assert [[*row["point"][:2], row["distance"]] for row in rows] == np.abs(points).tolist()


@pytest.mark.parametrize("name", CLEAN)
def test_every_way_to_save_points_gives_their_answers(ask, name):
    reply = ask(CLEAN[name])
    check_points(reply)
    assert warnings_of(reply) == []


@pytest.mark.parametrize("name", [name for name in CLEAN if name != "gzip"])
def test_text_is_read_as_text_in_a_form_and_when_it_is_called_raw(ask, name):
    check_points(ask(form(options={"max_distance": 1e9}, rows=CLEAN[name])))
    for declared in "float32", "float64":
        reply = ask(CLEAN[name], input=declared)
        check_points(reply)
        assert "is text" in warnings_of(reply)[0]


def test_raw_numbers_with_no_control_bytes_stay_numbers(ask):
    points = np.array([[0.7, 0.7, 0.7], [0.1, 0.2, 0.3]], "f4")
    assert min(points.tobytes()) >= ord(" ")
    for rows in points, points[:1]:
        assert ask(rows.tobytes(), input="float32").ok().body == ask(rows).body


def test_raw_numbers_that_are_not_declared_are_told_how(ask):
    for seed in range(20):
        body = np.random.default_rng(seed).normal(size=900).astype("f4").tobytes()
        assert "?input=float32" in ask(b"\x80" + body[1:]).problem(400)["detail"]


@pytest.mark.parametrize("text, words", [
    (with_names(), '"name"'),
    (with_names(delimiter=";", quoting=csv.QUOTE_ALL), '"name"'),
    (with_names(delimiter="\t"), '"name"'),
    (lines("P{i},{},{},{},7,8\n", "Point,X,Y,Z,point_id,id\n"), '"Point", "point_id", "id"'),
    (lines("{},{},{},1\n", 'x,y,z,Höhe\x0b"\\\n'), 'Höhe\x0b"\\'),
    (lines("{},{},{},1\n", "x,y,z,Höhe\n").encode("latin-1"), "Höhe"),
    ("Scan,12,2024\n" + CSV, "line 1 has numbers"),
    ("Survey 2024\n" + BARE, "line 1 has numbers"),
    ("# x y z in metres\n" + BARE, "line 1 is not a name for each column"),
    (GERMAN.replace("2,0\r\n", "2,0\r\n;;\r\n"), "1 row of empty cells"),
], ids=lambda value: value if len(value) < 35 else "")
def test_what_is_skipped_is_named_in_a_warning(ask, text, words):
    reply = ask(text)
    check_points(reply)
    (warning,) = warnings_of(reply)
    assert words in warning


def test_what_may_mean_something_else_is_read_with_a_warning(ask):
    reply = ask("0\t0\t1,250\n0\t0\t2,500\n")
    check_points(reply, [[0, 0, 1.25], [0, 0, 2.5]])
    assert "'1,250' on line 1" in warnings_of(reply)[0]
    reply = ask("0,1,2\n0,0,3\n")
    check_points(reply, [[0, 1, 2], [0, 0, 3]])
    assert "pandas" in warnings_of(reply)[0]
    reply = ask("name,x,y,z\nOak,0,0,2\nTotal,0,0,2\n")
    assert "line 3 begins with 'Total'" in warnings_of(reply)[1]


@pytest.mark.parametrize("cell", ["", "nan", "NaN", "NA", "#N/A", "null", '""'])
@pytest.mark.parametrize("head", ["", "x,y,z\n"])
def test_a_cell_with_no_value_gives_a_miss(ask, head, cell):
    reply = ask(f"{head}{cell},0,1\n0,0,2\n0,0,{cell}\n")
    assert [row.get("distance") for row in reply.ok().json()["points"]] == [None, 2, None]
    assert warnings_of(reply)[0].startswith("2 rows")


@pytest.mark.parametrize("text, status, line, words", [
    ("x,y,z\n1,2,3\n\n1,two,3\n", 422, 4, "'two' in column 2 (y) is not a number"),
    ("1,2,three\n4,5,6\n", 422, 1, "'three' in column 3"),
    ("one,2,3\n4,5,6\n", 422, 1, "'one' in column 1"),
    ("1;2;3\n4,5,6\n", 422, 2, "'4,5,6'"),
    ("1,2\n4,5,6\n", 422, 1, "2 columns"),
    ("1 2 3 4\n5 6 7 8\n", 422, 1, "point_x,point_y,point_z"),
    ("Oak,1,2,3\nElm,4,5,6\n", 422, 1, "4 columns and no header"),
    ("x,y,z\n#DIV/0!,2,3\n", 422, 2, "'#DIV/0!'"),
    ("x;y;z\n1;2;3\n#NV;#NV;#NV\n", 422, 3, "'#NV'"),
    ("x,y,z\n1,2,3\n1,2\n", 422, 3, "2 cells"),
    ("x,y,z\n0,5,0,5,2\n", 422, 2, "needs quotes"),
    ("x,y,z\n1,2,inf\n", 422, 2, "not inf"),
    ("x,y,z\n1,2,3\nx,y,z\n1,2,3\n", 422, 3, "'x' in column 1"),
    ("north,east,up\n1,2,3\n", 422, 1, '"north", "east", "up"'),
    ("x,y\n1,2\n", 422, 1, 'lacks the column "point_z"'),
    ("x,y,z,X\n1,2,3,4\n", 422, 1, "twice"),
    ("point_x,point_y,pont_z\n1,2,3\n", 422, 1, 'did you mean "point_z"'),
    ("x;y;z\n0,5;1;2\n1;2;12.000\n", 422, 3, "'0,5' on line 2 has a decimal comma"),
    ("x\ty\tz\n1,500\t1\t2\n1\t2\t0.5\n", 422, 2, "'0.5' on line 3 has a decimal point"),
    ('x,y,z\n1,2,"12,000"\n', 422, 2, "decimals or thousands"),
    ("x;y;z\n1;2;1.234,5\n", 422, 2, "'1.234,5'"),
    ('name,x,y,z\n"a\nb",1,2,3\n"Oak,1,2,3\nElm,1,2,3\n', 400, 4, "quote"),
    (CSV.replace("\n", ""), 422, 1, "--data-binary"),
    (BARE.replace("\n", ""), 422, 1, "--data-binary"),
    ("x,y,z,name1,2,3,oak", 422, 1, "--data-binary"),
    ("x,y,z\n1,2,3\n" + "1" * 2_000_000, 400, 3, "bytes at most"),
], ids=lambda value: value[:24] if isinstance(value, str) else "")
def test_a_fault_is_named_with_its_line(ask, text, status, line, words):
    problem = ask(text).problem(status)
    assert problem["line"] == line and words in problem["detail"], problem


def test_a_header_alone_is_no_rows(ask):
    for text in "x,y,z\n", savetxt(POINTS[:0], header="x y z"), "point_x,point_y,point_z\n":
        assert ask(text).ok().json() == ask(text, input="float32").ok().json() == {"points": []}


RAY_NAMES = "origin_x,origin_y,origin_z,direction_x,direction_y,direction_z"


@pytest.mark.parametrize("text, options, distances", [
    ("0.5 0.25 2 0 0 -1\n0.5 0.25 3 0 0 1\n", {}, [2, None]),
    (f"{RAY_NAMES},max_distance\n0.5,0.25,2,0,0,-1,\n0.5,0.25,3,0,0,-1,1\n", {}, [2, None]),
    (f"{RAY_NAMES}\n0.5,0.25,2,,,\n0.5,0.25,3,0,0,-1\n", {}, [None, 3]),
    (f"{RAY_NAMES},target_x,target_y,target_z\n0.5,0.25,2,,,,0.5,0.25,-1\n0.5,0.25,3,0,0,-1,,,\n",
     {}, [2, 3]),
    (f"{RAY_NAMES},point_x,point_y,point_z,distance\n0.5,0.25,2,0,0,-1,9,9,9,9\n", {}, [2]),
    ("x,y,z\n0.5,0.25,2\n", {"directions": "0,0,-1"}, [2]),
    ("0.5,0.25,2\n", {"targets": "0.5,0.25,-1"}, [2]),
    ("x,y,z\n0,0,-1\n", {"origins": "0.5,0.25,2"}, [2]),
    ("point_x,point_y,point_z\n0.5,0.25,-1\n0.5,0.25,1\n", {"origins": "0.5,0.25,2"}, [2, None]),
])
def test_rays_come_as_text(ask, text, options, distances):
    hits = ask(text, "/raycast", **options).ok().json()["hits"]
    assert [hit.get("distance") for hit in hits] == distances


def test_a_slip_in_an_optional_column_is_refused(ask):
    problem = ask(f"{RAY_NAMES},max_distanse\n0,0,2,0,0,-1,1\n", "/raycast").problem(422)
    assert 'did you mean "max_distance"' in problem["detail"]


def test_the_other_routes_take_text(ask):
    for head in "", "x y z nx ny nz\n", "point_x point_y point_z normal_x normal_y normal_z\n":
        rows = ask(head + "0.5 0.5 1e-4 0 0 -1\n0.5 0.5 1 0 0 1\n", "/occlusion").ok().json()
        assert [row["occlusion"] for row in rows["points"]] == [1, 0]
    for head in "", "triangle,barycentric_0,barycentric_1,barycentric_2\n":
        rows = ask(head + "0,0.25,0.5,0.25\n", "/interpolate").ok().json()
        assert rows["points"][0]["point"] == [0.75, 0.25, 0]


def test_a_large_table_keeps_its_order_and_locates_a_fault(ask):
    rays = np.random.default_rng(5).uniform(-1, 1, (50_000, 6))
    text = lines('"a\n{i}";{};{};{};{};{};{}\n\n', f"name,{RAY_NAMES}\n".replace(",", ";"), rays)
    assert ask(commas(text), "/raycast").ok().body == ask(rays, "/raycast").body
    rays[[30_017, 45_000], 3:] = 0
    problem = ask(savetxt(rays, header="rays"), "/raycast").problem(422)
    assert (problem["line"], problem["pointer"]) == (30_019, "/rays/30017/direction")


def test_text_obeys_the_limit_on_rows():
    with Daemon("--max-rows", 1000) as daemon:
        mesh = daemon.upload(SQUARE)
        assert daemon.post("/nearest", "0 0 1\n" * 1000, mesh=mesh).status == 200
        assert "1001 rows" in daemon.post("/nearest", "0 0 1\n" * 1001, mesh=mesh
                                          ).problem(413)["detail"]


@pytest.mark.parametrize("flags", [["--data-binary", "@rows.csv"], ["-F", "rows=@rows.csv"]])
def test_what_curl_sends(daemon, tmp_path, flags):
    (tmp_path / "rows.csv").write_bytes(GERMAN.encode())
    url = f"{daemon.url}/nearest?mesh={daemon.upload(SQUARE)}&format=csv&fields=distance"
    printed = subprocess.check_output(["curl", "-sS", *flags, url], cwd=tmp_path, text=True)
    assert printed.split() == ["distance", "2", "1234.5", "12000"]
