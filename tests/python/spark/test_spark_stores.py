"""Sequences and snowflakes on Spark: in local mode, and on a cluster of two executors."""

import json
import re

import pytest
import rowstamp
from driving import drive
from pyspark.sql import functions as F
from rowstamp import spark as rs
from support import python

pytestmark = pytest.mark.usefixtures("home")


def ids_of(frame):
    return frame.select("id").toArrow().column(0).to_pylist()


@pytest.mark.each_route
def test_local_workers_use_the_drivers_embedded_store(spark, home):
    rowstamp.create_sequence("s")
    ours = rowstamp.sequence_id(10, "s").to_pylist() + rowstamp.snowflake_id(10).to_pylist()
    for make in (lambda: rs.sequence_id("s"), rs.snowflake_id):
        one, other = (spark.range(3000, numPartitions=2).select(make().alias("id")) for _ in "ab")
        ours += ids_of(one.union(other).coalesce(1))
    assert len(set(ours)) == 12_020
    # This process holds worker 0, in the home that the workers must have been told of.
    assert 0 not in {id >> 12 & 1023 for id in ours[-6000:]}


def test_a_projection_draws_no_more_serials_than_it_has_rows(spark):
    for name in "ab":
        rowstamp.create_sequence(name)
    for rows, first in [(60, 1), (39, 61)]:
        made = ids_of(
            spark.range(rows, numPartitions=1).select(rs.serial_id("a", "UTC", 2).alias("id"))
        )
        assert [int(serial[8:]) for serial in made] == list(range(first, first + rows))
    # Under a condition it draws ahead, but no further than the day has room.
    some = F.when(F.col("id") >= 0, rs.serial_id("b", "UTC", 2)).alias("id")
    assert len(set(ids_of(spark.range(99, numPartitions=1).select(some)))) == 99


@pytest.mark.each_route
def test_each_use_of_a_sequences_column_draws_numbers_of_its_own(spark):
    rowstamp.create_sequence("s")
    column = rs.sequence_id("s")
    rows = spark.range(500).select(column, column, rs.from_base62(rs.base62(column))).collect()
    assert len({number for row in rows for number in row}) == 1500


@pytest.mark.each_route
def test_the_store_of_register_all_outlasts_a_reset(spark, tmp_path):
    session, other = spark.newSession(), (tmp_path / "other").as_uri()
    rowstamp.create_sequence("s")
    rowstamp.create_sequence("s", start=5_000_000, store=other)
    rs.register_all(session, store=other)
    session.sql("RESET")
    assert session.sql("SELECT sequence_id('s')").collect()[0][0] == 5_000_000


@pytest.mark.each_route
def test_a_fixed_worker_is_refused(spark):
    with pytest.raises(rowstamp.GuaranteeError, match="drop worker="):
        rs.snowflake_id(worker=1)


def test_stamp_numbers_uneven_partitions_densely_and_for_good(spark):
    rowstamp.create_sequence("odd", start=100, step=2, offset=1)
    frame = spark.range(1000, numPartitions=7).toDF("n").where("n % 3 = 0 AND (n < 200 OR n > 600)")
    stamped = rs.stamp(frame, sequence="odd")
    assert ids_of(stamped) == ids_of(stamped) == list(range(101, 101 + 2 * 200, 2))
    assert stamped.dtypes == [("n", "bigint"), ("id", "bigint")]
    assert ids_of(rs.stamp(frame.where(F.lit(False)), sequence="odd")) == []
    assert ids_of(rs.stamp(frame.limit(2), sequence="odd")) == [501, 503]
    with pytest.raises(rowstamp.StoreError, match="no sequence"):
        rs.stamp(frame, sequence="even")


@pytest.mark.spark
@pytest.mark.each_route
def test_a_cluster_draws_from_a_server_and_refuses_the_embedded_store(redis, tmp_path):
    script = """
        import contextlib, io, json, pathlib, sys, urllib.request
        import rowstamp, rowstamp.spark as rs
        from pyspark.sql import SparkSession

        settings = {
            "spark.eventLog.enabled": "true",
            "spark.eventLog.compress": "false",
            "spark.eventLog.dir": sys.argv[2],
            "spark.rowstamp.store.secret": sys.argv[1],
        }
        builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
        spark, store, found = builder.getOrCreate(), sys.argv[1], {}
        frame = spark.range(20_000, numPartitions=4).toDF("n")
        rowstamp.create_sequence("s")
        rowstamp.create_sequence("s", store=store)
        found["set"] = [row[0] for row in frame.limit(5).select(rs.sequence_id("s")).collect()]
        spark.conf.unset("spark.rowstamp.store.secret")
        try:
            rs.sequence_id("s")
        except rowstamp.GuaranteeError as error:
            found["refusal"] = str(error)
        found["dense"] = rs.stamp(frame, sequence="s").toArrow()["id"].to_pylist()
        rs.register_all(spark, store=store)
        drawn = frame.selectExpr("sequence_id('s') a", "snowflake_id() b", "serial_id('s') c")
        drawn = drawn.withColumn("d", rs.sequence_id("s", store=store))
        found |= drawn.toArrow().to_pydict()
        with contextlib.redirect_stdout(io.StringIO()) as plan:
            drawn.explain(extended=True)
        spark._jsc.sc().listenerBus().waitUntilEmpty()
        ui = spark.sparkContext.uiWebUrl
        api = f"api/v1/applications/{spark.sparkContext.applicationId}"
        queries = json.load(urllib.request.urlopen(f"{ui}/{api}/sql?length=99"))
        pages = ["environment/", f"{api}/environment", f"{api}/sql?length=99", "jobs/"]
        pages += [f"SQL/execution/?id={query['id']}" for query in queries]
        shown = [urllib.request.urlopen(f"{ui}/{page}").read().decode() for page in pages]
        spark.stop()
        logs = [file for file in pathlib.Path(sys.argv[2]).rglob("*events*") if file.is_file()]
        shown += [file.read_text(errors="replace") for file in logs]
        print(json.dumps(found | {"plan": plan.getvalue(), "shown": shown}))
    """
    found = json.loads(python(script, redis.fresh_url(), tmp_path))
    assert "ROWSTAMP_STORE" in found["refusal"]
    assert found["dense"] == list(range(1, 20_001))
    assert len(set(found["a"] + found["d"] + found["set"])) == 40_005
    assert len(set(found["b"])) == len(set(found["c"])) == 20_000
    assert "sequence_id" in found["plan"]
    assert "spark.rowstamp.store.secret" in found["shown"][1]
    assert "SparkListenerJobStart" in "".join(found["shown"])
    assert re.findall(".{,150}s3cr3t", "\n".join([found["plan"], *found["shown"]]))[:3] == []


@pytest.mark.spark
@pytest.mark.only("jvm", "classic")
def test_a_password_that_is_set_late_stays_out_of_the_event_log_or_is_refused(tmp_path):
    found = drive("passwords.py", tmp_path)
    for refusal in (found["set"], *found["late"]):
        assert "Change the password" in refusal
        assert "s3cr3t" not in refusal
    for name in ("at once", "after a job", "extension"):
        files = (file for file in (tmp_path / name).rglob("events*") if file.is_file())
        log = "".join(file.read_text() for file in files)
        assert ("SparkListenerJobStart" in log, "s3cr3t" in log) == (True, False), name
