"""Loads whole extracts, and brings back what earlier ones said.

One row of the table lists the extracts' times, and the versions do not. That loses nothing: an
extract held a key just if the history has a version for it at that time.
"""

from __future__ import annotations

from rowstamp._engine.expressions import col, when
from rowstamp._engine.steps import Aggregate, Table
from rowstamp._loads.history.events import (
    AT,
    BATCH,
    DELETED,
    DIFF,
    EXTRACT,
    IMPLIED,
    IS_LIVE,
    KEY,
    KIND,
    LAST_SEEN,
    ORIGIN,
    SEEN,
    WHO,
    given,
)
from rowstamp._loads.history.layout import Layout
from rowstamp._loads.history.lists import with_list, with_lists_of
from rowstamp._loads.history.options import LISTS
from rowstamp._loads.history.stored import OVERLAP, Survey
from rowstamp._loads.intervals import VALID_FROM, VALID_TO, holding
from rowstamp.errors import DataError

EMPTY = (
    "the extract is empty, and would end every version. If the source has really lost all its "
    "rows, load them as deletions with deleted="
)


def compared(
    layout: Layout, batch: Table, stored: Table | None, note: Table | None
) -> tuple[Table, Table]:
    """The extract's events, and one row with its `at` and ties. The source is read only once."""
    if stored is not None and layout.has_constant_time:
        time = layout.with_constant_time(stored.one_row()).select("at")
        time = layout.load.pin(time.cast({"at": batch.frame.native("at")}))
        # By a constant, an engine can skip the files that have only old versions.
        stored = layout.with_constant_time(stored)
    else:
        time = _time_of(layout, batch := layout.load.pin(batch))
        stored = None if stored is None else stored.join(time.select("at"), [], "inner")
    events = given(layout, batch)
    if stored is not None:
        then = stored.where((VALID_FROM <= AT) & (VALID_TO.is_null() | (AT < VALID_TO)))
        events = _news(layout, events, then.without("at"), time)
    # With no list of extracts, only its version can tell when a row brought news.
    is_old = note is not None and note.join(time, [], "inner").where(AT <= LAST_SEEN).rows(1)
    is_implied = KIND.equals(SEEN) & bool("extracts" in layout.stored or is_old)
    return events.add(origin=when(is_implied, EXTRACT, ORIGIN)), time


def _time_of(layout: Layout, batch: Table) -> Table:
    load, moment = layout.load, ["at", *layout.given_ties]
    times = load.pin(batch.add(one=1).group(moment, one=("count", "one")))
    found = times.totals(rows=("count", "one"), timed=("count", "at"))
    if not found["rows"]:
        raise DataError(f"{load.caller}: {EMPTY}")
    if found["rows"] > 1:
        message = "an extract has one time, but this has several, such as {}; load each by itself, "
        message += "or give at= a constant"
        load.fail(message, times, dict(zip(moment, [layout.shown["at"], *moment[1:]], strict=True)))
    if not found["timed"]:
        load.fail("the extract has no time, as {}", times, {"at": layout.shown["at"]})
    firsts: dict[str, Aggregate] = {one: ("min", one) for one in moment}
    return times.group([], **firsts)


def _news(layout: Layout, events: Table, then: Table, time: Table) -> Table:
    """The rows that differ from the versions that held `then`, and deletions of the other keys."""
    load, by = layout.load, layout.by
    # First, as a key that repeats on both sides would swell the join.
    held = then.sizes(by).totals(keys=("count", "size"), most=("max", "size"))
    if (held["most"] or 0) > 1:
        load.fail(OVERLAP, then.repeated(by), {one: layout.shown[one] for one in by})
    on = [*by, "diff", *["over"] * bool(layout.overwritten)]
    both = events.join(layout.hashed(then).select(*on, held=1), on, "full")
    odd = load.pin(both.where(KIND.is_null() | col("held").is_null()))
    found = odd.totals(news=("count", "kind"), lost=("count", "held"))
    if not found["news"] and found["lost"] == held["keys"]:
        raise DataError(f"{load.caller}: {EMPTY}")
    news, lost = odd.where(KIND.is_set()).without("held"), odd.where(KIND.is_null()).select(*by)
    gone = lost.join(news.select(*by), by, "anti").add(kind=DELETED, origin=EXTRACT)
    # A key with news whose version is not lost has a second row, for which that version stands.
    twins = layout.hashed(then.join(news.select(*by).join(lost, by, "anti"), by, "semi"))
    twins = twins.select(*(one for one in twins.names if one in news.names)).gathered()
    return news.union(gone.union(twins.add(kind=SEEN, origin=BATCH)).join(time, [], "inner"))


