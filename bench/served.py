"""A daemon on all cores, with the shipped client on it: what a user of the service has."""
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

import octray

import older
from harness.daemon import BUILD, ROOT, Daemon


@contextmanager
def served(checkout: Path = ROOT) -> Iterator[tuple[Daemon, octray.Client]]:
    package = octray if checkout == ROOT else older.client_package(checkout)
    program = (BUILD if checkout == ROOT else checkout / "build") / "octrayd"
    # A kept connection sits idle while a peer works.
    with Daemon("--quiet", "--client-timeout", 600, program=program) as daemon:
        with package.Client(daemon.url, progress=False) as client:
            yield daemon, client
