"""Loads an extract that is newer than all that is stored, as each day's is.

Each of its events then ends its key's current version, and each row starts one. So nothing has to
be put in order. `timeline` would give the same history, but would also list the deletions.
"""

from __future__ import annotations

from rowstamp._engine.expressions import col, when
from rowstamp._engine.steps import Table
from rowstamp._loads.history.events import AT, KIND, LAST_SEEN, SEEN, WHO
from rowstamp._loads.history.layout import Layout
from rowstamp._loads.history.lists import with_list, with_lists_of
from rowstamp._loads.history.stored import MARKS
from rowstamp._loads.history.times import with_open_end
from rowstamp._loads.intervals import VALID_FROM, VALID_TO

FIRST = col("first")


def applies(layout: Layout, batch: Table, rows: Table, time: Table, times: Table | None) -> bool:
    """`rows` are the stored ones that the batch meets, and `times` those of earlier extracts."""
    has_unseen_times = "sightings" in layout.stored and "last_seen" not in layout.stored
    if layout.ties or layout.overwritten or layout.options.deleted or has_unseen_times:
        return False
    is_older = VALID_TO.is_null() & (VALID_FROM < FIRST) & (LAST_SEEN < FIRST).otherwise(True)
    odd = rows.where(~is_older.otherwise(False)).select(one=1)
    odd = odd.union(batch.repeated(layout.by).select(one=1))
    if times is not None:
        later = times.select(other=AT).join(time, [], "inner").where(col("other") >= AT)
        odd = odd.union(later.select(one=1))
    if layout.options.open_end is not None:
        late = with_open_end(layout.load, time, layout.options.open_end, "at")
        odd = odd.union(late.where(col("open_end") <= AT).select(one=1))
    return not odd.count()


def changes(layout: Layout, batch: Table, rows: Table, time: Table) -> tuple[Table, int]:
    """The rows to upsert, with a `serial` in each new one, and how many those are."""
    new = batch.where(KIND.equals(SEEN)).select(
        *layout.by, *layout.values, "key", "diff", valid_from=AT, last_seen=AT, is_new=True
    )
    if layout.has_lists:
        new = with_list(new, "sightings", time.add(kind=SEEN), [])
        new = new.add(extracts=when(False, col("sightings")))
    new, count = layout.load.numbered(new, "serial")
    layout.load.keep(new, rows)
    ended = with_lists_of(rows, new).add(
        valid_to=FIRST, was_to=VALID_TO, last_seen=LAST_SEEN.otherwise(VALID_FROM), is_new=False
    )
    return new.union(ended.without(*WHO, *MARKS, "current")), count
