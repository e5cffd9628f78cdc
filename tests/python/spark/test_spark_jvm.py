"""What holds only on the route through the jar, where the functions are Spark's own expressions."""

import contextlib
import datetime as dt
import gc
import hashlib
import io
import random
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
import reference
import rowstamp
from pyspark.errors import AnalysisException
from pyspark.sql import functions as F
from rowstamp import spark as rs

pytestmark = pytest.mark.only("jvm")

IS_3 = pyspark.__version__.startswith("3.")


def plan_of(frame, mode="extended"):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        frame.explain(mode)
    return printed.getvalue()


def test_qualitys_calls_run_as_written(spark):
    frame = spark.sql(
        "SELECT unique_id('p') AS u, rng_id('p') AS r, field_based_id('a', 'MD5', x, y) AS a, "
        "field_based_id('b', 'MD5', x || y) AS b, provided_id(1, 2, 3) AS long "
        "FROM VALUES ('ab', 'c') AS t (x, y)"
    )
    types = dict(frame.dtypes)
    assert types["u"] == types["r"] == "struct<p_base:int,p_i0:bigint,p_i1:bigint>"
    assert types["long"] == "struct<base:int,i0:bigint,i1:bigint,i2:bigint>"
    flat = frame.select("u.*", "a.*", "b.*", rs.id_prefixed("long", "q").alias("renamed"))
    [row] = flat.selectExpr(
        "id_equal('a', 'b')", "id_equal('a', 'p')", "id_base64(a_base, a_i0, a_i1)", "renamed.q_i2"
    ).collect()
    assert tuple(row) == (True, False, "AAAAApABUJg80k+w1pY/fSjhf3I=", 3)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("id_base64(id)", r'argument 1 \(column "id"\) must be an ID struct'),
        ("hash_key()", r"argument 1 \(column\) is missing"),
        ("uuid_v4(1)", "argument 1 is one too many"),
        ("unique_id(string(id))", r"argument 1 \(prefix\) must be a literal, not a column"),
        ("unique_id(uuid())", "must be a literal"),
        ("base62(1, int(count(1)))", "must be a literal"),
        ("transform(array(1), width -> base62(1, width))", "must be a literal"),
        ("base62(id, 1.5)", r"must be a whole number from 1 to 64, but it is of type decimal"),
        ("base62(id, DATE '1970-01-05')", "but it is of type date"),
        ("hash_key_as('nope', id)", "is not a profile"),
        ("hash_key(map(1, 2)).x", "a map|Can't extract"),
        ("hash_key(INTERVAL 1 MONTH)", "Spark's INTERVAL MONTH has no key text"),
        ("hash_key(make_interval(1))", "Spark's INTERVAL has no key text"),
        *[("hash_key(array(parse_json('1')))", "VARIANT")] * (not IS_3),
    ],
)
def test_a_wrong_call_fails_at_analysis(spark, expression, message):
    with pytest.raises(AnalysisException, match=message):
        _ = spark.sql(f"SELECT {expression} FROM range(1)").schema


def test_a_wrong_column_of_a_column_function_fails_at_analysis(spark):
    with pytest.raises(AnalysisException, match=r'argument 1 \(column "id"\) must be text'):
        _ = spark.range(1).select(rs.id_from_base64("id")).schema


def test_a_late_constant_cannot_change_the_type(spark):
    with pytest.raises(Exception, match="write them as plain literals"):
        spark.sql("SELECT unique_id((SELECT max('p') FROM range(1))) FROM range(1)").collect()


def test_describe_function_helps(spark):
    text = "\n".join(row[0] for row in spark.sql("DESCRIBE FUNCTION EXTENDED base62").collect())
    for part in ("base62(number, [width])", "* width - Pads", "> SELECT base62(125, 6);", "000021"):
        assert part in text


def test_plans_show_the_functions_names_and_no_python(spark):
    frame = spark.range(9).select(rs.hash_key("id"), F.expr("id_base64(unique_id())"))
    physical = plan_of(frame, "simple")
    assert "hash_key(id#" in physical
    assert "id_base64(unique_id())" in physical
    assert "Python" not in physical


