"""Measures the part of each load that one thread must do, and what that predicts for more cores."""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

from page import table
from race import Case, shell

CORES = (8, 32)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def watch_threads(line: str) -> dict[str, float]:
    """Runs a command, and gives the CPU seconds of its threads by name, as last seen."""
    seen: dict[str, tuple[str, float]] = {}
    with subprocess.Popen(["bash", "-c", f"exec {line}"], stdin=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                for thread in Path(f"/proc/{process.pid}/task").iterdir():
                    nanoseconds = int((thread / "schedstat").read_text().split()[0])
                    seen[thread.name] = (thread / "comm").read_text().strip(), nanoseconds / 1e9
            except OSError:
                continue  # a thread has just ended
            time.sleep(0.005)
    if process.returncode != 0:
        sys.exit(f"{line} failed")

    seconds: dict[str, float] = {}
    for name, cpu in seen.values():
        seconds[name] = seconds.get(name, 0) + cpu
    return seconds


def thread_of(stage: str) -> str:
    """The thread that a source or target has to itself. Other stages run on the workers."""
    if stage.endswith(" (read)") and not stage.startswith("("):
        return "weir"
    return f"weir-{stage.split()[0][:10]}" if stage.endswith(" (write)") else ""


def measure_once(case: Case) -> tuple[str, float]:
    """The busiest stage that has one worker, and its share of the run's CPU time.

    The statistics count a stage's waits for the disk and for a core, and its thread's CPU time
    includes starting and ending the run. Each is too much, so the lesser is taken.
    """
    weir = case.contestants[0]
    shell(weir.prepare)
    before = children_cpu()
    threads = watch_threads(f"{weir.run} --stats stats.json")
    cpu = children_cpu() - before

    stages: dict[str, float] = {}
    for segment in json.loads(Path("stats.json").read_text())["segments"]:
        path, thread = segment["path"], thread_of(segment["path"])
        if segment["workers"] == 1:
            busy = stages.get(path, 0) + segment["busy_seconds"]
            stages[path] = min(busy, threads.get(thread, busy))
    busiest = max(stages, key=lambda path: stages[path])
    return busiest, min(1.0, stages[busiest] / cpu)


def measure(case: Case) -> tuple[str, float]:
    """Other work on the machine only adds to a stage's time, so the least is the truest."""
    return min((measure_once(case) for _ in range(3)), key=lambda found: found[1])


def predict(shares: dict[str, tuple[str, float]]) -> str:
    """Stages overlap, so a run takes the longer of its serial stage and its work per core."""
    rows = [
        [name, f"`{stage}`", f"{share:.1%}"]
        + [f"{max(share, 1 / 2) / max(share, 1 / cores):.1f}" for cores in CORES]
        for name, (stage, share) in shares.items()
    ]
    return table(["load", "serial stage", "its share", *(f"{n} cores" for n in CORES)], rows)
