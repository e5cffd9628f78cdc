"""On `local-cluster`, whose executors have no Python that could import rowstamp."""

from common import failure, finish, session, texts
from rowstamp import _bundled as bundled
from rowstamp import spark as rs

MASTER = "local-cluster[1,1,1024]"


def ids(spark):
    return texts(spark.range(100, numPartitions=2).select(rs.id_base64(rs.unique_id()).alias("id")))


spark = session(MASTER)
old = rs.unique_id()
made = ids(spark) + ids(spark.newSession())
spark.sql(f"ADD JAR '{bundled.jar()}'")
made += ids(spark) + texts(rs.stamp(spark.range(100).toDF("n"), form="base64"))
spark.stop()

# Not first, as the first session's settings stay in the JVM for all later ones.
foreign = {"spark.executor.extraJavaOptions": "-Dos.arch=riscv64", "spark.task.maxFailures": "1"}
spark = session(MASTER, **foreign)
lacking = failure(lambda: ids(spark))
spark.stop()

spark = session("local[1]")
finish(lacking=lacking, ids=made, stale=failure(spark.range(1).select(old).collect))
