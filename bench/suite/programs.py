"""Races of whole programs on the engine: the examples, a word count and a trickle."""

from collections.abc import Callable
from statistics import median

import page
from race import Case, Contestant, Result, race, shell

TRICKLE_RATES = (100, 1000, 10_000)
TRICKLE_POOLS = {"own": "its own pool", "shared": "a shared executor"}


def contestants(commands: dict[str, str], arguments: str, answer: str) -> list[Contestant]:
    return [
        Contestant(name, f"{command} {arguments} >out", answer, "rm -f out", command.split()[0])
        for name, command in commands.items()
    ]


def with_peers(name: str) -> dict[str, str]:
    peers = f"bench-{name}-peers"
    return {"weir": f"example-{name}", "oneTBB": f"{peers} oneTBB", "plain loop": f"{peers} loop"}


def gzip(rows: int) -> tuple[str, Case]:
    commands = {**with_peers("gzip"), "pigz": "pigz -6"}
    racing = contestants(commands, "<input", "gunzip <out | cksum")
    return f"bench-inputs log {rows // 4}", Case("gzip", "gzip of an access log", racing)


def sessions(rows: int) -> tuple[str, Case]:
    racing = contestants(with_peers("sessions"), "<input", "LC_ALL=C sort out | cksum")
    return f"bench-inputs log {rows}", Case("sessions", "Sessions from an access log", racing)


def server(rows: int) -> tuple[str, Case]:
    load = f"bench-clients {rows // 15}"
    racing = [
        Contestant(name, f"{load} {command} >out", "cat out", program=command.split()[0])
        for name, command in with_peers("server").items()
    ]
    return "true", Case("server", "A server that factors numbers", racing)


def words(rows: int) -> tuple[str, Case]:
    commands = {
        "weir, 2 partitions": "bench-words input 2",
        "weir, 64 partitions": "bench-words input 64",
        "oneTBB, by key": "bench-words-peers input keyed",
        "oneTBB, merging tables": "bench-words-peers input merged",
        "plain loop": "bench-words-peers input loop",
    }
    racing = contestants(commands, "", "cat out")
    return f"bench-inputs words {rows * 7}", Case("words", "A word count", racing)


# Each gives the command that prints its input, and its case. `rows` scales the input.
RACES: list[Callable[[int], tuple[str, Case]]] = [gzip, sessions, server, words]
NAMES = [*(make.__name__ for make in RACES), "trickle"]


def trickle(rate: int, rounds: int) -> list[Result]:
    runs = [
        [float(shell(f"bench-trickle {rate} {pool}")) for pool in TRICKLE_POOLS]
        for _ in range(rounds)
    ]
    return [
        Result(pool, min(found), median(found), median(found))
        for pool, found in zip(TRICKLE_POOLS, zip(*runs))
    ]


def measure(name: str, rows: int, rounds: int) -> page.Results:
    if name == "trickle":
        return {f"trickle/{rate}": trickle(rate, rounds) for rate in TRICKLE_RATES}
    print_input, case = RACES[NAMES.index(name)](rows)
    shell(f"{print_input} >input")
    results = race(case, rounds)
    shell("rm input")
    return {name: results}


def parts(results: page.Results) -> dict[str, str]:
    """The tables for the markers of docs/performance.md."""
    trickles = [
        [f"{rate:,}", *(f"{result.median:.1f}" for result in results[f"trickle/{rate}"])]
        for rate in TRICKLE_RATES
        if f"trickle/{rate}" in results
    ]
    return {
        "programs": page.loads_part([make(0)[1] for make in RACES], results)[0],
        "trickle": page.table(["items a second", *TRICKLE_POOLS.values()], trickles),
    }
