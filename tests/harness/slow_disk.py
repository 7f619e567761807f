"""Holds a daemon just after it has looked in its store, to force what would be a race."""
import stat
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

from harness.daemon import BUILD, Endpoint, wait_until
from harness.raw import RawClient


class SlowDisk:
    def __init__(self, folder: Path) -> None:
        self._marker = folder / "slow"
        self.env = {"LD_PRELOAD": str(BUILD / "tests/faults/libslow_disk.so"),
                    "SLOW_DISK": str(self._marker)}

    @contextmanager
    def holding(self, daemon: Endpoint, path: str, body: Any) -> Iterator[RawClient]:
        """Sends a request, which goes on when the block ends. The caller closes the client."""
        self._marker.touch(0o600)
        try:
            client = RawClient(daemon).post(path, body)
            wait_until(lambda: not self._marker.stat().st_mode & stat.S_IWUSR)
            yield client
        finally:
            self._marker.unlink()