def recorded(layout: Layout, stored: Table, batch: Table) -> Table:
    """The `at` and ties of each extract so far."""
    lists = stored.where(col("extracts").is_set()).select("extracts")
    return layout.load.pin(layout.entries(lists, "extracts", batch.frame).without("kind"))


def implied(layout: Layout, times: Table, events: Table, rows: Table) -> Table | None:
    """What the extracts said of a late row's key: one at the row's own time, and the next after it.
    The later ones agree with the stored history, and cannot change it."""
    load, ties = layout.load, layout.ties
    newest = times.group([], newest=("max", "at"))
    late = events.select(*WHO, "at", "number").join(newest, [], "inner")
    late = load.pin(late.where(col("newest") >= AT))
    if not late.count():
        return None
    times = times.add(every=1).window(["every"], ["at", *ties], at_next=("lead", "at"))
    times = load.pin(times.where(AT.differs(col("at_next"))).without("at_next"))
    asked = late.add(every=1, turn=0).group(["every", "at", "turn"], one=("count", "turn"))
    line = asked.union(times.select("every", "at", turn=1, before=AT))
    line = line.window(["every"], ["at", "turn"], last=("carry", "before")).where(
        col("turn").equals(0)
    )
    # The extract after the last one that came before the row, and the one after that.
    chain = times.window(["every"], ["at"], last=("lag", "at"), second=("lead", "at"))
    line = line.select("at", "last").join(
        chain.select("last", "second", first=AT), ["last"], "inner"
    )
    near = line.select("at", near=col("first"))
    near = near.union(
        line.where(AT.equals(col("first")) & col("second").is_set()).select(
            "at", near=col("second")
        )
    )
    wanted = late.join(near, ["at"], "inner").select(*WHO, "number", at=col("near"))
    wanted = wanted.group([*WHO, "at"], number=("min", "number"))
    values = [one for one in ["key", "diff", "over"] if one in rows.names]
    versions = rows.where(IS_LIVE).select(*WHO, "valid_from", "valid_to", *values)
    versions, _ = load.numbered(versions, "version")
    found = holding(wanted, versions, WHO, "at").select(*WHO, "at", "number", "version")
    found = found.join(versions.select("version", *values), ["version"], "left").without("version")
    found = found.join(times.without("every"), ["at"], "inner") if ties else found
    # A deletion has no version, so the late row stands for it.
    found = found.add(number=when(KEY.is_null(), col("number")))
    return found.add(kind=when(DIFF.is_null(), DELETED, SEEN), origin=IMPLIED)


def beside(layout: Layout, known: Table, told: Table) -> Table:
    """The stored events, and what the extracts add to them."""
    both = known.union(told)
    if not layout.ties:
        return both
    # Where a later tie is stored, the history no longer shows what the extract said.
    both = both.window(WHO, ["at", *layout.ties, "origin"], at_next=("lead", "at"))
    return both.where(~ORIGIN.equals(IMPLIED) | AT.differs(col("at_next"))).without("at_next")


def record(
    layout: Layout,
    rows: Table,
    stored: Table | None,
    times: Table | None,
    time: Table,
    found: Survey,
) -> Table:
    """`rows`, with the extract's time added to the one row that lists them."""
    moment = ["at", *layout.ties]
    if stored is not None and layout.ties != layout.given_ties:
        # The lists have more ties than this load gives, and say of which types.
        ours = next(one for one in LISTS if layout.has_entries(one))
        entries = layout.entries(stored.select(ours).where(False), ours, time.frame)
        time = time.union(entries.without("kind"))
    if times is not None:
        if not time.join(times, moment, "anti").count():
            return rows
        time = times.union(time)
    # A row that changes anyway, if there is one.
    key = found.recorder
    key = rows.totals(lowest=("min", "key"))["lowest"] if key is None else key
    key = found.lowest if key is None else key
    holder = rows.where(KEY.equals(key))
    if stored is not None:
        own = layout.hashed(stored.where(KEY.equals(key))).join(
            holder.select("key"), ["key"], "anti"
        )
        holder = holder.union(with_lists_of(own, rows))
    holder = with_list(holder.without("extracts"), "extracts", time.add(kind=SEEN), layout.ties)
    return rows.where(~KEY.equals(key)).union(
        layout.load.kept(with_lists_of(holder, rows).gathered())
    )
