"""Puts each key's events in order, and finds the versions that they make.

Of the events at one time only the last counts. A version starts where a stored one still does, and
wherever the tracked values change. It keeps its sightings, and the deletion that ends it. A
deletion that ends nothing is kept by a row of its own, as a late row may need it.
"""

from __future__ import annotations

from rowstamp._engine.expressions import Expr, Operand, any_of, apply, col, when
from rowstamp._engine.steps import Aggregate, Table, Window
from rowstamp._loads.history.events import (
    AT,
    BATCH,
    BOUNDS,
    DELETED,
    DIFF,
    FORGETS,
    IMPLIED,
    IS_SEEN,
    KIND,
    ORIGIN,
    OVERTAKEN,
    SEEN,
    SOURCE,
    WHO,
)
from rowstamp._loads.history.layout import Layout
from rowstamp._loads.history.lists import packed
from rowstamp._loads.history.times import adjacent, with_open_end

MOST_SIGHTINGS = 1000
NO_TIME, PAST_THE_END, TWO_ROWS, UNKNOWN_TIE, FORGOTTEN, LATE = range(6)
FAULT, HEAD, RANK = map(col, ["fault", "head", "rank"])
IS_ROW, IS_GIVEN, IS_STORED = DIFF.is_set(), ORIGIN <= BATCH, ~(ORIGIN < BOUNDS)


def ranked(events: Table) -> Table:
    """`rank` orders the events of one time and ties. A deletion comes last, and so wins."""
    return events.add(rank=when(KIND.equals(DELETED), apply("add", ORIGIN, 8), ORIGIN))


def versions(layout: Layout, events: Table, owners: Table) -> Table:
    """The rows that the events make, pinned and checked. Each names the source of its values.

    `stays` marks one that is a stored row, if one fits, and `is_version` one that is no deletion.
    """
    load, kept = layout.load, _entries(layout, events)
    if layout.overwritten:
        kept = _with_overtaken(layout, kept, owners.one_row())
    found = load.pin(_grouped(layout, kept))
    totals = found.totals(faults=("count", "fault"), most=("max", "count"))
    if totals["faults"]:
        faults = {message: FAULT.equals(code) for code, message in _messages(layout).items()}
        faulty = load.pin(kept.where(FAULT.is_set()).join(owners, WHO, "inner"))
        load.check(faulty, layout.shown, faults)
    if (totals["most"] or 0) > MOST_SIGHTINGS:
        return load.pin(_grouped(layout, _forgetting(layout, kept)))
    return found


def _entries(layout: Layout, events: Table) -> Table:
    """The events that the table must keep.

    `start` is the `valid_from` of the row that keeps one, and `head` marks that row's first.
    `fresh` marks what the table does not know yet.
    """
    kept = _kept(layout, _winners(layout, events))
    kept = kept.add(start=when(HEAD, AT), is_row=IS_ROW).without("diff")
    kept = kept.window(WHO, ["at"], held=("carry", "start"), until=("lead", "at"))
    is_vague = KIND.equals(FORGETS) & ~when(
        True, adjacent(kept.frame, layout.ties, AT, col("until")), False
    )
    kind = when(col("is_row"), when(is_vague, FORGETS, SEEN), DELETED)
    return kept.add(start=col("held"), kind=kind).without("held", "is_row")


