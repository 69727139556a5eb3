"""An upsert into a table that already holds half of the orders, half of which have changed since."""

from shlex import quote

from cases import COLUMNS, TOTALS, server_url
from race import Case, Contestant

VALUES = "ordered_at customer email country zip sku quantity price status note".split()


def values_of(table: str) -> str:
    return ", ".join(f"{table}.{column}" for column in VALUES)


def upsert() -> Case:
    url = server_url("postgres") + "postgres"

    def psql(*statements: str) -> str:
        return f"psql -XqAt -v ON_ERROR_STOP=1 {url} " + " ".join(f"-c {quote(s)}" for s in statements)

    columns = COLUMNS.format(integer="bigint", time="timestamptz", decimal="numeric")
    fill = [
        f"CREATE TEMPORARY TABLE incoming ({columns})",
        "\\copy incoming FROM orders.csv (FORMAT csv, HEADER)",
    ]
    prepare = psql(
        "DROP TABLE IF EXISTS orders",
        *fill,
        "CREATE TABLE orders AS SELECT id, ordered_at, customer, email, country, zip, sku,"
        " quantity + id % 2 AS quantity, price, status, note FROM incoming"
        " WHERE id <= (SELECT max(id) / 2 FROM incoming)",
        "ALTER TABLE orders ADD PRIMARY KEY (id)",
        "VACUUM ANALYZE orders",
        "CHECKPOINT",
    )
    # Like weir, the peer leaves a row alone if nothing in it has changed.
    merge = (
        "INSERT INTO orders SELECT * FROM incoming ON CONFLICT (id)"
        f" DO UPDATE SET ({', '.join(VALUES)}) = ({values_of('excluded')})"
        f" WHERE ({values_of('orders')}) IS DISTINCT FROM ({values_of('excluded')})"
    )
    answer = psql(TOTALS)
    load = f"weir load --quiet orders.csv {url} --mode upsert --key id"
    return Case(
        "upsert",
        "An upsert into PostgreSQL: half new, a quarter changed, a quarter unchanged",
        [
            Contestant("weir", load, answer, prepare),
            Contestant("\\copy and ON CONFLICT", psql(*fill, merge), answer, prepare, "psql"),
        ],
    )


def cases() -> list[Case]:
    return [upsert()]
