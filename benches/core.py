"""IDs and keys in DataFusion, on one core."""

from __future__ import annotations

import base64
import hashlib
import random
import uuid
from dataclasses import replace
from typing import Any

import pyarrow as pa
import rowstamp
from harness import BATCH_ROWS, Work, blank, compare, in_datafusion, in_duckdb, one_core, repeated
from rowstamp import datafusion as rs

ROWS = 1 << 22
DIGEST = "DataFusion `digest(…, 'md5')`"


def is_uuid(value: Any) -> bool:
    return uuid.UUID(str(value)).version == 4


def is_unique_id(value: Any) -> bool:
    return bool(value["base"] >> 28 == 1)


def is_unique_text(text: str) -> bool:
    return len(text) == 28 and base64.b64decode(text)[0] >> 4 == 1


def generators(batch_rows: int) -> None:
    """DataFusion's cost for each call across its FFI is fixed, so the batch size matters."""
    table = blank(8 * ROWS, batch_rows)
    note = "" if batch_rows == BATCH_ROWS else f", batches of {batch_rows:,}"
    peer = "DataFusion `uuid()`"
    peers = {peer: in_datafusion(blank(ROWS, batch_rows), "uuid()", is_uuid)}
    compare(
        f"`unique_id()`{note}",
        ROWS,
        in_datafusion(table, "unique_id()", is_unique_id),
        peers | {"DuckDB `uuid()`": in_duckdb(4 * ROWS, "uuid()", is_uuid)},
        {peer: 10, "DuckDB `uuid()`": 4},
    )
    ours = in_datafusion(table, "rng_id()", lambda id: id["base"] >> 28 == 3)
    compare(f"`rng_id()`{note}", ROWS, ours, peers, {peer: 3})
    ours = in_datafusion(table, "id_base64(unique_id())", is_unique_text)
    compare(f"`id_base64(unique_id())` in SQL{note}", ROWS, ours, peers, {peer: 3})
    ours = in_datafusion(table, rs.id_base64(rs.unique_id()), is_unique_text)
    compare(f"`id_base64(unique_id())` as a column{note}", ROWS, ours, peers, {peer: 3})


def calls_alone() -> None:
    """What the calls cost with next to no work: each makes one row, which counts as a batch."""
    calls = 8 * ROWS // BATCH_ROWS
    peers = {"DataFusion `uuid()`": in_datafusion(blank(ROWS), "uuid()", is_uuid)}
    for call, check in [("unique_id()", is_unique_id), ("id_base64(unique_id())", is_unique_text)]:
        idle = replace(in_datafusion(blank(calls, 1), call, check), rows=calls * BATCH_ROWS)
        compare(f"`{call}` in SQL, one row a call", ROWS, idle, peers)


def small_batches() -> None:
    table = blank(ROWS, 1024)
    peers = {"DataFusion `uuid()`": in_datafusion(table, "uuid()", is_uuid)}
    compare(
        "`unique_id()`, batches of 1,024",
        ROWS,
        in_datafusion(table, "unique_id()", is_unique_id),
        peers,
    )


def decoding() -> None:
    table = repeated(pa.table({"text": rowstamp.id_base64(rowstamp.unique_id(1 << 17))}), ROWS)
    raw = base64.b64decode(table["text"][-1].as_py())
    ours = in_datafusion(
        table,
        "id_from_base64(text)",
        lambda id: id["i1"].to_bytes(8, "big", signed=True) == raw[12:],
    )
    peer = "DataFusion `decode(…, 'base64')`"
    theirs = in_datafusion(table, "decode(text, 'base64')", raw.__eq__)
    compare("`id_from_base64`", ROWS, ours, {peer: theirs}, {peer: 3})


def two_strings(shortest: int, longest: int, rows: int) -> pa.Table:
    rng = random.Random(1)
    count = min(rows, 8 * BATCH_ROWS)

    def column() -> list[str]:
        return [
            rng.randbytes(longest).hex()[: rng.randint(shortest, longest)] for _ in range(count)
        ]

    return repeated(pa.table({"a": column(), "b": column()}), rows)


def in_polars(table: pa.Table, expected: str) -> Work:
    import polars
    import polars_hash

    frame = polars.from_arrow(table)
    key = polars_hash.concat_str("a", "b", separator="|").nchash.md5()
    return Work(lambda: frame.select(key).item(-1, 0), expected.__eq__, len(table))


def digests_of(table: pa.Table) -> tuple[bytes, bytes]:
    """The last row's key, and the MD5 of its values joined by a bar."""
    a, b = table["a"][-1].as_py(), table["b"][-1].as_py()
    key, joined = f"{len(a)}:{a}{len(b)}:{b}", f"{a}|{b}"
    return hashlib.md5(key.encode()).digest(), hashlib.md5(joined.encode()).digest()


def keys(work: str, table: pa.Table, target: float) -> None:
    key, raw = digests_of(table)
    joined = raw.hex()
    recipe = "md5(concat_ws('|', a, b))"
    peers = {
        "DataFusion `md5(concat_ws(…))`": in_datafusion(table, recipe, joined.__eq__),
        "DuckDB `md5(concat_ws(…))`": in_duckdb(table, recipe, joined.__eq__),
        "polars-hash `md5`": in_polars(table, joined),
        # Like `hash_key`, these two write no hex.
        DIGEST: in_datafusion(table, "digest(a || '|' || b, 'md5')", raw.__eq__),
        "DuckDB `md5_number`": in_duckdb(
            table, "md5_number(a || '|' || b)", int.from_bytes(raw, "little").__eq__
        ),
    }
    ours = in_datafusion(table, "hash_key(a, b)", key.__eq__)
    compare(work, len(table), ours, peers, dict.fromkeys(peers, target))


def other_keys(short: pa.Table) -> None:
    """Each against the fastest peer."""
    sparse = [
        text.ljust(50) if row % 100 == 0 else text
        for row, text in enumerate(short["a"][: 8 * BATCH_ROWS].to_pylist())
    ]
    tables = {
        # DataFusion reads Parquet's text in this layout.
        "The same as string views": short.cast(pa.schema(dict.fromkeys("ab", pa.string_view()))),
        "The same with 1% of keys over 55 bytes": repeated(
            pa.table({"a": sparse, "b": short["b"][: len(sparse)]}), len(short)
        ),
        "`hash_key` of two strings of 16 to 32 bytes": two_strings(16, 32, len(short)),
        "`hash_key` of two strings of 36 bytes": two_strings(36, 36, len(short)),
    }
    for work, table in tables.items():
        key, raw = digests_of(table)
        peers = {DIGEST: in_datafusion(table, "digest(a || '|' || b, 'md5')", raw.__eq__)}
        compare(work, len(table), in_datafusion(table, "hash_key(a, b)", key.__eq__), peers)


def run() -> None:
    with one_core():
        generators(BATCH_ROWS)
        calls_alone()
        generators(8 * BATCH_ROWS)
        small_batches()
        decoding()
        short = two_strings(8, 16, ROWS // 2)
        keys("`hash_key` of two strings of 8 to 16 bytes", short, 6)
        other_keys(short)
        keys("`hash_key` of 1 KB rows", two_strings(450, 550, ROWS // 32), 4)
