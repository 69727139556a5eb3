"""The loads that are raced. Each runs in a folder that holds orders.csv and orders.jsonl."""

import os
from pathlib import Path
from shlex import quote
from urllib.parse import urlsplit

from race import Case, Contestant

JOBS = quote(str(Path(__file__).resolve().parent.parent / "jobs"))
COLUMNS = (
    "id {integer}, ordered_at {time}, customer TEXT, email TEXT, country TEXT, zip TEXT, sku TEXT,"
    " quantity {integer}, price {decimal}, status TEXT, note TEXT"
)
TOTALS = (
    "SELECT count(*), sum(id), max(ordered_at), sum(length(customer)), sum(length(email)),"
    " sum(length(zip)), sum(quantity), round(sum(price)), sum(length(note)) FROM orders"
)
TEXT_ORDERS = "read_csv('orders.csv', all_varchar = true)"
WITH_EMPTY_TEXT = "FROM read_csv('orders.csv', all_varchar = true, force_not_null = ['note'])"
TYPED_ORDERS = (
    "FROM read_csv('orders.csv', header = true, columns = {id: 'BIGINT',"
    " ordered_at: 'TIMESTAMPTZ', customer: 'TEXT', email: 'TEXT', country: 'TEXT', zip: 'TEXT',"
    " sku: 'TEXT', quantity: 'BIGINT', price: 'DECIMAL(18,2)', status: 'TEXT', note: 'TEXT'})"
)
DOMAINS = f"SELECT id, split_part(email, '@', 2) AS domain FROM {TEXT_ORDERS}"
ZSTD = "parquet, COMPRESSION zstd"


def server_url(name: str) -> str:
    return (Path(os.environ["WEIR_TEST_SERVERS"]) / f"{name}.url").read_text().strip()


def to_file(name: str, run: str, program: str = "weir", answer: str = "cksum <out") -> Contestant:
    syncs = program in ("weir", "sqlite3", "dd")
    return Contestant(name, run, answer, "rm -f out", program, "" if syncs else "out")


def job(name: str, options: str = "") -> str:
    return f"weir run {JOBS}/{name}.yaml --quiet {options}"


def duckdb(query: str, form: str = "csv", path: str = "out") -> str:
    return "duckdb -c " + quote(f"COPY ({query}) TO '{path}' (FORMAT {form})")


def miller(arguments: str) -> str:
    return "sh -c " + quote(f"exec mlr {arguments} >out")


def transform() -> Case:
    query = (
        "SELECT id, ordered_at, customer, upper(country) AS country, quantity * price AS total, note"
        " FROM read_csv('orders.csv', types = {'id': 'VARCHAR', 'ordered_at': 'VARCHAR',"
        " 'quantity': 'INTEGER', 'price': 'DECIMAL(9,2)'}) WHERE status <> 'cancelled'"
    )
    verbs = (
        "--csv filter '$status != \"cancelled\"' then put"
        " '$total = fmtnum($quantity * $price, \"%.2f\"); $country = toupper($country)'"
        " then cut -o -f id,ordered_at,customer,country,total,note orders.csv"
    )
    # Miller also quotes an empty value, and one with a space.
    answer = "tr -d '\"' <out | cksum"
    return Case(
        "transform",
        "Filter, compute and select, CSV to CSV",
        [
            to_file("weir", job("transform"), answer=answer),
            to_file("DuckDB", duckdb(query), "duckdb", answer),
            to_file("Miller", miller(verbs), "mlr", answer),
        ],
    )


def to_json_lines() -> Case:
    copy = "dd if=orders.jsonl of=out bs=8M oflag=direct conv=fsync"
    answer = "tr -d ' ' <out | cksum"  # Miller puts a space after each colon and comma
    return Case(
        "to-jsonl",
        "CSV to JSON Lines",
        [
            to_file("weir", "weir load --quiet orders.csv out --to jsonl", answer=answer),
            to_file("DuckDB", duckdb(WITH_EMPTY_TEXT, "json"), "duckdb", answer),
            to_file("Miller", miller("-S --icsv --ojsonl --jvquoteall cat orders.csv"), "mlr", answer),
            to_file("dd of the finished output", copy, "dd", answer),
        ],
    )


def without_disk() -> Case:
    """What is timed is thrown away, so each answer comes from a second run."""
    lines = [
        ("weir", "weir load --quiet orders.csv - --to jsonl", "weir"),
        ("DuckDB", duckdb(WITH_EMPTY_TEXT, "json", "/dev/stdout"), "duckdb"),
    ]
    return Case(
        "no-disk",
        "CSV to JSON Lines, into `/dev/null`",
        [
            Contestant(name, f"{run} >/dev/null", f"{run} | cksum", program=program)
            for name, run, program in lines
        ],
    )


