"""The functions for PySpark, classic and Connect."""

from rowstamp._engines import require

require("pyspark", "spark", (4, 1), (5,), "Arrow UDFs came with 4.1, and 5 is untested")

from rowstamp.spark._sql import register_all as register_all  # noqa: E402
from rowstamp.spark._stamp import stamp as stamp  # noqa: E402
from rowstamp.spark.functions import *  # noqa: E402, F403
