"""Makes Spark columns from the catalogue."""

from __future__ import annotations

from typing import TypeAlias

import pyarrow as pa
from pyspark.sql import Column
from pyspark.sql import functions as F

from rowstamp import _native
from rowstamp._catalogue import split_for_engine
from rowstamp.spark._placement import placement
from rowstamp.spark._udf import FRESH, make_udf

ColumnLike: TypeAlias = "Column | str"
Result: TypeAlias = Column


def call(name: str, *arguments: object, **options: object) -> Column:
    function = _native.function(name)
    spec, values = split_for_engine(name, arguments, options)
    where = placement(function, None)
    output = pa.field(spec.untyped(**where.options).output).type
    columns = [value if isinstance(value, Column | str) else F.lit(value) for value in values]
    names = [value if isinstance(value, str) else "" for value in values]
    if function.is_generator:
        columns.append(F.expr(FRESH))
    column: Column = make_udf(function, spec, names, where, output)(*columns)
    return column.alias(f"{name}()") if function.is_generator and not values else column
