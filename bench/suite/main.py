"""The benchmark command's body: see bench/run.sh."""

import argparse
import importlib
import json
import os
from dataclasses import asdict
from pathlib import Path

import page
import programs
import scaling
import shares
from race import Case, Result, race, shell

WITH_SHARES: tuple[str, ...] = ("transform", "to-jsonl", "from-jsonl", "to-parquet", "from-parquet")
WITH_SHARES += ("to-gzip", "from-gzip", "aggregate", "pattern", "script", "script-all", "sqlite")
WITH_SHARES += ("sort", "self-join", "group-by-id", "distinct", "count-distinct")
WITH_SCALING = ("transform", "to-parquet", "to-gzip", "sort", "sqlite")
VERSIONS = {
    "processor": "lscpu | sed -n 's/^Model name: *//p'",
    "cores": "nproc",
    "system": ". /etc/os-release; echo $PRETTY_NAME",
    "compiler": "cc --version | sed 1q",
    "weir": "weir --version",
    "oneTBB": "pkg-config --modversion tbb",
    "pigz": "pigz --version 2>&1",
    "DuckDB": "duckdb --version",
    "Miller": "mlr --version",
    "SQLite": "sqlite3 --version | cut -d ' ' -f 1",
    "PostgreSQL": "psql --version | cut -d ' ' -f 3",
    "MariaDB": "mariadb --version | grep -o '[0-9.]*-MariaDB'",
}


def all_cases() -> list[Case]:
    files = sorted(Path(__file__).parent.glob("cases*.py"))
    return [case for file in files for case in importlib.import_module(file.stem).cases()]


def describe_machine(rows: int, rounds: int) -> str:
    found = [[name, shell(f"({line}) || echo missing").strip()] for name, line in VERSIONS.items()]
    return page.table(["what", "which"], [*found, ["orders", f"{rows:,}"], ["rounds", str(rounds)]])


def race_engine(rounds: int) -> page.Results:
    results: page.Results = {}
    for line in shell(f"bench-engine {rounds}").splitlines()[1:]:
        workload, contestant, _, minimum, median, cpu = line.split("\t")
        result = Result(contestant, float(minimum), float(median), float(cpu or 0))
        results.setdefault(workload, []).append(result)
    return results


def parse_arguments() -> argparse.Namespace:
    names = ["engine", *programs.NAMES, *(case.name for case in all_cases())]
    names += ["shares", "scaling"]
    parser = argparse.ArgumentParser(prog="bench/run.sh")
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(names))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--rows", type=int, default=3_000_000)
    arguments = parser.parse_intermixed_args()
    for unknown in set(arguments.cases) - set(names):
        parser.error(f"there is no case {unknown}")
    arguments.cases = arguments.cases or names
    return arguments


def main() -> None:
    arguments = parse_arguments()
    docs = Path(__file__).resolve().parents[2] / "docs"
    build = arguments.build.resolve()
    store = build / f"results-{arguments.rows}.json"
    kept = json.loads(store.read_text()) if store.exists() else {"results": {}, "shares": {}}
    results = {name: [Result(**r) for r in found] for name, found in kept["results"].items()}

    os.environ["PATH"] = f"{build / 'bin'}:{os.environ['PATH']}"
    (build / "data").mkdir(exist_ok=True)
    os.chdir(build / "data")
    shell(f"bench-orders {arguments.rows} >orders.csv")
    shell(f"bench-orders {arguments.rows // 10} >tenth.csv")
    shell("weir load --mode replace orders.csv orders.jsonl")
    os.sync()  # or the first case would share the disk with the writing of its input

    def keep(found: page.Results) -> None:
        results.update(found)
        kept["results"] = {name: [asdict(r) for r in each] for name, each in results.items()}
        store.write_text(json.dumps(kept))

    cases = all_cases()
    if "engine" in arguments.cases:
        keep(race_engine(2 * arguments.rounds + 1))
        print(page.engine_part(results)[0], end="\n\n", flush=True)
    for name in (name for name in programs.NAMES if name in arguments.cases):
        found = programs.measure(name, arguments.rows, arguments.rounds)
        keep(found)
        print(programs.parts(found)["trickle" if name == "trickle" else "programs"], flush=True)
    for case in (case for case in cases if case.name in arguments.cases):
        keep({case.name: race(case, arguments.rounds)})
        print(page.loads_part([case], results)[0], end="\n\n", flush=True)
    if "shares" in arguments.cases:
        kept["shares"] = {c.name: shares.measure(c) for c in cases if c.name in WITH_SHARES}
        keep({})
    scaled = {f"scaling/{case.name}": case for case in cases if case.name in WITH_SCALING}
    if "scaling" in arguments.cases:
        keep({key: scaling.measure(case, arguments.rounds) for key, case in scaled.items()})

    machine = describe_machine(arguments.rows, arguments.rounds)
    parts = {"machine": machine, "shares": shares.predict(kept["shares"])}
    parts["scaling"] = scaling.part({c.name: results[k] for k, c in scaled.items() if k in results})
    page.write(docs, cases, results, {**parts, **programs.parts(results)})
    shell("rm -f orders.* tenth.csv sales.csv *.size out*")
    print(f"The figures are in {docs / 'performance.md'}")


if __name__ == "__main__":
    main()
