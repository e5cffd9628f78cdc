"""What every load does: read its frames, check them, and give a frame back."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn, TypeAlias

import pyarrow as pa

from rowstamp._calls.stamp import position
from rowstamp._engine.engines import frame_of, steps_of
from rowstamp._engine.expressions import Expr, when
from rowstamp._engine.frame import Frame
from rowstamp._engine.steps import Aggregate, Table
from rowstamp._loads import kinds
from rowstamp.errors import ArgumentError, DataError

Names: TypeAlias = str | Sequence[str]
EXAMPLES = 5


class Load:
    """One call. Used in `with`, it releases the rows that it pinned and that no result reads."""

    def __init__(self, caller: str, data: Any) -> None:
        self.caller, self.frame = caller, frame_of(data)
        self.steps, names = steps_of(self.frame), self.frame.names
        if len(set(names)) < len(names):
            self.refuse(f"two columns have one name; the columns are {names}")
        # Our name for each of the data's columns.
        self.ours = {name: f"c{at}" for at, name in enumerate(names)}
        self._pins: list[Table] = []
        self._kept: list[Table] = []

    def __enter__(self) -> Load:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        for pinned in self._pins:
            if error or pinned not in self._kept:
                pinned.release()

    def refuse(self, message: str) -> NoReturn:
        raise ArgumentError(f"{self.caller}: {message}") from None

    def beside(self, data: Any, label: str) -> Frame:
        frame = frame_of(data)
        if frame.engine != self.frame.engine:
            kinds = (type(one).__module__.partition(".")[0] for one in (data, self.frame.data))
            self.refuse("{} is a frame of {}, but the data is one of {}".format(label, *kinds))
        return frame

    def find(self, name: object, label: str = "the data", frame: Frame | None = None) -> str:
        """The column's name as its frame spells it."""
        names = (frame or self.frame).names
        if not isinstance(name, str):
            self.refuse(f"give a column's name, not {name!r}")
        try:
            return names[position(names, name)]
        except ArgumentError as error:
            self.refuse(f"in {label}, {error}")

    @staticmethod
    def find_if_any(name: object, names: Sequence[str]) -> str | None:
        with contextlib.suppress(ArgumentError):
            return names[position(names, str(name))]
        return None

    def find_all(self, given: Names, argument: str) -> list[str]:
        listed = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
        found = list(dict.fromkeys(map(self.find, listed)))
        return found or self.refuse(f"{argument} names no column")

    def named(self, names: Iterable[str]) -> dict[str, str]:
        """Some of the data's columns, by our names for them."""
        return {self.ours[name]: name for name in names}

    def check_time(self, name: str) -> None:
        found = kinds.family(self.frame.kind(name))
        if not found.startswith(("a timestamp", "a date", "an integer", "a decimal", "null")):
            self.refuse(f"{name!r} is {found}; cast it to a timestamp, a date or an integer")

    def find_times(self, given: Names, argument: str) -> list[str]:
        """A column of times, and those that break its ties."""
        time, *ties = found = self.find_all(given, argument)
        self.check_time(time)
        for name in ties:
            kind = self.frame.kind(name)
            is_odd = pa.types.is_dictionary(kind) or self.frame.collation(name)
            if is_odd or pa.types.is_nested(kind) or pa.types.is_floating(kind):
                self.refuse(
                    f"{name!r} cannot break ties, as engines sort its type differently; cast it "
                    "to an integer, a decimal, a time, plain text or bytes"
                )
        return found

    def open(self, used: Mapping[str, str]) -> Table:
        return self.steps.open(self.frame, used, self.named(self.ours), None)

    def close(self, table: Table, **made: str) -> Any:
        return table.close([self.frame], self.named(self.ours), made)

    def pin(self, table: Table) -> Table:
        if table in self._pins:
            return table
        self._pins.append(pinned := table.pin())
        return pinned

    def numbered(self, table: Table, name: str) -> tuple[Table, int]:
        """Pinned, like `pin`."""
        pinned, count = table.numbered(name)
        self._pins.append(pinned)
        return pinned, count

    def marked(self, table: Table, name: str) -> Table:
        self._pins.append(pinned := table.marked(name))
        return pinned

    def for_two_reads(self, table: Table) -> Table:
        return self.pin(table) if table.may_be_a_stream() else table

    def keep(self, *pinned: Table) -> None:
        """The result reads these."""
        self._kept += pinned

    def kept(self, table: Table) -> Table:
        """Pinned for the result."""
        self.keep(pinned := self.pin(table))
        return pinned

    def check(
        self, table: Table, shown: Mapping[str, str], faults: Mapping[str, Expr], **more: Aggregate
    ) -> dict[str, Any]:
        """Fails if a row has one of the faults. Each message has a place for examples. The same
        query finds `more` totals, which this gives."""
        flags = {f"fault{at}": when(fault, 1) for at, fault in enumerate(faults.values())}
        counts: dict[str, Aggregate] = {name: ("count", name) for name in flags}
        found = table.add(**flags).totals(**counts, **more)
        for (message, fault), name in zip(faults.items(), flags, strict=True):
            if found[name]:
                self.fail(message, table.where(fault), shown)
        return found

    def fail(self, message: str, rows: Table, shown: Mapping[str, str]) -> NoReturn:
        found = rows.add(one=1).group(list(shown), one=("count", "one")).rows(EXAMPLES)
        examples = (", ".join(f"{b}={_show(row[a])}" for a, b in shown.items()) for row in found)
        listed = "; ".join(sorted(examples))
        raise DataError(f"{self.caller}: {message.replace('{}', listed)}")


def _show(value: object) -> str:
    if isinstance(value, bytes | bytearray):
        value = value.hex()
    text = "NULL" if value is None else repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= 80 else f"{text[:80]}…"
