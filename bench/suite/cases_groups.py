"""Grouping and removing duplicates, with memory to spare and within a limit.

The peers may give their rows in any order. weir keeps input order.
"""

from cases_sort import SAME_ROWS, limited, read, unlimited
from race import Case

# With its usual buffers, DuckDB runs out of memory on distinct rows.
SMALL_BUFFER = ", buffer_size = 4000000)"
SCAN = "pl.scan_csv('orders.csv', infer_schema=False, schema_overrides={'price': pl.Decimal(9, 2)})"


def orders(path: str) -> str:
    return read(path, "price: 'DECIMAL(9,2)'")


def by_id(table: str) -> str:
    return f"SELECT id, count(*) AS orders, sum(price) AS revenue FROM {table} GROUP BY id"


def distinct(table: str) -> str:
    return f"SELECT DISTINCT * FROM {table}"


def buyers(table: str) -> str:
    return f"SELECT country, count(DISTINCT email) AS buyers FROM {table} GROUP BY country"


def cases() -> list[Case]:
    jobs = [
        (
            "group-by-id",
            "Count and sum by the unique id",
            by_id,
            f"{SCAN}.group_by('id').agg(orders=pl.len(), revenue=pl.sum('price'))",
        ),
        ("distinct", "Distinct rows", distinct, f"{SCAN}.unique()"),
        (
            "count-distinct",
            "Count the different emails in each country",
            buyers,
            f"{SCAN}.group_by('country').agg(buyers=pl.col('email').drop_nulls().n_unique())",
        ),
    ]
    made = []
    for name, title, query, frame in jobs:
        made.append(unlimited(name, title, query(orders("orders.csv")), frame, SAME_ROWS))
        for path in ("orders.csv", "orders.ten") if query is not buyers else ("orders.csv",):
            table = orders(path)[:-1] + SMALL_BUFFER
            made.append(limited(name, title, query(table), SAME_ROWS, path == "orders.ten"))
    return made
