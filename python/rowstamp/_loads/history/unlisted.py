"""Refuses a late row where a table does not list the loads that may have overruled it.

A table without `extracts` keeps the span of its extracts in a *note*. That is a row that holds for
no time, and whose `diff` is all zeros. Its `valid_from` is the first extract's time, and its
`last_seen` the newest one's.
"""

from __future__ import annotations

import pyarrow as pa

from rowstamp._engine.expressions import col, when
from rowstamp._engine.steps import Table
from rowstamp._loads import numbers
from rowstamp._loads.history.events import AT, DIFF, IS_NEW, KEY, LAST_SEEN
from rowstamp._loads.history.layout import Layout
from rowstamp._loads.history.stored import Survey
from rowstamp._loads.intervals import LASTS, VALID_FROM, VALID_TO
from rowstamp.errors import DataError

ZEROS = bytes(16)
# The time from which a changed row says something new, if it does.
SINCE = when(
    IS_NEW,
    when(LASTS, VALID_FROM),
    when(VALID_TO.differs(col("was_to")), VALID_TO),
)


def apart(layout: Layout, stored: Table, found: Survey) -> tuple[Table, Table | None]:
    """The table without its note, and the note."""
    rest = stored.without("stored_diff")
    if not (
        found.has_seen_empty_rows and layout.takes_a_note and stored.frame.is_typed("stored_diff")
    ):
        return rest, None
    empty = stored.where(~LASTS).add(zeros=when(False, col("stored_diff")))
    empty = empty.fill("zeros", pa.scalar(ZEROS))
    note = empty.where(col("stored_diff").equals(col("zeros"))).without("zeros", "stored_diff")
    note = layout.load.pin(note)
    if not note.totals(rows=("count", "key"))["rows"]:
        return rest, None
    return rest.join(note.select("key"), ["key"], "anti"), note


def check_noted(layout: Layout, changed: Table, note: Table, times: Table | None) -> None:
    """Within the note's span, only the extracts that were loaded again are known."""
    span = note.group([], first=("min", "valid_from"), newest=("max", "last_seen"))
    changed, is_unknown = _news(layout, changed).join(span, [], "inner"), col("newest") >= AT
    if times is not None:
        changed = changed.join(times.group([], known=("min", "at")), [], "inner")
        is_unknown &= (col("known") > AT) & (col("first") < col("known"))
    message = (
        "a row is late, as for {}, and the table does not list the extracts that came after it. "
        f"To load it, {_add(layout, 'extracts')}load the extracts again, from the newest back "
        "to the last one before that row"
    )
    layout.load.check(changed, layout.shown, {message: is_unknown})


def check_latest(layout: Layout, changed: Table, stored: Table) -> None:
    """A table that records no sightings knows only that some load came at each of its times."""
    times = stored.select(latest=VALID_TO.otherwise(VALID_FROM))
    latest = times.group([], latest=("max", "latest"))
    message = (
        "a row is older than the table's latest time, as for {}, and the table does not record "
        f"what later loads said of its key. To load it, {_add(layout, 'sightings', 'extracts')}set "
        f"{layout.names['sightings']!r} to empty lists, and load the later batches again first"
    )
    if not layout.options.complete:
        message += ". If each key's own rows come in order, pass last_seen=False instead"
    changed = _news(layout, changed).join(latest, [], "inner")
    layout.load.check(changed, layout.shown, {message + layout.open_end_hint(): col("latest") > AT})


def _news(layout: Layout, changed: Table) -> Table:
    """The times at which the load changes what the history says."""
    news = changed.select(*layout.by, at=SINCE)
    if layout.overwritten:
        news = news.union(changed.select(*layout.by, at=col("overwritten_at")))
    return news.where(AT.is_set())


def _add(layout: Layout, *lists: str) -> str:
    return f"{step}; " if (step := layout.how_to_add(*lists)) else ""


def record(
    layout: Layout,
    rows: Table,
    stored: Table,
    note: Table | None,
    time: Table,
    found: Survey,
    reserve: numbers.Reserve,
) -> Table:
    """`rows`, and the note if this extract is the newest."""
    if note is None:
        # A copy of some row, so that it meets the table's constraints.
        lowest = rows.totals(lowest=("min", "key"))["lowest"]
        like = rows if lowest is not None else layout.hashed(stored)
        like = like.where(KEY.equals(found.lowest if lowest is None else lowest))
        made = like.join(time.select("at"), [], "inner").add(
            key=reserve(1, max(found.highest or 0, 0))[0], valid_from=AT, valid_to=AT
        )
    else:
        both = note.join(time.select("at"), [], "inner")
        if both.where(AT < VALID_FROM).rows(1):
            raise DataError(
                f"{layout.load.caller}: the extract is older than all that the table has had, and "
                f"cannot be recorded. To load it, {_add(layout, 'extracts')}load the later "
                "extracts again first"
            )
        made = layout.hashed(both.where(LAST_SEEN < AT))
    made = made.add(last_seen=AT, diff=when(False, DIFF)).without("at", "sightings")
    return rows.union(layout.load.kept(made.fill("diff", pa.scalar(ZEROS)).gathered()))
