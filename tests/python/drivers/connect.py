"""Under Spark Connect."""

from common import SETTINGS, finish, plans, texts
from pyspark.sql import SparkSession
from rowstamp import spark as rs

spark = SparkSession.builder.remote("local[2]").config(map=SETTINGS).getOrCreate()
pinned = rs.stamp(spark.range(50).toDF("n"), form="base64")
finish(plans=plans(spark), pinned=[texts(pinned), texts(pinned)])
spark.stop()
