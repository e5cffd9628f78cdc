"""Loads the business keys whose rows are all newer than what is stored of them, as most are.

They need only the stored versions, and not their events. A business key with a late row, a tie or a
faulty version is left to `timeline`, which would give the same rows for the others.
"""

from __future__ import annotations

from rowstamp._engine.expressions import Expr, col, when
from rowstamp._engine.steps import Table
from rowstamp._loads.history.events import AT, DIFF, IS_NEW, KEY, LAST_SEEN
from rowstamp._loads.history.layout import Layout
from rowstamp._loads.history.stored import Survey, check_keys
from rowstamp._loads.history.times import with_open_end
from rowstamp._loads.intervals import VALID_FROM, VALID_TO, overlaps

AT_NEXT, ODD, HEAD = map(col, ["at_next", "odd", "head"])


def applies(layout: Layout, found: Survey) -> bool:
    """Lists, ties, overwritten columns and late ends need all of a key's events."""
    needs_events = layout.has_lists or layout.ties or layout.overwritten or found.has_late_ends
    return not (needs_events or layout.options.complete)


def changes(layout: Layout, batch: Table, stored: Table) -> tuple[Table, int, Table | None]:
    """The rows to upsert for those keys, with a `serial` in each new one, and how many those are.
    Then the other keys' part of the batch."""
    load, by = layout.load, layout.by
    found, rest = load.pin(_versions(layout, _events(layout, batch, stored))), None
    if found.totals(odd=("count", "odd"))["odd"]:
        odd = found.where(ODD.is_set()).select(*by)
        found, rest = load.pin(found.join(odd, by, "anti")), load.pin(batch.join(odd, by, "semi"))
    check_keys(layout, stored, found.where(~IS_NEW))
    found = found.where(col("dirty")).without("odd", "dirty", *by)
    new, count = load.numbered(found.where(IS_NEW), "serial")
    new = batch.select("number", *by, *layout.values).join(new, ["number"], "inner")
    values = stored.without("valid_from", "valid_to", "last_seen", "current")
    rows = new.union(values.matching(found.where(~IS_NEW), "key", "inner"))
    return load.kept(rows.without("number")), count, rest


def _events(layout: Layout, batch: Table, stored: Table) -> Table:
    """The stored versions and the batch's rows. `head` marks those that start or end a version."""
    by, is_current = layout.by, VALID_TO.is_null()
    past = stored.where(~is_current).select(*by, "key", "valid_from", "valid_to", "last_seen")
    met = layout.hashed(stored.where(is_current).union(past).join(batch.select(*by), by, "semi"))
    times = ["valid_to", "last_seen", *["current"] * ("current" in layout.stored)]
    met = met.select(*by, "key", *times, at=VALID_FROM, diff=when(is_current, DIFF), is_new=False)
    events = met.union(batch.select(*by, "at", "diff", "number", is_new=True)).window(
        by,
        ["at"],
        at_before=("lag", "at"),
        diff_before=("lag", "diff"),
        at_next=("lead", "at"),
        is_new_next=("lead", "is_new"),
    )
    is_odd = AT.is_null() | AT.equals(AT_NEXT) | when(IS_NEW, _is_odd_row(), _is_odd_version())
    if layout.options.open_end is not None:
        events = with_open_end(layout.load, events, layout.options.open_end, "at")
        is_odd |= IS_NEW & (col("open_end") <= AT)
    events = events.add(odd=when(is_odd, 1), head=DIFF.differs(col("diff_before")))
    return events.without("open_end", "diff_before", "is_new_next")


def _is_odd_row() -> Expr:
    """It is before a stored version, or is a deletion that ends nothing."""
    return ~col("is_new_next") | (DIFF.is_null() & col("diff_before").is_null())


def _is_odd_version() -> Expr:
    """It has a fault, or is known to have lasted up to the next event."""
    is_met = when(col("is_new_next"), VALID_TO.otherwise(LAST_SEEN) >= AT_NEXT, overlaps(AT_NEXT))
    return KEY.is_null() | (VALID_TO <= AT) | (VALID_TO <= LAST_SEEN) | is_met


def _versions(layout: Layout, events: Table) -> Table:
    """The current and the new versions, of which `dirty` marks those to write. One ends at the next
    head, and was last seen just before that, or else at the last event."""
    has_last_seen = "last_seen" in layout.stored
    kept = events.where(HEAD | (AT_NEXT.is_null() & has_last_seen) | ODD.is_set())
    kept = kept.add(end=when(HEAD, AT), seen=when(HEAD, col("at_before"), AT))
    kept = kept.add(head=HEAD & DIFF.is_set(), diff=when("diff" in layout.stored, DIFF))
    kept = kept.without("at_before", "at_next")
    kept = kept.window(layout.by, ["at"], new_to=("lead", "end"), new_seen=("lead", "seen"))
    valid_to, seen = col("new_to"), col("new_seen").otherwise(AT) if has_last_seen else AT
    dirty = IS_NEW | valid_to.is_set() | ((seen > AT) & layout.records_sightings)
    if "current" in layout.stored:
        dirty |= ~col("current").otherwise(False)
    kept = kept.where(HEAD | ODD.is_set())
    seen = when(has_last_seen, when(seen < LAST_SEEN, LAST_SEEN, seen))
    kept = kept.add(valid_from=AT, valid_to=valid_to, last_seen=seen, was_to=VALID_TO, dirty=dirty)
    return kept.without("at", "head", "end", "seen", "new_to", "new_seen", "current")
