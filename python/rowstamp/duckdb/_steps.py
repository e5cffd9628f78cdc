"""The steps of a load or an audit, on a DuckDB relation."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import duckdb
import pyarrow as pa
from duckdb import CoalesceOperator, ColumnExpression, ConstantExpression, Error

from rowstamp._engine.expressions import SQL
from rowstamp._engine.frame import Frame, quoted
from rowstamp._engine.steps import Join, SqlTable, Table
from rowstamp.duckdb._frame import DuckDBFrame
from rowstamp.errors import ArgumentError


class DuckDBTable(SqlTable):
    FRAME = DuckDBFrame
    SPELLINGS = SQL | {"day_number": "({} - DATE '1970-01-01')", "list_value_length": "len({})"}
    SORTED = "list_sort(list({}), 'ASC', 'NULLS LAST')"
    CARRY = "last_value({} IGNORE NULLS)"

    # The temporary table that has the rows, if they are pinned.
    _kept = ""

    @classmethod
    def open(
        cls, frame: Frame, used: Mapping[str, str], carried: Mapping[str, str], side: int | None
    ) -> Table:
        pairs = {**carried, **used}.items()
        return cls(
            cls(frame.data)._select(
                [f"{quoted(theirs)} AS {quoted(ours)}" for ours, theirs in pairs]
            )
        )

    def close(
        self,
        sides: Sequence[Frame],
        carried: Mapping[str, str],
        made: Mapping[str, str],
        kinds: Mapping[str, pa.DataType] | None = None,
    ) -> Any:
        pairs = (made if kinds is not None else {**carried, **made}).items()
        return self._select([f"{quoted(ours)} AS {quoted(theirs)}" for ours, theirs in pairs])

    def _select(self, texts: Sequence[str]) -> Any:
        return self.data.project(", ".join(texts))

    def _join(self, other: Any, condition: str, how: Join) -> Any:
        kind = "outer" if how == "full" else how
        return self.data.set_alias("one").join(other.set_alias("other"), condition, kind)

    def _group(self, by: Sequence[str], texts: Sequence[str]) -> Any:
        keys = list(map(quoted, by))
        return self.data.aggregate(", ".join([*keys, *texts]), ", ".join(keys))

    def union(self, other: Table) -> Table:
        types = {
            n: t for one in (other, self) for n, t in zip(one.names, one.data.types, strict=True)
        }

        def widened(one: Table) -> Any:
            present = one.names
            texts = {
                n: quoted(n) if n in present else f"CAST(NULL AS {t})" for n, t in types.items()
            }
            return one.data.project(", ".join(self._named(texts)))

        return self._like(widened(self).union(widened(other)), types)

    def cast(self, types: Mapping[str, Any]) -> Table:
        texts = {name: f"CAST({quoted(name)} AS {_spelt(kind)})" for name, kind in types.items()}
        return self._with(texts) if texts else self

    def pack(self, name: str, fields: Sequence[str]) -> Table:
        return self._with({name: f"struct_pack({', '.join(map(quoted, fields))})"})

    def fill(self, name: str, value: pa.Scalar) -> Table:
        given = ConstantExpression(value.as_py()).cast(self.data.types[self.names.index(name)])
        others = (ColumnExpression(one) for one in self.names if one != name)
        filled = CoalesceOperator(ColumnExpression(name), given).alias(name)
        return DuckDBTable(self.data.select(*others, filled))

    def pin(self) -> Table:
        return self._pinned("*")

    def marked(self, name: str) -> Table:
        """`row_number` would keep the query on one thread."""
        return self._pinned(f"*, rowid AS {quoted(name)}")

    def _pinned(self, columns: str) -> Table:
        rows, kept = DuckDBFrame(self.data).stored(columns)
        pinned = DuckDBTable(rows)
        pinned._kept = kept
        return pinned

    def may_be_a_stream(self) -> bool:
        return "ARROW_SCAN" in self.data.explain().upper()

    def call(self, name: str, function: str, *arguments: object, **options: object) -> Table:
        try:
            return super().call(name, function, *arguments, **options)
        except duckdb.CatalogException as error:
            if function not in str(error):
                raise
            raise ArgumentError(
                "this relation's connection lacks rowstamp's functions; open it with "
                "rowstamp.duckdb.connect, or call rowstamp.duckdb.register_all on it"
            ) from None

    def release(self) -> None:
        # After a fault that ends a transaction, nothing can run.
        with contextlib.suppress(Error):
            # Older versions cannot tidy up through a relation whose table is gone.
            apart = DuckDBFrame(DuckDBFrame(self.data).run("SELECT 1"))
            apart.run(f"DROP TABLE IF EXISTS temp.{self._kept}")

    @contextlib.contextmanager
    def readable(self) -> Iterator[Table]:
        """A relation may read a stream, which a second query would find empty."""
        pinned = self.pin()
        try:
            yield pinned
        finally:
            pinned.release()

    def rows(self, limit: int | None = None) -> list[dict[str, Any]]:
        return list(pa.table(self.data if limit is None else self.data.limit(limit)).to_pylist())


def _spelt(kind: Any) -> str:
    if not isinstance(kind, pa.DataType):
        return str(kind)
    if pa.types.is_decimal(kind):
        return f"DECIMAL({kind.precision}, {kind.scale})"
    if pa.types.is_timestamp(kind):
        return "TIMESTAMPTZ" if kind.tz else "TIMESTAMP"
    names = {pa.large_string(): "VARCHAR", pa.large_binary(): "BLOB", pa.date32(): "DATE"}
    return str(names.get(kind, kind))
