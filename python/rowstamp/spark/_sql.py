"""The catalogue as Spark SQL functions."""

from __future__ import annotations

import pyarrow as pa
from pyspark.sql import SparkSession

from rowstamp import _native
from rowstamp._catalogue import functions
from rowstamp.spark._placement import placement
from rowstamp.spark._udf import FRESH, make_udf


def register_all(session: SparkSession, *, store: str | None = None) -> None:
    """Adds every function to the session's SQL.

    Spark fixes a SQL function's type before it sees the arguments, so these take and give
    unprefixed 160-bit IDs. The column functions have the other forms.

    `store` is the URL that sequences and snowflakes use in SQL, in place of `ROWSTAMP_STORE`.
    """
    for function in functions():
        output = pa.field(function.output).type
        udf = make_udf(function, None, [], placement(function, session, store), output)
        if function.is_generator:
            session.udf.register(f"rowstamp_{function.name}", udf)
            session.sql(_wrapper(function))
        else:
            session.udf.register(function.name, udf)


def _wrapper(function: _native.Function) -> str:
    """A SQL function that supplies the generator's extra argument."""
    params = [param for param in function.params if param.scope is None]
    declared = [
        f"`{param.name}` {'BIGINT' if param.kind == 'int' else 'STRING'}"
        + ("" if param.required else " DEFAULT NULL")
        for param in params
    ]
    passed = [*(f"`{param.name}`" for param in params), FRESH]
    return (
        f"CREATE OR REPLACE TEMPORARY FUNCTION {function.name}({', '.join(declared)}) "
        f"RETURN rowstamp_{function.name}({', '.join(passed)})"
    )
