"""Runs the contestants of one case in turn, round after round, and compares their answers."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from statistics import median

# What takes longer than this sits out the later rounds.
SLOW_SECONDS, SLOW_ROUNDS = 15, 2


@dataclass(frozen=True)
class Contestant:
    """Three lines of bash: only `run` is timed, and all must print the same `answer`."""

    name: str
    run: str
    answer: str
    prepare: str = ""
    program: str = "weir"
    unsynced: str = ""  # a file that it leaves in the page cache, where weir would sync it


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    contestants: list[Contestant]  # weir first


@dataclass(frozen=True)
class Result:
    contestant: str
    minimum: float
    median: float
    cpu: float
    peak_mib: float = 0


def speed_up(first: Result, other: Result) -> float:
    """The lower of the two ratios, so that one lucky or unlucky run cannot flatter the first."""
    return min(other.minimum / first.minimum, other.median / first.median)


def shell(line: str) -> str:
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", line],
        capture_output=True,
        stdin=subprocess.DEVNULL,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"{line}\n{done.stderr}")
    return done.stdout


def time_once(contestant: Contestant) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak MiB. The sync keeps one run's dirty pages out of the next."""
    shell(f"{contestant.prepare}\nsync")
    with tempfile.NamedTemporaryFile("r") as usage:
        began = time.perf_counter()
        shell(f"command time -o {usage.name} -f '%U %S %M' {contestant.run}")
        seconds = time.perf_counter() - began
        user, system, peak_kib = map(float, usage.read().split())
    return seconds, user + system, peak_kib / 1024


def with_sync(sample: tuple[float, float, float], path: str) -> tuple[float, float, float]:
    """The same run, had it also synced the file that it has just written."""
    began = time.perf_counter()
    with open(path, "rb") as written:
        os.fsync(written.fileno())
    return sample[0] + time.perf_counter() - began, sample[1], sample[2]


def race(case: Case, rounds: int) -> list[Result]:
    present = [each for each in case.contestants if shutil.which(each.program)]
    for absent in set(case.contestants) - set(present):
        print(f"{case.name}: {absent.program} is not installed, so it is left out", file=sys.stderr)

    samples: dict[str, list[tuple[float, float, float]]] = {}
    answers: dict[str, str] = {}
    for number in range(rounds):
        for each in list(present):
            if number >= SLOW_ROUNDS and samples[each.name][0][0] > SLOW_SECONDS:
                continue
            try:
                sample = time_once(each)
            except SystemExit as failure:
                if each is case.contestants[0] or "Out of Memory" not in str(failure):
                    raise
                print(f"{case.name}: {each.name} ran out of memory", file=sys.stderr)
                present.remove(each)
                continue
            samples.setdefault(each.name, []).append(sample)
            if each.unsynced:
                synced = with_sync(sample, each.unsynced)
                samples.setdefault(f"{each.name} + sync", []).append(synced)
            answers[each.name] = shell(each.answer)
        if len(set(answers.values())) > 1 or not all(answers.values()):
            sys.exit(f"{case.name}: the answers differ: {answers}")

    results = []
    for name, runs in samples.items():
        seconds, cpu, peak = zip(*runs)
        results.append(Result(name, min(seconds), median(seconds), median(cpu), max(peak)))
    return results
