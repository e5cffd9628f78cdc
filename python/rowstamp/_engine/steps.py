"""The few relational steps that loads and audits are written in. Each engine implements them.

A table's columns have names of our own, so that no name of the user's can clash with one or needs
quoting. In a join, a group and a window, NULL matches NULL.
"""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Literal, TypeAlias

import pyarrow as pa

from rowstamp._engine.expressions import SQL, Expr, Operand, col, columns_in, sql
from rowstamp._engine.frame import Frame

Join: TypeAlias = Literal["inner", "left", "full", "semi", "anti"]
# `count` leaves NULLs out, and `bit_or` is for integers of one bit each. `sorted` lists values
# that are never NULL, in rising order.
Aggregate: TypeAlias = tuple[Literal["count", "sum", "min", "max", "bit_or", "sorted"], str]
# `max` and `count` are over the whole group, and `rank` counts its rows from 1. `carry` is the last
# value that is not NULL, and `sum` the total of integers, both up to and with this row.
Window: TypeAlias = tuple[Literal["lag", "lead", "max", "count", "rank", "carry", "sum"], str]


class Table(ABC):
    # The class of `frame`.
    FRAME: ClassVar[type[Frame]]
    # Whether a carried column holds its cells' places in their frames, and not their values.
    CARRIES_PLACES: ClassVar[bool] = False
    # Whether a lookup's facts are read again by its result, as a copy would cost too much.
    REREADS_FACTS: ClassVar[bool] = False

    def __init__(self, data: Any) -> None:
        self._data = data

    @property
    def data(self) -> Any:
        return self._data

    @classmethod
    @abstractmethod
    def open(
        cls, frame: Frame, used: Mapping[str, str], carried: Mapping[str, str], side: int | None
    ) -> Table:
        """Both map our names to the frame's. Steps may only pass the `carried` columns on, so an
        engine may keep something else in their place. `side` is the frame's index in `close`, if
        the result mixes two frames' cells. Otherwise the result keeps the frame's rows whole."""

    @abstractmethod
    def close(
        self,
        sides: Sequence[Frame],
        carried: Mapping[str, str],
        made: Mapping[str, str],
        kinds: Mapping[str, pa.DataType] | None = None,
    ) -> Any:
        """A frame of the first side's kind. Both map our names to the result's. `kinds` is given
        if the frames are mixed, with a type for each column in which they differ. `made` then has
        all of the result's columns, in order."""

    @functools.cached_property
    def frame(self) -> Frame:
        return self.FRAME(self.data)

    @functools.cached_property
    def names(self) -> list[str]:
        return self.frame.names

    def _like(self, data: Any, names: Iterable[str]) -> Table:
        """A table of this engine. To find its names, some engines would analyse its whole plan."""
        made = type(self)(data)
        made.names = list(names)
        return made

    def add(self, **made: Operand) -> Table:
        """A column of the same name is replaced."""
        return self.select(*(name for name in self.names if name not in made), **made)

    def without(self, *names: str) -> Table:
        kept = [name for name in self.names if name not in names]
        return self if kept == self.names else self.select(*kept)

    def call(self, name: str, function: str, *arguments: object, **options: object) -> Table:
        """Adds the result of one of rowstamp's functions. `col` marks an argument as a column."""
        frame = self.frame
        given = (frame.column(one.operation) if isinstance(one, Expr) else one for one in arguments)
        made = frame.with_columns({name: frame.call(function, *given, **options)})
        return self._like(made, [*self.names, name])

    def unpack(self, column: str, **fields: str) -> Table:
        frame = self.frame
        made = {name: frame.field(column, [field]) for name, field in fields.items()}
        return type(self)(frame.with_columns(made))

    def totals(self, **aggregates: Aggregate) -> dict[str, Any]:
        [found] = self.group([], **aggregates).rows()
        return found

    def count(self) -> int:
        return int(self.add(one=1).totals(rows=("count", "one"))["rows"])

    def one_row(self) -> Table:
        """A table to put constants in. This one is not read."""
        return self.where(False).add(one=1).group([], one=("count", "one"))

    def sizes(self, by: Sequence[str]) -> Table:
        """Each value of these columns, with the count of its rows as `size`."""
        return self.select(*by, one=1).group(by, size=("count", "one"))

    def repeated(self, by: Sequence[str], times: int = 1) -> Table:
        """The values of these columns that more than so many rows have."""
        return self.sizes(by).where(~(col("size") <= times)).without("size")

    def marked(self, name: str) -> Table:
        """The rows, pinned, each with a number of its own. It holds only during this load."""
        return self.numbered(name)[0]

    def matching(self, pinned: Table, name: str, how: Literal["inner", "semi"]) -> Table:
        """A join on one BIGINT, with a table that has no NULL in it and may be read twice."""
        return self.join(pinned, [name], how)

    def gathered(self) -> Table:
        """For a few rows of a large table, which should not keep all of its partitions."""
        return self

    def store(self, given: str | None) -> str | None:
        """The store that this engine's sequences are in."""
        return given

    def release(self) -> None:  # noqa: B027
        """Frees what `pin` kept, where the engine does not see that it is no longer used."""

    def may_be_a_stream(self) -> bool:
        """Whether a second query could find it empty."""
        return False

    @contextmanager
    def readable(self) -> Iterator[Table]:
        """The same rows, for more than one query."""
        yield self

    @abstractmethod
    def select(self, *kept: str, **made: Operand) -> Table: ...

    @abstractmethod
    def where(self, condition: Operand) -> Table: ...

    @abstractmethod
    def join(self, other: Table, on: Sequence[str], how: Join, also: Expr | None = None) -> Table:
        """The two share only the names in `on`. `also` is a further condition of a left join,
        and may cost as much as the join without it."""

    @abstractmethod
    def group(self, by: Sequence[str], **aggregates: Aggregate) -> Table: ...

    @abstractmethod
    def window(self, by: Sequence[str], order: Sequence[str], **windows: Window) -> Table:
        """NULLs sort last."""

    @abstractmethod
    def union(self, other: Table) -> Table:
        """By name. A column is NULL on the side that lacks it."""

    @abstractmethod
    def explode(self, name: str) -> Table:
        """Each row once for each item of the list, which takes the list's place."""

    @abstractmethod
    def cast(self, types: Mapping[str, Any]) -> Table:
        """A type is one from `Frame.native`, or Arrow's for a number, a time, text or bytes."""

    @abstractmethod
    def pack(self, name: str, fields: Sequence[str]) -> Table:
        """Adds a struct of these columns."""

    @abstractmethod
    def fill(self, name: str, value: pa.Scalar) -> Table:
        """Replaces the column's NULLs."""

    @abstractmethod
    def pin(self) -> Table:
        """Computes the rows now, and keeps them."""

    @abstractmethod
    def numbered(self, name: str) -> tuple[Table, int]:
        """The rows, pinned and numbered from 0 with no gaps, and how many they are."""

    @abstractmethod
    def rows(self, limit: int | None = None) -> list[dict[str, Any]]: ...