def test_constant_keys_fold_into_literals_that_a_scan_takes(spark, tmp_path):
    keyed = spark.range(5).selectExpr("hash_key('c' || id) AS hk", "provided_id(id, 2) AS id")
    keyed.write.parquet(str(tmp_path / "keyed"))
    stored = spark.read.parquet(str(tmp_path / "keyed"))
    for condition in ("hk = hash_key('c1')", "id = id_from_base64('QAAAAgAAAAAAAAABAAAAAAAAAAI=')"):
        found = stored.where(condition)
        assert [row.hk for row in found.collect()] == [reference.hash_key("c1")]
        assert condition.split()[2].partition("(")[0] not in plan_of(found, "simple")
    assert "EqualTo(hk," in plan_of(stored.where(F.col("hk") == rs.hash_key(F.lit("c1"))))


def test_functions_work_inside_lambdas(spark):
    [row] = (
        spark.range(1)
        .select(
            F.expr("transform(array('a', NULL), x -> hash_key(x, id))"),
            F.transform(F.array("id"), lambda x: rs.hash_key(x)),
            F.expr("size(array_distinct(transform(sequence(1, 50), x -> id_base64(unique_id()))))"),
        )
        .collect()
    )
    keys = [reference.hash_key("a", 0), reference.hash_key(None, 0)]
    assert tuple(row) == (keys, [reference.hash_key(0)], 50)


def outcome(spark, statement):
    try:
        spark.sql(statement).collect()
    except AnalysisException as error:
        return str(error).partition("]")[0]
    return "allowed"


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO places VALUES ({0}), ({0})",
        "SELECT * FROM VALUES ({0})",
        "SELECT max({0}) FROM range(3)",
        "SELECT {0} AS x, count(*) FROM range(3) GROUP BY x",
        "SELECT id FROM range(3) WHERE {0} > '' ORDER BY {0}",
        "SELECT rank() OVER (ORDER BY {0}) FROM range(3)",
        "SELECT * FROM range(3) a JOIN range(3) b ON {0} > ''",
        "SELECT explode(array({0}, {0}))",
        "SELECT (SELECT max({0}) FROM range(2) b WHERE b.id = a.id) FROM range(3) a",
        "SELECT CASE WHEN id = 0 THEN {0} END, if(id = 1, {0}, '') FROM range(3)",
    ],
)
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("id_base64(unique_id())", "uuid()"), ("key_hex(hash_key('a'))", "md5('a')")],
)
def test_ours_are_allowed_wherever_sparks_own_are(spark, statement, ours, theirs):
    spark.sql("CREATE TABLE IF NOT EXISTS places (x STRING) USING parquet")
    found, expected = (outcome(spark, statement.format(call)) for call in (ours, theirs))
    assert found == expected


def test_values_that_spark_keeps_do_not_change(spark):
    frame = spark.range(5000, numPartitions=1).select(
        rs.unique_id().alias("id"), rs.ulid().alias("text"), rs.field_id("id").alias("key")
    )
    [row] = frame.select(*(F.size(F.collect_set(name)) for name in frame.columns)).collect()
    assert tuple(row) == (5000,) * 3


@pytest.mark.parametrize("made", ["unique_id()", "id_base64(unique_id())"])
def test_ids_that_spark_keeps_outlive_the_lot_that_they_were_made_in(spark, made):
    count = 60_000
    ids = spark.range(0, count, 1, 1).selectExpr("id", f"{made} AS made")
    everything = ids.selectExpr("collect_list(made)").first()[0]
    in_lambda = spark.sql(f"SELECT transform(sequence(1, {count}), x -> {made})").first()[0]
    assert len(set(everything)) == len(set(in_lambda)) == count
    # Both have one place in a lot of 4,096. Such aggregates hold a value from row to row.
    one, other = (f"first(IF(id = {row}, made, NULL), true)" for row in (50_000, 50_000 + 4096))
    assert len(set(ids.selectExpr(one, other).first()) - {None}) == 2


def test_results_equal_sparks_own_rows_byte_for_byte(spark):
    """Spark groups by a row's bytes, so padding and negative integers must be as it writes them."""
    frame = spark.range(1).selectExpr(
        "explode(array(id_raw_type(named_struct('base', -1, 'i0', id, 'i1', -1L)), "
        "named_struct('base', -1, 'i0', id, 'i1', -1L))) AS id"
    )
    assert frame.distinct().count() == 1


