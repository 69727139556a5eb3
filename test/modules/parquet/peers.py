#!/usr/bin/env python3
"""Checks the parquet module against pyarrow, Polars, DuckDB and pandas, in both directions.

usage: peers.py WEIR [FOLDER]

FOLDER holds more files to read, such as those of apache/parquet-testing. The peers are looked for
in the Python that WEIR_PEERS_PYTHON names, or else in this one. Without them the exit status is 77.
"""

import base64
import importlib
import json
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
import uuid
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, Callable, Iterator

if "WEIR_PEERS_PYTHON" in os.environ:
    python = os.environ.pop("WEIR_PEERS_PYTHON")
    os.execvp(python, [python, *sys.argv])
try:
    pa: Any = importlib.import_module("pyarrow")
    pq: Any = importlib.import_module("pyarrow.parquet")
    pl: Any = importlib.import_module("polars")
    duckdb: Any = importlib.import_module("duckdb")
    pandas: Any = importlib.import_module("pandas")
except ImportError as error:
    print(f"skipped: {error.name} is not installed; see WEIR_PEERS_PYTHON in docs/parquet.md")
    sys.exit(77)

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
ROWS = 300


def weir(*arguments: object, succeeds: bool = True) -> str:
    line = [sys.argv[1], *map(str, arguments), "--quiet", "--mode=replace"]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert (done.returncode == 0) == succeeds, f"{line}: {done.stderr}"
    return done.stdout if succeeds else done.stderr


def parse_json(text: str) -> Any:
    """Keeps every digit, and an object's members as pairs."""
    return json.loads(text, parse_float=Decimal, parse_int=Decimal, object_pairs_hook=list)


def is_list(kind: Any) -> bool:
    return hasattr(kind, "value_field") and not pa.types.is_map(kind)


def of_arrow(scalar: Any) -> Any:
    """A value in a form that can be compared exactly."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if getattr(kind, "extension_name", "") == "arrow.json":
        return parse_json(scalar.value.as_py())
    if hasattr(kind, "storage_type") or pa.types.is_dictionary(kind):
        return of_arrow(scalar.value)
    if pa.types.is_map(kind) or is_list(kind):
        return [of_arrow(item) for item in scalar.values]
    if pa.types.is_struct(kind):
        return [of_arrow(scalar[i]) for i in range(kind.num_fields)]
    if pa.types.is_timestamp(kind):
        return scalar.value * NANOSECONDS[kind.unit], kind.tz is not None
    if pa.types.is_time(kind):
        return scalar.value * NANOSECONDS[kind.unit]
    if pa.types.is_duration(kind):
        return scalar.value
    return repr(float(scalar.as_py())) if pa.types.is_floating(kind) else scalar.as_py()


def nanoseconds_of(clock: str) -> int:
    hours, minutes, seconds = clock.removesuffix("Z").split(":")
    return int(((int(hours) * 60 + int(minutes)) * 60 + Decimal(seconds)) * 10**9)


def of_weir(value: Any, kind: Any) -> Any:
    """The same form, of a value in weir's JSON."""
    extension = getattr(kind, "extension_name", "")
    if value is None or extension == "arrow.json":
        return value
    if extension == "arrow.uuid":
        return uuid.UUID(value).bytes
    if extension or pa.types.is_dictionary(kind):
        return of_weir(value, kind.storage_type if extension else kind.value_type)
    if pa.types.is_map(kind):
        is_quoted = not (pa.types.is_string(kind.key_type) or pa.types.is_binary(kind.key_type))
        keys = [of_weir(parse_json(key) if is_quoted else key, kind.key_type) for key, _ in value]
        return [[key, of_weir(item, kind.item_type)] for key, (_, item) in zip(keys, value)]
    if is_list(kind):
        return [of_weir(item, kind.value_type) for item in value]
    if pa.types.is_struct(kind):
        assert [name for name, _ in value] == [field.name for field in kind]
        return [of_weir(item, field.type) for (_, item), field in zip(value, kind)]
    if pa.types.is_timestamp(kind):
        days = (date.fromisoformat(value[:10]) - date(1970, 1, 1)).days
        return days * 86400 * 10**9 + nanoseconds_of(value[11:]), value.endswith("Z")
    if pa.types.is_time(kind):
        return nanoseconds_of(value)
    if pa.types.is_date(kind):
        return date.fromisoformat(value)
    if pa.types.is_floating(kind):
        code = {16: "e", 32: "f", 64: "d"}[kind.bit_width]
        return repr(struct.unpack(code, struct.pack(code, float(value)))[0])
    return base64.b64decode(value) if "binary" in str(kind) else value


