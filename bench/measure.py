"""What every benchmark suite shares: interleaved timing, and rows judged against their targets."""
import statistics
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterable, Mapping, Sequence


@dataclass
class Setup:
    meshes: list[Path]  # binary PLY; the first stands in where a suite needs only one
    rounds: int
    quick: bool  # smaller inputs: shows that the suite runs, not how fast the product is
    # By a mesh's name: a camera's position and target, where the view from outside will not do.
    views: Mapping[str, tuple[Sequence[float], Sequence[float]]] = field(default_factory=dict)
    chart: Path | None = None
    turned: Sequence[str] = ()  # the meshes that are also timed turned off their axes
    older: Path | None = None  # a built checkout of another commit


@dataclass
class Row:
    """One line of the results. `values` has a figure for each round."""
    label: str
    values: Sequence[float]
    must: float | None = None
    aim: float | None = None
    lower_is_better: bool = False
    note: str = ""  # the absolute figures behind a ratio

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def reaches(self, target: float | None) -> bool:
        if target is None:
            return True
        return self.median <= target if self.lower_is_better else self.median >= target


def interleave(rounds: int, runs: Mapping[str, Callable[[], object]],
               clock: Callable[[], float] = time.perf_counter) -> dict[str, list[float]]:
    """Seconds for each run in each round, taking turns, after one round to warm up."""
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(rounds + 1):
        for name, run in runs.items():
            start = clock()
            run()
            seconds[name].append(clock() - start)
    return {name: taken[1:] for name, taken in seconds.items()}


def geometric_mean(rounds: Iterable[Sequence[float]]) -> list[float]:
    """Of several cases, in each round."""
    return [statistics.geometric_mean(each) for each in zip(*rounds)]


def speedup(label: str, ours: Sequence[float], theirs: Sequence[float],
            must: float | None = None, aim: float | None = None) -> Row:
    """How many times faster we were, round by round."""
    note = f"{statistics.median(ours) * 1e3:.4g} ms against {statistics.median(theirs) * 1e3:.4g}"
    return Row(label, [b / a for a, b in zip(ours, theirs)], must, aim, note=note)
