"""`keys.load`"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

from rowstamp._calls.diffs import AllBut
from rowstamp._loads.commit import attempts, latest, versions
from rowstamp._loads.commit.report import Report
from rowstamp._loads.commit.reserving import Keys
from rowstamp._loads.history.options import Options, Time
from rowstamp._loads.load import Names
from rowstamp.errors import ArgumentError


def load(
    table: Any,
    data: Any,
    by: Names,
    *,
    at: Names | Time | None = None,
    name: str = "key",
    track: Names | AllBut | None = None,
    last_seen: bool = True,
    deleted: str | None = None,
    complete: bool = False,
    overwrite: Names = (),
    columns: Mapping[str, str] | None = None,
    open_end: Time | None = None,
    current: str | None = None,
    types: Mapping[str, str] | None = None,
) -> Report:
    """Loads a batch into a dimension, and commits it: all of its rows, or none.

    With `at` the table keeps history, by the rule and with the other arguments of `scd2`. Without
    it the table has one row for each business key, whose other columns are overwritten.

    Several loads may write a table at once, and one that failed can be run again. The table
    records its highest key, so none is given twice. It is created if it is missing, and gains the
    columns that it lacks.

    Args:
        table: With a Spark frame, the name of a Delta or Iceberg table. With a DuckDB relation,
            the name of a table on its connection. With any other frame, a Delta table's path, URL
            or `deltalake.DeltaTable`, or a pyiceberg `Table`.
        data: A frame of Spark, DataFusion, DuckDB, Polars or pandas, or an Arrow table.
        by: The columns of the business key. NULL matches NULL.
        at: The column that says when each row was true, as in `scd2`.
        name: The key's column.
    """
    options = Options(
        caller="keys.load",
        by=by,
        at=() if at is None else at,
        name=name,
        track=track,
        last_seen=last_seen,
        deleted=deleted,
        complete=complete,
        overwrite=overwrite,
        columns=columns,
        open_end=open_end,
        current=current,
        types=types,
    )
    if at is not None:
        attempt = functools.partial(versions.attempt, options, Keys())
        return attempts.run("keys.load", table, data, attempt)
    plain = Options(options.caller, by, (), name)
    for one in dataclasses.fields(Options):
        if getattr(options, one.name) != getattr(plain, one.name):
            raise ArgumentError(f"keys.load: {one.name} is for a table with history; give at too")
    attempt = functools.partial(latest.attempt, by, name, Keys())
    return attempts.run("keys.load", table, data, attempt)
