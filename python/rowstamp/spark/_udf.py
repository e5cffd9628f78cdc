"""The Arrow UDF through which Spark's Python workers reach a kernel."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql.pandas.functions import arrow_udf
from pyspark.sql.pandas.types import from_arrow_type

from rowstamp import _native
from rowstamp._catalogue import Call
from rowstamp.spark._placement import Placement
from rowstamp.spark._worker import Worker, spark_type

# A generator's last argument. An Arrow UDF needs one, and with a constant two stamped frames
# would have equal plans, so Spark would reuse one's shuffle or cache for the other. This is
# seeded anew wherever it is analysed, even when one Column object is used twice.
FRESH = "CAST(rand() AS TINYINT)"

MISSING = (
    "rowstamp is not installed in this executor's Python ({python}). Install the driver's wheel "
    "on every worker, or ship it: pip install --no-deps --target deps rowstamp-*.whl, pack that "
    "folder's contents as deps.tar.gz, and set spark.archives=deps.tar.gz#deps and "
    "spark.executorEnv.PYTHONPATH=deps. rowstamp.spark.stamp(df) needs nothing on executors. "
    "See docs/spark.md."
)


def make_udf(
    function: _native.Function,
    spec: Call | None,
    names: Sequence[str],
    where: Placement,
    output: pa.DataType,
) -> Any:
    """Without `spec` it is for SQL, whose literals arrive as columns."""
    output = spark_type(output)
    run = _shipped(pickle.dumps(Worker(function.name, spec, list(names), where, output)))
    run.__name__ = function.name
    udf: Any = arrow_udf(run, from_arrow_type(output, prefer_timestamp_ntz=True))  # type: ignore[call-overload]
    return udf.asNondeterministic() if function.is_generator else udf


def _shipped(packed: bytes) -> Callable[..., Any]:
    """A function that Spark pickles by value, so that it loads where rowstamp is missing."""
    loaded: list[Any] = []

    def run(*arrays: Any) -> Any:
        if not loaded:
            try:
                loaded.append(pickle.loads(packed))
            except ModuleNotFoundError as missing:
                import sys

                raise ModuleNotFoundError(MISSING.format(python=sys.executable)) from missing
        return loaded[0](arrays)

    # Spark takes the kind of UDF from these, and without them assumes a scalar one.
    run.__annotations__ = {}
    return run