@pytest.mark.parametrize("batch", ["true", "false"])
def test_long_values_wide_rows_and_bytes_that_are_no_text_get_their_keys(spark, settings, batch):
    settings({"spark.rowstamp.batch": batch})
    frame = spark.range(4, numPartitions=1).selectExpr(
        "hash_key(repeat('x', int(pow(100, id)))) AS long",
        f"hash_key({', '.join(f'nullif({n} % 4, id)' for n in range(300))}) AS wide",
        "hash_key(CAST(X'FF' AS STRING), id) = "
        "unhex(md5(concat(X'313AFF313A', binary(string(id))))) AS raw",
        "hash_key(array(CAST(X'FF' AS STRING)), id) IS NOT NULL AS nested",
    )
    for id, row in enumerate(frame.collect()):
        wide = reference.hash_key(*(None if n % 4 == id else n % 4 for n in range(300)))
        assert tuple(row) == (reference.hash_key("x" * 100**id), wide, True, True)


PROFILES = [
    "default:trim:upper:sha256",
    "dbt_utils",
    "dbt_utils:postgres",
    "automate_dv",
    "automate_dv:postgres:sha1",
    "datavault4dbt_v1",
    "datavault4dbt_v2:postgres",
]


@pytest.mark.parametrize("profile", PROFILES)
def test_a_row_at_a_time_gives_the_keys_of_a_batch(spark, settings, profile):
    settings({"spark.rowstamp.batch": "false"})
    rng = random.Random(profile)
    start = dt.datetime(2020, 1, 1, tzinfo=dt.timezone.utc)
    makers = {
        "text": lambda: "".join(rng.choices(' aé"|^-', k=rng.choice([0, 1, 5, 40, 70]))),
        "number": lambda: rng.randint(-(2**63), 2**63 - 1) >> rng.randrange(64),
        "flag": lambda: rng.random() < 0.5,
        "real": lambda: rng.uniform(-1, 1) * 10 ** rng.randrange(-6, 12),
        "money": lambda: Decimal(rng.randint(-(10**25), 10**25) // 10 ** rng.randrange(25)).scaleb(
            -4
        ),
        "day": lambda: dt.date.fromordinal(rng.randrange(600_000, 800_000)),
        "at": lambda: (
            start + dt.timedelta(microseconds=rng.randrange(10**9) * rng.choice([1, 10**6]))
        ),
    }
    table = pa.table(
        {
            name: [None] + [rng.choice([None, make(), make()]) for _ in range(200)]
            for name, make in makers.items()
        }
    )
    names, diffs = table.column_names, not profile.startswith("dbt_utils")
    ours = [rs.hash_key_as(profile, *names), rs.hash_key_as(profile, "text")]
    expected = [rowstamp.hash_key_as(profile, *one) for one in (table.columns, [table["text"]])]
    if diffs:
        ours.append(rs.hash_diff_as(profile, *names))
        expected.append(rowstamp.hash_diff_as(profile, table))
    found = spark.createDataFrame(table).select(*ours).toArrow().columns
    assert [keys.to_pylist() for keys in found] == [keys.to_pylist() for keys in expected]


@pytest.mark.only("classic")
def test_a_plan_can_be_copied_and_written_as_json(spark):
    frame = spark.range(1).select(rs.hash_key("id"), rs.unique_id())
    plan = frame._jdf.queryExecution().analyzed()
    assert "rowstamp.spark.Generator" in plan.toJSON()
    first = plan.expressions().head()
    assert first.clone().semanticEquals(first)


def test_a_projection_computes_batches_and_a_filter_single_rows(spark, settings):
    frame = spark.range(5000, numPartitions=2).select(
        rs.key_hex(rs.hash_key("id")),
        rs.hash_key(rs.base62(F.col("id") + 1), F.lit("x")).alias("nested"),
        rs.id_parts(rs.provided_id("id"))["type"],
        rs.uuid_to_text(rs.id_bytes(rs.provided_id("id", "id"))),
        F.spark_partition_id(),
        "id",
    )
    assert plan_of(frame, "simple").count("Rowstamp") == 1
    batched = frame.collect()
    assert [row[0] for row in batched] == [reference.hash_key(n).hex() for n in range(5000)]
    assert {tuple(row[2:5]) for row in batched} == {("provided", None, 0), ("provided", None, 1)}
    settings({"spark.rowstamp.batch": "false"})
    by_row = frame.select("*")
    assert "Rowstamp" not in plan_of(by_row, "simple")
    assert by_row.collect() == batched


