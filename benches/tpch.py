"""TPC-H lineitem (scale 0.5), Parquet to Parquet on two cores, adding an ID and a key."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import datafusion
import pyarrow.dataset
import rowstamp.datafusion
import rowstamp.spark
from harness import Work, compare
from spark import session

QUERY = "SELECT *{} FROM lineitem"
OURS = ", unique_id() AS id, hash_key(l_orderkey, l_linenumber) AS key"
PEERS = {
    "`uuid()` and `md5`": ", uuid() AS id, "
    "md5(concat_ws('|', CAST(l_orderkey AS STRING), CAST(l_linenumber AS STRING))) AS key",
    "a plain copy": "",
}


def race(engine: str, write: Callable[[str, Path], None], target: Path, rows: int) -> None:
    def is_whole(_: None) -> bool:
        written = pyarrow.dataset.dataset(target).count_rows()
        shutil.rmtree(target)
        return bool(written == rows)

    def job(added: str) -> Work:
        return Work(lambda: write(QUERY.format(added), target), is_whole)

    peers = {name: job(added) for name, added in PEERS.items()}
    compare(engine, rows, job(OURS), peers, rounds=3, timer=time.perf_counter)


def run() -> None:
    with tempfile.TemporaryDirectory(dir=os.environ["ROWSTAMP_HOME"]) as scratch:
        generator = Path(sys.executable).with_name("tpchgen-cli")
        options = "--scale-factor", "0.5", "--tables", "lineitem", "--output-dir", scratch
        subprocess.run([generator, "parquet", *options], check=True, capture_output=True)
        source, target = Path(scratch, "lineitem.parquet"), Path(scratch, "out")
        rows = pyarrow.dataset.dataset(source).count_rows()

        context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(2))
        rowstamp.datafusion.register_all(context)
        context.register_parquet("lineitem", source)
        race(
            "DataFusion", lambda sql, path: context.sql(sql).write_parquet(f"{path}/"), target, rows
        )

        with session() as spark:
            rowstamp.spark.register_all(spark)
            spark.read.parquet(str(source)).createTempView("lineitem")
            race("Spark", lambda sql, path: spark.sql(sql).write.parquet(str(path)), target, rows)
