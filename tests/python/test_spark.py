"""PySpark in local mode, with its workers' clock frozen."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import reference
from pyspark.sql import functions as F
from rowstamp import spark as rs
from support import NODE


def distinct(frame, column="id"):
    """The rows, and the different IDs among them."""
    texts = frame.select(rs.id_base64(column)).toArrow().column(0).to_pylist()
    return len(texts), len(set(texts))


@pytest.fixture(params=["column", "shared column", "sql", "stamp"])
def stamped(request, spark):
    """Makes frames of 1,000 rows that are equal but for their IDs."""
    shared = rs.unique_id()

    def make(partitions=2):
        frame = spark.range(1000, numPartitions=partitions).toDF("n")
        if request.param == "stamp":
            return rs.stamp(frame)
        ways = {
            "column": rs.unique_id,
            "shared column": lambda: shared,
            "sql": lambda: F.expr("unique_id()"),
        }
        return frame.withColumn("id", ways[request.param]())

    return make


def test_two_stamped_frames_share_no_id_through_a_shuffle(stamped):
    assert distinct(stamped().repartition(3).union(stamped().repartition(3))) == (2000, 2000)


def test_two_stamped_frames_share_no_id_through_the_cache(stamped):
    cached = stamped().cache()
    assert cached.count() == 1000
    assert distinct(cached.union(stamped())) == (2000, 2000)
    cached.unpersist()


def test_one_task_that_serves_several_partitions_repeats_no_id(stamped):
    assert distinct(stamped(8).coalesce(1)) == (1000, 1000)
    assert distinct(stamped(1).union(stamped(1)).coalesce(1)) == (2000, 2000)


def test_an_id_has_the_drivers_node_and_sparks_partition(stamped):
    parts = stamped(4).select("n", rs.id_parts("id").alias("p")).select("n", "p.*").collect()
    assert {(row.type, row.node, row.run) for row in parts} == {("unique", NODE, 0)}
    assert [row.partition for row in parts] == [row.n // 250 for row in parts]


def test_an_id_agrees_with_its_own_fields(stamped):
    found = (
        stamped()
        .where("id.i1 % 2 = 0")
        .select("id", "id.i1", rs.id_base64("id").alias("text"))
        .collect()
    )
    assert len(found) == 500
    for row in found:
        assert (row.i1, row.i1 % 2, row.text) == (
            row.id.i1,
            0,
            reference.id_base64(row.id.asDict()),
        )


def test_each_use_of_a_column_object_is_a_call_of_its_own(spark):
    column = rs.unique_id()
    both = spark.range(100).select(F.explode(F.array(column, column, rs.unique_id())).alias("id"))
    assert distinct(both) == (300, 300)


def test_copies_of_a_row_share_its_id_unless_they_are_stamped_after_the_union(spark):
    frame = spark.range(100).toDF("n").withColumn("id", rs.unique_id()).repartition(2, "n")
    both = frame.withColumn("side", F.lit(1)).union(frame.withColumn("side", F.lit(2)))
    assert distinct(both) == (200, 100)
    assert distinct(both.withColumn("id", rs.unique_id())) == (200, 200)


def test_select_needs_no_argument_and_no_table(spark):
    [[made]] = spark.sql("SELECT unique_id()").collect()
    assert made.base == 0x100A1B2C


def test_text_straight_from_a_generator_crosses_to_python_once(spark):
    for text in (rs.id_base64(rs.unique_id()), F.expr("id_base64(unique_id())")):
        plan = spark.range(9).select(text)._jdf.queryExecution().executedPlan().toString()
        assert plan.count("ArrowEvalPython") == 1


def test_insert_takes_a_generator_in_a_select_but_not_in_values(spark):
    spark.sql("CREATE TABLE inserted (id STRING) USING parquet")
    with pytest.raises(Exception, match="INVALID_INLINE_TABLE"):
        spark.sql("INSERT INTO inserted VALUES (id_base64(unique_id()))")
    spark.sql("INSERT INTO inserted SELECT id_base64(unique_id()) FROM range(3)")
    assert spark.table("inserted").distinct().count() == 3


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("unique_id('p')", "use the column function rowstamp.spark.unique_id"),
        ("provided_id(id, id, id)", "use the column function rowstamp.spark.provided_id"),
        ("provided_id('p', id)", "quality_provided_id"),
        ("hash_key_as(CAST(id AS STRING), id)", r"argument 1 \(profile\) must be a literal"),
        ("hash_key(id, map(1, 2))", "argument 2.*a map"),
        ("hash_key(parse_json('1'))", "VARIANT"),
    ],
)
def test_what_sql_cannot_do_is_an_error(spark, expression, message):
    with pytest.raises(Exception, match=message):
        spark.range(4, numPartitions=1).selectExpr(expression).collect()


def test_a_column_function_checks_its_literals_at_once(spark):
    with pytest.raises(ValueError, match=r"argument 1 \(prefix\) must be text"):
        rs.unique_id(F.col("p"))
    with pytest.raises(ValueError, match=r"argument 2 \(size\)"):
        rs.id_from_base64("text", -1)


def test_renaming_a_longer_id_needs_its_size(spark):
    frame = spark.range(1).select(rs.provided_id("id", "id", "id").alias("long"))
    [[renamed]] = frame.select(rs.id_prefixed("long", "p", size=3)).collect()
    assert renamed.asDict() == {"p_base": 0x4000_0003, "p_i0": 0, "p_i1": 0, "p_i2": 0}
    with pytest.raises(Exception, match="pass size="):
        frame.select(rs.id_prefixed("long", "p")).collect()


def test_workers_do_not_import_datafusion(spark):
    @F.arrow_udf("string")
    def modules(ids):
        import sys

        import pyarrow as pa

        return pa.array([" ".join(sys.modules)] * len(ids))

    [[loaded]] = spark.range(1).select(modules(rs.unique_id())).collect()
    assert {"rowstamp", "datafusion"} & set(loaded.split()) == {"rowstamp"}


def test_concurrent_jobs_share_no_id(stamped):
    def ids(frame):
        return [tuple(row.id) for row in frame.collect()]

    with ThreadPoolExecutor(4) as pool:
        assert (
            len({id for found in pool.map(ids, [stamped(1) for _ in range(4)]) for id in found})
            == 4000
        )


def test_an_unpinned_frame_has_new_ids_for_each_action_until_it_is_stored(spark, tmp_path):
    frame = (
        spark.range(100).toDF("n").select(rs.unique_id().alias("id"), rs.hash_key("n").alias("key"))
    )
    first, second = frame.collect(), frame.collect()
    assert [row.key for row in first] == [row.key for row in second]
    assert not {row.id for row in first} & {row.id for row in second}
    assert frame.alias("a").join(frame.alias("b").hint("broadcast"), "id").count() == 0
    frame.write.parquet(str(tmp_path / "stored"))
    stored = spark.read.parquet(str(tmp_path / "stored"))
    assert stored.join(stored, "id").count() == 100


@pytest.mark.parametrize("form", ["struct", "base64"])
def test_a_parent_and_its_children_from_one_stamped_frame_agree(spark, tmp_path, form):
    shuffled = spark.range(500).toDF("n").orderBy(F.rand()).repartition(3)
    orders = rs.stamp(shuffled, "order.id", form=form)
    orders.write.parquet(str(tmp_path / "parent"))
    orders.withColumn("line", F.explode(F.array(F.lit(1), F.lit(2)))).write.parquet(
        str(tmp_path / "child")
    )
    parent, child = (spark.read.parquet(str(tmp_path / name)) for name in ("parent", "child"))
    assert orders.columns == ["n", "order.id"]
    assert parent.join(child, ["order.id", "n"]).count() == 1000
    assert orders.alias("a").join(orders.alias("b"), "order.id").count() == 500


@pytest.mark.parametrize("tick", [2**32 - 1, 22 * 2**33 - 1])
def test_stamp_follows_the_layout_across_ticks_and_words(spark, home, monkeypatch, tick):
    """The positions stand in for a partition of billions of rows."""
    monkeypatch.setenv("ROWSTAMP_CLOCK", f"@{1_609_459_200_000 + tick}")
    places = [(0, 0), (0, 2**24 - 1), (5, 2**24), (2**30 - 1, 2**33 - 1)]
    monkeypatch.setattr(F, "monotonically_increasing_id", lambda: F.col("position"))
    frame = spark.createDataFrame([(part << 33 | row,) for part, row in places], "position long")

    def expected(first):
        for part, row in places:
            bits = (
                1 << 156
                | 0x0A1B2C3D4E5F << 104
                | part << 72
                | first + (row >> 24) << 31
                | row % 2**24
            )
            yield reference.id_fields(bits.to_bytes(20, "big"))

    assert [row.id.asDict() for row in rs.stamp(frame).collect()] == list(expected(tick))
    texts = [row.id for row in rs.stamp(frame, form="base64").collect()]
    assert texts == list(map(reference.id_base64, expected(tick + 512)))


def test_stamp_refuses_a_taken_name_and_a_stream(spark):
    with pytest.raises(ValueError, match="a name that no other has"):
        rs.stamp(spark.range(1), "ID")
    with pytest.raises(ValueError, match="foreachBatch"):
        rs.stamp(spark.readStream.format("rate").load())


def test_a_restarted_stream_repeats_no_id(spark, tmp_path):
    source, target, state = (str(tmp_path / name) for name in ("in", "out", "state"))
    for _ in range(2):
        spark.range(100, numPartitions=2).toDF("n").write.mode("append").parquet(source)
        stream = spark.readStream.schema("n long").option("maxFilesPerTrigger", 1).parquet(source)
        writer = stream.withColumn("id", rs.unique_id()).writeStream.trigger(availableNow=True)
        writer.start(target, format="parquet", checkpointLocation=state).awaitTermination()
    assert distinct(spark.read.parquet(target)) == (200, 200)
