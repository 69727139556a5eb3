"""Writes results between the markers of docs/performance.md, and its charts beside it."""

import re
from pathlib import Path

from chart import draw
from race import Case, Result, speed_up

Results = dict[str, list[Result]]

ENGINE_COLUMNS = {
    "weir": "weir",
    "oneTBB": "oneTBB",
    "loop": "plain loop",
    "rings": "thread per stage",
    "weir-2-threads": "2 threads",
    "weir-16-threads": "16 threads",
    "weir-enqueued": "enqueued",
}


def table(heading: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows])


def engine_part(results: Results) -> tuple[str, list[tuple[str, float]]]:
    rows, bars = [], []
    for workload, found in results.items():
        by_name = {result.contestant: result for result in found}
        if "loop" not in by_name:
            continue
        cells = [
            f"{by_name[name].minimum:.1f} / {by_name[name].median:.1f}" if name in by_name else ""
            for name in ENGINE_COLUMNS
        ]
        ratio = ""
        if "oneTBB" in by_name:
            bars.append((workload, speed_up(by_name["weir"], by_name["oneTBB"])))
            ratio = f"**{bars[-1][1]:.2f}**"
        rows.append([workload, ratio, f"{by_name['weir'].cpu:.1f}", *cells])
    return table(["workload", "× oneTBB", "weir's CPU", *ENGINE_COLUMNS.values()], rows), bars


def latency_part(results: Results) -> str:
    rows: dict[str, list[str]] = {}
    for workload, found in results.items():
        if match := re.fullmatch(r"latency/linger-(\d+)/p\d+", workload):
            rows.setdefault(match[1], [match[1]]).append(f"{found[0].median:,.0f}")
    return table(["`linger_ms`", "50th", "90th", "99th"], list(rows.values()))


def loads_part(cases: list[Case], results: Results) -> tuple[str, list[tuple[str, float]]]:
    rows, bars = [], []
    for case in cases:
        found = results.get(case.name, [])
        for result in found:
            first, ratio = result is found[0], speed_up(found[0], result)
            figures = [f"{seconds:.2f}" for seconds in (result.minimum, result.median, result.cpu)]
            rows.append(
                [case.title if first else "", f"`{result.contestant}`", *figures]
                + [f"{result.peak_mib:,.0f}", "" if first else f"**{ratio:.2f}**"]
            )
            if not first and found[0].contestant.startswith("weir") and result is found[1]:
                bars.append((f"{case.name}, against {result.contestant}", ratio))
    heading = ["work", "by", "minimum", "median", "CPU", "peak MiB", "× the first's time"]
    return table(heading, rows), bars


def write(docs: Path, cases: list[Case], results: Results, parts: dict[str, str]) -> None:
    engine, engine_bars = engine_part(results)
    loads, load_bars = loads_part(cases, results)
    parts = {**parts, "engine": engine, "latency": latency_part(results), "loads": loads}

    page = docs / "performance.md"
    text = re.sub(
        r"(<!-- (\w+) -->\n).*?(<!-- end -->)",
        lambda match: f"{match[1]}\n{parts[match[2]]}\n\n{match[3]}",
        page.read_text(),
        flags=re.DOTALL,
    )
    page.write_text(text)
    (docs / "speed-engine.svg").write_text(draw("The engine's speed, against oneTBB", engine_bars))
    (docs / "speed-loads.svg").write_text(draw("weir's speed, against each peer", load_bars))
