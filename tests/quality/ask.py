"""Writes values of each type, and the IDs that Quality gives them, as an Arrow file.

It runs on Spark 4.0, which rowstamp does not: ask.py JARS_FOLDER OUTPUT
"""

import sys
from pathlib import Path

import pyarrow as pa
from pyspark.sql import SparkSession

VALUES = {
    "v_string": "concat('é', id)",
    "v_boolean": "id % 2 = 0",
    "v_smallint": "CAST(-id AS SMALLINT)",
    "v_bigint": "xxhash64(id)",
    "v_float": "CAST(id / -7 AS FLOAT)",
    "v_double": "IF(id = 1, double('NaN'), id / -7)",
    "v_decimal": "CAST(id / 3 AS DECIMAL(18, 4))",
    "v_date": "date_from_unix_date(CAST(id * 50 - 9000 AS INT))",
    "v_timestamp": "timestamp_micros(id * 1234567890123)",
    "v_null": "IF(id % 3 = 0, NULL, 'x')",
    "v_nested": "array(named_struct('a', id, 'b', 'y'), NULL)",
}

jars = ",".join(map(str, Path(sys.argv[1]).glob("*.jar")))
settings = {
    "spark.jars": jars,
    "spark.driver.extraClassPath": f"{sys.argv[1]}/*",
    "spark.sql.extensions": "com.sparkutils.quality.impl.extension.QualitySparkExtension",
    "spark.ui.enabled": "false",
}
spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
values = spark.range(1000).selectExpr(
    *(f"{sql} AS {name}" for name, sql in VALUES.items()),
    "long_pair(id, xxhash64(id)) AS pair",
    "unique_id('p') AS unique",
)
digests = ["MD5", "SHA-1", "SHA-256", "SHA-512"]
answers = values.localCheckpoint().selectExpr(
    "*",
    *(f"field_based_id('p', '{one}', {', '.join(VALUES)}) AS `{one}`" for one in digests),
    "provided_id('p', pair) AS provided",
    "id_base64(unique) AS text",
)
table = answers.toArrow()
with pa.ipc.new_file(sys.argv[2], table.schema) as file:
    file.write_table(table)
