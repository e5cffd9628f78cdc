"""Reads a Parquet file, or a folder of them as one table."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from rowstamp.cli.files.formats import BATCH_ROWS, Source
from rowstamp.errors import DataError


def read(file: IO[bytes]) -> Source:
    opened = _open(file)
    rows = opened.metadata.num_rows
    return Source(opened.schema_arrow, _batches(opened), rows, int96=_is_int96(opened))


def read_folder(folder: Path) -> Source:
    """A folder named `key=value` gives a text column, so that `007` keeps its zeros."""
    import pyarrow.dataset as ds

    if (folder / "_delta_log").exists() or any(folder.glob("metadata/*.metadata.json")):
        raise DataError(
            "it is a Delta or Iceberg table, whose folder also keeps deleted rows; read it with "
            "its engine, and pass the rows to rowstamp in Python"
        )
    found = ds.dataset(folder, pa.schema([]), "parquet").files
    if not found:
        raise DataError("the folder has no Parquet file")
    paths = sorted(map(Path, found))
    folders = {path: path.relative_to(folder).parts[:-1] for path in paths}
    keys = [part.split("=")[0] for parts in folders.values() for part in parts if "=" in part]
    schemas, rows, int96 = [], 0, True
    for path in paths:
        with _open(path) as opened:
            schemas.append(opened.schema_arrow)
            rows, int96 = rows + opened.metadata.num_rows, int96 and _is_int96(opened)
    stored = pa.unify_schemas(schemas)
    added = pa.schema(dict.fromkeys((key for key in keys if key not in stored.names), pa.string()))
    partitioning = ds.HivePartitioning(added)
    everywhere = set(stored.names).intersection(*(schema.names for schema in schemas))
    fields = [field if field.name in everywhere else field.with_nullable(True) for field in stored]
    schema = pa.schema([*fields, *added], stored.metadata)

    def batches() -> Iterator[pa.RecordBatch]:
        for path in paths:
            values = ds.get_partition_keys(partitioning.parse("/".join([*folders[path], ""])))
            with _open(path) as opened:
                for batch in _batches(opened):
                    columns = [_column(batch, field, values.get(field.name)) for field in schema]
                    yield pa.RecordBatch.from_arrays(columns, schema=schema)

    return Source(schema, batches(), rows, int96=int96)


def _batches(file: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    # pyarrow 18 fails on a file with no row group.
    if file.num_row_groups:
        yield from file.iter_batches(BATCH_ROWS, use_threads=False)


def _column(batch: pa.RecordBatch, field: pa.Field, otherwise: str | None) -> pa.Array:
    if field.name in batch.schema.names:
        return batch[field.name].cast(field.type)
    return pa.repeat(pa.scalar(otherwise, field.type), len(batch))


def _open(file: IO[bytes] | Path) -> pq.ParquetFile:
    # Without the first two settings the reader keeps what it has read. Without the third,
    # Spark's timestamps wrap round after the year 2262, and 9999-12-31 is a common one.
    return pq.ParquetFile(
        file, pre_buffer=False, buffer_size=1 << 20, coerce_int96_timestamp_unit="us"
    )


def _is_int96(file: pq.ParquetFile) -> bool:
    """Whether it has timestamps, and all in the old form that Spark writes by default."""
    leaves = [file.schema.column(at) for at in range(len(file.schema))]
    has_new = any(leaf.logical_type.type == "TIMESTAMP" for leaf in leaves)
    return not has_new and any(leaf.physical_type == "INT96" for leaf in leaves)
