"""`make demo`: stamps the flights that left New York in 2013, in DataFusion and in Spark.

The data is nycflights13 (CC0), from the US Bureau of Transportation Statistics.
"""

from __future__ import annotations

import importlib.metadata
import os
import subprocess
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path

import datafusion
import pyarrow.csv
import pyarrow.parquet
import rowstamp.datafusion
import rowstamp.spark
from pyspark.sql import SparkSession

STAMP = """
    SELECT *, unique_id() AS id, rng_id() AS random_id, hash_key(carrier, flight, time_hour) AS key
    FROM flights
"""
CHECK = """
    SELECT count(*) AS flights,
           count(DISTINCT id_base64(id)) AS ids,
           count(DISTINCT id_base64(random_id)) AS random_ids,
           count(DISTINCT key) AS keys,
           count(CASE WHEN id_equal(id, id_from_base64(id_base64(id))) THEN 1 END) AS round_trips
    FROM stamped
"""
COMPARE = """
    SELECT count(CASE WHEN CAST(a.key AS BYTEA) = b.key THEN 1 END) AS same_keys,
           count(CASE WHEN id_equal(a.id, b.id) THEN 1 END) AS same_ids,
           min(id_base64(b.id)) AS example
    FROM stamped a JOIN from_spark b USING (carrier, flight, time_hour)
"""


def save_flights(path: Path) -> int:
    package = importlib.metadata.distribution("nycflights13")
    with zipfile.ZipFile(str(package.locate_file("nycflights13/data/flights.csv.zip"))) as archive:
        flights = pyarrow.csv.read_csv(archive.open("flights.csv"))
    pyarrow.parquet.write_table(flights, path, row_group_size=100_000)
    return len(flights)


def report(engine: str, found: dict[str, int], rows: int) -> bool:
    print(f"\n{engine}, read back from Parquet: {found['flights']:,} rows")
    print(f"  duplicate unique IDs:       {rows - found['ids']:,}")
    print(f"  duplicate random IDs:       {rows - found['random_ids']:,}")
    print(f"  duplicate hash keys:        {rows - found['keys']:,}")
    print(f"  lossless base64 round trip: {found['round_trips']:,} of {rows:,}", flush=True)
    return set(found.values()) == {rows}


def in_datafusion(context: datafusion.SessionContext, source: Path, target: Path) -> dict[str, int]:
    context.register_parquet("flights", source)
    context.sql(STAMP).write_parquet(target)
    context.register_parquet("stamped", target)
    return context.sql(CHECK).to_pylist()[0]


def in_spark(source: Path, target: Path) -> dict[str, int]:
    os.environ["PYSPARK_PYTHON"] = sys.executable
    # An error, and no fallback to Python workers, if the jar does not load.
    os.environ["ROWSTAMP_SPARK"] = "jvm"
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
        "spark.sql.warehouse.dir": str(target.parent / "warehouse"),
    }
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as spark:
        rowstamp.spark.register_all(spark)
        spark.read.parquet(str(source)).createTempView("flights")
        spark.sql(STAMP).write.parquet(str(target))
        spark.read.parquet(str(target)).createTempView("stamped")
        return spark.sql(CHECK).collect()[0].asDict()


def main(folder: Path) -> bool:
    source = folder / "flights.parquet"
    rows = save_flights(source)
    context = datafusion.SessionContext()
    rowstamp.datafusion.register_all(context)
    verdicts = [
        report("DataFusion", in_datafusion(context, source, folder / "datafusion.parquet"), rows),
        report("Spark, through the JVM route", in_spark(source, folder / "spark"), rows),
    ]
    context.register_parquet("from_spark", folder / "spark")
    [both] = context.sql(COMPARE).to_pylist()
    print(f"\nSame hash key from both engines: {both['same_keys']:,} of {rows:,}")
    print(f"\n$ rowstamp explain {both['example']}", flush=True)
    subprocess.run([sys.executable, "-m", "rowstamp", "explain", both["example"]], check=True)
    return all(verdicts) and (both["same_keys"], both["same_ids"]) == (rows, 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch)) else "a check above failed")
