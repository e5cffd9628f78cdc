"""Spark, `local[2]`, to the `noop` sink."""

from __future__ import annotations

import os
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa
from core import digests_of, is_unique_id, is_unique_text, is_uuid
from harness import Work, compare
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from rowstamp import spark as rs

ROWS = 8_000_000
STRINGS = "concat('customer-', id) AS a", "concat('eu-', id % 1000) AS b"

race = partial(compare, rounds=9, timer=time.perf_counter)


def session() -> SparkSession:
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.driver.memory": "6g",
        "spark.driver.extraJavaOptions": "-Xms6g",
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def drained(frame: Callable[[int], DataFrame], check: Callable[[Any], bool], rows: int) -> Work:
    """The sink takes every value of `frame(rows)`. Off the clock, Spark's metrics must show that
    many rows, and `check` gets the first value of a small frame."""

    def is_done(_: None) -> bool:
        context = SparkSession.active().sparkContext
        jvm, tracker = context._jsc.sc(), context.statusTracker()
        jvm.listenerBus().waitUntilEmpty()
        stage = max(tracker.getJobInfo(max(tracker.getJobIdsForGroup())).stageIds)
        read = jvm.statusStore().lastStageAttempt(stage).inputRecords()
        # Not `first`, which would end the Python workers that the next run needs.
        value = frame(2).collect()[0][-1]
        # Otherwise pinned rows pile up, and later runs pay for spilling them.
        for pinned in context._jsc.getPersistentRDDs().values():
            pinned.unpersist(True)
        # Else one contender would pay for collecting another's rows.
        context._jvm.System.gc()
        return read == rows and check(value)

    return Work(lambda: frame(rows).write.format("noop").mode("overwrite").save(), is_done, rows)


def idle(result: pa.Array, spark_type: str) -> Callable[..., Column]:
    """An Arrow UDF that only hands back copies of one value, made once."""
    made: list[pa.Array] = []

    def nothing(*arrays):
        if not made:
            made.append(pa.repeat(result[0], 10_000))
        return made[0][: len(arrays[0])]

    return F.arrow_udf(nothing, spark_type).asNondeterministic()


def columns(spark: SparkSession) -> None:
    def select(column: Column, check: Callable[[Any], bool], rows: int = ROWS) -> Work:
        def frame(rows: int) -> DataFrame:
            return spark.range(rows, numPartitions=2).selectExpr(*STRINGS).select(column)

        return drained(frame, check, rows)

    dummy, nothing = F.expr("CAST(rand() AS TINYINT)"), "an Arrow UDF that does no work"
    id_type = pa.struct({"base": pa.int32(), "i0": pa.int64(), "i1": pa.int64()})
    no_id = idle(pa.array([(1 << 28, 2, 3)], id_type), "base int, i0 long, i1 long")(dummy)
    targets = {nothing: 0.9}
    built_in = {"`uuid()`": select(F.uuid(), is_uuid)}
    peers = {nothing: select(no_id, is_unique_id)} | built_in
    race("`unique_id()`", ROWS, select(rs.unique_id(), is_unique_id), peers, targets)

    no_text = idle(pa.array(["E" * 28]), "string")(dummy)
    peers = {nothing: select(no_text, is_unique_text)} | built_in
    ours = select(rs.id_base64(rs.unique_id()), is_unique_text)
    race("`id_base64(unique_id())`", ROWS, ours, peers, targets)

    half = ROWS // 2
    key, raw = digests_of(pa.table({"a": ["customer-0"], "b": ["eu-0"]}))
    peers = {
        nothing: select(idle(pa.array([key]), "binary")("a", "b"), key.__eq__, half),
        "`md5(concat_ws(…))`": select(F.md5(F.concat_ws("|", "a", "b")), raw.hex().__eq__, half),
    }
    ours = select(rs.hash_key("a", "b"), key.__eq__, half)
    race("`hash_key` of two strings", half, ours, peers, targets)


def pinning(spark: SparkSession) -> None:
    def added(add: Callable[[DataFrame], DataFrame], check: Callable[[Any], bool]) -> Work:
        return drained(
            lambda rows: add(spark.range(rows, numPartitions=2).toDF("n")), check, 2 * ROWS
        )

    peer = "`uuid()`, pinned"
    pinned = {peer: added(lambda df: df.withColumn("id", F.uuid()).localCheckpoint(), is_uuid)}
    no_id = F.expr(f"struct({1 << 28} AS base, n AS i0, n AS i1)")
    others = {
        "pinning with no new column": added(lambda df: df.localCheckpoint(), lambda n: n == 0),
        "the same, then a struct of no work": added(
            lambda df: df.localCheckpoint().withColumn("id", no_id), is_unique_id
        ),
        "`uuid()`, not pinned": added(lambda df: df.withColumn("id", F.uuid()), is_uuid),
    }
    race("`stamp(df)`", 0, added(rs.stamp, is_unique_id), pinned | others, {peer: 1.5})
    ours = added(partial(rs.stamp, form="base64"), is_unique_text)
    race('`stamp(df, form="base64")`', 0, ours, pinned)


def many_tasks(spark: SparkSession) -> None:
    def job(node: str) -> Work:
        os.environ["ROWSTAMP_NODE"] = node
        column = rs.unique_id()
        del os.environ["ROWSTAMP_NODE"]

        def frame(rows: int) -> DataFrame:
            return spark.range(rows, numPartitions=1 + (rows - 1) // 1000).select(column)

        return drained(frame, is_unique_id, 1_000_000)

    ours, without = job("02:00:00:00:00:01"), {"no ledger": job("random")}
    race("`unique_id()` in 1,000 tasks", 0, ours, without, {"no ledger": 0.95}, rounds=3)


def run() -> None:
    with session() as spark:
        columns(spark)
        pinning(spark)
        many_tasks(spark)
