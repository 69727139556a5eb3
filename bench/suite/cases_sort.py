"""Sorting and joining, with memory to spare and within a limit.

The peers may leave ties, and the rows of a join, in any order. weir keeps both in input order.
"""

import sys
from importlib.util import find_spec
from shlex import quote

from cases import job, to_file
from race import Case, Contestant

LIMITED = "SET memory_limit = '256MB'; SET preserve_insertion_order = false;"
TEN_TIMES = (
    "test -e orders.ten || { cat orders.csv; for i in $(seq 9); do"
    ' sed -E "1d; s/^[0-9]+,[0-9]{4}-/${i}000000&/" orders.csv; done; } >orders.ten'
)


def read(path: str, types: str) -> str:
    return f"read_csv('{path}', all_varchar = true, types = {{{types}}})"


def answer(query: str) -> str:
    """DuckDB reads every output, so that the ways of quoting empty text do not count."""
    rows = "(FROM read_csv('out', all_varchar = true, header = true)) t"
    return "duckdb -csv -c " + quote(query.format(rows=rows))


SAME_ROWS = answer("SELECT count(*), sum(hash(t)) FROM {rows}")
SAME_ORDER = answer(
    "SELECT count(*), sum(whole), sum(hash(n, sku, price))"
    " FROM (SELECT row_number() OVER () AS n, hash(t) AS whole, sku, price FROM {rows})"
)


def duckdb(query: str, settings: str = "") -> str:
    return "duckdb -c " + quote(f"{settings} COPY ({query}) TO 'out' (FORMAT csv)")


def polars(frame: str, check: str) -> list[Contestant]:
    if find_spec("polars") is None:
        return []
    program = f"import polars as pl\n({frame}).sink_csv('out')"
    return [to_file("Polars", f"{sys.executable} -c {quote(program)}", sys.executable, check)]


def sort_query(path: str) -> str:
    return "FROM " + read(path, "price: 'DECIMAL(9,2)'") + " ORDER BY sku, price"


def join_query(path: str) -> str:
    orders = read(path, "id: 'BIGINT'")
    return f"SELECT a.*, b.sku AS other_sku, b.price AS other_price FROM {orders} a JOIN {orders} b USING (id)"


def unlimited(name: str, title: str, query: str, frame: str, check: str) -> Case:
    contestants = [
        Contestant("weir", job(name), check, "rm -f out", "duckdb"),
        to_file("DuckDB", duckdb(query), "duckdb", check),
        *polars(frame, check),
    ]
    return Case(name, title, contestants)


def limited(name: str, title: str, query: str, check: str, is_large: bool) -> Case:
    path, prepare = ("orders.ten", f"rm -f out\n{TEN_TIMES}") if is_large else ("orders.csv", "rm -f out")
    weir = job(name, f"--set input={path} --max-memory 128MiB")
    return Case(
        f"{name}-limited-large" if is_large else f"{name}-limited",
        f"{title}, with a limit on memory" + (", on ten times the rows" if is_large else ""),
        [
            Contestant("weir, 128 MiB", weir, check, prepare, "duckdb"),
            Contestant("DuckDB, 256 MB", duckdb(query, LIMITED), check, prepare, "duckdb", "out"),
        ],
    )


def sort() -> list[Case]:
    title = "Sort by sku and price"
    frame = (
        "pl.scan_csv('orders.csv', infer_schema=False, schema_overrides={'price': pl.Decimal(9, 2)})"
        ".sort('sku', 'price')"
    )
    return [
        unlimited("sort", title, sort_query("orders.csv"), frame, SAME_ORDER),
        limited("sort", title, sort_query("orders.csv"), SAME_ORDER, False),
        limited("sort", title, sort_query("orders.ten"), SAME_ORDER, True),
    ]


def self_join() -> list[Case]:
    title = "Self-join on id, taking two columns"
    orders = "pl.scan_csv('orders.csv', infer_schema=False, schema_overrides={'id': pl.Int64})"
    frame = f"{orders}.join({orders}.select('id', other_sku='sku', other_price='price'), on='id')"
    return [
        unlimited("self-join", title, join_query("orders.csv"), frame, SAME_ROWS),
        limited("self-join", title, join_query("orders.csv"), SAME_ROWS, False),
        limited("self-join", title, join_query("orders.ten"), SAME_ROWS, True),
    ]


def cases() -> list[Case]:
    return sort() + self_join()
