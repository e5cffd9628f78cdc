"""Spark as one of rowstamp's engines."""

from __future__ import annotations

from collections.abc import Sequence

import pyspark
from pyspark.sql import Column
from pyspark.sql import functions as F

from rowstamp import _bundled as bundled
from rowstamp import _native
from rowstamp._engine.engines import Engine, Pairs
from rowstamp._engine.guards import version_of
from rowstamp.errors import EngineError
from rowstamp.spark._call import backticked, call
from rowstamp.spark._commit import SparkTarget
from rowstamp.spark._frame import SparkFrame
from rowstamp.spark._steps import SparkTable


def _route() -> str:
    """As far as that is known with no session."""
    wanted = (_native.spark_route() or "").lower()
    try:
        if wanted == "python":
            raise EngineError("ROWSTAMP_SPARK is python")
        bundled.jar()
    except EngineError as no_jar:
        if wanted == "jvm":
            raise
        if version_of(pyspark) < (4, 1):
            raise EngineError(f"Python UDFs need PySpark 4.1 or later, and {no_jar}") from None
        return f"Python UDFs, as {no_jar}"
    return "native, through the jar, if the session may load one"


def _struct(_: Sequence[object], left_out: Sequence[str], more: Pairs) -> Column:
    row, names = F.struct("*"), list(map(backticked, left_out))
    if names:
        # `dropFields` passes over a misspelt name. Spark resolves this test, and then removes it.
        row = F.when(F.lit(True) | F.struct(*names).isNull(), row.dropFields(*names))
    for name, column in more:
        row = row.withField(
            backticked(name), F.col(column) if isinstance(column, str) else F.lit(column)
        )
    return row


ENGINE = Engine("spark", call, SparkFrame, lambda: SparkTable, SparkTarget, _route, _struct)
