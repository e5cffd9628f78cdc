"""Reads the stored table, and refuses one that has a fault where the batch meets it."""

from __future__ import annotations

from dataclasses import dataclass

from rowstamp._engine.expressions import any_of, col, when
from rowstamp._engine.steps import Table
from rowstamp._loads.history.events import IS_LIVE, KEY, LAST_SEEN, WHO
from rowstamp._loads.history.layout import Layout
from rowstamp._loads.history.lists import with_lists_of
from rowstamp._loads.intervals import LASTS, VALID_FROM, VALID_TO, overlaps

OVERLAP = (
    "existing has two current rows, or versions that overlap, as for {}; end each version where "
    "the next starts. If it was appended to, upsert these rows on the key instead"
)
NULL_KEY = "existing has a NULL key, as for {}; give those rows keys"
FAULTS = {
    "existing has a row with no valid_from, as for {}; give it one": VALID_FROM.is_null(),
    NULL_KEY: KEY.is_null(),
    OVERLAP: IS_LIVE & overlaps(col("next_from")),
}

# What `touched` adds to a stored row, beside `who`.
MARKS = ["live", "ends", "chief", "settled", "first"]


@dataclass(frozen=True)
class Survey:
    """What one pass over the stored table finds, so that a rare case costs nothing if absent."""

    highest: int | None = None
    has_empty_rows: bool = False
    # Whether someone ended a version before its last sighting.
    has_late_ends: bool = False
    # The key of the row that lists the extracts.
    recorder: int | None = None
    lowest: int | None = None
    # Whether a row that holds for no time has a `last_seen`, as a note does.
    has_seen_empty_rows: bool = False
    # Whether `current` is NULL in some row, as after that column was added.
    has_unflagged: bool = False


def survey(layout: Layout, stored: Table) -> Survey:
    is_late_end = (VALID_TO < LAST_SEEN) | (VALID_TO < VALID_FROM)
    marks = stored.add(
        empty=when(~LASTS, 1),
        late=when(is_late_end, 1),
        seen_empty=when(~LASTS & LAST_SEEN.is_set(), 1),
        recorder=when(col("extracts").is_set() if layout.has_entries("extracts") else False, KEY),
        unflagged=when(col("current").is_null() if "current" in layout.stored else False, 1),
    )
    found = marks.totals(
        highest=("max", "key"),
        lowest=("min", "key"),
        empty=("count", "empty"),
        late=("count", "late"),
        recorder=("min", "recorder"),
        seen_empty=("count", "seen_empty"),
        unflagged=("count", "unflagged"),
    )
    return Survey(
        highest=found["highest"],
        lowest=found["lowest"],
        recorder=found["recorder"],
        has_empty_rows=bool(found["empty"]),
        has_late_ends=bool(found["late"]),
        has_seen_empty_rows=bool(found["seen_empty"]),
        has_unflagged=bool(found["unflagged"]),
    )


def touched(layout: Layout, stored: Table, owners: Table, found: Survey) -> Table:
    """The stored rows that the batch may change, pinned and checked.

    `ends` marks a row whose `valid_to` is a deletion, as no version holds then. Of the rows that
    start at one time, `chief` marks the one that keeps what happened then. `settled` marks one
    that gave way to its successor before the batch's `first` time, and so needs no events.
    """
    load, by = layout.load, layout.by
    spans = stored.select(*by, "key", "valid_from", "valid_to").join(owners, by, "inner")
    groups = [*WHO, "live"] if found.has_empty_rows else WHO
    spans = spans.without(*by).add(live=LASTS)
    spans = spans.window(groups, ["valid_from"], next_from=("lead", "valid_from"))
    spans = spans.add(ends=VALID_TO.is_set() & VALID_TO.differs(col("next_from")), chief=True)
    if found.has_empty_rows:
        spans = _with_empty_rows(spans)
    is_faulty = any_of(FAULTS.values())
    is_past = (col("first") > VALID_TO).otherwise(False)
    # A sighting after its version's end may change any later version.
    spans = spans.add(first=when(not found.has_late_ends, col("first")))
    spans = spans.add(settled=is_past & ~col("ends"))
    spans = load.pin(spans if layout.overwritten else spans.where(~is_past | is_faulty))
    shown = {one: layout.shown[one] for one in by} | {"valid_from": layout.stored["valid_from"]}
    uses = spans.add(fault=when(is_faulty, 1))
    uses = uses.group(["key"], uses=("count", "key"), fault=("max", "fault"))
    met = uses.totals(keys=("count", "key"), most=("max", "uses"), faults=("count", "fault"))
    if met["faults"] or (met["most"] or 0) > 1:
        faulty = spans.where(is_faulty).join(owners.select(*by, *WHO), WHO, "inner")
        load.check(faulty, shown, FAULTS)
        check_keys(layout, stored, spans)
    marks = spans.select("key", *WHO, *MARKS)
    rows = load.pin(layout.hashed(stored.matching(marks, "key", "inner")))
    # A row that the batch does not meet may have one of these keys too.
    if rows.count() > met["keys"]:
        check_keys(layout, stored, spans)
    return rows


def with_unflagged(layout: Layout, stored: Table, rows: Table) -> Table:
    """`rows`, and the other stored ones whose `current` is NULL, so that writing them sets it."""
    unset = stored.where(col("current").is_null()).join(rows.select("key"), ["key"], "anti")
    unset = layout.load.kept(with_lists_of(layout.hashed(unset), rows))
    shown = {one: layout.shown[one] for one in layout.by}
    layout.load.check(unset, shown, {NULL_KEY: KEY.is_null()})
    check_keys(layout, stored, unset)
    return rows.union(unset)


def check_keys(layout: Layout, stored: Table, rows: Table) -> None:
    """An upsert would write over every row that has the key."""
    message = "existing uses a key twice, as {}; give each of its rows a key of its own"
    twice = stored.select("key").matching(rows.select("key"), "key", "semi").repeated(["key"])
    if twice.count():
        layout.load.fail(message, twice, {"key": layout.stored["key"]})


def _with_empty_rows(rows: Table) -> Table:
    """A row that holds for no time is a deletion, unless it lies within a version."""
    start, end = when(IS_LIVE, VALID_FROM), when(IS_LIVE, VALID_TO)
    marked = rows.add(empty=~IS_LIVE, start=start, end=end, ended=when(end.is_set(), VALID_FROM))
    marked = marked.window(
        WHO,
        ["valid_from", "empty", "key"],
        last_start=("carry", "start"),
        last_end=("carry", "end"),
        last_ended=("carry", "ended"),
        from_before=("lag", "valid_from"),
    )
    is_open = col("last_start").differs(col("last_ended"))
    is_within = is_open | (col("last_end") > VALID_FROM).otherwise(False)
    ends = when(IS_LIVE, col("ends"), ~is_within | (VALID_TO < VALID_FROM))
    kept = (one for one in rows.names if one not in ("ends", "chief"))
    return marked.select(*kept, ends=ends, chief=VALID_FROM.differs(col("from_before")))
