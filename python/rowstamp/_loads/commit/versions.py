"""One attempt to load a dimension that keeps history."""

from __future__ import annotations

import dataclasses
from typing import Any

import pyarrow as pa

from rowstamp._engine.engines import frame_of, steps_of
from rowstamp._engine.expressions import apply, col, when
from rowstamp._engine.steps import Table
from rowstamp._engine.target import Target
from rowstamp._loads.commit.attempts import is_unstarted, stored_name, to_store
from rowstamp._loads.commit.report import Report
from rowstamp._loads.commit.reserving import Keys
from rowstamp._loads.history.changes import changes
from rowstamp._loads.history.layout import Layout
from rowstamp._loads.history.lists import list_type
from rowstamp._loads.history.options import LISTS, OURS, Options
from rowstamp._loads.history.unlisted import ZEROS
from rowstamp._loads.intervals import LASTS, VALID_FROM, VALID_TO
from rowstamp._loads.load import Load

WAS_TO = col("was_to")
# Neither is true of a row that is written only for its flag, or to record an extract.
IS_NEW, IS_STORED = col("is_new").otherwise(False), ~col("is_new").otherwise(True)
STARTS, MOVES = IS_NEW & LASTS, IS_STORED & VALID_TO.differs(WAS_TO)


def attempt(options: Options, keys: Keys, target: Target, load: Load) -> Report:
    names = options.names
    key = stored_name(target, names["key"]) or names["key"]
    layout = Layout(load, _existing(target, load, options, keys), options)
    batch, stored = layout.open()
    keys.begin(target, key, stored)
    rows = changes(layout, batch, stored, keys)
    if "was_to" not in rows.names:
        rows = rows.add(was_to=when(False, VALID_TO))
    total, report = _report(target, layout, batch, rows)
    result = to_store(target, layout.close(rows), layout.others.values())
    kept = {*layout.by, *layout.values} - {*layout.overwritten}
    fixed = [name for name, ours in load.ours.items() if ours in kept]
    keys.commit(result, total, key, [*fixed, names["valid_from"]])
    return report


def _existing(target: Target, load: Load, options: Options, keys: Keys) -> Any:
    """The stored rows that the batch may meet, with all of our columns. None is a first load."""
    names = options.names
    by, current = load.find_all(options.by, "by"), [options.current] if options.current else []
    if is_unstarted(target, by, [*by, *(names[one] for one in OURS[:3]), *current]):
        return None
    assert target.columns is not None
    found = {ours: stored_name(target, name) for ours, name in names.items()}
    found |= {ours: load.find(names[ours], target.label, target.columns) for ours in OURS[:3]}
    # The rows that record the extracts, as a list or as a note, and those that lack their flag.
    marks = {found["extracts"]: None, found["diff"]: pa.scalar(ZEROS)}
    marks |= {stored_name(target, one): pa.scalar(None, pa.bool_()) for one in current}
    needed = keys.needed(by, str(found["key"]))
    needed = dataclasses.replace(needed, marked={a: b for a, b in marks.items() if a})
    time = target.columns.kind(str(found["valid_from"]))
    added = {"last_seen": time, "diff": pa.binary()}
    if options.needs_lists(load):
        ties = [load.frame.kind(one) for one in options.times(load)[1:]]
        added |= dict.fromkeys(LISTS, list_type(time, ties))
    lacking = {
        names[ours]: kind
        for ours, kind in added.items()
        if not (found[ours] or load.find_if_any(names[ours], list(load.ours)))
    }
    flags = {one: pa.bool_() for one in current if not stored_name(target, one)}
    return target.read(None if options.complete or flags else needed, lacking | flags)


def _report(target: Target, layout: Layout, batch: Table, rows: Table) -> tuple[int, Report]:
    """How many rows there are, and what they mean."""
    by = layout.by
    is_overwritten = col("overwritten_at").is_set() if "overwritten_at" in rows.names else False
    marks = rows.select(
        *by,
        rows=1,
        given=0,
        news=when(STARTS | MOVES | (IS_STORED & is_overwritten), 1, 0),
        opens=when((STARTS | MOVES) & VALID_TO.is_null(), 1, 0),
        closes=when(MOVES & WAS_TO.is_null(), 1, 0),
    )
    marks = marks.union(batch.select(*by, rows=0, given=1, news=0, opens=0, closes=0))
    sums = {one: ("sum", one) for one in ("rows", "given", "news", "opens", "closes")}
    each = marks.group(by, **sums)  # type: ignore[arg-type]
    opens, closes = col("opens"), col("closes")
    kinds = each.select(
        "rows",
        moved=when(~col("news").equals(0), 1),
        new=when(closes < opens, 1),
        ended=when(opens < closes, 1),
        unchanged=when(col("news").equals(0) & ~col("given").equals(0), 1),
    )
    counts = {one: ("count", one) for one in ("moved", "new", "ended", "unchanged")}
    found = kinds.totals(rows=("sum", "rows"), **counts)  # type: ignore[arg-type]
    new, ended, unchanged = found["new"], found["ended"], found["unchanged"]

    # Each row's end has moved from `was_to`, or for a new row from its start, to `valid_to`.
    moves = rows.where(STARTS | MOVES).select(
        *by, "valid_to", was_to=when(IS_NEW, VALID_FROM, WAS_TO)
    )
    names = {one: one for one in moves.names}
    kept = target.aside(moves.close([moves.frame], {}, names, {}))
    names = {one: layout.shown[one] for one in by} | {one: layout.names[one] for one in OURS[1:3]}

    def stretches() -> Any:
        frame = frame_of(kept())
        moved = steps_of(frame).open(frame, {one: one for one in frame.names}, {}, 0)
        return target.as_given(_stretches(moved, by).close([frame], {}, names, {}))

    changed = found["moved"] - new - ended
    return int(found["rows"] or 0), Report(new, changed, ended, unchanged, stretches)


def _stretches(moves: Table, by: list[str]) -> Table:
    """The union of the times between each row's two ends, of which NULL is the latest."""
    step = when((WAS_TO < VALID_TO).otherwise(VALID_TO.is_null()), 1, -1)
    ends = moves.select(*by, at=WAS_TO, step=step)
    ends = ends.union(moves.select(*by, at=VALID_TO, step=apply("multiply", step, -1)))
    ends = ends.where(col("at").is_set()).group([*by, "at"], step=("sum", "step"))
    ends = ends.add(step=apply("int64", col("step"))).window(by, ["at"], depth=("sum", "step"))
    is_within = ~col("depth").equals(0)
    edges = ends.where(is_within.differs(~col("depth").equals(col("step"))))
    edges = edges.window(by, ["at"], valid_to=("lead", "at"))
    return edges.where(is_within).select(*by, "valid_to", valid_from=col("at"))
