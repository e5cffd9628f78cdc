"""Loads Delta or Iceberg tables: `formats.py delta`, or `formats.py iceberg PACKAGE`.

Each case gives its rows, or its error. `builtin` means that the jar comes as an extension.
"""

import os
import sys
import warnings

import days
from common import SETTINGS, finish, keyed, rows_or_error
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from rowstamp import _bundled as bundled
from rowstamp import spark as rs

kind, how = sys.argv[1:3]
builder = SparkSession.builder.master("local[2]").config(map=SETTINGS)
if kind == "delta":
    from delta import DeltaTable, configure_spark_with_delta_pip

    extensions = "io.delta.sql.DeltaSparkSessionExtension"
    builder.config(
        "spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog"
    )
    builder = configure_spark_with_delta_pip(
        builder.config("spark.databricks.delta.snapshotPartitions", "1")
    )
else:
    extensions = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
    lake = {"": "org.apache.iceberg.spark.SparkCatalog", ".type": "hadoop", ".warehouse": "lake"}
    builder.config(map={f"spark.sql.catalog.lake{key}": value for key, value in lake.items()})
    builder.config("spark.sql.defaultCatalog", "lake").config("spark.jars.packages", sys.argv[3])
if how == "builtin":
    extensions += ",rowstamp.spark.Extensions"
    builder.config("spark.jars", str(bundled.jar()))
spark = builder.config("spark.sql.extensions", extensions).getOrCreate()
with warnings.catch_warnings(record=True) as warned:
    warnings.simplefilter("always")
    if how != "builtin":
        rs.register_all(spark)
found = {"warnings": [str(one.message) for one in warned if "rowstamp" in str(one.message)]}


def case(name, *statements):
    found[name] = rows_or_error(lambda: [spark.sql(one) for one in statements][-1])


def source(keys):
    return spark.range(keys).toDF("k")


spark.sql(f"CREATE TABLE orders (k BIGINT, id STRING) USING {kind}")
MERGE = (
    "MERGE INTO orders t USING s ON t.k = s.k WHEN MATCHED THEN UPDATE SET k = s.k "
    "WHEN NOT MATCHED THEN INSERT (k, id) VALUES (s.k, {})"
)
rs.stamp(source(5), form="base64").createOrReplaceTempView("s")
case("stamped", MERGE.format("s.id"), "TABLE orders")
source(10).selectExpr("k", "id_base64(unique_id()) AS id").createOrReplaceTempView("s")
case(
    "in the source",
    MERGE.format("s.id") if kind == "delta" else "INSERT INTO orders FROM s SELECT * WHERE k >= 5",
    "TABLE orders",
)
if os.environ["ROWSTAMP_SPARK"] == "python":
    finish(**found)
    sys.exit()

# On the later Sparks, test_spark_commit.py merges a history.
if spark.version.startswith("3."):
    found["days"] = days.load(spark, kind)
source(20).createOrReplaceTempView("s")
case("in the clause", MERGE.format("id_base64(unique_id())"), "TABLE orders")
case("in the clause with uuid", MERGE.format("uuid()"))
if kind == "delta":
    merge = DeltaTable.forName(spark, "orders").alias("t").merge(source(30).alias("s"), "t.k = s.k")
    values = {"k": F.col("s.k"), "id": rs.id_base64(rs.unique_id())}
    found["api"] = rows_or_error(
        lambda: (merge.whenNotMatchedInsert(values=values).execute(), spark.table("orders"))[1]
    )
for name, call in [("update", "id_base64(unique_id())"), ("update with uuid", "uuid()")]:
    case(name, f"UPDATE orders SET id = {call} WHERE k = 0", "TABLE orders")

# A deleted row stays in its file, and the scan leaves it out of its vectors or filters it.
marks = {"delta": "'delta.enableDeletionVectors' = 'true'"}.get(
    kind, "'write.delete.mode' = 'merge-on-read'"
)
spark.sql(
    f"CREATE TABLE scanned USING {kind} TBLPROPERTIES ({marks}) AS "
    "SELECT id AS n, array('a', NULL, 'é')[id % 3] AS text FROM range(0, 3000, 1, 1)"
)
found["scan"] = keyed(spark.table("scanned"))
spark.sql("DELETE FROM scanned WHERE n % 2 = 1")
found["scan after a delete"] = keyed(spark.table("scanned"))

spark.sql(f"CREATE TABLE hub (bk STRING, hk BINARY) USING {kind}")
HUB = "SELECT bk, hex(hk) FROM hub"
case("values", "INSERT INTO hub VALUES ('c0', hash_key('c0')), ('c1', hash_key('c1'))", HUB)
case("delete", "DELETE FROM hub WHERE hk = hash_key('c0')", HUB)
spark.range(2, 3).selectExpr("'c' || id AS bk").createOrReplaceTempView("s")
case(
    "merge on a key",
    "MERGE INTO hub t USING s ON t.hk = hash_key(s.bk) "
    "WHEN NOT MATCHED THEN INSERT (bk, hk) VALUES (s.bk, hash_key(s.bk))",
    HUB,
)
if kind == "delta":
    case(
        "check",
        "ALTER TABLE hub ADD CONSTRAINT keyed CHECK (hk = hash_key(bk))",
        "INSERT INTO hub SELECT 'c3', hash_key('c3')",
        HUB,
    )
    case("violation", "INSERT INTO hub SELECT 'c4', hash_key('c5')", HUB)
    table = DeltaTable.create(spark).tableName("made").addColumn("bk", "STRING")
    table = table.addColumn("hk", "BINARY", generatedAlwaysAs="hash_key(bk)")
    found["generated"] = rows_or_error(lambda: table.execute().toDF())
finish(**found)
