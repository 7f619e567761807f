"""Uploads as multipart forms, the way different clients write them."""
import gzip
import itertools
import json
import subprocess

import pytest

from catalog.files import plate, sha256

heights = itertools.count(1000)
FILE = 'Content-Disposition: form-data; name="file"; filename="roof.ply"'
NAME = 'Content-Disposition: form-data; name="name"'


def form(*parts, newline=b"\r\n"):
    lines = []
    for headers, content in parts:
        lines += [b"--edge", *headers.encode().split(b"\n"), b"", content]
    return newline.join([*lines, b"--edge--", b""])


def send(daemon, body, content_type="multipart/form-data; boundary=edge"):
    return daemon.request("POST", "/meshes", body, {"Content-Type": content_type})


@pytest.mark.parametrize("arguments, name", [
    (["-F", "file=@{}"], "a roof.ply"), (["-F", "mesh=<{}"], None),
    (["-F", "name=Roof", "-F", "upload=@{}", "-F", "submit=Send"], "Roof"),
    (["-F", "file=@{}", "-H", "Transfer-Encoding: chunked"], "a roof.ply"),
    (["--data-binary", "@{}"], None)])
def test_what_curl_sends(daemon, tmp_path, arguments, name):
    path = tmp_path / "a roof.ply"
    path.write_bytes(plate(next(heights), 30))
    summary = json.loads(subprocess.check_output(
        ["curl", "-sS", *(word.format(path) for word in arguments), f"{daemon.url}/meshes"]))
    assert (summary["id"], summary["name"]) == (sha256(path.read_bytes()), name)


@pytest.mark.parametrize("headers, name", [
    ("content-disposition: form-data; name=file; filename=roof.ply", "roof.ply"),
    (f"Content-Type: application/octet-stream\n{FILE}", "roof.ply"),
    ('Content-Disposition: form-data; filename="a;name=b.ply"; name="file"', "a;name=b.ply"),
    ('Content-Disposition: form-data; name="f"; filename="C:\\maps\\roof.ply"', "roof.ply"),
    ('Content-Disposition: form-data; name="f"; filename="the \\"roof\\""', 'the "roof"'),
    ('Content-Disposition: form-data; name="f"; filename="caf\u00e9.ply"', "caf\u00e9.ply"),
    ("Content-Disposition: form-data; name=f; filename=\"=?utf-8?B?Y2Fmw6k=?=\"; "
     "filename*=utf-8''caf%C3%A9", "caf\u00e9")])
def test_the_file_gives_its_name(daemon, headers, name):
    assert send(daemon, form((headers, plate(next(heights))))).ok().json()["name"] == name


@pytest.mark.parametrize("content_type", [
    'multipart/form-data; boundary="edge"', "multipart/form-data; boundary=edge; charset=utf-8",
    "multipart/form-data", "application/x-www-form-urlencoded"])
def test_the_body_decides_whatever_the_content_type(daemon, content_type):
    assert send(daemon, form((FILE, plate(1))), content_type).ok().json()["id"] == sha256(plate(1))


@pytest.mark.parametrize("newline", [b"\r\n", b"\n"])
@pytest.mark.parametrize("ending", [b"", b"\n", b"\r\n", b"\r", b"\n# --edge--\n"])
def test_the_file_arrives_byte_for_byte(daemon, newline, ending):
    file = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3" + ending
    body = form((FILE, file), newline=newline)
    assert send(daemon, body).ok().json()["id"] == sha256(file)
    assert send(daemon, b"A preamble." + newline + body).ok().json()["id"] == sha256(file)


def test_a_gzipped_file_beside_blank_inputs(daemon):
    unused = 'Content-Disposition: form-data; name="more"; filename=""'
    summary = send(daemon, form((NAME, b""), (FILE, gzip.compress(plate(-4))), (unused, b"")))
    assert (summary.ok().json()["id"], summary.json()["name"]) == (sha256(plate(-4)), "roof.ply")


def test_a_form_needs_a_file_and_a_name_for_each(daemon):
    both = form((FILE, plate(1)), (FILE, plate(2)))
    assert "two files are named 'roof.ply'" in send(daemon, both).problem(422)["detail"]
    assert "no file" in send(daemon, form((NAME, b"roof"))).problem(422)["detail"]


def test_a_form_cut_at_any_byte_is_refused(daemon):
    body = form((NAME, b"cut"), (FILE, b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 3 2 1\n")).rstrip()
    assert {send(daemon, body[:size]).status for size in range(len(body))} <= {400, 415, 422}
    assert send(daemon, body).status == 201


def test_an_escaped_quote_in_a_file_name_is_a_quote(daemon):
    part = FILE.replace("roof.ply", "12%22 pipe 100%.ply"), plate(next(heights))
    assert send(daemon, form(part)).ok().json()["name"] == '12" pipe 100%.ply'
