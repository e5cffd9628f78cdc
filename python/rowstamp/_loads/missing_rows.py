"""Finds the rows that a vault's hubs, links and satellites lack."""

from __future__ import annotations

from typing import Any

from rowstamp._engine.expressions import any_of, apply, col, when
from rowstamp._engine.steps import Table, Window
from rowstamp._loads import kinds
from rowstamp._loads.load import Load, Names
from rowstamp._loads.pairs import Pairs

STORED = col("stored")


def new_rows(staged: Any, existing: Any, key: Names, order_by: Names | None = None) -> Any:
    """One row of `staged` for each key that a hub or a link lacks.

    A lazy frame stays lazy, so it is empty once its rows are stored in `existing`'s table.

    Args:
        staged: A frame of Spark, DataFusion, DuckDB, Polars or pandas, or an Arrow table.
        existing: The hub or link as it is stored, in the same engine. None is the first load.
        key: The key's column, or columns. NULL matches NULL.
        order_by: Columns by which a key's earliest row is chosen. Without them, any row may be.
    """
    load = Load("new_rows", staged)
    pairs = Pairs(load, None if existing is None else load.beside(existing, "existing"))
    keys = [pairs.match(name) for name in load.find_all(key, "key")]
    order = {} if order_by is None else load.named(load.find_all(order_by, "order_by"))
    rows = pairs.open(**order)
    if existing is not None:
        rows = rows.join(pairs.open_other(), keys, "anti")
    ranked = rows.window(keys, list(order) or keys, rank=("rank", keys[0]))
    return load.close(ranked.where(col("rank").equals(1)))


def changed_rows(
    staged: Any,
    existing: Any,
    key: Names,
    diff: str,
    order_by: Names,
    *,
    multi_active: bool = False,
) -> Any:
    """The rows of `staged` to append to a satellite: each that differs from its key's last.

    A row at or before its key's latest stored time is skipped if the satellite shows the same
    hashdiff for that time, and is otherwise an error. This computes the rows now, and keeps them.

    Args:
        staged: A frame of Spark, DataFusion, DuckDB, Polars or pandas, or an Arrow table.
        existing: The whole satellite as it is stored, in the same engine. None is the first load.
        key: The parent key's column, or columns. NULL matches NULL.
        diff: The hashdiff's column.
        order_by: The column of the load's time: a timestamp, a date or an integer. In a list,
            further columns break ties, and each change within one time is kept.
        multi_active: Give all the rows that a changed key has at that time, and not one of them.
            Their hashdiff comes from `group_diff`.
    """
    with Load("changed_rows", staged) as load:
        pairs = Pairs(load, None if existing is None else load.beside(existing, "existing"))
        times = load.find_times(order_by, "order_by")
        by = [pairs.match(name) for name in load.find_all(key, "key")]
        order, hashed = list(map(pairs.match, times)), pairs.match(load.find(diff))
        rows = pairs.open().add(stored=when(False, 1))
        if existing is not None or multi_active:
            rows = load.pin(rows)
        events = rows
        if existing is not None:
            events = rows.union(pairs.open_other().join(rows.select(*by), by, "semi").add(stored=1))
        changes = _changes(load, events, by, order, hashed, pairs.shown([*by, *order]))
        load.keep(changes)
        changes = changes.where(STORED.is_null())
        if not multi_active:
            return load.close(changes)
        load.keep(rows)
        return load.close(rows.join(changes.select(*by, *order), [*by, *order], "semi"))


def _changes(
    load: Load, events: Table, by: list[str], order: list[str], hashed: str, shown: dict[str, str]
) -> Table:
    """The staged rows that differ from the one before, pinned and checked. With them is each stored
    row that follows a staged one, as only that can make a change late."""
    lagged = [*order, hashed, "stored"]
    before: dict[str, Window] = {f"{name}_before": ("lag", name) for name in lagged}
    compared = events.window(by, [*order, "stored"], **before)
    is_staged, is_first = STORED.is_null(), col(f"{order[0]}_before").is_null()
    is_change = is_first | col(hashed).differs(col(f"{hashed}_before"))
    has_no_time = any_of(col(name).is_null() for name in order)
    is_tie = is_staged & ~any_of(col(name).differs(col(f"{name}_before")) for name in order)
    is_kept = when(is_staged, is_change, ~is_first & col("stored_before").is_null())
    changes = compared.where(is_kept | has_no_time)
    changes = load.pin(changes.select(*events.names, "stored_before", tie=is_tie))
    needed = " and ".join(repr(shown[name]) for name in order)
    late = (
        "a row is no later than its key's last stored one, and the satellite does not show it, as "
        "for {}. A satellite is only appended to: give the row a later time, or leave it out"
    )
    faults = {
        f"a row has no time, as for {{}}; give each a {needed}": has_no_time,
        late: col("tie") & col("stored_before").is_set(),
        "a key has two different rows at one time, as for {}; keep one of them, or add a column "
        "that breaks the tie to order_by. For a multi-active satellite, use group_diff and "
        "multi_active=True": col("tie"),
    }
    if load.check(changes, shown, faults, followers=("count", "stored"))["followers"]:
        counted = changes.add(one=STORED.otherwise(0)).window(
            by, [*order, "stored"], so_far=("sum", "one"), in_all=("count", "stored")
        )
        load.check(counted, shown, {late: is_staged & (col("so_far") < col("in_all"))})
    return changes


def group_diff(staged: Any, key: Names, diff: str, *, profile: str = "default") -> Any:
    """`staged`, with one hashdiff for all of a key's rows in place of each row's own.

    It is `hash_key` of the list of the rows' hashdiffs, sorted, so the rows' order does not
    matter. A repeated row counts each time. Load the result into a multi-active satellite with
    `changed_rows(..., multi_active=True)`.

    Args:
        staged: A frame of Spark, DataFusion, DuckDB, Polars or pandas, or an Arrow table.
        key: The columns that make a group. Add the load's time if `staged` has several loads.
        diff: The column of each row's hashdiff, as binary or hex. It becomes the last column, as
            variable-size binary or lower-case hex.
        profile: `default`, or `default:sha256` for a longer digest.
    """
    load = Load("group_diff", staged)
    keys, diff = load.named(load.find_all(key, "key")), load.find(diff)
    kind, hashed = kinds.family(load.frame.kind(diff)), col("hashed")
    if kind not in ("binary", "text", "null") or diff in keys.values():
        load.refuse(f"{diff!r} must be a hashdiff, as binary or hex, and not part of the key")
    pairs, carried = Pairs(load, None), load.named(name for name in load.ours if name != diff)
    used = pairs.shown(list(map(pairs.match, keys.values()))) | {"own": diff}
    rows = load.for_two_reads(load.steps.open(load.frame, used, carried, None))
    texts = (
        rows.add(text=col("own"))
        if kind == "text"
        else rows.call("text", "key_hex", col("own"), "lower")
    )
    texts = texts.select(*keys, text=apply("or_blank", col("text")))
    groups = texts.group(list(keys), members=("sorted", "text"))
    groups = groups.call("hashed", "hash_key_as", profile, col("members"))
    form = ("key_hex", hashed, "lower") if kind == "text" else ("key_varbinary", hashed)
    joined = rows.join(groups.call("diff", *form).select(*keys, "diff"), list(keys), "left")
    return joined.close([load.frame], carried, {"diff": diff})
