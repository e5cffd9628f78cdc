"""Merges a stamped source into a Delta table twice, the second time with more keys."""

import sys

from common import SETTINGS, finish
from delta import configure_spark_with_delta_pip
from pyspark.sql import SparkSession
from rowstamp import spark as rs

DELTA = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.warehouse.dir": sys.argv[1],
}
builder = SparkSession.builder.master("local[2]").config(map=SETTINGS | DELTA)
spark = configure_spark_with_delta_pip(builder).getOrCreate()
rs.register_all(spark)
spark.sql("CREATE TABLE orders (key BIGINT, id STRING, load INT) USING delta")

states = []
for load, keys in enumerate([100, 150, 200]):
    source = spark.range(keys).toDF("key")
    if load == 1:
        source = rs.stamp(source, form="base64")
    else:
        source = source.selectExpr("key", "id_base64(unique_id()) AS id")
    source.createOrReplaceTempView("source")
    spark.sql(f"""
        MERGE INTO orders USING source ON orders.key = source.key
        WHEN MATCHED THEN UPDATE SET load = {load}
        WHEN NOT MATCHED THEN INSERT (key, id, load) VALUES (source.key, source.id, {load})
    """)
    states.append(spark.table("orders").select("key", "id").collect())
finish(states=states)
