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
from pyspark.sql import Column, DataFrame, Observation, SparkSession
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
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def drained(frame: Callable[[], DataFrame], check: Callable[[Any], bool], rows: int = ROWS) -> Work:
    """The sink takes every value, and the rows are counted on their way. Once the time is taken,
    `check` gets the first row's last value."""

    def run() -> tuple[DataFrame, int]:
        made, seen = frame(), Observation()
        made.observe(seen, F.count("*").alias("rows")).write.format("noop").mode("overwrite").save()
        return made, seen.get["rows"]

    def is_done(outcome: tuple[DataFrame, int]) -> bool:
        made, count = outcome
        first = made.first()[-1]
        # Otherwise pinned rows pile up, and later rounds pay for evicting them.
        for pinned in made.sparkSession.sparkContext._jsc.getPersistentRDDs().values():
            pinned.unpersist(True)
        return count == rows and check(first)

    return Work(run, is_done, rows)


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
        source = spark.range(rows, numPartitions=2).selectExpr(*STRINGS)
        return drained(lambda: source.select(column), check, rows)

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
    source, peer = spark.range(ROWS, numPartitions=2).toDF("n"), "`uuid()`, pinned"
    pinned = {peer: drained(lambda: source.withColumn("id", F.uuid()).localCheckpoint(), is_uuid)}
    loose = {"`uuid()`, not pinned": drained(lambda: source.withColumn("id", F.uuid()), is_uuid)}
    ours = drained(lambda: rs.stamp(source), is_unique_id)
    race("`stamp(df)`", ROWS, ours, pinned | loose, {peer: 1.5})
    ours = drained(lambda: rs.stamp(source, form="base64"), is_unique_text)
    race('`stamp(df, form="base64")`', ROWS, ours, pinned)


def many_tasks(spark: SparkSession) -> None:
    def job(node: str) -> Work:
        os.environ["ROWSTAMP_NODE"] = node
        frame = spark.range(1_000_000, numPartitions=1000).select(rs.unique_id())
        del os.environ["ROWSTAMP_NODE"]
        return drained(lambda: frame, is_unique_id, 1_000_000)

    ours, without = job("02:00:00:00:00:01"), {"no ledger": job("random")}
    race("`unique_id()` in 1,000 tasks", 0, ours, without, {"no ledger": 0.95}, rounds=3)


def run() -> None:
    with session() as spark:
        columns(spark)
        pinning(spark)
        many_tasks(spark)
