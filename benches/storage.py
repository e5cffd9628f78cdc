"""Parquet bytes for each ID."""

from __future__ import annotations

import io
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import rowstamp

COMPARES = False
ROWS = 1_000_000


def size(column: pa.Array, **options: Any) -> str:
    file = io.BytesIO()
    pq.write_table(pa.table({"id": column}), file, **options)
    assert pq.read_table(file)["id"].combine_chunks() == column
    return f"{len(file.getvalue()) / ROWS:.2f}"


def run() -> None:
    unique = rowstamp.unique_id(ROWS)
    columns = {
        "`unique_id`, struct": (unique, "DELTA_BINARY_PACKED"),
        "`unique_id`, base64": (rowstamp.id_base64(unique), "DELTA_BYTE_ARRAY"),
        "`rng_id`, struct": (rowstamp.rng_id(ROWS), "DELTA_BINARY_PACKED"),
        "`hash_key`": (rowstamp.hash_key(pa.arange(0, ROWS)), "PLAIN"),
        "`uuid_v7`": (rowstamp.uuid_v7(ROWS), "DELTA_BYTE_ARRAY"),
        "`uuid_v4`, text": (rowstamp.uuid_to_text(rowstamp.uuid_v4(ROWS)), "DELTA_BYTE_ARRAY"),
    }
    print("| Column | pyarrow's defaults | zstd | zstd, delta encoded |\n|---|--:|--:|--:|")
    for name, (column, encoding) in columns.items():
        delta = size(column, compression="zstd", use_dictionary=False, column_encoding=encoding)
        print(f"| {name} | {size(column)} | {size(column, compression='zstd')} | {delta} |")