def test_a_call_is_not_given_the_rows_that_a_condition_spares_it(spark):
    frame = spark.range(-2, 2).selectExpr(
        "CASE WHEN id >= 0 THEN base62(id) END", "id < 0 OR base62(id) = '1'", "hash_key(id)"
    )
    assert [row[:2] for row in frame.collect()] == [
        (None, True),
        (None, True),
        ("0", False),
        ("1", True),
    ]
    assert spark.range(-2, 2).where("id >= 0").select(rs.base62("id")).count() == 2


def test_each_row_keeps_its_input_file(spark, tmp_path):
    spark.range(40).withColumn("part", F.col("id") % 8).write.partitionBy("part").parquet(
        str(tmp_path / "t")
    )
    keyed = spark.read.parquet(str(tmp_path / "t")).withColumn("key", rs.hash_key("id"))
    found = keyed.withColumn("r", F.rand()).where("r < 2").withColumn("file", F.input_file_name())
    rows = found.collect()
    assert [f"part={row.part}/" in row.file for row in rows] == [True] * 40


@pytest.mark.only("classic")
def test_batches_keep_shuffles_and_caches_reusable(spark):
    def keyed():
        return spark.range(100).repartition(2, "id").select("id", rs.hash_key("id").alias("key"))

    assert plan_of(keyed().groupBy("id").agg(F.max("key")), "simple").count("Exchange") == 1
    cached = keyed().cache()
    assert "InMemoryTableScan" in plan_of(keyed(), "simple")
    twice = cached.where("id < 50").select(rs.hash_key(rs.key_hex("key"), "id")).distinct()
    assert len(twice.collect()) == 50
    cached.unpersist()
    both = keyed().repartition(3, "key").union(keyed().repartition(3, "key"))
    assert len(both.collect()) == 200
    assert "ReusedExchange" in plan_of(both, "simple")


@pytest.mark.parametrize("condition", ["true", "n % 7 = 0", "n % 1500 < 2"])
def test_stamps_text_is_that_of_its_rows_whichever_are_left(spark, condition):
    stamped = rs.stamp(spark.range(9000, numPartitions=3).toDF("n"), form="base64").where(condition)
    found = stamped.select("n", rs.id_parts(rs.id_from_base64("id")).alias("p")).collect()
    assert found
    assert [(row.p.partition, row.p.row) for row in found] == [divmod(row.n, 3000) for row in found]


@pytest.mark.only("classic")
def test_a_frames_rdd_has_the_jar_too(spark):
    frame = rs.stamp(spark.range(3).toDF("n"), form="base64").select(rs.hash_key("n"), "id")
    assert [row[0] for row in frame.rdd.collect()] == [reference.hash_key(n) for n in range(3)]


def test_a_pin_keeps_rows_of_any_size_and_its_frames_partitioning(spark, settings):
    settings({"spark.sql.adaptive.enabled": "false"})
    frame = spark.range(7).selectExpr("id AS n", "repeat('x', int(pow(10, id))) AS text")
    stamped = rs.stamp(frame.repartition(20, "n"))
    assert {row.n: len(row.text) for row in stamped.collect()} == {n: 10**n for n in range(7)}
    assert "Exchange" not in plan_of(stamped.groupBy("n").count(), "simple")


@pytest.mark.parametrize("rows", [2, 3, 100])
def test_stored_ids_that_start_alike_are_not_cut_down_to_one_key(spark, tmp_path, rows):
    ids = pa.table({"id": rowstamp.unique_id(rows, form="varbinary")})
    pq.write_table(ids, file := tmp_path / "ids.parquet")
    scan = spark.read.parquet(str(file))
    for frame in (scan, scan.sortWithinPartitions("id")):
        with pytest.raises(Exception, match="start with the same 8 bytes"):
            frame.select(rs.key_int64("id")).collect()
    assert len({*scan.select(rs.key_int64(rs.hash_key("id"))).collect()}) == rows


