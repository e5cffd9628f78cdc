"""The steps of a load or an audit, on an Arrow table or a pandas frame.

Only the columns that a step reads go through them. The others are fetched at the end by their rows'
places, so they may hold anything, and keep their types.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rowstamp._engine.expressions import Expr, Operand
from rowstamp._engine.frame import Frame
from rowstamp._engine.steps import Aggregate, Join, Table, Window
from rowstamp.arrow import _cells as cells
from rowstamp.arrow import _inputs as inputs
from rowstamp.arrow._call import call
from rowstamp.arrow._frame import ArrowFrame

# A row's place in its frame. Where two frames are mixed, each carried column has its cell's place
# instead, which is negative in the second frame.
PLACE = "place"


class ArrowTable(Table):
    FRAME = ArrowFrame
    CARRIES_PLACES = True

    @classmethod
    def open(
        cls, frame: Frame, used: Mapping[str, str], carried: Mapping[str, str], side: int | None
    ) -> Table:
        columns = {ours: cells.plain(cells.read(frame, name)) for ours, name in used.items()}
        places = _upto(len(frame.data))
        if side is None:
            return cls(pa.table(columns | ({PLACE: places} if carried else {})))
        places = pc.bit_wise_not(places) if side else places
        return cls(pa.table(dict.fromkeys(carried, places) | columns))

    def close(
        self,
        sides: Sequence[Frame],
        carried: Mapping[str, str],
        made: Mapping[str, str],
        kinds: Mapping[str, pa.DataType] | None = None,
    ) -> Any:
        first = sides[0]
        if kinds is None:
            data = self.data.sort_by(PLACE)
            columns = {name: data[ours] for ours, name in made.items()}
            at = [first.names.index(name) for name in carried.values()]
            if inputs.is_pandas(first.data):
                return inputs.pandas_with(
                    cells.rows_of(first.data.iloc[:, at], data[PLACE]), columns
                )
            whole = pa.table(first.data).select(at)
            if not data[PLACE].equals(pa.chunked_array([_upto(len(whole))])):
                taken = [cells.take(one, data[PLACE]) for one in whole.columns]
                fields = (a.with_type(b.type) for a, b in zip(whole.schema, taken, strict=True))
                whole = pa.table(taken, schema=pa.schema(fields, whole.schema.metadata))
            for name, column in columns.items():
                whole = whole.append_column(name, column)
        else:
            columns = {
                name: cells.mixed(sides, name, self.data[ours], kinds.get(ours))
                if ours in carried
                else cells.as_given(first, name, self.data[ours], ours in kinds)
                for ours, name in made.items()
            }
            if inputs.is_pandas(first.data):
                return sys.modules["pandas"].DataFrame(columns)
            whole = pa.table(columns)
        if isinstance(first.data, pa.RecordBatch):
            return pa.record_batch(
                [one.combine_chunks() for one in whole.columns], schema=whole.schema
            )
        return whole

    def _value(self, value: Operand) -> Any:
        if not isinstance(value, Expr):
            return pa.scalar(value)
        if not value.operands:
            return self.data[value.operation]
        first, *rest = map(self._value, value.operands)
        if value.operation == "int64":
            return first.cast(pa.int64())
        if value.operation == "day_number":
            return first.cast(pa.date32()).cast(pa.int32())
        if value.operation == "or_blank":
            return first.fill_null("")
        if (
            value.operation == "if_else"
            and rest[1].type == pa.null()
            and pa.types.is_nested(rest[0].type)
        ):
            return rest[0].take(pc.if_else(first, _upto(len(self.data)), None))
        if value.operation == "if_else":
            first = first.fill_null(False) if hasattr(first, "fill_null") else first
        elif value.operation == "equal":
            first, rest = _comparable(first), [_comparable(rest[0])]
        return getattr(pc, value.operation)(first, *rest)

    def _column(self, value: Operand) -> Any:
        found = self._value(value)
        return pa.repeat(found, len(self.data)) if isinstance(found, pa.Scalar) else found

    def _with(self, columns: Mapping[str, Any]) -> Table:
        return ArrowTable(
            pa.table(dict(zip(self.names, self.data.columns, strict=True)) | {**columns})
        )

    def select(self, *kept: str, **made: Operand) -> Table:
        columns = {name: self._column(value) for name, value in made.items()}
        return ArrowTable(pa.table({name: self.data[name] for name in kept} | columns))

    def where(self, condition: Operand) -> Table:
        return ArrowTable(self.data.filter(self._column(condition)))

    def join(self, other: Table, on: Sequence[str], how: Join, also: Expr | None = None) -> Table:
        if not on:
            return self.add(every=1).join(other.add(every=1), ["every"], how).without("every")
        if how == "full":
            return self.join(other, on, "left").union(other.join(self, on, "anti"))
        groups = _groups(_concat([self.data.select(on), other.data.select(on)]), on)
        ours, theirs = groups[: len(self.data)], groups[len(self.data) :]
        is_needed = pc.is_in(theirs, ours)

        def kept(is_found: Any) -> Table:
            return ArrowTable(self.data.filter(is_found if how == "semi" else pc.invert(is_found)))

        if how in ("semi", "anti"):
            return kept(pc.is_in(ours, theirs.filter(is_needed)))
        left = pa.table({"group": ours, "left_row": _upto(len(ours))})
        right = pa.table({"group": theirs, "right_row": _upto(len(theirs))}).filter(is_needed)

        def paired(pairs: pa.Table) -> Table:
            found = other.data.drop_columns(on).take(pairs["right_row"])
            columns = dict(zip(found.column_names, found.columns, strict=True))
            return ArrowTable(self.data.take(pairs["left_row"]))._with(columns)

        pairs = left.join(
            right, "group", join_type="left outer" if how == "left" else how
        ).drop_columns("group")
        if also is not None:
            matches = pairs.filter(ArrowTable(paired(pairs).data)._column(also))
            pairs = left.join(matches, "left_row")
        return paired(pairs)

    def group(self, by: Sequence[str], **aggregates: Aggregate) -> Table:
        if not by:
            return ArrowTable(
                pa.table(
                    {n: [getattr(pc, kind)(self.data[of])] for n, (kind, of) in aggregates.items()}
                )
            )
        groups = _groups(self.data, by)
        firsts = _each(groups, _upto(len(groups)), "min")
        made = {name: _each(groups, self.data[of], kind) for name, (kind, of) in aggregates.items()}
        return ArrowTable(self.data.select(by).take(firsts))._with(made)

    def window(self, by: Sequence[str], order: Sequence[str], **windows: Window) -> Table:
        keys = [_groups(self.data, by), *(self.data[name] for name in order if name not in by)]
        names = list(map(str, range(len(keys))))
        # A column that has nothing but NULLs may have a type that pyarrow cannot sort.
        sortable = [
            (name, "ascending")
            for name, key in zip(names, keys, strict=True)
            if key.null_count < len(key)
        ]
        indices = pc.sort_indices(pa.table(keys, names), sortable) if sortable else _upto(0)
        data, groups, at = self.data.take(indices), keys[0].take(indices), _upto(len(indices))

        @functools.cache
        def edge_of(end: str) -> Any:
            return _each(groups, at, end).take(groups)

        def made(kind: str, column: Any) -> Any:
            if kind in ("max", "count"):
                return _each(groups, column, kind).take(groups)
            edge = edge_of("max" if kind == "lead" else "min")
            if kind == "sum":
                total = pc.cumulative_sum(column)
                return pc.subtract(total, pc.subtract(total, column).take(edge))
            if kind == "carry":
                last = pc.fill_null_forward(pc.if_else(column.is_valid(), at, None))
                return column.take(pc.if_else(pc.less(last, edge), None, last))
            if kind == "rank":
                return pc.add(pc.subtract(at, edge), 1)
            beside = pc.add(at, 1 if kind == "lead" else -1)
            return column.take(pc.if_else(pc.equal(at, edge), None, beside))

        return ArrowTable(data)._with(
            {n: made(kind, data[of]) for n, (kind, of) in windows.items()}
        )

    def union(self, other: Table) -> Table:
        return ArrowTable(_concat([self.data, other.data]))

    def explode(self, name: str) -> Table:
        data = self.data.filter(self.data[name].is_valid())
        parents = pc.list_parent_indices(data[name])
        others = {one: data[one].take(parents) for one in self.names if one != name}
        return ArrowTable(pa.table(others | {name: pc.list_flatten(data[name])}))

    def cast(self, types: Mapping[str, Any]) -> Table:
        return self._with(
            {n: cells.cast(self.data[n], cells.plain_type(kind)) for n, kind in types.items()}
        )

    def pack(self, name: str, fields: Sequence[str]) -> Table:
        columns = [self.data[one].combine_chunks() for one in fields]
        return self._with({name: pa.StructArray.from_arrays(columns, fields)})

    def fill(self, name: str, value: pa.Scalar) -> Table:
        return self._with({name: self.data[name].fill_null(value.cast(self.data[name].type))})

    def pin(self) -> Table:
        return self

    def numbered(self, name: str) -> tuple[Table, int]:
        return self._with({name: _upto(len(self.data))}), len(self.data)

    def rows(self, limit: int | None = None) -> list[dict[str, Any]]:
        return list(self.data[:limit].to_pylist())


def _upto(count: int) -> pa.Array:
    return pc.cumulative_sum(pa.repeat(1, count), start=-1)


def _comparable(column: Any) -> Any:
    """pyarrow compares no nested value, but their SHA-256 keys are equal just where they are."""
    if isinstance(column.type, pa.BaseExtensionType):
        return column.cast(column.type.storage_type)
    if column.type in (pa.float32(), pa.float64()):
        # It compares their bits, but there are two zeros and many NaNs.
        nan, zero = (pa.scalar(float(one), column.type) for one in ("nan", "0"))
        return pc.if_else(pc.is_nan(column), nan, pc.add(column, zero))
    if not pa.types.is_nested(column.type):
        return column
    return pc.if_else(column.is_null(), None, call("hash_key_as", "default:sha256", column))


def _concat(tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="permissive")


def _groups(table: pa.Table, by: Sequence[str]) -> pa.Array:
    """For each row, the number of its group. They count from 0 with no gaps."""

    def codes(column: Any) -> tuple[pa.Array, int]:
        distinct = column.unique()
        return pc.index_in(column, distinct).cast(pa.int64()), len(distinct)

    groups = pa.chunked_array([pa.repeat(0, len(table))])
    for at, name in enumerate(name for name in by if table[name].type != pa.null()):
        found, count = codes(_comparable(table[name]))
        groups = codes(pc.add(pc.multiply(groups, count), found))[0] if at else found
    return groups.combine_chunks()


def _each(groups: pa.Array, column: Any, kind: str) -> Any:
    """An aggregate of each group, in the order of the groups' numbers."""
    table = pa.table({"group": groups, "value": column})
    if kind == "sorted":
        flat = table.flatten()
        order = [(one.name, "ascending") for one in flat.schema if one.type != pa.null()]
        ends = pc.cumulative_sum(_each(groups, groups, "count")).combine_chunks()
        offsets = pa.concat_arrays([pa.array([0], pa.int64()), ends]).cast(pa.int32())
        items = column.take(pc.sort_indices(flat, order)).combine_chunks()
        return pa.ListArray.from_arrays(offsets, items)
    if kind == "bit_or":
        table, kind = table.group_by(["group", "value"]).aggregate([]), "sum"
    found = table.group_by("group").aggregate([("value", kind)])
    return found.sort_by("group")[f"value_{kind}"]
