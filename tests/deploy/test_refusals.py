"""What a daemon refuses, it refuses through the proxy too."""
import json
from contextlib import ExitStack

import pytest

from catalog.files import drop, plate, stored_files
from deploy.cluster import Cluster
from harness.senders import with_curl, with_node, with_python
from harness.workloads import occupy_queue


@pytest.mark.parametrize("status", [413, 401, 503])
def test_a_client_that_is_still_sending_sees_the_refusal(tmp_path, status):
    large, tokens = tmp_path / "large", tmp_path / "tokens"
    large.write_bytes(b"#" * (24 << 20))
    tokens.write_text("s3cret\n")
    flags = {413: ["--max-body", "1M"], 401: ["--token-file", tokens], 503: ["--max-queue", 1]}
    with Cluster(*flags[status], "--threads", 1, size=1) as cluster, ExitStack() as stack:
        if status == 503:
            stack.enter_context(occupy_queue(cluster.replicas[0]))
        files = stored_files(cluster.store)
        for send in (with_curl, with_python, with_node):
            for chunked in (False, True):
                problem = json.loads(send(f"{cluster.url}/meshes", large, chunked))
                assert problem["status"] == status and problem["code"] != "no_replica"
        assert stored_files(cluster.store) == files


def test_tokens_origins_and_host_names_reach_the_daemon(tmp_path):
    (tmp_path / "tokens").write_text("s3cret\n")
    with Cluster("--token-file", tmp_path / "tokens", "--allow-host", "octray", size=1) as cluster:
        def upload(**headers):
            return cluster.request("POST", "/meshes", plate(1),
                                   {"Authorization": "Bearer s3cret", **headers})

        upload(Origin="https://example.com").problem(403)
        upload(Host="rebound.example.com").problem(403)
        upload(Host="octray:8080").ok()
        drop(cluster, mesh=upload(Origin=cluster.url).ok().json()["id"]).problem(401)