class SqlTable(Table):
    """For an engine whose frames take expressions as SQL text."""

    QUOTE = '"'
    SPELLINGS: ClassVar[Mapping[str, str]] = SQL
    EXPLODE = "unnest({})"
    SORTED = "array_sort(array_agg({}))"
    CARRY = "last_value({}) IGNORE NULLS"
    # The frame of a window that needs none.
    WINDOW = ""

    # Each column's text in a select from `_data` that is not made yet. Later selects join it where
    # they can, as an engine's time to plan a query grows faster than its count of steps.
    _texts: Mapping[str, str] = {}

    @functools.cached_property
    def data(self) -> Any:
        if not self._texts:
            return self._data
        return type(self)(self._data)._select(self._named(self._texts))

    def _selecting(self, data: Any, texts: Mapping[str, str]) -> Table:
        made = type(self)(data)
        made.names, made._texts = list(texts), texts
        return made

    @abstractmethod
    def _select(self, texts: Sequence[str]) -> Any: ...

    @abstractmethod
    def _join(self, other: Any, condition: str, how: Join) -> Any: ...

    @abstractmethod
    def _group(self, by: Sequence[str], texts: Sequence[str]) -> Any: ...

    def _sql(self, name: str) -> str:
        return f"{self.QUOTE}{name}{self.QUOTE}"

    def _key(self, name: str) -> str:
        """The column in the form in which it is matched."""
        return self._sql(name)

    def _named(self, texts: Mapping[str, str]) -> list[str]:
        quoted = {self._sql(name): text for name, text in texts.items()}
        return [text if text == name else f"{text} AS {name}" for name, text in quoted.items()]

    def select(self, *kept: str, **made: Operand) -> Table:
        read = columns_in(*made.values())
        if self._texts and all(self._texts[one].startswith(self.QUOTE) for one in read):
            data, column = self._data, self._texts.__getitem__
        else:
            data, column = self.data, self._sql
        texts = {name: sql(value, column, self.SPELLINGS) for name, value in made.items()}
        return self._selecting(data, {name: column(name) for name in kept} | texts)

    def where(self, condition: Operand) -> Table:
        return self._like(self.data.filter(sql(condition, self._sql, self.SPELLINGS)), self.names)

    def join(self, other: Table, on: Sequence[str], how: Join, also: Expr | None = None) -> Table:
        theirs = {f"other_{name}": col(name) for name in on}
        other = other.select(*(name for name in other.names if name not in on), **theirs)
        assert isinstance(other, SqlTable)
        same = [
            f"({self._key(name)} IS NOT DISTINCT FROM {other._key(f'other_{name}')})" for name in on
        ]
        same += [] if also is None else [sql(also, self._sql, self.SPELLINGS)]
        names = self.names + ([] if how in ("semi", "anti") else other.names)
        found = self._like(self._join(other.data, " AND ".join(same) or "TRUE", how), names)
        if how == "full":
            found = found.add(**{one: col(one).otherwise(col(f"other_{one}")) for one in on})
        return found.without(*theirs)

    def group(self, by: Sequence[str], **aggregates: Aggregate) -> Table:
        texts = {
            name: (self.SORTED if kind == "sorted" else kind + "({})").format(self._sql(column))
            for name, (kind, column) in aggregates.items()
        }
        return self._like(self._group(by, self._named(texts)), [*by, *texts])

    def window(self, by: Sequence[str], order: Sequence[str], **windows: Window) -> Table:
        group = f"PARTITION BY {', '.join(map(self._key, by))}"
        ordered = ", ".join(f"{self._sql(name)} ASC NULLS LAST" for name in order)

        def text(kind: str, of: str) -> str:
            calls = {"rank": "row_number()", "carry": self.CARRY}
            call = calls.get(kind, kind + "({})").format(self._sql(of))
            if kind in ("max", "count"):
                return f"{call} OVER ({group})"
            rows = "ROWS UNBOUNDED PRECEDING" if kind in ("carry", "sum") else self.WINDOW
            over = f"{call} OVER ({group} ORDER BY {ordered} {rows})"
            return f"CAST({over} AS BIGINT)" if kind in ("sum", "rank") else over

        return self._with({name: text(*window) for name, window in windows.items()})

    def explode(self, name: str) -> Table:
        # At once, as a later select that left the column out would change the count of rows.
        return self._like(self._with({name: self.EXPLODE.format(self._sql(name))}).data, self.names)

    def _with(self, texts: Mapping[str, str]) -> Table:
        return self._selecting(
            self.data, {name: self._sql(name) for name in self.names} | {**texts}
        )

    def pack(self, name: str, fields: Sequence[str]) -> Table:
        pairs = ", ".join(f"'{field}', {self._sql(field)}" for field in fields)
        return self._with({name: f"named_struct({pairs})"})

    def numbered(self, name: str) -> tuple[Table, int]:
        pinned = self._with({name: "CAST(row_number() OVER () AS BIGINT) - 1"}).pin()
        return pinned, pinned.totals(rows=("count", name))["rows"]
