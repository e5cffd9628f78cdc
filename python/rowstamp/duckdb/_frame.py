"""A DuckDB relation, as a `Frame`."""

from __future__ import annotations

import contextlib
import functools
import re
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

import duckdb
import pyarrow as pa
from duckdb import ConstantExpression, FunctionExpression, StarExpression

from rowstamp._engine.frame import Frame, aliased, quoted
from rowstamp._engine.guards import version_of
from rowstamp.duckdb._call import call, column_named
from rowstamp.errors import ArgumentError

_IS_RECENT = version_of(duckdb) >= (2,)
# Each of the others takes a query.
_KINDS = {"UUID": pa.uuid(), "VARCHAR": pa.string(), "BLOB": pa.binary(), "BOOLEAN": pa.bool_()}
_KINDS |= {"BIGINT": pa.int64(), "INTEGER": pa.int32(), "DATE": pa.date32()}
# Arrow is given these as other types, which do not hold the same values.
_ODD = r"\b(U?HUGEINT|BIT|BIGNUM|VARINT|TIME WITH TIME ZONE|VARIANT|GEOMETRY|UUID)($|[\[,()])"


class DuckDBFrame(Frame):
    engine = "duckdb"
    call = staticmethod(call)

    def kind(self, name: str) -> pa.DataType:
        if (known := _KINDS.get(str(self.native(name)))) is not None:
            return known
        return pa.table(self.data.select(self.field(name, ())).limit(0)).schema.types[0]

    def native(self, name: str) -> Any:
        return self.data.types[self.names.index(name)]

    def oddity(self, name: str) -> str | None:
        return str(self.native(name)) if re.search(_ODD, str(self.native(name))) else None

    def collation(self, name: str) -> str | None:
        return self._collations.get(name) if "VARCHAR" in str(self.native(name)) else None

    @functools.cached_property
    def _collations(self) -> dict[str, str]:
        """A type does not show its collation, but the definition of a table made from it does."""
        names = {f"rowstamp_{at}_": name for at, name in enumerate(self.names)}
        columns = ", ".join(f"{quoted(name)} AS {ours}" for ours, name in names.items())
        empty, kept = DuckDBFrame(self.data.project(columns).limit(0)).stored()
        query = f"(SELECT sql FROM duckdb_tables() WHERE table_name = '{kept}')"
        try:
            asked = empty.aggregate("count(*)").project(
                f"{query}, current_setting('default_collation')"
            )
            [(text, default)] = asked.fetchall()
        finally:
            self.run(f"DROP TABLE temp.{kept}")
        if default.lower() not in ("", "binary", "c", "posix"):
            raise ArgumentError(
                f"the setting default_collation is {default!r}, and would decide which business "
                "keys match; run RESET default_collation first"
            )
        parts = re.split(r"(rowstamp_\d+_) ", text)[1:]
        found = (re.findall(r'COLLATE "?([\w.]+)', part) for part in parts[1::2])
        return {names[a]: ", ".join(b).upper() for a, b in zip(parts[::2], found, strict=True) if b}

    def field(self, name: str, path: Sequence[str]) -> Any:
        column = column_named(name)
        for part in path:
            column = FunctionExpression("struct_extract", column, self.constant(part))
        return column

    def constant(self, value: str | int) -> Any:
        return ConstantExpression(value)

    def with_columns(self, made: Mapping[str, Any]) -> Any:
        return self.data.select(StarExpression(), *aliased(made))

    def pinned(self) -> Any:
        return self.stored()[0]

    def stored(self, columns: str = "*") -> tuple[Any, str]:
        """The rows in a new temporary table, as a relation, and that table's name."""
        kept = f"rowstamp_pinned_{uuid.uuid4().hex}"
        self.run(f"CREATE TEMPORARY TABLE {kept} AS FROM {{}}")
        query = f"SELECT {columns} FROM temp.{kept}"
        # In DuckDB 2, a relation from `query` would still name its sources, which may be dropped.
        session = getattr(self.data, "_con", None) if _IS_RECENT else None
        return session.sql(query) if session else self.run(query), kept

    def run(self, statement: str) -> Any:
        """A relation does not give out its connection, but `query` runs a statement on it."""
        view = f"rowstamp_source_{uuid.uuid4().hex}"
        try:
            return self.data.query(view, statement.format(view))
        finally:
            # Older versions keep the view.
            if not _IS_RECENT:
                with contextlib.suppress(duckdb.Error):
                    self.data.query(view, f"DROP VIEW IF EXISTS {view}")
