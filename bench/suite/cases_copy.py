"""Copies of a database that holds the orders, with their id as the primary key."""

from shlex import quote
from urllib.parse import urlsplit

from cases import TOTALS, server_url
from race import Case, Contestant

PSQL = "psql -XqAt -v ON_ERROR_STOP=1"
KEYS = "SELECT count(*) FROM pg_index WHERE indrelid = 'orders'::regclass AND indisprimary"


def into_postgres(name: str, run: str, fill: str, program: str = "weir") -> Contestant:
    url = server_url("postgres")
    prepare = (
        f"{fill}\n{PSQL} {url}postgres -c 'DROP DATABASE IF EXISTS copied'"
        " -c 'CREATE DATABASE copied' -c CHECKPOINT"
    )
    # pgloader makes a schema with the name of the source's database.
    answer = f"{PSQL} {url}copied -c 'SET search_path = public, shop' -c {quote(TOTALS)} -c {quote(KEYS)}"
    return Contestant(name, run, f"PGTZ=UTC {answer} | sed s/+00//", prepare, program)


def postgres_to_postgres() -> Case:
    url = server_url("postgres")
    source, target = f"{url}shop", f"{url}copied"
    fill = (
        f"if ! {PSQL} {source} -c '' 2>/dev/null; then\n"
        f"{PSQL} {url}postgres -c 'CREATE DATABASE shop'\n"
        f"weir load --quiet orders.csv {source} --key id --connections 1\n"
        f"{PSQL} {source} -c 'VACUUM ANALYZE'\nfi"
    )
    pipe = "sh -c " + quote(f"pg_dump {source} | {PSQL} {target} >/dev/null")
    clone = f"pgcopydb clone --source {source} --target {target} --dir pgcopydb --table-jobs 2"
    return Case(
        "copy-postgres",
        "`weir copy`, PostgreSQL to PostgreSQL",
        [
            into_postgres("weir", f"weir copy --quiet {source} {target}", fill),
            into_postgres("pg_dump and psql", pipe, fill, "pg_dump"),
            into_postgres("pgcopydb", clone, f"{fill}\nrm -rf pgcopydb", "pgcopydb"),
        ],
    )


def mariadb_to_postgres() -> Case:
    source, target = server_url("mariadb") + "shop", server_url("postgres") + "copied"
    parts = urlsplit(source)
    client = (
        f"mariadb --no-defaults --skip-ssl -h 127.0.0.1 -P {parts.port}"
        f" -u {parts.username} -p{parts.password}"
    )
    fill = (
        f"if {client} -e 'CREATE DATABASE shop' 2>/dev/null; then\n"
        f"weir load --quiet orders.csv {source} --key id\n"
        # pgloader stops at the collation that weir chooses.
        f"{client} shop -e 'ALTER TABLE orders CONVERT TO CHARACTER SET utf8mb4'\nfi"
    )
    peer = f"pgloader --quiet {source.replace('mariadb:', 'mysql:')} {target}"
    return Case(
        "copy-mariadb",
        "`weir copy`, MariaDB to PostgreSQL",
        [
            into_postgres("weir", f"weir copy --quiet {source} {target}", fill),
            into_postgres("pgloader", peer, fill, "pgloader"),
        ],
    )


def cases() -> list[Case]:
    return [postgres_to_postgres(), mariadb_to_postgres()]
