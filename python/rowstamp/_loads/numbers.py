"""Where new surrogate keys come from."""

from __future__ import annotations

from typing import Protocol

from rowstamp import _native
from rowstamp._engine.expressions import Expr, apply, col
from rowstamp._engine.frame import Frame
from rowstamp._engine.steps import Table
from rowstamp._loads import kinds
from rowstamp._loads.load import Load
from rowstamp.errors import GuaranteeError


class Reserve(Protocol):
    def __call__(self, count: int, above: int) -> tuple[int, int]:
        """The first of `count` unused keys, and the step between them. `count` may be 0."""


def from_sequence(load: Load, data: Table, sequence: str, store: str | None) -> Reserve:
    store = data.store(store)

    def reserve(count: int, above: int) -> tuple[int, int]:
        _native.ensure_sequence(store, sequence, above, None, None)
        first, step = _native.reserve_range(store, sequence, count) if count else (above + 1, 0)
        if first <= above:
            raise GuaranteeError(
                f"{load.caller}: the sequence {sequence!r} went back during this call, as when "
                "its store is restored; run the load again"
            )
        return first, step

    return reserve


def key_column(load: Load, frame: Frame, name: str) -> str:
    """The name of the column that has the keys in `existing`."""
    found = load.find(name, "existing", frame)
    if (kind := kinds.family(frame.kind(found))) not in ("an integer", "null"):
        load.refuse(f"{found!r} in existing is {kind}, but a key is a BIGINT")
    return found


def filled(load: Load, pinned: Table, reserve: Reserve, highest: int | None) -> Table:
    """Gives a new key, above the `highest` stored one, to each row that has none."""
    key = col("key")
    new, count = load.numbered(pinned.where(key.is_null()).without("key"), "key")
    load.keep(new)
    return pinned.where(key.is_set()).union(new.add(key=reserved(key, count, reserve, highest)))


def reserved(number: Expr, count: int, reserve: Reserve, highest: int | None) -> Expr:
    """The new key for each of `count` numbers from 0."""
    first, step = reserve(count, max(highest or 0, 0))
    return apply("add", first, apply("multiply", step, number))
