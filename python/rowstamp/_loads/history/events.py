"""Turns the batch's rows and the stored versions into events, which are all that a history knows.

An event has a time `at` with its ties, a `kind` and an `origin`. A sighting has its version's
`diff`, and other events have a NULL one. Events are sorted several times, so they are kept narrow.
`who` is a number that stands for the business key. The values stay in the event's *source*, which
is the batch's row with its `number`, or the stored row with its `key`.
"""

from __future__ import annotations

from collections.abc import Sequence

from rowstamp._engine.expressions import apply, col, when
from rowstamp._engine.steps import Table
from rowstamp._loads.history.layout import Layout
from rowstamp._loads.intervals import VALID_FROM, VALID_TO

# These numbers are stored. FORGETS is a sighting after which others, up to the next entry, were
# forgotten. OVERTAKEN is a row that a deletion hides, but whose overwritten values still count.
SEEN, FORGETS, DELETED, OVERTAKEN = range(4)
# In their order, where events are otherwise alike. IMPLIED is what a recorded extract says of a
# key. BOUNDS is what a stored row's times say, and LISTED is an entry of its sightings.
EXTRACT, BATCH, IMPLIED, BOUNDS, LISTED = range(5)
AT, KIND, ORIGIN, DIFF, KEY, LAST_SEEN = map(
    col, ["at", "kind", "origin", "diff", "key", "last_seen"]
)
IS_LIVE, IS_NEW, IS_SEEN = col("live"), col("is_new"), KIND <= FORGETS
# Whether a stored row was last seen before all of the batch's rows, which cannot undo that.
KEEPS_LAST_SEEN = (col("first") > LAST_SEEN) & (LAST_SEEN < VALID_TO).otherwise(True)
WHO, SOURCE = ["who"], ["number", "key"]


def given(layout: Layout, batch: Table) -> Table:
    """The batch's rows, each with its event's `kind`, `origin` and `diff`."""
    is_deleted = col("deleted").otherwise(False) if "deleted" in batch.names else False
    events = layout.hashed(batch).add(kind=when(is_deleted, DELETED, SEEN), origin=BATCH)
    return events.add(diff=when(KIND.equals(SEEN), DIFF)).without("deleted")


def of_batch(layout: Layout, batch: Table) -> tuple[Table, Table]:
    """The batch's events, and each business key with its `who`, which is the `number` of one of its
    rows, and its `first` time."""
    owners = layout.load.pin(batch.group(layout.by, who=("min", "number"), first=("min", "at")))
    found = batch.without(*layout.values).join(owners.select(*layout.by, *WHO), layout.by, "inner")
    return found.without(*layout.by), owners


def with_values(table: Table, sources: Table, names: Sequence[str]) -> Table:
    """Takes these columns from each row's source."""
    return table.join(sources.select(*SOURCE, *names), SOURCE, "inner").without(*SOURCE)


def of_stored(layout: Layout, rows: Table, batch: Table) -> Table:
    """`anchor` marks the sighting that starts a stored version, and `borrowed` an entry that a
    row keeps of a time other than its own start."""
    kept = [one for one in [*WHO, "key", "over"] if one in rows.names]
    rows, has_list = rows.where(~col("settled")), layout.has_entries("sightings")
    if not layout.has_lists:
        rows = rows.add(last_seen=when(KEEPS_LAST_SEEN, VALID_FROM, LAST_SEEN))
    is_blank = col("sightings").is_null() if "sightings" in rows.names else True
    is_unlisted = (
        (apply("list_value_length", col("sightings")).otherwise(0) <= 0) if has_list else True
    )
    # With no list, a version may have been seen at any time up to its last sighting.
    is_vague = (LAST_SEEN.otherwise(VALID_TO) > VALID_FROM).otherwise(False) & is_blank
    starts = rows.where(VALID_FROM.differs(VALID_TO))
    bounds = starts.select(
        *kept, "diff", at=VALID_FROM, kind=when(is_vague, FORGETS, SEEN), anchor=IS_LIVE
    )
    ends = rows.where(col("ends")).select(*WHO, "key", at=VALID_TO, kind=DELETED)
    is_overtaken = LAST_SEEN.equals(VALID_TO).otherwise(False)
    is_news = when(
        is_overtaken,
        col("ends") & bool(layout.overwritten and not layout.ties),
        VALID_FROM < LAST_SEEN,
    )
    lasts = rows.where(is_news & is_unlisted).select(
        *kept,
        at=LAST_SEEN,
        kind=when(is_overtaken, OVERTAKEN, SEEN),
        diff=when(~is_overtaken, DIFF),
    )
    bounds = bounds.union(ends).union(lasts).add(origin=BOUNDS)
    if not has_list:
        return bounds
    listed = rows.select(*kept, "diff", "valid_from", "live", "sightings")
    listed = layout.entries(listed, "sightings", batch.frame)
    listed = listed.add(
        diff=when(IS_SEEN, DIFF), anchor=IS_SEEN & IS_LIVE & AT.equals(VALID_FROM), origin=LISTED
    )
    listed = listed.add(borrowed=~AT.equals(VALID_FROM)).without("valid_from", "live")
    if not layout.ties:
        return bounds.union(listed.where(~(col("anchor") & KIND.equals(SEEN))))
    # An entry says the same as a bound, and has the ties too.
    on = [*WHO, "at", "is_end"]
    told = listed.where(~KIND.equals(OVERTAKEN)).add(is_end=KIND.equals(DELETED)).select(*on)
    return (
        bounds.add(is_end=KIND.equals(DELETED))
        .join(told, on, "anti")
        .without("is_end")
        .union(listed)
    )
