"""Tells the user how long work is getting on."""
from typing import Callable

from tqdm import tqdm

Progress = Callable[[str, int, int], None]

QUIET_SECONDS = 1.0


class Meter:
    """Reports one job to a callback, or as a bar on stderr once the job has proved slow."""

    def __init__(self, progress: Progress | bool, label: str, total: int) -> None:
        self._progress, self._label, self._total = progress, label, total
        self._bar = (tqdm(desc=label, total=total, delay=QUIET_SECONDS, unit="", unit_scale=True)
                     if progress and not callable(progress) else None)

    def __enter__(self) -> "Meter":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance_to(self, done: int) -> None:
        if callable(self._progress):
            self._progress(self._label, done, self._total)
        elif self._bar is not None:
            self._bar.update(done - self._bar.n)