def expect_equal(what: str, found: list[Any], wanted: list[Any]) -> None:
    assert len(found) == len(wanted), f"{what}: {len(found)} rows, not {len(wanted)}"
    for row, (one, other) in enumerate(zip(found, wanted), 1):
        assert one == other, f"{what}, row {row}: {one!r}, not {other!r}"


def expect_tables_equal(what: str, found: Any, wanted: Any) -> None:
    assert found.column_names == wanted.column_names, what
    for name, one, other in zip(found.column_names, found.columns, wanted.columns):
        if not one.equals(other) or pa.types.is_floating(one.type):
            expect_equal(f"{what}, {name}", [*map(of_arrow, one)], [*map(of_arrow, other)])


def read(path: Path) -> Any:
    return pq.ParquetFile(path, page_checksum_verification=True).read()


def check_reading(path: Path) -> None:
    table = read(path)
    rows = [parse_json(line) for line in weir("load", path, "-", "--to=jsonl").split("\n")[:-1]]
    for at, (name, column) in enumerate(zip(table.column_names, table.columns)):
        assert all(row[at][0] == name for row in rows)
        kind = column.type
        found = [of_weir(row[at][1], kind) for row in rows]
        expect_equal(f"{path.name}, {name}", found, [*map(of_arrow, column)])


def leaves_of(path: Path) -> list[Any]:
    """Each leaf's type and levels. An integer needs no annotation, and one may be unknown."""
    plain = r"Int\(bitWidth=(32|64), isSigned=true\)|Undefined|Geo.*|, is_from_converted.*"
    return [
        (
            "" if leaf.logical_type.type == "DECIMAL" else leaf.physical_type,
            re.sub(plain, "None", str(leaf.logical_type)),
            leaf.max_definition_level,
            leaf.max_repetition_level,
        )
        for leaf in pq.ParquetFile(path).schema
    ]


def bounds_of(statistics: Any) -> str:
    """A decimal may be stored as an integer or as bytes."""
    if statistics.logical_type.type == "DECIMAL":
        return repr((statistics.min, statistics.max))
    return repr((statistics.min_raw, statistics.max_raw))


def check_statistics(path: Path, reference: Path) -> None:
    ours, theirs = (pq.read_metadata(each).row_group(0) for each in (path, reference))
    for at in range(ours.num_columns):
        one, other = ours.column(at).statistics, theirs.column(at).statistics
        if one is not None and other is not None and one.has_min_max and other.has_min_max:
            name = ours.column(at).path_in_schema
            found, wanted = map(bounds_of, (one, other))
            assert found == wanted, f"{path.name}, {name}: {found}, not {wanted}"
            # Writers differ on which empty lists count as nulls.
            assert one.null_count == other.null_count or ".list." in name, name


def check_writing(path: Path, out: Path, *options: str) -> None:
    """Polars and DuckDB must make of weir's copy what they make of pyarrow's."""
    weir("load", path, out, *options)
    assert leaves_of(out) == leaves_of(path), f"{path.name}: {leaves_of(out)} {leaves_of(path)}"
    reference, table = out.with_name("reference.parquet"), read(path)
    has_int96 = any(leaf[0] == "INT96" for leaf in leaves_of(path))
    pq.write_table(table, reference, store_schema=False, use_deprecated_int96_timestamps=has_int96)
    readers: dict[str, Callable[[Path], Any]] = {
        "pyarrow": read,
        "Polars": lambda each: pl.read_parquet(each).to_arrow(),
        "DuckDB": lambda each: pa.table(duckdb.read_parquet(str(each)).arrow()),
    }
    for name, reader in readers.items():
        expect_tables_equal(f"{name} on a copy of {path.name}", reader(out), reader(reference))
    if pq.read_metadata(out).num_row_groups == 1 and table.num_rows > 0:
        check_statistics(out, reference)


