"""Measures how much faster each job gets with every core that the machine has."""

import os
from dataclasses import replace

from page import table
from race import Case, Result, race, speed_up


def measure(case: Case, rounds: int) -> list[Result]:
    """weir starts a thread for each CPU that it may use, so confining it sets both numbers."""
    cpus = [str(cpu) for cpu in sorted(os.sched_getaffinity(0))]
    weir = case.contestants[0]
    confined = [
        replace(weir, name=str(count), run=f"taskset -c {','.join(cpus[:count])} {weir.run}")
        for count in range(1, len(cpus) + 1)
    ]
    return race(replace(case, contestants=confined), rounds)


def part(found: dict[str, list[Result]]) -> str:
    """A row for each thread count, since there may be many, and a column for each job."""
    rows = [
        [runs[0].contestant]
        + [f"{speed_up(run, each[0]):.2f}" for run, each in zip(runs, found.values())]
        for runs in zip(*found.values())
    ]
    return table(["threads", *found], rows)