def _winners(layout: Layout, events: Table) -> Table:
    """The last event of each time, and any that has a `fault`."""
    ties, names = layout.ties, [one for one in events.names if one not in ("anchor", "over")]
    events = events.add(
        anchored=when(col("anchor") if "anchor" in events.names else False, AT),
        stored_kind=when(IS_STORED, KIND),
        stored_diff=when(IS_STORED, DIFF),
    )
    windows: dict[str, Window] = {f"{one}_before": ("lag", one) for one in ["at", "diff", *ties]}
    windows |= {f"last_{one}": ("carry", one) for one in ["anchored", "stored_kind", "stored_diff"]}
    if ties:
        windows["origin_before"] = ("lag", "origin")
    if not layout.records_sightings:
        events = events.add(stored_at=when(IS_STORED, AT))
        windows["stored_last"] = ("max", "stored_at")
    if layout.overwritten:
        of_rows = {
            f"own_{one}": when(~KIND.equals(DELETED), col(one)) for one in ["at", "origin", *ties]
        }
        events = events.add(**of_rows)
        windows |= {one.replace("own", "row"): ("carry", one) for one in of_rows}
    events = ranked(events).window(WHO, ["at", *ties, "rank"], at_next=("lead", "at"), **windows)

    shares_time, is_last = AT.equals(col("at_before")).otherwise(False), AT.differs(col("at_next"))
    is_other = shares_time & DIFF.differs(col("diff_before"))
    is_tie = ~any_of(col(one).differs(col(f"{one}_before")) for one in ties)
    in_gap = ~IS_STORED & col("last_stored_kind").equals(FORGETS).otherwise(False)
    is_as_stored = DIFF.equals(col("last_stored_diff")).otherwise(False)
    is_pinned_down = is_as_stored | adjacent(events.frame, layout.ties, AT, col("at_next"))
    found: dict[int, Operand] = {
        NO_TIME: IS_GIVEN & any_of(col(one).is_null() for one in ["at", *layout.given_ties]),
        TWO_ROWS: is_other & is_tie & IS_ROW & col("diff_before").is_set(),
        FORGOTTEN: is_last & in_gap & ~is_pinned_down,
    }
    if ties:
        is_met = when(IS_GIVEN, IS_ROW, col("origin_before") <= BATCH)
        found[UNKNOWN_TIE] = is_other & ~is_tie & col(ties[-1]).is_null() & is_met
    if layout.options.open_end is not None:
        events = with_open_end(layout.load, events, layout.options.open_end, "at")
        found[PAST_THE_END] = IS_GIVEN & (col("open_end") <= AT)
    fault: Operand = None
    for code, condition in sorted(found.items(), reverse=True):
        fault = when(condition, code, fault)
    is_anchored = AT.equals(col("last_anchored")).otherwise(False)
    more = [one for one in windows if one.startswith("row_") or one == "stored_last"]
    winners = events.select(
        *names,
        *more,
        fault=fault,
        last=is_last,
        stays=is_anchored & is_as_stored,
        kills=is_anchored & ~is_as_stored,
        vague=in_gap & is_as_stored,
        breaks_tie=shares_time & ~is_tie,
    )
    return winners.where(col("last") | FAULT.is_set()).without("last")


def _kept(layout: Layout, winners: Table) -> Table:
    """Leaves out what an extract's time, or a stretch that was forgotten, already stands for."""
    events = winners.window(WHO, ["at"], diff_before=("lag", "diff"))
    starts = IS_ROW & (col("stays") | DIFF.differs(col("diff_before")))
    ends = ~IS_ROW & col("diff_before").is_set()
    is_own = ORIGIN.equals(BATCH) | IS_STORED
    overtakes = ~IS_ROW & AT.equals(col("row_at")).otherwise(False) if layout.overwritten else False
    head = starts | (~IS_ROW & ~ends & (is_own | col("kills") | overtakes))
    # A mere sighting is news only where loads may come late.
    is_news = (
        ORIGIN.equals(BATCH)
        & ~col("vague")
        & (~IS_ROW | col("breaks_tie") | layout.records_sightings)
    )
    fresh = is_news | col("kills")
    if "borrowed" in events.names:
        fresh |= head & col("borrowed").otherwise(False)
    if layout.overwritten:
        fresh |= (col("row_origin") <= IMPLIED) & overtakes
    fault: Expr = FAULT
    if not layout.records_sightings:
        changes = DIFF.differs(col("diff_before")) | col("kills")
        fault = fault.otherwise(when(IS_GIVEN & changes & (col("stored_last") > AT), LATE))
    events = events.add(
        kind=when(col("vague"), FORGETS, KIND),
        head=head,
        fresh=fresh,
        overtakes=overtakes,
        fault=fault,
    )
    is_kept = HEAD | ends | (is_own & ~col("vague")) | (IS_ROW & col("breaks_tie")) | FAULT.is_set()
    scratch = ["diff_before", "kills", "vague", "breaks_tie", "stored_last", "origin", "row_origin"]
    return events.where(is_kept).without(*scratch, "borrowed")