def from_json_lines() -> Case:
    names = [column.split()[0] for column in COLUMNS.split(", ")]
    columns = ", ".join(f"{name}: 'VARCHAR'" for name in names)
    query = f"FROM read_ndjson('orders.jsonl', columns = {{{columns}}})"
    answer = "tr -d '\"' <out | cksum"  # the peers quote empty text
    return Case(
        "from-jsonl",
        "JSON Lines to CSV",
        [
            to_file("weir", "weir load --quiet orders.jsonl out --to csv", answer=answer),
            to_file("DuckDB", duckdb(query), "duckdb", answer),
            to_file("Miller", miller("--ijsonl --ocsv cat orders.jsonl"), "mlr", answer),
        ],
    )


def to_parquet() -> Case:
    """DuckDB reads both files for the answer. weir's may be no larger than DuckDB's."""
    answer = "duckdb -csv -c " + quote(
        "SELECT count(*), sum(hash(t)) FROM read_parquet('out', file_row_number = true) t"
    )
    size = "stat -c %s"
    fits = f"test ! -e duckdb.size || test $({size} out) -le $(cat duckdb.size)"
    return Case(
        "to-parquet",
        "CSV to Parquet with zstd, types from every row",
        [
            to_file("weir", "weir load --quiet orders.csv out --to parquet", answer=f"{fits}\n{answer}"),
            to_file("DuckDB", duckdb(TYPED_ORDERS, ZSTD), "duckdb", f"{size} out >duckdb.size\n{answer}"),
        ],
    )


def from_parquet() -> Case:
    """Both read the file that DuckDB wrote."""
    prepare = f"rm -f out\ntest -e orders.parquet || {duckdb(TYPED_ORDERS, ZSTD, 'orders.parquet')}"
    answer = r"sed -E 's/^([0-9]+,[-0-9]{10}) ([:0-9]{8})\+00,/\1T\2Z,/' out | cksum"  # weir's times
    peer = "env TZ=UTC " + duckdb("FROM 'orders.parquet'")
    return Case(
        "from-parquet",
        "Parquet to CSV",
        [
            Contestant("weir", "weir load --quiet orders.parquet out --to csv", answer, prepare, "duckdb"),
            Contestant("DuckDB", peer, answer, prepare, "duckdb", "out"),
        ],
    )


def to_gzip() -> Case:
    """weir's file may be at most 15% larger than that of pigz."""
    answer = "pigz -dc out | cksum"
    size = "stat -Lc %s out"
    fits = f"test ! -e pigz.size || test $((100 * $({size}))) -le $((115 * $(cat pigz.size)))"
    weir = "weir load --quiet orders.csv out.csv.gz"
    peer = "sh -c 'exec pigz -c orders.csv >out'"
    return Case(
        "to-gzip",
        "CSV to `.csv.gz`, at most 15% larger",
        [
            Contestant("weir", weir, f"mv out.csv.gz out\n{fits}\n{answer}", "rm -f out.csv.gz"),
            to_file("pigz", peer, "pigz", f"{size} >pigz.size\n{answer}"),
        ],
    )


def from_gzip() -> Case:
    prepare = "rm -f out\ntest -e orders.csv.gz || pigz -k orders.csv"
    weir = "weir load --quiet orders.csv.gz out --to csv"
    peer = "sh -c 'exec pigz -dc orders.csv.gz >out'"
    return Case(
        "from-gzip",
        "`.csv.gz` to CSV; pigz only inflates",
        [
            Contestant("weir", weir, "cksum <out", prepare, "pigz"),
            Contestant("pigz", peer, "cksum <out", prepare, "pigz", "out"),
        ],
    )


def aggregate() -> Case:
    query = (
        "SELECT sku, count(*) AS orders, sum(price) AS revenue"
        " FROM read_csv('orders.csv', types = {'price': 'DECIMAL(9,2)'}) GROUP BY sku"
    )
    answer = "sort out | cksum"
    return Case(
        "aggregate",
        "Count and sum by 50,000 keys",
        [
            to_file("weir", job("aggregate"), answer=answer),
            to_file("DuckDB", duckdb(query), "duckdb", answer),
        ],
    )


def pattern() -> Case:
    return Case(
        "pattern",
        "A regular expression on each record",
        [to_file("weir", job("pattern")), to_file("DuckDB", duckdb(DOMAINS), "duckdb")],
    )


def script() -> Case:
    return Case(
        "script",
        "The same in a Lua script with one worker",
        [to_file("weir", job("script")), to_file("DuckDB", duckdb(DOMAINS), "duckdb")],
    )


def script_on_all_workers() -> Case:
    return Case(
        "script-all",
        "The same script with `workers: all`",
        [to_file("weir", job("script-all")), to_file("DuckDB", duckdb(DOMAINS), "duckdb")],
    )


def sqlite() -> Case:
    create = f"CREATE TABLE orders ({COLUMNS})".format(integer="INTEGER", time="TEXT", decimal="REAL")
    answer = f"sqlite3 out {quote(TOTALS)}"
    peer = f"sqlite3 out {quote(create)} '.import --csv --skip 1 orders.csv orders'"
    return Case(
        "sqlite",
        "Into SQLite, types from every row",
        [
            to_file("weir", "weir load --quiet orders.csv out --to sqlite", answer=answer),
            to_file("sqlite3 .import", peer, "sqlite3", answer),
        ],
    )


