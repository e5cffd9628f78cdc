"""Gives business keys their surrogate keys."""

from __future__ import annotations

from typing import Any

from rowstamp._calls.calls import check_new_name
from rowstamp._engine.expressions import apply, col, when
from rowstamp._engine.steps import Table
from rowstamp._loads import numbers
from rowstamp._loads.load import Load, Names
from rowstamp._loads.pairs import Pairs

KEY = col("key")


def assign(
    data: Any,
    by: Names,
    *,
    sequence: str,
    existing: Any = None,
    name: str = "key",
    store: str | None = None,
) -> Any:
    """`data` with a BIGINT key for each business key, in one more column.

    A business key that `existing` has keeps its key. Each new one gets one new key, above all of
    `existing`'s. This computes `data` now, so every later query sees the same keys.

    Only one load may write a dimension at a time. If the store is thrown away between loads,
    `existing` must hold every key that was ever given out.

    Args:
        data: A frame of Spark, DataFusion, DuckDB, Polars or pandas, or an Arrow table.
        by: The columns of the business key. NULL matches NULL.
        sequence: The sequence to take new keys from. It is created, or moved up, as needed.
        existing: The dimension as it is stored, in the same engine. None is the first load.
        name: The key's column, in the result and in `existing`.
        store: The URL of the sequence's store.
    """
    with Load("assign", data) as load:
        check_new_name("assign", name, load.ours)
        pairs = Pairs(load, None if existing is None else load.beside(existing, "existing"))
        keys = pairs.shown([pairs.match(one) for one in load.find_all(by, "by")])
        rows, stored, highest = pairs.open(), None, None
        reserve = numbers.from_sequence(load, rows, sequence, store)
        if pairs.other is not None:
            stored = pairs.open_other(key=numbers.key_column(load, pairs.other, name))
            stored = load.for_two_reads(stored).add(key=apply("int64", KEY), stored=1)
            highest = stored.totals(highest=("max", "key"))["highest"]
        rows = load.pin(rows.add(one=1))
        found = rows.group(list(keys), rows=("count", "one"))
        if stored is None:
            found = load.pin(found.add(key=when(False, 0)))
        else:
            found = _stored_keys(load, found.join(stored, list(keys), "left"), keys, rows)
        keyed = numbers.filled(load, found.select(*keys, "key"), reserve, highest)
        keyed = rows.join(keyed, list(keys), "left")
        load.keep(rows, found)
        return load.close(keyed, key=name)


def _stored_keys(load: Load, matches: Table, keys: dict[str, str], rows: Table) -> Table:
    """One pinned row for each business key. `existing` may repeat one, if with the same key."""
    found = load.pin(matches)
    counts = found.totals(rows=("sum", "rows"), keys=("count", "key"), stored=("count", "stored"))
    if counts["keys"] < counts["stored"]:
        message = "existing has a NULL key, as for {}; give those rows keys, or leave them out"
        load.fail(message, found.where(KEY.is_null() & ~col("stored").is_null()), keys)
    if (counts["rows"] or 0) == rows.totals(rows=("count", "one"))["rows"]:
        return found
    found = load.pin(found.group(list(keys), key=("min", "key"), last=("max", "key")))
    message = (
        "existing gives several keys to one business key, as for {}; keep one row for each. "
        "If it has history, use scd2, or lookup with as_of"
    )
    load.check(found, keys, {message: col("last") > KEY})
    return found
