"""Adds a dimension's keys to facts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from rowstamp._calls.calls import check_new_name
from rowstamp._engine.engines import names_a_table, target_of
from rowstamp._engine.expressions import col
from rowstamp._engine.steps import Table
from rowstamp._loads.history.options import stored_names
from rowstamp._loads.intervals import LASTS, VALID_FROM, VALID_TO, holding, overlaps
from rowstamp._loads.load import Load, Names
from rowstamp._loads.pairs import Pairs

KEY = col("key")
# Up to so many rows of a business key on one side, a join of all pairs is quicker than a sort.
FEW = 8


def lookup(
    data: Any,
    dimension: Any,
    by: Names | Mapping[str, str],
    *,
    name: str = "key",
    into: str | None = None,
    as_of: str | None = None,
    default: object = ...,
    columns: Mapping[str, str] | None = None,
) -> Any:
    """`data` with the dimension's key in one more column. No row is added or dropped.

    A row that matches several of the dimension's is an error, and so is one that matches none,
    unless `default` is given. To find out, this computes the result now, and keeps it. On Spark it
    keeps only the dimension, and the result reads `data` again.

    Args:
        data: A frame of Spark, DataFusion, DuckDB, Polars or pandas, or an Arrow table.
        dimension: A frame of the same engine, or a stored table as `load` takes it.
        by: The columns of the business key, or a mapping from `data`'s names to `dimension`'s.
        name: The dimension's key column.
        into: The new column's name, if not `name`.
        as_of: A column of `data`. A row gets the version that was valid then, by the dimension's
            `valid_from` and `valid_to`.
        default: The key of a row that matches nothing, such as -1 or None.
        columns: The dimension's names for `valid_from` and `valid_to`, as in `scd2`.
    """
    with Load("lookup", data) as load:
        stored = stored_names(load.caller, name, columns)
        check_new_name("lookup", into := stored["key"] if into is None else into, load.ours)
        theirs = {load.find(a): b for a, b in by.items()} if isinstance(by, Mapping) else {}
        names = load.find_all(list(by) if theirs else by, "by")  # type: ignore[arg-type]
        if names_a_table(dimension):
            ours = ["key"] if as_of is None else ["key", "valid_from", "valid_to"]
            read = [*(theirs.get(one, one) for one in names), *(stored[one] for one in ours)]
            dimension = target_of("lookup", load.frame, dimension).current(read)
        frame = load.beside(dimension, label := "the dimension")
        pairs = Pairs(load, frame, label)
        on = [pairs.match(one, theirs.get(one)) for one in names]
        shown, used = pairs.shown(on), {"key": load.find(stored["key"], label, frame)}
        if as_of is not None:
            load.check_time(as_of := load.find(as_of))
            shown["at"] = as_of
            pairs.pair_times(as_of, {one: stored[one] for one in ("valid_from", "valid_to")})
        fallback = (
            None if default in (..., None) else _typed(load, default, frame.kind(used["key"]))
        )
        rows, versions = load.for_two_reads(pairs.open()), pairs.open_other(**used)
        if rows.REREADS_FACTS:
            keyed = _keyed(load, rows, load.pin(versions), on, shown)
        else:
            keyed = _pinned(load, rows, load.for_two_reads(versions), on, shown)
        if default is ... and (lost := keyed.where(KEY.is_null()).count()):
            message = (
                f"the dimension has no key for {lost:,} rows, as for {{}}; load the dimension "
                "first, or give default="
            )
            load.fail(message, keyed.where(KEY.is_null()), shown)
        load.keep(keyed)
        return load.close(keyed if fallback is None else keyed.fill("key", fallback), key=into)


def _pinned(
    load: Load, rows: Table, versions: Table, on: list[str], shown: dict[str, str]
) -> Table:
    """The facts with their keys, pinned. A join cannot swell if either side repeats its business
    keys only a few times, and that is quicker to find out of the smaller one."""
    count = rows.count()
    is_smaller = count < versions.count()
    if is_smaller and not rows.repeated(on, FEW).count():
        keyed = load.pin(_joined(rows, versions, on, "at" in shown))
        if keyed.count() == count:
            return keyed
    if is_smaller or "at" in shown:
        versions = versions.join(rows.select(*on), on, "semi")
    return load.pin(_keyed(load, rows, load.pin(versions), on, shown))


def _keyed(load: Load, rows: Table, versions: Table, on: list[str], shown: dict[str, str]) -> Table:
    """The facts with their keys. No fact is joined to more than a few rows, even to refuse it."""
    if "at" not in shown:
        repeated = versions.repeated(on)
        if repeated.count() and (several := repeated.join(rows.select(*on), on, "semi")).count():
            advice = "if it has history, give as_of or pass its current rows; or else "
            advice += "remove the repeats"
            load.fail(f"the dimension has several rows for {{}}; {advice}", several, shown)
        return rows.join(versions, on, "left")
    versions = versions.where(LASTS)
    ranked = versions.window(
        on, ["valid_from"], rank=("rank", "valid_from"), next_from=("lead", "valid_from")
    )
    if not ranked.where(overlaps(col("next_from")) | ~(col("rank") <= FEW)).count():
        return _joined(rows, versions, on, True)
    versions, _ = load.numbered(versions, "version")
    found = holding(rows, versions, on, "at")
    found = found if rows.REREADS_FACTS else load.pin(found)
    advice = "remove the repeats, or correct the times that overlap"
    message = f"the dimension has several rows for {{}}; {advice}"
    load.check(found, shown, {message: ~(col("matches") <= 1)})
    return found.join(versions.select("version", "key"), ["version"], "left")


def _joined(rows: Table, versions: Table, on: list[str], is_timed: bool) -> Table:
    holds = (col("at") >= VALID_FROM) & (VALID_TO.is_null() | (col("at") < VALID_TO))
    keyed = rows.join(versions, on, "left", holds if is_timed else None)
    return keyed.without("valid_from", "valid_to")


def _typed(load: Load, default: object, kind: pa.DataType) -> pa.Scalar:
    try:
        value = pa.scalar(default, None if kind == pa.null() else kind)
        if value.as_py() == default and not pa.types.is_nested(kind):
            return value
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    load.refuse(f"the key is {kind}, so its default cannot be {default!r}; None always fits")
