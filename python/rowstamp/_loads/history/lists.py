"""The stored lists, `sightings` and `extracts`, whose entries have a time, a state and ties."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import pyarrow as pa

from rowstamp._engine.expressions import col
from rowstamp._engine.steps import Table
from rowstamp._loads import kinds
from rowstamp._loads.history.options import LISTS
from rowstamp._loads.pairs import Pairs

# In the alphabet's order with the ties, into which older versions of pyarrow put a dict's keys.
FIELDS = ["seen_at", "state"]


def tie_names(count: int) -> list[str]:
    return [f"tie{at + 1}" for at in range(count)]


def list_type(time: pa.DataType, ties: Sequence[pa.DataType]) -> pa.DataType:
    fields = zip([*FIELDS, *tie_names(len(ties))], [time, pa.int64(), *ties], strict=True)
    return pa.list_(pa.struct(fields))


def paired_ties(
    pairs: Pairs, stored: Table, lists: Mapping[str, str], given: Mapping[str, str]
) -> list[str]:
    """Checks the stored lists, which decide the history's ties. `given` has the batch's."""
    assert pairs.other is not None
    load, wanted = pairs.load, [*FIELDS, *given]
    for ours, name in lists.items():
        kind = pairs.other.kind(name)
        fields = (
            [one.name for one in getattr(kind, "value_type", ()) or ()]
            if kinds.family(kind).startswith("a list of a struct")
            else []
        )
        if fields != [*FIELDS, *tie_names(len(fields) - 2)] or len(fields) < len(wanted):
            load.refuse(
                f"{name!r} in existing is {kinds.family(kind)}, but must be a list of structs "
                f"with the fields {wanted}. Add the fields that it lacks, as NULL; or if it is "
                "a column of your own, give ours another name with columns="
            )
        wanted = fields
        entries = stored.select(ours).where(False).explode(ours)
        entries = entries.unpack(ours, **{one: one for one in fields})
        times, listed = stored.frame.kind("valid_from"), entries.frame.kind("seen_at")
        is_fine = kinds.family(listed) == kinds.family(times)
        is_fine = is_fine and getattr(kinds.common(listed, times), "unit", 0) == getattr(
            listed, "unit", 0
        )
        if not (is_fine or _counts(listed, times) or pa.null() in (listed, times)):
            load.refuse(f"seen_at in {name!r} is {listed}; store it as valid_from is, as {times}")
        for tie, column in given.items():
            if _counts(entries.frame.kind(tie), load.frame.kind(column)):
                pairs.casts[1][tie] = load.frame.native(column)
            else:
                pairs.pair(tie, (load.frame, column), (entries.frame, tie))
    return wanted[2:]


def _counts(listed: pa.DataType, kind: pa.DataType) -> bool:
    """Whether a list has these times as counts of nanoseconds, as pandas keeps them."""
    return bool(listed == pa.int64() and pa.types.is_timestamp(kind) and kind.unit == "ns")


def with_lists_of(table: Table, like: Table) -> Table:
    """With its lists in the type that the other's have."""
    return table.cast({one: like.frame.native(one) for one in LISTS if one in table.names})


def packed(table: Table, ties: Sequence[str]) -> Table:
    """Adds `entry`, which is what a stored list holds of an event."""
    return table.add(seen_at=col("at"), state=col("kind")).pack("entry", [*FIELDS, *ties])


def with_list(table: Table, name: str, events: Table, ties: Sequence[str]) -> Table:
    """Gives every row the same list, of these events."""
    listed = packed(events.add(every=1), ties).group(["every"], entries=("sorted", "entry"))
    listed = listed.select("every", **{name: col("entries")})
    return table.add(every=1).join(listed, ["every"], "inner").without("every")