def test_a_wrong_row_past_a_limit_is_no_error(spark):
    frame = spark.range(9, numPartitions=1).selectExpr("base62(3 - id)", "base62(id)")
    assert [tuple(row) for row in frame.limit(2).collect()] == [("3", "0"), ("2", "1")]


def test_a_positional_argument_after_a_named_one_is_refused(spark):
    with pytest.raises(Exception, match="give named arguments after the others"):
        spark.sql("SELECT base62(width => 4, 5)").collect()


@pytest.mark.parametrize("is_batched", ["true", "false"])
def test_a_string_that_is_not_utf_8_has_the_key_of_its_bytes(spark, settings, is_batched):
    settings({"spark.rowstamp.batch": is_batched})
    # In a batch's buffer, the second and the third would make one whole character.
    values = [b"plain", b"a\xc3", b"\xa9b", None, b" \xff ", "é".encode()]
    rows = spark.createDataFrame(list(enumerate(values)), "n int, bytes binary").coalesce(1)
    found = rows.selectExpr("n", "string(bytes) AS s").selectExpr(
        "hash_key(s)",
        "hash_key_as('default:trim:upper', s)",
        "hash_key(array(s))",
        "hash_key(named_struct('a', s))",
        "row_diff(named_struct('a', s))",
        "hash_key(map('k', s))",
        "id_from_base64(s)",
    )

    def piece(text):
        return b"~" if text is None else b"%d:%s" % (len(text), text)

    def expected(text):
        messages = [
            piece(text),
            piece(text and text.strip().upper()),
            piece(piece(text)),
            piece(piece(text)),
            b"" if text is None else piece(b"a") + piece(text),
            piece(piece(b"k") + piece(text)),
        ]
        return (*(hashlib.md5(message).digest() for message in messages), None)

    assert list(map(tuple, found.collect())) == list(map(expected, values))


@pytest.mark.only("classic")
def test_the_jar_lets_go_of_a_placement_that_its_session_no_longer_has(spark, tmp_path):
    session, jvm = spark.newSession(), spark._jvm
    registry = session._jsparkSession.sessionState().functionRegistry()

    def builder():
        names = registry.listFunction()
        names = map(names.apply, range(names.size()))
        name = next(one for one in names if one.funcName() == "sequence_id")
        return jvm.java.lang.ref.WeakReference(registry.lookupFunctionBuilder(name).get())

    rs.register_all(session, store=(tmp_path / "first").as_uri())
    first = builder()
    rs.register_all(session, store=(tmp_path / "second").as_uri())
    second = builder()
    # Py4J tells the JVM from another thread what Python has dropped.
    for _ in range(50):
        gc.collect()
        jvm.System.gc()
        if first.get() is None:
            break
        time.sleep(0.2)
    assert first.get() is None
    assert second.get() is not None


def assign_strategies(session, *strategies):
    given = session._jvm.PythonUtils.toSeq(list(strategies))
    getattr(session._jsparkSession.experimental(), "extraStrategies_$eq")(given)


@pytest.mark.only("classic")
def test_spark_is_told_of_a_generator_whatever_becomes_of_the_extra_strategies(spark):
    session = spark.newSession()
    with ThreadPoolExecutor(1) as pool:
        frame = pool.submit(session.range(3).select, rs.unique_id()).result()
    assign_strategies(session)
    assert "Indeterminate" in plan_of(frame, "simple")
    assert len(set(frame.collect())) == 3


@pytest.mark.only("classic")
def test_a_generator_refuses_a_plan_that_does_not_tell_spark_of_it(spark):
    session = spark.newSession()
    rows = session.range(3).toDF("n")
    assign_strategies(session, session._jsparkSession.sessionState().planner().BasicOperators())
    with pytest.raises(Exception, match=r"unique_id: this plan has no Indeterminate.*stamp\(df\)"):
        rows.select(rs.id_base64(rs.unique_id())).collect()
    assert len({row.id for row in rs.stamp(rows, form="base64").collect()}) == 3
