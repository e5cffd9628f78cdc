"""`keys.scd2`"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rowstamp._calls.diffs import AllBut
from rowstamp._loads import numbers
from rowstamp._loads.history.changes import changes
from rowstamp._loads.history.layout import Layout
from rowstamp._loads.history.options import Options, Time
from rowstamp._loads.load import Load, Names


def scd2(
    data: Any,
    by: Names,
    *,
    at: Names | Time,
    sequence: str,
    existing: Any = None,
    name: str = "key",
    track: Names | AllBut | None = None,
    store: str | None = None,
    last_seen: bool = True,
    deleted: str | None = None,
    complete: bool = False,
    overwrite: Names = (),
    columns: Mapping[str, str] | None = None,
    open_end: Time | None = None,
    current: str | None = None,
    types: Mapping[str, str] | None = None,
) -> Any:
    """The rows to upsert, on `name`, into a dimension that keeps history (SCD type 2).

    For every business key and time, the history then gives the tracked values of the last row at
    or before that time, or nothing if that row was a deletion, in whatever order the rows came.
    A stored version's key and `valid_from` never change. The result has `existing`'s columns, and
    then any new ones. This computes the rows now, and has the same two conditions as `assign`.

    Args:
        data: A frame of Spark, DataFusion, DuckDB, Polars or pandas, or an Arrow table. It may
            have several changes of one business key, and rows that are older than `existing`'s.
        by: The columns of the business key. NULL matches NULL.
        at: The column that says when each row was true: a timestamp, a date or an integer. In a
            list, further columns break ties. It may also be one date or time for all rows.
        sequence: The sequence to take new keys from. It is created, or moved up, as needed.
        existing: The dimension's whole history, in the same engine. None is the first load.
        name: The key's column. Each version has its own key.
        track: The columns whose change starts a version, or `vault.all_but(...)`. By default
            they are all that no other argument names.
        store: The URL of the sequence's store.
        last_seen: False is for loads that come in order. Versions that were only seen again are
            then left out, and a late row that would change the history is an error.
        deleted: A boolean column. A true row ends its business key's version at its time.
        complete: The data is a whole extract at one time, so the keys that it lacks end then.
        overwrite: Columns whose latest value goes to all of a key's versions (SCD type 1).
        columns: The stored names of `valid_from`, `valid_to`, `last_seen`, `diff`, `sightings`
            and `extracts`, where they differ.
        open_end: What `valid_to` holds while a version is current, if not NULL.
        current: A boolean column to keep true in current versions, and false in all others.
        types: What some tracked or overwritten columns hold, as in `vault.add_keys`.
    """
    options = Options(
        "scd2",
        by,
        at,
        name,
        track,
        last_seen,
        deleted,
        complete,
        overwrite,
        columns,
        open_end,
        current,
        types,
    )
    with Load(options.caller, data) as load:
        layout = Layout(load, existing, options)
        batch, stored = layout.open()
        reserve = numbers.from_sequence(load, batch, sequence, store)
        return layout.close(changes(layout, batch, stored, reserve))
