"""Counts the engine's open handles after tasks end in each way, and weighs the JVM."""

import threading
import time

import psutil
from common import failure, finish, session
from pyspark.sql import functions as F
from rowstamp import _bundled as bundled
from rowstamp import spark as rs

# With the heap all there from the start, only native memory can make the process grow.
JVM = "-Xms1g -XX:+AlwaysPreTouch"
spark = session(
    "local[2]", **{"spark.jars": str(bundled.jar()), "spark.driver.extraJavaOptions": JVM}
)
context = spark.sparkContext
process = psutil.Process(context._jvm.ProcessHandle.current().pid())


def open_handles():
    loader = context._jvm.Thread.currentThread().getContextClassLoader()
    field = loader.loadClass("rowstamp.spark.Kernel").getDeclaredField("OPEN")
    field.setAccessible(True)
    return len(field.get(None))


def run(rows, tasks, *more):
    # Each task holds over 100 KB, so 10,000 that kept it would hold a gigabyte.
    wide = F.concat(F.col("id").cast("string"), F.lit("x" * 50_000))
    frame = spark.range(rows, numPartitions=tasks).select(rs.unique_id(), rs.hash_key(wide), *more)
    frame.write.format("noop").mode("overwrite").save()


def settled():
    for _ in range(300):
        if open_handles():
            time.sleep(0.1)
    return open_handles()


run(1000, 1000)
before = process.memory_info().rss
run(10_000, 10_000)
found = {"growth": process.memory_info().rss - before, "ended": open_handles()}
found["error"], found["failed"] = failure(lambda: run(4, 2, rs.base62(-F.col("id")))), settled()

endless = threading.Thread(target=failure, args=[lambda: run(10**12, 2)])
endless.start()
while (running := open_handles()) < 4:
    time.sleep(0.05)
context.cancelAllJobs()
endless.join()
finish(**found, running=running, killed=settled())
