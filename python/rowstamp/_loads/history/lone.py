"""Spares the sorts of `timeline` for the commonest business key: it has one row in the batch, and
that is newer than all that is stored of it. The row then starts a version, or is a sighting."""

from __future__ import annotations

from rowstamp._engine.expressions import col, when
from rowstamp._engine.steps import Table
from rowstamp._loads.history.events import AT, DIFF, IS_SEEN, LAST_SEEN, SOURCE, WHO
from rowstamp._loads.history.layout import Layout
from rowstamp._loads.history.times import with_open_end
from rowstamp._loads.intervals import VALID_FROM, VALID_TO


def applies(layout: Layout) -> bool:
    """Lists, ties and overwritten columns need all of a key's events."""
    return not (layout.has_lists or layout.ties or layout.overwritten)


def versions(layout: Layout, batch: Table, owners: Table, rows: Table) -> Table:
    """What `timeline.versions` would give for those keys."""
    given, is_fine = batch.select(*SOURCE, "at", "kind", "diff", who=col("number")), AT.is_set()
    if layout.options.open_end is not None:
        given = with_open_end(layout.load, given, layout.options.open_end, "at")
        is_fine = col("open_end") > AT
    given = given.where(IS_SEEN & is_fine)
    given = given.join(owners.where(col("size").equals(1)).select(*WHO), WHO, "semi")
    is_older = (col("first") > VALID_FROM) & ~(col("first") <= LAST_SEEN).otherwise(False)
    stored = rows.select(*WHO, "valid_from", held=DIFF, fits=VALID_TO.is_null() & is_older)
    met = given.join(stored, WHO, "left").where(VALID_FROM.is_null() | col("fits"))
    is_same = col("same")
    met = met.select(*WHO, *SOURCE, "at", "valid_from", same=~DIFF.differs(col("held")))
    met = layout.load.pin(met)
    old = met.where(VALID_FROM.is_set()).select(
        *WHO,
        "valid_from",
        new_to=when(~is_same, AT),
        new_seen=when(is_same, AT, VALID_FROM),
        fresh=is_same & layout.records_sightings,
        stays=True,
    )
    new = met.where(~is_same).select(*WHO, *SOURCE, valid_from=AT, new_seen=AT, stays=False)
    return old.union(new).add(is_version=True)
