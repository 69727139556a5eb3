"""Measures the part of each load that one thread must do, and what that predicts for more cores."""

import json
import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

from page import table
from race import Case, shell

CORES = (8, 32)
# With fewer threads, one of them inflates.
OPTIONS = {"from-gzip": "--threads 8"}
PARALLEL_THREADS = re.compile(r"weir-(\d+|helper)")


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def look_at_threads(pid: int, seen: dict[str, tuple[str, float]]) -> None:
    for thread in Path(f"/proc/{pid}/task").iterdir():
        try:
            nanoseconds = int((thread / "schedstat").read_text().split()[0])
            seen[thread.name] = (thread / "comm").read_text().strip(), nanoseconds / 1e9
        except OSError:
            continue  # it has just ended


def watch_threads(line: str) -> dict[str, float]:
    """Runs a command, and gives the CPU seconds of its threads by name.

    The main thread's are read after the exit. Another's may lack its last two milliseconds.
    """
    seen: dict[str, tuple[str, float]] = {}
    with subprocess.Popen(["bash", "-c", f"exec {line}"], stdin=subprocess.DEVNULL) as process:
        while os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
            look_at_threads(process.pid, seen)
            time.sleep(0.002)
        look_at_threads(process.pid, seen)
    if process.returncode != 0:
        sys.exit(f"{line} failed")

    seconds: dict[str, float] = {}
    for name, cpu in seen.values():
        seconds[name] = seconds.get(name, 0) + cpu
    return seconds


def thread_of(stage: str) -> str:
    """The thread that runs a source, a target or a step's finish. The rest run on the workers."""
    if stage.endswith((" (read)", " (finish)")):
        return "weir"
    return f"weir-{stage.split()[0][:10]}" if stage.endswith(" (write)") else ""


def as_if_on(cores: int, line: str) -> str:
    """The command, with the threads, helpers and blocks in flight that so many cores would get."""
    library = Path(f"cores-{cores}.so")
    if not library.exists():
        source = f"unsigned weir_cpu_count(void) {{ return {cores}; }}"
        shell(f"echo '{source}' | cc -shared -fPIC -xc - -o {library}")
    return f"env LD_PRELOAD=./{library} {line} --threads {cores}"


def measure_once(case: Case, cores: int | None) -> tuple[str, float]:
    """The busiest serial stage, and its share of the run's CPU time.

    A source or target counts with all the CPU time of its thread, since the statistics leave out
    what that thread does between calls, and include its waits. The source's thread also starts and
    ends the run, and calls each step's finish, so all of these count together. A serial stage that
    runs on the workers counts with its time in the statistics.
    """
    weir = case.contestants[0]
    line = as_if_on(cores, weir.run) if cores else f"{weir.run} {OPTIONS.get(case.name, '')}"
    shell(weir.prepare)
    before = children_cpu()
    threads = watch_threads(f"{line} --stats stats.json")
    cpu = children_cpu() - before

    stages = {name: own for name, own in threads.items() if not PARALLEL_THREADS.fullmatch(name)}
    labels: dict[str, dict[str, None]] = {}
    for segment in json.loads(Path("stats.json").read_text())["segments"]:
        path, thread = segment["path"], thread_of(segment["path"])
        if thread in threads:
            labels.setdefault(thread, {})[path] = None
        elif segment["workers"] == 1:
            stages[path] = stages.get(path, 0) + segment["busy_seconds"]
    busiest = max(stages, key=lambda name: stages[name])
    return " + ".join(labels.get(busiest, [busiest])), min(1.0, stages[busiest] / cpu)


def median_of_three(case: Case, cores: int | None) -> tuple[str, float]:
    return sorted((measure_once(case, cores) for _ in range(3)), key=lambda found: found[1])[1]


def measure(case: Case) -> tuple[str, float, list[float]]:
    """The busiest serial stage and its share here, and the share with the settings of more cores."""
    return *median_of_three(case, None), [median_of_three(case, cores)[1] for cores in CORES]


def speed_up(share: float, cores: int) -> float:
    """Stages overlap, so a run takes the longer of its serial stage and its work per core."""
    return max(share, 1 / 2) / max(share, 1 / cores)


def predict(shares: dict[str, tuple[str, float, list[float]]]) -> str:
    rows = [
        [name, f"`{stage}`", f"{share:.1%}"]
        + [f"{speed_up(other, cores):.1f} ({other:.1%})" for cores, other in zip(CORES, others)]
        for name, (stage, share, others) in shares.items()
    ]
    return table(["load", "serial stage", "its share", *(f"{n} cores" for n in CORES)], rows)
