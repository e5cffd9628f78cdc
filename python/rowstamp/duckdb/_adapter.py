"""DuckDB as one of rowstamp's engines."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import duckdb
from duckdb import Expression, FunctionExpression

from rowstamp._engine.engines import Engine, Pairs
from rowstamp._engine.frame import quoted
from rowstamp.duckdb import _extension
from rowstamp.duckdb._call import as_column, call
from rowstamp.duckdb._commit import DuckDBTarget
from rowstamp.duckdb._connect import connect
from rowstamp.duckdb._frame import DuckDBFrame
from rowstamp.duckdb._sql import GUARD
from rowstamp.duckdb._steps import DuckDBTable


def _route() -> str:
    with connect() as session:
        is_native = _extension.is_loaded(session)
    how = "native through connect, else Python UDFs" if is_native else "Python UDFs"
    return f"{how}; {GUARD.verdict()}"


def _struct(_: Sequence[object], left_out: Sequence[str], more: Pairs) -> Expression:
    rest = f"* EXCLUDE ({', '.join(map(quoted, left_out))})" if left_out else "*"
    row = duckdb.SQLExpression(f"struct_pack(*COLUMNS({rest}))")
    if not more:
        return row
    added = FunctionExpression("struct_pack", *(as_column(one).alias(name) for name, one in more))
    return FunctionExpression("struct_concat", row, added)


def _has_functions(data: Any) -> bool:
    try:
        data.limit(0).select(call("id_from_bytes", None, 2))
    except duckdb.CatalogException:
        return False
    return True


ENGINE = Engine(
    "duckdb",
    call,
    DuckDBFrame,
    lambda: DuckDBTable,
    DuckDBTarget,
    _route,
    # DuckDB 1.2 has no expression for all of a relation's columns.
    _struct if hasattr(duckdb, "SQLExpression") else None,
    audits=_has_functions,
)
