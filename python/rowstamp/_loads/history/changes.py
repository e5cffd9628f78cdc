"""Compares the versions that a batch leads to with the stored ones."""

from __future__ import annotations

from rowstamp._engine.expressions import apply, col, when
from rowstamp._engine.steps import Table
from rowstamp._loads import numbers
from rowstamp._loads.history import events, extracts, newest, overwrite, timeline, timely, unlisted
from rowstamp._loads.history.events import (
    DIFF,
    IS_LIVE,
    KEEPS_LAST_SEEN,
    KEY,
    LAST_SEEN,
    WHO,
)
from rowstamp._loads.history.layout import Layout
from rowstamp._loads.history.lists import with_lists_of
from rowstamp._loads.history.stored import MARKS, Survey, survey, touched, with_unflagged
from rowstamp._loads.intervals import VALID_FROM, VALID_TO

STAYS, SERIAL = col("stays"), col("serial")


def changes(layout: Layout, batch: Table, stored: Table | None, reserve: numbers.Reserve) -> Table:
    """The rows to upsert, pinned, under our names.

    `is_new` marks a row with a new key. For a stored one, `was_to` is its `valid_to` before.
    """
    load, found = layout.load, Survey() if stored is None else survey(layout, stored)
    time = times = note = None
    if stored is not None:
        stored, note = unlisted.apart(layout, stored, found)
    if layout.options.complete:
        batch, time = extracts.compared(layout, batch, stored, note)
    else:
        batch = events.given(layout, batch)
    batch = load.marked(batch, "number")
    if stored is not None and found.recorder is not None:
        times = extracts.recorded(layout, stored, batch)
    if stored is not None and timely.applies(layout, found):
        changed, count = _mostly_in_order(layout, batch, stored, found)
    else:
        changed, count = _in_any_order(layout, batch, stored, found, time, times)
    if stored is not None:
        if note is not None:
            unlisted.check_noted(layout, changed, note, times)
        if layout.needs_order:
            unlisted.check_latest(layout, changed, stored)
    key = numbers.reserved(SERIAL, count, reserve, found.highest)
    result = changed.add(key=KEY.otherwise(key)).without("serial")
    if stored is not None and found.has_unflagged:
        result = with_unflagged(layout, stored, result)
    if time is not None and "extracts" in layout.stored:
        result = extracts.record(layout, result, stored, times, time, found)
    elif time is not None and stored is not None and layout.takes_a_note:
        result = unlisted.record(layout, result, stored, note, time, found, reserve)
    return result


def _mostly_in_order(
    layout: Layout, batch: Table, stored: Table, found: Survey
) -> tuple[Table, int]:
    rows, count, rest = timely.changes(layout, batch, stored)
    if rest is None:
        return rows, count
    others, more = _in_any_order(layout, rest, stored, found, None, None)
    return rows.union(others.add(serial=apply("add", SERIAL, count))), count + more


def _in_any_order(
    layout: Layout,
    batch: Table,
    stored: Table | None,
    found: Survey,
    time: Table | None,
    times: Table | None,
) -> tuple[Table, int]:
    """The rows to upsert, with a `serial` in each new one, and how many those are. `time` is an
    extract's, and `times` are those of the earlier ones."""
    sources = batch = batch.add(key=when(False, 0))
    (every, owners), rows = events.of_batch(layout, batch), None
    if stored is not None:
        rows = touched(layout, stored, owners, found)
        if time is not None and newest.applies(layout, batch, rows, time, times):
            return newest.changes(layout, batch, rows, time)
        sources, known = batch.union(rows), events.of_stored(layout, rows, batch)
        if times is not None and (told := extracts.implied(layout, times, every, rows)) is not None:
            known = extracts.beside(layout, known, told)
        every = every.union(known)
    versions = timeline.versions(layout, every, owners)
    latest = overwrite.latest(layout, every, sources) if layout.overwritten else None
    new, count = layout.load.numbered(_unstored(versions, rows), "serial")
    return layout.load.kept(_compared(layout, versions, new, sources, rows, latest)), count


def _unstored(versions: Table, rows: Table | None) -> Table:
    """The versions that need a row of their own."""
    on = [*WHO, "valid_from"]
    if rows is not None:
        chiefs = rows.where(col("chief")).select(*on, stays=True)
        versions = versions.join(chiefs, [*on, "stays"], "anti")
    return versions.without("stays", "fresh", "fault", "count")


def _compared(
    layout: Layout,
    versions: Table,
    new: Table,
    sources: Table,
    rows: Table | None,
    latest: Table | None,
) -> Table:
    """The new rows, whose `key` is NULL, and the stored ones that changed."""
    kept = [*WHO, "valid_from", "serial", *layout.by, *layout.values]
    made = {"valid_to": col("new_to"), "last_seen": col("new_seen")}
    if layout.has_lists:
        made |= {"sightings": col("new_sightings"), "extracts": when(False, col("new_sightings"))}
    made |= {"diff": when(col("is_version"), DIFF), "key": when(False, 0)}
    found = events.with_values(new, sources, [*layout.by, *layout.values, "diff"])
    found = found.select(*kept, **made, is_new=True, dirty=True)
    if rows is not None:
        found = found.union(_revised(layout, versions, with_lists_of(rows, found)))
    if latest is not None:
        is_stale = (
            col("new_over").is_set() & col("over").differs(col("new_over"))
            if rows is not None
            else False
        )
        found = found.without(*layout.overwritten).join(latest, WHO, "left")
        at = when(is_stale, col("overwritten_at"))
        found = found.add(dirty=col("dirty") | is_stale, overwritten_at=at)
        found = found.without("over", "new_over")
    return found.where(col("dirty")).without("dirty", *WHO)


def _revised(layout: Layout, versions: Table, rows: Table) -> Table:
    """The stored rows as they now are. `dirty` marks those that differ."""
    on, lists = [*WHO, "valid_from", "chief"], ["new_sightings"] * layout.has_lists
    same = versions.where(STAYS).select(*on[:-1], "new_to", "new_seen", "fresh", *lists, chief=True)
    # A settled row has no events, and so is spared the join.
    rows = rows.where(~col("settled")).join(same, on, "left").union(rows.where(col("settled")))
    is_met, seen = col("fresh").is_set(), col("new_seen")
    seen = when(KEEPS_LAST_SEEN & (seen < LAST_SEEN), LAST_SEEN, seen)
    # A version that no longer starts at its own time holds for none.
    is_spent = ~is_met & IS_LIVE & ~col("settled")
    valid_to = when(is_met, col("new_to"), when(is_spent, VALID_FROM, VALID_TO))
    dirty = valid_to.differs(VALID_TO)
    if "sightings" in layout.stored:
        dirty |= col("fresh").otherwise(False)
    elif "last_seen" in layout.stored:
        dirty |= (col("fresh") & (seen > LAST_SEEN).otherwise(seen.is_set())).otherwise(False)
    if "current" in layout.stored:
        dirty |= col("current").differs(valid_to.is_null())
    made = {"valid_to": valid_to, "last_seen": when(is_met | is_spent, seen, LAST_SEEN)}
    if "sightings" in layout.stored:
        made["sightings"] = when(is_met | is_spent, col("new_sightings"), col("sightings"))
    rows = rows.add(**made, was_to=VALID_TO, is_new=False, dirty=dirty)
    return rows.without("new_to", "new_seen", "fresh", *lists, "current", *MARKS)
