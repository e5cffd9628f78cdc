"""One attempt to load a dimension that has one row for each business key."""

from __future__ import annotations

from collections.abc import Mapping

from rowstamp._calls.calls import check_new_name
from rowstamp._calls.diffs import in_turn
from rowstamp._engine.expressions import apply, col, when
from rowstamp._engine.steps import Table
from rowstamp._engine.target import Target
from rowstamp._loads import numbers
from rowstamp._loads.commit.attempts import is_unstarted, stored_name, to_store
from rowstamp._loads.commit.report import Report
from rowstamp._loads.commit.reserving import Keys
from rowstamp._loads.history.options import OURS
from rowstamp._loads.load import Load, Names
from rowstamp._loads.pairs import Pairs

KEY, DIFF = col("key"), col("diff")
IS_STORED = col("stored_diff").is_set()


def attempt(by: Names, name: str, keys: Keys, target: Target, load: Load) -> Report:
    check_new_name(load.caller, name, load.ours)
    names, key = load.find_all(by, "by"), stored_name(target, name) or name
    others = {one for one in OURS if stored_name(target, one)}
    others -= {one for one in OURS if load.find_if_any(one, list(load.ours))}
    # The times may have other names.
    if {"valid_from", "valid_to"} <= others or {"last_seen", "diff"} <= others:
        load.refuse(f"{target.label} keeps history; say when each row was true with at=")
    frame = None
    if not is_unstarted(target, names, [*names, key]):
        frame = load.beside(target.read(keys.needed(names, key), {}), target.label)
    pairs = Pairs(load, frame, target.label)
    shown = pairs.shown([pairs.match(one) for one in names])
    on, values = (
        list(shown),
        {f"v{at}": one for at, one in enumerate(load.ours) if one not in names},
    )
    for ours, one in values.items():
        if frame is not None and (twin := stored_name(target, one)):
            pairs.pair(ours, (load.frame, one), (frame, twin))
    rows = _hashed(pairs.open(**values), values)
    rows = rows.window(on, ["diff"], before=("lag", "diff"))
    rows = rows.where(DIFF.differs(col("before")))

    stored, highest = None, None
    if frame is None:
        rows = rows.add(key=when(False, 0), stored_diff=when(False, DIFF))
    else:
        stored = pairs.open_other(key=numbers.key_column(load, frame, key))
        stored = stored.add(key=apply("int64", KEY))
        highest = stored.totals(highest=("max", "key"))["highest"]
        # A batch that differed at a second read would have stored rows that are not met.
        rows = load.pin(rows)
        met = _hashed(stored.join(rows.select(*on), on, "semi"), values)
        rows = rows.join(met.select(*on, "key", stored_diff=DIFF), on, "left")
    keys.begin(target, key, stored)
    rows = load.pin(rows.add(differs=when(DIFF.differs(col("stored_diff")), 1)))
    faults = {
        "a business key has two different rows, as for {}; keep one of them, or say when each was "
        "true with at=": col("before").is_set(),
        "the table has a NULL key, as for {}; give those rows keys": IS_STORED & KEY.is_null(),
    }
    found = load.check(
        rows,
        shown,
        faults,
        rows=("count", "diff"),
        known=("count", "key"),
        written=("count", "differs"),
    )
    new, written = found["rows"] - found["known"], rows.where(col("differs").is_set())
    if stored is not None and found["known"]:
        _check_repeats(load, rows, shown, "the table has several rows for {}; keep one of them")
    if stored is not None and found["written"] > new:
        replaced = stored.select("key").join(written.select("key"), ["key"], "semi")
        message = "the table uses a key twice, as {}; give each of its rows a key of its own"
        _check_repeats(load, replaced, {"key": key}, message)
    result = load.close(numbers.filled(load, written, keys, highest), key=key)
    keys.commit(to_store(target, result), found["written"], key, names)
    return Report(new, found["written"] - new, 0, found["rows"] - found["written"])


def _hashed(rows: Table, values: Mapping[str, str]) -> Table:
    """With `diff` in place of the values. A column that the table lacks counts as NULL."""
    given = in_turn(
        (ours, col(ours)) for ours in ["blank", *values] if ours in ["blank", *rows.names]
    )
    rows = rows.add(blank=when(False, 0)).call("hashed", "hash_diff_as", "default:named", *given)
    return rows.call("diff", "key_varbinary", col("hashed")).without("blank", "hashed", *values)


def _check_repeats(load: Load, rows: Table, shown: Mapping[str, str], message: str) -> None:
    load.check(rows.sizes(list(shown)), shown, {message: ~(col("size") <= 1)})