def _with_overtaken(layout: Layout, kept: Table, one_row: Table) -> Table:
    """A deletion that `overtakes` a row comes twice, and its copy stands for that row. A union
    would put the events in order twice."""
    twice = one_row.select(is_copy=False).union(one_row.select(is_copy=True))
    kept, is_copy = kept.join(twice.add(overtakes=True), ["overtakes"], "left"), col("is_copy")
    ties = {one: when(is_copy, col(f"row_{one}"), col(one)) for one in layout.ties}
    return kept.add(kind=when(is_copy, OVERTAKEN, KIND), **ties)


def _forgetting(layout: Layout, kept: Table) -> Table:
    """A version keeps its first sighting and its latest ones."""
    counted = kept.add(seen=when(IS_SEEN, 1)).window(
        [*WHO, "start"], ["at"], rank=("rank", "at"), total=("count", "seen")
    )
    spare = apply("subtract", col("total"), MOST_SIGHTINGS)
    counted = counted.where(HEAD | (apply("add", spare, 1) < RANK))
    # That it forgets is news, even if the one new sighting is what it forgets.
    forgets = HEAD & ~(spare <= 0)
    counted = counted.add(kind=when(forgets, FORGETS, KIND), fresh=col("fresh") | forgets)
    return counted.without("rank", "total", "seen")


def _grouped(layout: Layout, kept: Table) -> Table:
    until = col("until")
    marks = kept.select(
        *WHO,
        "start",
        "at",
        "kind",
        "fault",
        *layout.ties,
        **{one: when(HEAD, col(one)) for one in SOURCE},
        seen=when(~KIND.equals(DELETED), when(KIND.equals(FORGETS), until, AT)),
        end=when(IS_SEEN, until, AT),
        open=when(IS_SEEN & until.is_null(), 1),
        fresh=when(col("fresh"), 1),
        count=when(IS_SEEN, 1),
        moves=when(HEAD & IS_SEEN & ~col("stays"), 1),
    )
    totals: dict[str, Aggregate] = {one: ("max", one) for one in [*SOURCE, "fault", "end"]}
    totals |= {one: ("count", one) for one in ["open", "fresh", "count", "moves"]}
    if layout.has_lists:
        totals["new_sightings"] = ("sorted", "entry")
    found = packed(marks, layout.ties).group([*WHO, "start"], new_seen=("max", "seen"), **totals)
    found = found.add(
        valid_from=col("start"),
        new_to=when(col("open").equals(0), col("end")),
        fresh=~col("fresh").equals(0),
        stays=col("moves").equals(0),
        is_version=~col("count").equals(0),
    )
    return found.without("start", "end", "open", "moves")


def _messages(layout: Layout) -> dict[int, str]:
    sightings = layout.names["sightings"]
    add = f"{step}; " if (step := layout.how_to_add("sightings")) else ""
    reload = (
        f"{add}set {sightings!r} to an empty list in the version that the row falls into, and load "
        "the row together with all of the source's rows for that version's time"
    )
    return {
        NO_TIME: "a row has no time, as for {}; give each a value in every column of at",
        PAST_THE_END: "a row's time is not before open_end, as for {}; correct it",
        TWO_ROWS: "a business key has two different rows at one time, as for {}; keep one of them, "
        "or add a column that breaks the tie to at",
        UNKNOWN_TIE: "a row ties with another whose further columns of at are not known, as for "
        "{}; give the row a later time"
        + (f". To keep ties from now on, {add[:-2]}" if add else ""),
        FORGOTTEN: "a row is late, as for {}, and the table does not know when the version that it "
        f"falls into was next seen. To load it, {reload}{layout.open_end_hint()}",
        LATE: "a row is late, as for {}, and would change the stored history. To load it, "
        + ("drop last_seen=False, " if not layout.options.last_seen else "")
        + reload,
    }
