"""Deletes a shuffle's files when two of its four readers have finished."""

import itertools
import uuid
from pathlib import Path

from common import finish, rows_or_error, session
from pyspark import TaskContext
from pyspark.sql import functions as F
from rowstamp import spark as rs

FILES = Path("shuffles").resolve()
spark = session(
    "local[1,4]", **{"spark.local.dir": str(FILES), "spark.sql.adaptive.enabled": "false"}
)
cases = itertools.count()


def survivors(id, shuffle_again=False):
    """How many rows arrive, and how many of them differ."""
    done = FILES / f"done-{next(cases)}"

    def read(batches):
        yield from list(batches)
        if TaskContext.get().partitionId() == 1 and not done.exists():
            done.touch()
            # Only the first shuffle's, whose writer is the task that made the IDs.
            for file in FILES.glob("*/*/shuffle_*"):
                file.unlink()

    stamped = spark.range(10_000, numPartitions=1).toDF("n").withColumn("id", id).repartition(4)
    frame = stamped.mapInArrow(read, stamped.schema).select("n")
    rows = rows_or_error(lambda: frame.repartition(2, "n") if shuffle_again else frame)
    assert done.exists()
    return rows if isinstance(rows, str) else [len(rows), len({n for [n] in rows})]


# Before rowstamp has met the session. A UDF is what Spark itself does not know to be at risk.
unguarded = survivors(F.udf(lambda: uuid.uuid4().hex).asNondeterministic()())
last_stage, earlier_stage = survivors(rs.unique_id()), survivors(rs.unique_id(), True)
rs.register_all(spark)
spark.conf.set("spark.sql.adaptive.enabled", "true")
in_sql = survivors(F.expr("id_base64(unique_id())"), True)
finish(unguarded=unguarded, last_stage=last_stage, earlier_stage=earlier_stage, in_sql=in_sql)
