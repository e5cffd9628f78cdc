"""For scripts that are a Spark driver. Each prints one line of JSON for its tests to judge."""

import json
from concurrent.futures import ThreadPoolExecutor

import rowstamp
from pyspark.sql import SparkSession
from rowstamp import spark as rs

SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.executor.memory": "512m",
}


def session(master, **settings):
    return SparkSession.builder.master(master).config(map=SETTINGS | settings).getOrCreate()


def texts(frame):
    return [row[0] for row in frame.select("id").collect()]


def rows_or_error(make_frame):
    try:
        return [list(row) for row in make_frame().collect()]
    except Exception as error:
        return str(error)[:2000]


def keyed(table):
    """Each `n` with the key of it and `text`, and the plan that gave them."""
    frame = table.select("n", rs.key_hex(rs.hash_key("n", "text")))
    rows = sorted(map(list, frame.collect()))
    return {"rows": rows, "plan": frame._jdf.queryExecution().executedPlan().toString()}


def failure(action):
    """What `action` raises, as text."""
    try:
        action()
    except Exception as error:
        return str(error)
    return "no error"


def plans(spark):
    """The IDs of each kind of plan that could repeat one, 200 for each."""
    rs.register_all(spark)

    def column(partitions=1):
        frame = spark.range(100, numPartitions=partitions)
        return frame.select(rs.id_base64(rs.unique_id()).alias("id"))

    def sql():
        return spark.sql("SELECT id_base64(unique_id()) AS id FROM range(0, 100, 1, 2)")

    def pinned():
        return rs.stamp(spark.range(100, numPartitions=2).toDF("n"), form="base64").select("id")

    twice = spark.sql("SELECT unique_id() AS a, unique_id() AS b FROM range(0, 100, 1, 2)")
    cached = column(2).cache()
    frames = {
        "two calls": twice.selectExpr("explode(array(id_base64(a), id_base64(b))) AS id"),
        "union": column(2).union(column(2)),
        "coalesce": column(2).union(column(2)).coalesce(1),
        "shuffle": sql().repartition(2).union(sql().repartition(2)),
        "cache": cached.union(column(2)),
        "stamp": pinned().union(pinned()).coalesce(1),
    }
    found = {name: texts(frame) for name, frame in frames.items()}
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(texts, [column(), column()])
    return found | {"concurrent jobs": first + second}


def finish(**found):
    print(json.dumps(found | {"node": rowstamp._native.host().node}))
