"""An upload over a slow link, through the proxy."""
import time

from deploy.cluster import CONFIGURATION, Cluster
from harness import shapes
from harness.raw import RawClient


def test_a_body_may_take_longer_than_the_headers_may(tmp_path):
    hurried = tmp_path / "haproxy.cfg"
    hurried.write_text(CONFIGURATION.read_text().replace("http-request 60s", "http-request 1s"))
    assert "http-request 1s" in hurried.read_text()
    file = shapes.as_ply(shapes.terrain(24, 2))
    with Cluster(size=1, configuration=hurried) as cluster, RawClient(cluster) as client:
        client.begin("POST", "/meshes", {"Content-Length": len(file)})
        for start in range(0, len(file), 800):
            client.socket.sendall(file[start:start + 800])
            time.sleep(0.1)
        assert client.reply().status == 201