def make_value(kind: Any, dice: random.Random) -> Any:
    if pa.types.is_null(kind) or dice.random() < 0.15:
        return None
    if pa.types.is_map(kind):
        keys = {make_value(kind.key_type, dice) for _ in range(dice.randrange(4))} - {None}
        return [(key, make_value(kind.item_type, dice)) for key in sorted(keys)]
    if is_list(kind):
        return [make_value(kind.value_type, dice) for _ in range(dice.randrange(4))]
    if pa.types.is_struct(kind):
        return {field.name: make_value(field.type, dice) for field in kind}
    if pa.types.is_integer(kind):
        least = -(2 ** (kind.bit_width - 1)) if pa.types.is_signed_integer(kind) else 0
        return least + dice.choice([0, 2**kind.bit_width - 1, dice.getrandbits(kind.bit_width)])
    if pa.types.is_floating(kind):
        return dice.choice([0.0, -0.0, float("inf"), dice.gauss(0, 9) * 10 ** dice.randint(-40, 30)])
    if pa.types.is_decimal(kind):
        digits = dice.randrange(10 ** dice.randint(1, kind.precision))
        return Decimal(f"{dice.choice('+-')}{digits}e-{kind.scale}")
    if pa.types.is_timestamp(kind):
        return dice.randint(-9 * 10**18, 9 * 10**18) // NANOSECONDS[kind.unit]
    if pa.types.is_time(kind):
        return dice.randrange(86400 * 10**9) // NANOSECONDS[kind.unit]
    if pa.types.is_date(kind):
        return dice.randint(-719162, 2932896)
    if pa.types.is_string(kind):
        return "".join(dice.choices('0 7a"\\\né陽', k=dice.randrange(6))) * dice.choice([1, 1, 9])
    if pa.types.is_boolean(kind):
        return dice.random() < 0.5
    return dice.randbytes(dice.randrange(5) if kind == pa.binary() else kind.byte_width)


def make_table() -> Any:
    """Each type, with values that are mostly distinct, and then again with few."""
    names = "null bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float double string binary"
    names += " date32 time32[ms] time64[us] time64[ns] timestamp[ms] timestamp[us] timestamp[ns]"
    kinds = [pa.type_for_alias(name) for name in names.split()]
    kinds += [pa.timestamp("us", "UTC"), pa.binary(3)]
    kinds += [pa.decimal128(*size) for size in [(5, 2), (18, 0), (18, 18), (20, 19), (38, 10)]]
    kinds += [pa.struct([(f'"{at}', kind) for at, kind in enumerate(kinds[1:])])]
    kinds += [pa.list_(pa.list_(pa.string())), pa.map_(pa.int32(), pa.list_(pa.float64()))]
    kinds += [pa.list_(pa.struct([("a", pa.map_(pa.string(), pa.bool_())), ("b", pa.int8())]))]
    dice, columns = random.Random(17), {}
    for at, kind in enumerate(kinds):
        values = [make_value(kind, dice) for _ in range(ROWS)]
        columns[f"many {at}"] = pa.array(values, kind)
        columns[f"few {at}"] = pa.array(sorted(dice.choices(values[:5], k=ROWS), key=str), kind)
    return pa.table(columns)


def pyarrow_options(table: Any) -> Iterator[dict[str, Any]]:
    yield {}
    yield {"compression": "gzip", "data_page_version": "2.0", "write_page_checksum": True}
    yield {"compression": "brotli", "row_group_size": 70, "store_decimal_as_integer": True}
    yield {"compression": "lz4", "use_compliant_nested_type": False, "write_page_index": True}
    yield {"compression": "none", "data_page_size": 1, "write_batch_size": 7, "dictionary_pagesize_limit": 99}
    for encoding, tests in {
        "PLAIN": "boolean integer string",
        "DELTA_BINARY_PACKED": "integer temporal",
        "DELTA_LENGTH_BYTE_ARRAY": "string binary",
        "DELTA_BYTE_ARRAY": "string fixed_size_binary decimal",
        "BYTE_STREAM_SPLIT": "floating integer decimal",
        "RLE": "boolean",
    }.items():
        suits = [getattr(pa.types, f"is_{test}") for test in tests.split()]
        chosen = {each.name: encoding for each in table.schema if any(t(each.type) for t in suits)}
        yield {"compression": "zstd", "use_dictionary": False, "column_encoding": chosen}


