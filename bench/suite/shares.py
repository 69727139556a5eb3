"""Measures the part of each load that one thread must do, and what that predicts for more cores."""

import json
import resource
from pathlib import Path

from page import table
from race import Case, shell

CORES = (8, 32)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_once(case: Case) -> tuple[str, float]:
    """The busiest stage that has one worker, and its time as a share of the run's CPU time."""
    weir = case.contestants[0]
    shell(weir.prepare)
    before = children_cpu()
    shell(f"{weir.run} --stats stats.json")
    cpu = children_cpu() - before

    segments = json.loads(Path("stats.json").read_text())["segments"]
    serial = max((s for s in segments if s["workers"] == 1), key=lambda s: float(s["busy_seconds"]))
    return serial["path"], min(1.0, serial["busy_seconds"] / cpu)


def measure(case: Case) -> tuple[str, float]:
    """A stage's time includes waiting for a core and for a cold file, so the least is the truest."""
    return min((measure_once(case) for _ in range(3)), key=lambda found: found[1])


def predict(shares: dict[str, tuple[str, float]]) -> str:
    """Stages overlap, so a run takes the longer of its serial stage and its work per core."""
    rows = [
        [name, f"`{stage}`", f"{share:.0%}"]
        + [f"{max(share, 1 / 2) / max(share, 1 / cores):.1f}" for cores in CORES]
        for name, (stage, share) in shares.items()
    ]
    return table(["load", "serial stage", "its share", *(f"{n} cores" for n in CORES)], rows)
