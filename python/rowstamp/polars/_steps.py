"""The steps of a load or an audit, on a Polars frame."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl
import pyarrow as pa

from rowstamp._engine.expressions import Expr, Operand
from rowstamp._engine.frame import Frame
from rowstamp._engine.guards import version_of
from rowstamp._engine.steps import Aggregate, Join, Table, Window
from rowstamp.polars._call import IS_RECENT
from rowstamp.polars._frame import PolarsFrame

# Each row's place in its frame, by which the result keeps the rows' order.
PLACE = "place"
_NULLS_MATCH = {"nulls_equal" if version_of(pl) >= (1, 24) else "join_nulls": True}
_OPERATIONS: dict[str, Callable[..., pl.Expr]] = {
    "add": operator.add,
    "and_kleene": operator.and_,
    "bit_wise_and": operator.and_,
    "coalesce": pl.coalesce,
    "day_number": lambda day: day.cast(pl.Int64),
    "equal": operator.eq,
    "if_else": lambda condition, then, other: pl.when(condition).then(then).otherwise(other),
    "int64": lambda value: value.cast(pl.Int64),
    "invert": operator.invert,
    "is_null": pl.Expr.is_null,
    "less": operator.lt,
    "less_equal": operator.le,
    "list_value_length": lambda items: items.list.len(),
    "multiply": operator.mul,
    "or_blank": lambda text: text.fill_null(""),
    "or_kleene": operator.or_,
    "power": lambda base, exponent: base.cast(pl.Float64).pow(exponent).cast(pl.Int64),
    "subtract": operator.sub,
}


def _expression(value: Operand) -> pl.Expr:
    if not isinstance(value, Expr):
        return pl.lit(value, pl.Int64 if type(value) is int else None)
    if not value.operands:
        return pl.col(value.operation)
    return _OPERATIONS[value.operation](*map(_expression, value.operands))


class PolarsTable(Table):
    FRAME = PolarsFrame

    @classmethod
    def open(
        cls, frame: Frame, used: Mapping[str, str], carried: Mapping[str, str], side: int | None
    ) -> Table:
        # An expression would take a name such as `^a$` for a pattern.
        places = {name: str(at) for at, name in enumerate(frame.names)}
        columns = (pl.col(places[one]).alias(ours) for ours, one in {**carried, **used}.items())
        data = frame.data.lazy().rename(places).select(columns)
        return cls(data.with_row_index(PLACE) if carried and side is None else data)

    def close(
        self,
        sides: Sequence[Frame],
        carried: Mapping[str, str],
        made: Mapping[str, str],
        kinds: Mapping[str, pa.DataType] | None = None,
    ) -> Any:
        columns = [
            pl.col(ours).alias(theirs)
            for ours, theirs in (made if kinds is not None else {**carried, **made}).items()
        ]
        data = (self.data.sort(PLACE) if kinds is None else self.data).select(columns)
        return data if isinstance(sides[0].data, pl.LazyFrame) else data.collect()

    def select(self, *kept: str, **made: Operand) -> Table:
        columns = {name: _expression(value) for name, value in made.items()}
        return PolarsTable(self.data.with_columns(**columns).select(*kept, *made))

    def where(self, condition: Operand) -> Table:
        return PolarsTable(self.data.filter(_expression(condition)))

    def join(self, other: Table, on: Sequence[str], how: Join, also: Expr | None = None) -> Table:
        if also is not None:
            # Polars has no left join on an inequality.
            left = PolarsTable(self.data.with_row_index("left_row")).pin()
            matches = left.join(other, on, "inner").where(also)
            theirs = (name for name in other.names if name not in on)
            return left.join(matches.select("left_row", *theirs), ["left_row"], how).without(
                "left_row"
            )
        if how == "full":
            return self.join(other, on, "left").union(other.join(self.select(*on), on, "anti"))
        if len(on) == 1 and not IS_RECENT:
            # It joins a decimal, a list or a struct only beside another key.
            return (
                self.add(beside=1).join(other.add(beside=1), [*on, "beside"], how).without("beside")
            )
        if not on:
            return PolarsTable(self.data.join(other.data, how="cross"))
        schemas = [
            pl.DataFrame(schema=one.data.select(on).collect_schema()) for one in (self, other)
        ]
        keys = [
            pl.col(n).cast(t) for n, t in pl.concat(schemas, how="vertical_relaxed").schema.items()
        ]
        theirs = other.data.with_columns(keys).rename({name: f"other_{name}" for name in on})
        ours = self.data.with_columns(key.name.prefix("other_") for key in keys)
        shared = [f"other_{name}" for name in on]
        return PolarsTable(ours.join(theirs, shared, how, **_NULLS_MATCH).drop(shared))

    def group(self, by: Sequence[str], **aggregates: Aggregate) -> Table:
        methods = {"bit_or": "bitwise_or", "sorted": "sort"}
        made = {
            name: getattr(pl.col(column), methods.get(kind, kind))()
            for name, (kind, column) in aggregates.items()
        }
        if not by:
            return PolarsTable(self.data.select(**made))
        return PolarsTable(self.data.group_by(by, maintain_order=True).agg(**made))

    def window(self, by: Sequence[str], order: Sequence[str], **windows: Window) -> Table:
        """One sort, and then whole columns: `over` is slow where the groups are many."""
        group, row, first = pl.col("in_group"), pl.col("in_row"), pl.col("in_first")

        def made(kind: str, column: pl.Expr) -> pl.Expr:
            if kind in ("max", "count"):
                return (column.max() if kind == "max" else column.count()).over(group)
            if kind == "rank":
                return row - first + 1
            if kind == "sum":
                return column.cum_sum() - (column.cum_sum() - column).gather(first)
            if kind == "carry":
                last = pl.when(column.is_not_null()).then(row).forward_fill()
                return column.gather(pl.when(last >= first).then(last))
            step = 1 if kind == "lag" else -1
            return pl.when(group.shift(step) == group).then(column.shift(step))

        places = pl.int_range(pl.len(), dtype=pl.Int64)
        data = self.data.with_columns(in_row=places).with_columns(in_group=row.min().over(by))
        ordered = data.sort(
            ["in_group", *(one for one in order if one not in by)],
            nulls_last=True,
            maintain_order=True,
        )
        ordered = ordered.with_columns(in_row=places).with_columns(
            in_first=pl.when(group.ne_missing(group.shift())).then(row).forward_fill()
        )
        columns = {name: made(kind, pl.col(of)) for name, (kind, of) in windows.items()}
        # Pinned, so that no later filter moves below what reads the rows beside it.
        return PolarsTable(
            ordered.with_columns(**columns).drop("in_group", "in_row", "in_first")
        ).pin()

    def union(self, other: Table) -> Table:
        return PolarsTable(pl.concat([self.data, other.data], how="diagonal_relaxed"))

    def explode(self, name: str) -> Table:
        filled = self.data.filter(pl.col(name).list.len() > 0)
        return PolarsTable(filled.explode(name))

    def cast(self, types: Mapping[str, Any]) -> Table:
        def native(kind: Any) -> Any:
            return pl.Series(pa.nulls(0, kind)).dtype if isinstance(kind, pa.DataType) else kind

        return PolarsTable(self.data.cast({name: native(kind) for name, kind in types.items()}))

    def pack(self, name: str, fields: Sequence[str]) -> Table:
        return PolarsTable(self.data.with_columns(pl.struct(fields).alias(name)))

    def fill(self, name: str, value: pa.Scalar) -> Table:
        given = pl.lit(value.as_py(), self.data.collect_schema()[name])
        return PolarsTable(self.data.with_columns(pl.col(name).fill_null(given)))

    def pin(self) -> Table:
        return PolarsTable(self.frame.pinned())

    def numbered(self, name: str) -> tuple[Table, int]:
        rows = self.data.collect()
        return PolarsTable(rows.with_columns(pl.int_range(len(rows)).alias(name)).lazy()), len(rows)

    def rows(self, limit: int | None = None) -> list[dict[str, Any]]:
        # Polars 1.20 panics where a limit is above the count of groups.
        is_whole = limit is None or not IS_RECENT
        return list((self.data if is_whole else self.data.head(limit)).collect()[:limit].to_dicts())