def check_writers(folder: Path) -> None:
    table, made, out = make_table(), folder / "made.parquet", folder / "out.parquet"
    for options in pyarrow_options(table):
        pq.write_table(table, made, **options)
        check_reading(made)
    for codec in ["zstd", "snappy", "gzip", "lz4", "brotli", "none"]:
        check_writing(made, out, f"--compression={codec}")
    check_writing(made, out, "--delta-encodings=false", "--row-group-rows=99")

    flat = table.select([each.name for each in table.schema if not pa.types.is_nested(each.type)])
    rare = """, '[1, {"a": 2.50}]'::JSON AS j, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::UUID AS u"""
    copy = f"COPY (SELECT *{rare} FROM source) TO '{made}'"
    duckdb.register("source", table)
    writers: list[Callable[[], object]] = [
        lambda: pl.from_arrow(table).write_parquet(made),
        lambda: pl.from_arrow(table).write_parquet(made, compression="lz4", data_page_size=64),
        lambda: flat.to_pandas(types_mapper=pandas.ArrowDtype).iloc[[7, 1, 2]].to_parquet(made),
        lambda: pq.write_table(flat, made, flavor="spark", store_schema=False),
        lambda: duckdb.sql(copy),
    ]
    for write in writers:
        write()
        check_reading(made)
        check_writing(made, out)

    # pyarrow cannot read these deltas of DuckDB's, so the file before is the judge.
    shown = weir("load", made, "-", "--to=jsonl")
    duckdb.sql(f"{copy} (PARQUET_VERSION v2, COMPRESSION zstd)")
    assert weir("load", made, "-", "--to=jsonl") == shown

    # Only pyarrow has decimals as wide as this.
    dice, kind = random.Random(76), pa.decimal256(76, 30)
    pq.write_table(pa.table({"wide": pa.array([make_value(kind, dice) for _ in range(99)], kind)}), made)
    check_reading(made)
    weir("load", made, out)
    assert read(out).equals(read(made))

    duckdb.sql(f"COPY (SELECT INTERVAL '14 months 2 days 3.004 seconds' AS i) TO '{made}'")
    assert weir("load", made, "-", "--to=csv") == "i\nP14M2DT3.004S\n"
    weir("load", made, out)
    assert duckdb.read_parquet(str(out)).fetchall() == duckdb.read_parquet(str(made)).fetchall()

    duckdb.sql("PRAGMA add_parquet_key('key', '0123456789112345')")
    duckdb.sql("SET force_mbedtls_unsafe = true")
    duckdb.sql(f"COPY (SELECT 1) TO '{made}' (ENCRYPTION_CONFIG {{footer_key: 'key'}})")
    assert "encrypted" in weir("load", made, out, succeeds=False)


def check_found_types(folder: Path) -> None:
    """Long enough for several pages in each encoding, of which the last hold only nulls."""
    text, out = folder / "in.csv", folder / "out.parquet"
    rows = [f"{n},{n % 97:03},{n}.{n % 100:02},2024-01-{1 + n % 28:02},{n * n}x,1\n" for n in range(70000)]
    text.write_text("id,code,price,day,word,one\n" + "".join(rows) + ",,,,,1\n" * 200000)
    weir("load", text, out, "--row-group-rows=300000")
    types = "{id: 'BIGINT', code: 'TEXT', price: 'DECIMAL(18,2)', day: 'DATE', word: 'TEXT', one: 'BIGINT'}"
    wanted = pa.table(duckdb.sql(f"FROM read_csv('{text}', columns = {types}, header = true)").arrow())
    assert pa.table(duckdb.read_parquet(str(out)).arrow()).equals(wanted)
    assert read(out).equals(wanted)
    assert pl.read_parquet(out).equals(pl.from_arrow(wanted))


def check_sample(path: Path, out: Path) -> None:
    if path.name != "int96_from_spark.parquet":
        check_reading(path)
        check_writing(path, out)
        return
    # pyarrow wraps the year 9999, and the last row is beyond it.
    shown = weir("load", path, "-", "--to=jsonl", "--limit=5")
    assert '"9999-12-31T03:00:00"' in shown, shown
    assert ":6: " in weir("load", path, out, succeeds=False)


def main() -> None:
    samples = sorted(Path(sys.argv[2]).glob("*.parquet")) if len(sys.argv) > 2 else []
    with tempfile.TemporaryDirectory() as folder:
        for path in samples:
            check_sample(path, Path(folder) / "out.parquet")
        check_writers(Path(folder))
        check_found_types(Path(folder))
    print(f"the peers agree with weir, also on {len(samples)} sample files")


if __name__ == "__main__":
    main()
