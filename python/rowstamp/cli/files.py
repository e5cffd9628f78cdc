"""Reads and writes data files a batch at a time."""

from __future__ import annotations

import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from rowstamp.errors import ArgumentError

FORMATS = {".parquet": "parquet", ".pq": "parquet", ".csv": "csv"}
BATCH_ROWS = 1 << 17


def format_of(path: Path) -> str:
    try:
        return FORMATS[path.suffix.lower()]
    except KeyError:
        raise ArgumentError(f"{path} must end in one of {', '.join(FORMATS)}") from None


def read(path: Path) -> pa.RecordBatchReader:
    if format_of(path) == "csv":
        return _read_csv(path)
    # Without these settings the reader keeps what it has read of the file.
    file = pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
    return pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches(BATCH_ROWS))


def _read_csv(path: Path) -> pa.RecordBatchReader:
    """Every cell stays text, so that `007` keeps its zeros. An empty, unquoted one is NULL."""
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    names = pyarrow.csv.open_csv(path, parse_options=parsing).schema.names
    as_text = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    return pyarrow.csv.open_csv(path, parse_options=parsing, convert_options=as_text)


def write(path: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> int:
    """Writes under another name and then renames. Gives the rows written."""
    is_csv = format_of(path) == "csv"
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    rows = 0
    try:
        writer: Any
        if is_csv:
            batches = map(_as_cells, batches)
            writer = pyarrow.csv.CSVWriter(
                draft, _as_cells(pa.RecordBatch.from_pylist([], schema)).schema
            )
        else:
            writer = pyarrow.parquet.ParquetWriter(draft, schema)
        with writer:
            for batch in batches:
                writer.write_batch(batch)
                rows += len(batch)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return rows


def _as_cells(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Binary becomes hex, which a CSV can hold."""
    for position, field in enumerate(batch.schema):
        if pa.types.is_fixed_size_binary(field.type) or pa.types.is_binary(field.type):
            values = batch.column(position).to_pylist()
            text = pa.array(
                [None if value is None else value.hex() for value in values], pa.string()
            )
            batch = batch.set_column(position, field.name, text)
    return batch
