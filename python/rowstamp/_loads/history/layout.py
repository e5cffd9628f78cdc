"""Which column plays which part in a history, and the two frames under our names for them."""

from __future__ import annotations

from typing import Any

import pyarrow as pa

from rowstamp._calls.calls import declared
from rowstamp._calls.diffs import in_turn
from rowstamp._engine.expressions import apply, col, when
from rowstamp._engine.frame import Frame
from rowstamp._engine.steps import Table
from rowstamp._loads.history import lists, times
from rowstamp._loads.history.options import (
    LISTS,
    OURS,
    Options,
    declared_types,
    flag,
    our_columns,
    tracked,
)
from rowstamp._loads.load import Load
from rowstamp._loads.pairs import Pairs


class Layout:
    """Reads the frames' schemas, and refuses a call that is wrong whatever their rows are."""

    def __init__(self, load: Load, existing: Any, options: Options) -> None:
        self.load, self.options = load, options
        self.frame = None if existing is None else load.beside(existing, "existing")
        self._pairs = Pairs(load, self.frame)
        by = load.find_all(options.by, "by")
        self._times = options.times(load)
        self.has_constant_time = not self._times
        self._deleted = [] if options.deleted is None else [flag(load, options.deleted)]
        control = [*self._times, *self._deleted]
        # The name of each of our columns, and the stored name of each that the table has.
        self.names = options.names
        taken = [one for one in load.ours if one not in control]
        self.stored = our_columns(load, options, self.frame, taken)
        self.has_lists = any(one in self.stored for one in LISTS)
        # Whether a version that is only seen again is written. If not, loads must come in order.
        self.records_sightings = options.last_seen and bool(
            {"last_seen", "sightings"} & {*self.stored}
        )
        self._read_order()
        theirs = [
            n for n in (self.frame.names if self.frame else ()) if n not in self.stored.values()
        ]
        # The data's columns that are stored, each with its stored name if the table has it already.
        twins = {one: load.find_if_any(one, theirs) for one in load.ours}
        kept = {one: twin for one, twin in twins.items() if twin or one not in control}
        others = [one for one in theirs if one not in kept.values()]
        overwritten = load.find_all(options.overwrite, "overwrite") if options.overwrite else []
        watched = tracked(load, options, [*by, *control, *overwritten], others)
        parts = [*by, *control, *overwritten, *watched]
        if twice := [one for one in parts if parts.count(one) > 1]:
            load.refuse(f"{twice[0]!r} can be in only one of by, at, deleted, track and overwrite")

        self.by = [self._pairs.match(one, ours=load.ours[one]) for one in by]
        self.shown = load.named(by) | {"at": self._times[0] if self._times else "at"}
        # The columns that a new version takes from the row that starts it.
        self.values = [load.ours[one] for one in kept if one not in by]
        self.overwritten = list(load.named(overwritten))
        self._hashed = {"diff": watched, "over": overwritten}
        self._twins, self._types = kept, declared_types(load, options, [*watched, *overwritten])
        # The table's columns that the data lacks.
        self.others = {f"s{at}": one for at, one in enumerate(others)}
        for one, twin in kept.items():
            if self.frame and twin and one not in by:
                self._pairs.pair(load.ours[one], (load.frame, one), (self.frame, twin))
        names = {load.ours[one]: twin or one for one, twin in kept.items()}
        self._result = names | self.others | self.stored
        self.ties = lists.tie_names(len(self._times) - 1)
        # The table's lists may have more ties than this load gives.
        self.given_ties = list(self.ties)

    def _read_order(self) -> None:
        """Finds what stands in for the lists, in a table that lacks them."""
        options, stored = self.options, self.stored.keys()
        self.takes_a_note = self.frame is not None and {"last_seen", "diff"} <= stored
        is_unlisted = options.complete and "extracts" not in stored
        # Whether a change before the table's latest time is refused.
        self.needs_order = not self.records_sightings and (
            is_unlisted or (options.last_seen and not options.complete)
        )
        if is_unlisted and self.records_sightings and not self.takes_a_note:
            self.load.refuse(
                f"existing has nowhere to record an extract; {self.how_to_add('extracts')}. If "
                "loads come in order, pass last_seen=False instead"
            )

    def how_to_add(self, *wanted: str) -> str:
        """The step that adds those of the lists that the table lacks, if it lacks any."""
        names = " and ".join(repr(self.names[one]) for one in wanted if one not in self.stored)
        ties = lists.tie_names(len(self._times) - 1)
        fields = ", ".join(["seen_at (of valid_from's type)", "state (BIGINT)", *ties])
        return names and (
            f"add the column {names} to existing, as a list of structs with the fields {fields}"
        )

    def open_end_hint(self) -> str:
        """In a table that was taken over, an end far in the future makes every row look late."""
        if self.options.open_end is not None or "last_seen" in self.stored:
            return ""
        return ". If current versions end at a time such as 9999-12-31, give that as open_end"

    def open(self) -> tuple[Table, Table | None]:
        """The batch and the stored table. `valid_to` is NULL where a version is current."""
        load, pairs, frame = self.load, self._pairs, self.frame
        own = dict(zip(["at", *self.ties], self._times, strict=False))
        own |= dict(zip(["deleted"], self._deleted, strict=False))
        carried = {ours: name for name, ours in load.ours.items() if ours in self.values}
        used = load.named(name for name in load.ours if load.ours[name] in self.by) | own
        batch = load.steps.open(load.frame, used | self._read(0), carried, 0)
        if self.has_constant_time:
            batch = self.with_constant_time(batch)
        if frame is None:
            return batch, None
        bounds = {ours: name for ours, name in self.stored.items() if ours in OURS[1:4]}
        pairs.pair_times(
            self._times[0] if self._times else "at", bounds, None if self._times else batch.frame
        )
        used = {ours: pairs.names[1][ours] for ours in self.by} | self.stored | self._read(1)
        if (diff := used.pop("diff", None)) and self.takes_a_note:
            used["stored_diff"] = diff
        carried = {ours: pairs.names[1][ours] for ours in self.values if ours in pairs.names[1]}
        stored = load.for_two_reads(load.steps.open(frame, used, carried | self.others, 1))
        listed = {one: self.stored[one] for one in LISTS if self.has_entries(one)}
        given = dict(zip(self.given_ties, self._times[1:], strict=True))
        self.ties = lists.paired_ties(pairs, stored, listed, given)
        if load.steps.CARRIES_PLACES:
            for casts in pairs.casts:
                for ours in self.values:
                    casts.pop(ours, None)
        batch, stored = pairs.cast(batch, 0), pairs.cast(stored, 1)
        stored = stored.add(key=apply("int64", col("key")))
        if "last_seen" not in self.stored:
            stored = stored.add(last_seen=when(False, col("valid_from")))
        if self.options.open_end is not None:
            stored = times.with_open_end(load, stored, self.options.open_end, "valid_from")
            stored = stored.add(valid_to=when(col("valid_to") < col("open_end"), col("valid_to")))
        return batch, stored.without("open_end")

    def with_constant_time(self, table: Table) -> Table:
        start = self.stored["valid_from"]
        return times.with_constant(self.load, table, self.options.at, self.frame, start)

    def _read(self, side: int) -> dict[str, str]:
        """The columns that are hashed, under names by which the steps can read their values."""
        names = [one for group in self._hashed.values() for one in group]
        found = {self._value(one): self._twins[one] if side else one for one in names}
        return {ours: name for ours, name in found.items() if name}

    def _value(self, name: str) -> str:
        return self.load.ours[name] + "_value" * self.load.steps.CARRIES_PLACES

    def hashed(self, table: Table) -> Table:
        """Adds `diff`, of the tracked columns, and `over`, of any overwritten ones. A stored
        row's come from its values too, as someone may have changed those."""
        present = table.names
        table = table.add(blank=when(False, 0))
        for ours, names in self._hashed.items():
            if not names and ours == "over":
                continue
            # A NULL adds nothing to a hashdiff.
            names = [one for one in names if self._value(one) in present]
            given = in_turn((one, col(self._value(one))) for one in names) or [
                "blank",
                col("blank"),
            ]
            types = declared((one, self._types.get(one)) for one in names)
            table = table.call("hashed", "hash_diff_as", "default:named", *given, types=types)
            if table.frame.kind("hashed") == pa.binary():
                table = table.add(**{ours: col("hashed")}).without("hashed")
            else:
                table = table.call(ours, "key_varbinary", col("hashed")).without("hashed")
        return table.without("blank", *(set(self._read(0)) - set(self.values)))

    def has_entries(self, ours: str) -> bool:
        """False for a list that is missing, or too empty to have a type."""
        if self.frame is None or ours not in self.stored:
            return False
        kind = self.frame.kind(self.stored[ours])
        return bool(getattr(kind, "value_type", kind) != pa.null())

    def entries(self, table: Table, ours: str, like: Frame) -> Table:
        """A row for each entry in a stored list, with its `at`, `kind` and ties."""
        fields = {"at": "seen_at", "kind": "state"} | {one: one for one in self.ties}
        found = table.explode(ours).unpack(ours, **fields).without(ours)
        ties = {one: kind for one, kind in self._pairs.casts[1].items() if one in self.ties}
        return found.cast({"at": like.native("at"), "kind": pa.int64(), **ties})

    def close(self, rows: Table) -> Any:
        """The stored table's columns in its order, and then the new ones."""
        if "current" in self.stored:
            rows = rows.add(current=col("valid_to").is_null())
        if self.options.open_end is not None:
            rows = times.with_open_end(self.load, rows, self.options.open_end, "valid_from")
            rows = rows.add(valid_to=col("valid_to").otherwise(col("open_end")))
        order = self.frame.names if self.frame else []
        ranked = sorted(
            self._result.items(),
            key=lambda one: order.index(one[1]) if one[1] in order else len(order),
        )
        carried = {ours: self._result[ours] for ours in [*self.values, *self.others]}
        sides = [self.load.frame, *([self.frame] if self.frame else [])]
        return rows.close(sides, carried, dict(ranked), self._pairs.kinds)
