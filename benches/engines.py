"""The Polars and DuckDB adapters, and the command line."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import rowstamp.duckdb
import rowstamp.polars
from core import digests_of, in_polars, is_unique_id, is_uuid, two_strings
from harness import Work, compare, in_duckdb, one_core

ROWS = 1 << 20
COPY = """
import sys, pyarrow.parquet as pq
file = pq.ParquetFile(sys.argv[1])
with pq.ParquetWriter(sys.argv[2], file.schema_arrow) as writer:
    for batch in file.iter_batches(1 << 19):
        writer.write_batch(batch)
"""


def adapters(table: pa.Table) -> None:
    key, raw = digests_of(table)
    joined = raw.hex()

    frame = pl.from_arrow(table)
    ours = Work(lambda: frame.select(rowstamp.polars.hash_key("a", "b")).item(-1, 0), key.__eq__)
    compare("`hash_key` in Polars", ROWS, ours, {"polars-hash `md5`": in_polars(table, joined)})

    session = duckdb.connect(config={"threads": 1})
    rowstamp.duckdb.register_all(session)
    session.execute("SET force_compression = 'uncompressed'")
    session.from_arrow(table).create("t")

    def last(expression: str) -> object:
        return session.execute(f"SELECT last({expression}) FROM t").fetchall()[0][0]

    ours = Work(lambda: last("hash_key(a, b)"), key.__eq__)
    theirs = in_duckdb(table, "md5(concat_ws('|', a, b))", joined.__eq__)
    compare("`hash_key` in DuckDB", ROWS, ours, {"DuckDB `md5(concat_ws(…))`": theirs})
    ours = Work(lambda: last("unique_id()"), is_unique_id)
    peers = {"DuckDB `uuid()`": in_duckdb(ROWS, "uuid()", is_uuid)}
    compare("`unique_id()` in DuckDB", ROWS, ours, peers)


def command_line(table: pa.Table, folder: Path) -> None:
    source, target = folder / "in.parquet", folder / "out.parquet"
    pq.write_table(table, source)

    def process(check: Callable[[dict[str, Any]], bool], *arguments: str) -> Work:
        def is_whole(_: object) -> bool:
            written = pq.read_table(target)
            return len(written) == len(table) and check(written[-1:].to_pylist()[0])

        command = [sys.executable, *arguments, os.fspath(source), os.fspath(target)]
        return Work(lambda: subprocess.run(command, check=True, capture_output=True), is_whole)

    ours = process(lambda row: is_unique_id(row["id"]), "-m", "rowstamp", "stamp")
    peers = {"a copy by pyarrow": process(table[-1:].to_pylist()[0].__eq__, "-c", COPY)}
    compare("`rowstamp stamp`, Parquet", len(table), ours, peers, None, 3, time.perf_counter)


def run() -> None:
    table = two_strings(8, 16, ROWS)
    with one_core(), tempfile.TemporaryDirectory() as folder:
        adapters(table)
        command_line(pa.concat_tables([table] * 8), Path(folder))
