"""Posts a file with each of three common clients, and gives the reply's body."""
import contextlib
import http.client
import subprocess
import urllib.parse
from pathlib import Path

NODE = """
const [url, path, chunked] = process.argv.slice(1);
const fs = require("fs");
const body = chunked ? fs.createReadStream(path) : fs.readFileSync(path);
fetch(url, {method: "POST", body, duplex: "half"}).then(r => r.text()).then(console.log);
"""


def with_curl(url: str, path: Path, chunked: bool) -> bytes:
    framing = ["-H", "Transfer-Encoding: chunked", "-H", "Expect:"] if chunked else []
    return subprocess.check_output(["curl", "-sS", *framing, "--data-binary", f"@{path}", url])


def with_python(url: str, path: Path, chunked: bool) -> bytes:
    parts = urllib.parse.urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(parts.netloc)) as connection:
        with path.open("rb") as file:
            connection.request("POST", parts.path, file if chunked else file.read())
        return connection.getresponse().read()


def with_node(url: str, path: Path, chunked: bool) -> bytes:
    return subprocess.check_output(["node", "-e", NODE, url, path, "yes" if chunked else ""])
