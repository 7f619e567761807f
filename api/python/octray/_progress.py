"""Tells the user how long work is getting on."""
import sys
import time
from typing import Callable

Progress = Callable[[str, int, int], None]

QUIET_SECONDS = 1.0
REDRAW_SECONDS = 0.1
BAR_WIDTH = 24


class Meter:
    """Reports one job to a callback, or as a bar on stderr once the job has proved slow."""

    def __init__(self, progress: Progress | bool, label: str, total: int) -> None:
        self._progress, self._label, self._total = progress, label, total
        self._due = time.monotonic() + QUIET_SECONDS
        self._drawn = False

    def __enter__(self) -> "Meter":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._drawn:
            print(file=sys.stderr)

    def advance_to(self, done: int) -> None:
        if callable(self._progress):
            self._progress(self._label, done, self._total)
        elif self._progress and (self._drawn if done == self._total
                                 else time.monotonic() >= self._due):
            bar = "#" * (BAR_WIDTH * done // self._total)
            print(f"\r{self._label} [{bar:{BAR_WIDTH}}] {100 * done // self._total:3}%",
                  end="", file=sys.stderr, flush=True)
            self._due, self._drawn = time.monotonic() + REDRAW_SECONDS, True