def postgres() -> Case:
    url = server_url("postgres") + "postgres"
    psql = f"psql -XqAt -v ON_ERROR_STOP=1 {url} -c"
    types = {"integer": "bigint", "time": "timestamptz", "decimal": "numeric"}
    create = quote(f"CREATE TABLE orders ({COLUMNS})".format(**types))
    copy = quote("\\copy orders FROM orders.csv (FORMAT csv, HEADER)")
    answer = f"{psql} {quote(TOTALS)}"
    prepare = f"{psql} 'DROP TABLE IF EXISTS orders' -c CHECKPOINT"
    return Case(
        "postgres",
        "Into PostgreSQL, types from every row",
        [
            Contestant("weir", f"weir load --quiet orders.csv {url}", answer, prepare),
            Contestant("psql \\copy", f"{psql} {create} -c {copy}", answer, prepare, "psql"),
        ],
    )


def statements() -> Case:
    url = server_url("postgres") + "postgres"
    psql = f"psql -XqAt -v ON_ERROR_STOP=1 {url} -c"
    prepare = (
        f"{psql} 'DROP TABLE IF EXISTS sale, weir_progress'\n"
        """(echo id,sku,quantity; seq 100000 | awk '{print $1 ",SKU-" $1 % 997 "," $1 % 9}') >sales.csv"""
    )
    answer = f"{psql} 'SELECT count(*), sum(id * quantity), count(DISTINCT sku) FROM sale'"
    peer = "bench-round-trips"
    return Case(
        "statements",
        "100,000 inserts by the `sql` target, on PostgreSQL",
        [
            Contestant("weir", job("statements", f"--set url={url}"), answer, prepare),
            Contestant("a round trip each", f"{peer} {url} sales.csv", answer, prepare, peer),
        ],
    )


def mariadb() -> Case:
    url = server_url("mariadb")
    parts = urlsplit(url)
    client = (
        f"mariadb --no-defaults --skip-ssl --local-infile -N -h 127.0.0.1 -P {parts.port}"
        f" -u {parts.username} -p{parts.password} --default-character-set=utf8mb4"
    )
    types = {"integer": "BIGINT", "time": "DATETIME", "decimal": "DECIMAL(5,2)"}
    load = (
        f"CREATE TABLE orders ({COLUMNS.format(**types)}) COLLATE utf8mb4_nopad_bin;"
        " LOAD DATA LOCAL INFILE 'orders.csv' INTO TABLE orders CHARACTER SET utf8mb4"
        " FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' ESCAPED BY '' IGNORE 1 LINES"
        " (id, @at, customer, email, country, zip, sku, quantity, price, status, note)"
        " SET ordered_at = left(@at, 19)"
    )
    answer = f"{client} bench -e " + quote(TOTALS.replace(" max(ordered_at),", ""))
    prepare = f"{client} -e 'DROP DATABASE IF EXISTS bench; CREATE DATABASE bench'"
    return Case(
        "mariadb",
        "Into MariaDB, types from every row",
        [
            Contestant("weir", f"weir load --quiet orders.csv {url}bench", answer, prepare),
            Contestant("LOAD DATA LOCAL", f"{client} bench -e {quote(load)}", answer, prepare, "mariadb"),
        ],
    )


def threads() -> Case:
    return Case(
        "threads",
        "The transform, with more threads than cores",
        [to_file(f"--threads {n}", job("transform", f"--threads {n}")) for n in (2, 16)],
    )


def ranks() -> Case:
    """On five times the rows, since MPI takes a fixed time to start."""
    mpirun = (
        "env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun -n 2 --oversubscribe"
        " --bind-to none --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
    )
    prepare = (
        "rm -f out out.*\n"
        "test -e orders.five || { cat orders.csv; for i in 2 3 4 5; do sed 1d orders.csv; done; } >orders.five"
    )
    threaded, alone = (job("transform", f"--set input=orders.five --threads {n}") for n in (2, 1))
    return Case(
        "ranks",
        "The transform on five times the rows, by threads or by MPI ranks",
        [
            Contestant("2 threads", threaded, "cksum <out", prepare),
            Contestant("2 ranks", f"{mpirun} {alone}", "cat out.part-* | cksum", prepare, "mpirun"),
        ],
    )


def sizes() -> Case:
    tenth = job("transform", "--set input=tenth.csv")
    ten_times = "sh -c " + quote(f"for i in $(seq 10); do {tenth}; done")
    return Case(
        "sizes",
        "The transform, at ten times the size",
        [
            to_file("all rows once", job("transform"), answer="head -n 1000 out"),
            to_file("a tenth, ten times", ten_times, answer="head -n 1000 out"),
        ],
    )


def cases() -> list[Case]:
    makers = [transform, to_json_lines, without_disk, from_json_lines, to_parquet, from_parquet]
    makers += [to_gzip, from_gzip, aggregate, pattern, script, script_on_all_workers]
    makers += [sqlite, postgres, statements, mariadb, threads, ranks, sizes]
    return [make() for make in makers]
