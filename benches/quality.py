"""Quality as a peer. It needs Spark 4.0, so it runs as a script in an environment of its own.

`tests/quality/setup.sh` makes that environment.
"""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness import Work

FOLDER = Path(os.environ.get("QUALITY_ENV", Path.home() / ".cache/rowstamp/quality"))


@contextmanager
def peer(columns: Sequence[str]) -> Iterator[Callable[[str, str, int], dict[str, Work]]]:
    """Gives a function from a name, an expression over `columns` and a row count to a peer."""
    from harness import Work

    python = FOLDER / "venv" / "bin" / "python"
    if not python.exists():
        print(
            "Quality is left out: run tests/quality/setup.sh to compare with it.", file=sys.stderr
        )
        yield lambda *_: {}
        return
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    settings = os.environ | {"PYSPARK_PYTHON": str(python)}
    with subprocess.Popen([python, __file__, *columns], env=settings, **pipes) as server:

        def ask(expression: str, rows: int) -> str:
            print(rows, expression, file=server.stdin, flush=True)
            return server.stdout.readline().strip()

        yield lambda name, expression, rows: {
            f"Quality's {name}": Work(lambda: ask(expression, rows), str(rows).__eq__, rows)
        }


def serve(columns: Sequence[str]) -> None:
    from pyspark.sql import Observation, SparkSession
    from pyspark.sql import functions as F

    settings = {
        "spark.driver.extraClassPath": f"{FOLDER}/jars/*",
        "spark.sql.extensions": "com.sparkutils.quality.impl.extension.QualitySparkExtension",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.driver.memory": "6g",
    }
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    for line in sys.stdin:
        rows, expression = line.split(" ", 1)
        frame = spark.range(int(rows), numPartitions=2).selectExpr(*columns).selectExpr(expression)
        seen = Observation()
        frame.observe(seen, F.count("*").alias("rows")).write.format("noop").mode(
            "overwrite"
        ).save()
        print(seen.get["rows"], flush=True)


if __name__ == "__main__":
    serve(sys.argv[1:])
