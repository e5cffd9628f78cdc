"""Spark, `local[2]`, to the `noop` sink."""

from __future__ import annotations

import os
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial

import pyarrow as pa
from harness import Work, compare
from pyspark.sql import Column, DataFrame, Observation, SparkSession
from pyspark.sql import functions as F
from rowstamp import spark as rs

ROWS = 8_000_000
STRINGS = "concat('customer-', id) AS a", "concat('eu-', id % 1000) AS b"

race = partial(compare, rounds=5, timer=time.perf_counter)


def session() -> SparkSession:
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.driver.memory": "6g",
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def drained(frame: Callable[[], DataFrame], rows: int = ROWS) -> Work:
    """The sink takes every value of every row, and the rows are counted on their way."""

    def run() -> int:
        seen = Observation()
        counted = frame().observe(seen, F.count("*").alias("rows"))
        counted.write.format("noop").mode("overwrite").save()
        return seen.get["rows"]

    return Work(run, rows.__eq__, rows)


def idle(result: pa.Array, spark_type: str) -> Callable[..., Column]:
    """An Arrow UDF that only hands back copies of one value, made once."""
    made: list[pa.Array] = []

    def nothing(*arrays):
        if not made:
            made.append(pa.repeat(result[0], 10_000))
        return made[0][: len(arrays[0])]

    return F.arrow_udf(nothing, spark_type).asNondeterministic()


def columns(spark: SparkSession) -> None:
    def select(column: Column, rows: int = ROWS) -> Work:
        source = spark.range(rows, numPartitions=2).selectExpr(*STRINGS)
        return drained(lambda: source.select(column), rows)

    dummy, nothing = F.expr("CAST(rand() AS TINYINT)"), "an Arrow UDF that does no work"
    id_type = pa.struct({"base": pa.int32(), "i0": pa.int64(), "i1": pa.int64()})
    no_id = idle(pa.array([(1, 2, 3)], id_type), "base int, i0 long, i1 long")(dummy)
    targets = {nothing: 0.9}
    built_in = {"`uuid()`": select(F.uuid())}
    race(
        "`unique_id()`", ROWS, select(rs.unique_id()), {nothing: select(no_id)} | built_in, targets
    )

    peers = {nothing: select(idle(pa.array(["x" * 28]), "string")(dummy))} | built_in
    race("`id_base64(unique_id())`", ROWS, select(rs.id_base64(rs.unique_id())), peers, targets)

    half = ROWS // 2
    peers = {
        nothing: select(idle(pa.array([bytes(16)]), "binary")("a", "b"), half),
        "`md5(concat_ws(…))`": select(F.md5(F.concat_ws("|", "a", "b")), half),
    }
    race("`hash_key` of two strings", half, select(rs.hash_key("a", "b"), half), peers, targets)


def pinning(spark: SparkSession) -> None:
    source = spark.range(ROWS, numPartitions=2).toDF("n")
    peers = {
        "`uuid()`, pinned": drained(lambda: source.withColumn("id", F.uuid()).localCheckpoint()),
        "`uuid()`, not pinned": drained(lambda: source.withColumn("id", F.uuid())),
    }
    race("`stamp(df)`", ROWS, drained(lambda: rs.stamp(source)), peers, {"`uuid()`, pinned": 1.5})
    text = drained(lambda: rs.stamp(source, form="base64"))
    race('`stamp(df, form="base64")`', ROWS, text, {"`uuid()`, pinned": peers["`uuid()`, pinned"]})


def many_tasks(spark: SparkSession) -> None:
    def job(node: str) -> Work:
        os.environ["ROWSTAMP_NODE"] = node
        frame = spark.range(1_000_000, numPartitions=1000).select(rs.unique_id())
        del os.environ["ROWSTAMP_NODE"]
        return drained(lambda: frame, 1_000_000)

    ours, without = job("02:00:00:00:00:01"), {"no ledger": job("random")}
    race("`unique_id()` in 1,000 tasks", 0, ours, without, {"no ledger": 0.95}, rounds=3)


def run() -> None:
    with session() as spark:
        columns(spark)
        pinning(spark)
        many_tasks(spark)
