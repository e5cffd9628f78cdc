"""The jar computes a call over a scan's vectors, over batches of rows, or a row at a time."""

import datetime as dt
import hashlib
import random
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import reference
from pyspark.sql import functions as F
from rowstamp import spark as rs
from rowstamp import vault

pytestmark = pytest.mark.only("jvm", "classic")

# More than the jar computes at once, and than Spark is told to put into a batch.
ROWS = 4400
BATCH_ROWS = {f"spark.sql.{kind}.columnarReaderBatchSize": "4200" for kind in ("parquet", "orc")}
OFF_HEAP = {"spark.sql.columnVector.offheap.enabled": "true"}
ROWS_ONLY = {"spark.sql.parquet.enableVectorizedReader": "false"}
PATHS = {
    "columnar": {},
    "batch": ROWS_ONLY,
    "row": {"spark.rowstamp.batch": "false"},
}


def steps(frame):
    plan = frame._jdf.queryExecution().executedPlan().toString().partition("Initial Plan")[0]
    return [word for word in plan.split() if word.startswith("Rowstamp")]


def assert_takes(path, frame):
    assert steps(frame) == {"columnar": ["RowstampColumnar"], "batch": ["Rowstamp"]}.get(path, [])


def kinds(rng):
    """Each column's type, and how to make one of its values."""

    def whole(bits):
        return rng.randrange(-(2 ** (bits - 1)), 2 ** (bits - 1)) >> rng.randrange(bits)

    def text():
        return "".join(rng.choices("aé 𝄞|", k=rng.choice([0, 1, 7, 8, 40, 200])))

    def decimal(digits):
        return lambda: Decimal(f"{rng.randrange(1 - 10**digits, 10**digits)}e-2")

    def moment(zone):
        start = dt.datetime(1980, 1, 1, tzinfo=zone)
        return lambda: start + dt.timedelta(microseconds=rng.randrange(10**15))

    def real():
        return rng.choice([-0.0, np.nan, -np.inf, *[rng.uniform(-1, 1) * 1e6] * 7])

    pair = pa.struct({"x": pa.int32(), "y": pa.string()})
    return {
        "flag": (pa.bool_(), lambda: rng.random() < 0.5),
        "tiny": (pa.int8(), lambda: whole(8)),
        "small": (pa.int16(), lambda: whole(16)),
        "medium": (pa.int32(), lambda: whole(32)),
        "large": (pa.int64(), lambda: whole(64)),
        "single": (pa.float32(), lambda: np.float32(real())),
        "real": (pa.float64(), real),
        "cents": (pa.decimal128(9, 2), decimal(9)),
        "money": (pa.decimal128(18, 2), decimal(18)),
        "wealth": (pa.decimal128(38, 2), decimal(25)),
        "text": (pa.string(), text),
        "bytes": (pa.binary(), lambda: rng.randbytes(rng.randrange(20))),
        "day": (pa.date32(), lambda: dt.date.fromordinal(rng.randrange(600_000, 800_000))),
        "instant": (pa.timestamp("us", "UTC"), moment(dt.timezone.utc)),
        "clock": (pa.timestamp("us"), moment(None)),
        "items": (pa.list_(pa.string()), lambda: [text(), None][: rng.randrange(3)]),
        "pair": (pair, lambda: {"x": rng.choice([None, whole(32)]), "y": text()}),
        "tags": (pa.map_(pa.string(), pa.int64()), lambda: reference.Map([(text(), whole(64))])),
    }


@pytest.fixture(scope="module")
def every_type(spark, tmp_path_factory):
    """The folder with the table in each format, its columns' names, and each row's keys."""
    folder, rng = tmp_path_factory.mktemp("types"), random.Random(28)
    values, arrays = {}, {"n": pa.array(range(ROWS))}
    for name, (kind, make) in kinds(rng).items():
        values[name] = rng.choices([None] * 9 + [make() for _ in range(50)], k=ROWS)
        arrays[name] = pa.array(values[name], kind)
    for name in ("dictionary", "plain"):
        pq.write_table(pa.table(arrays), folder / name, use_dictionary=name == "dictionary")
    spark.read.parquet(str(folder / "plain")).write.orc(str(folder / "orc"))
    keys = [
        (n, *map(reference.hash_key, row), reference.hash_key(*row, "constant", n + 1))
        for n, row in enumerate(zip(*values.values(), strict=True))
    ]
    return folder, list(values), keys


@pytest.mark.parametrize(
    ("path", "file", "more", "is_filtered"),
    [
        ("columnar", "dictionary", {}, False),
        ("columnar", "dictionary", OFF_HEAP, True),
        ("columnar", "plain", {}, True),
        ("columnar", "plain", OFF_HEAP, False),
        ("columnar", "orc", {}, True),
        ("batch", "plain", {}, False),
        ("row", "plain", {}, False),
    ],
)
def test_each_path_gives_every_type_its_key(
    spark, settings, every_type, path, file, more, is_filtered
):
    folder, names, keys = every_type
    settings(BATCH_ROWS | PATHS[path] | more)
    table = spark.read.load(str(folder / file), "orc" if file == "orc" else "parquet")
    frame = (table.where("n % 11 > 0") if is_filtered else table).selectExpr(
        "n",
        *(f"hash_key({name})" for name in names),
        f"hash_key({', '.join(names)}, 'constant', n + 1)",
    )
    assert list(map(tuple, frame.collect())) == [
        row for row in keys if row[0] % 11 or not is_filtered
    ]
    assert_takes(path, frame)


def test_keys_are_written_into_rows_whose_other_columns_stay_as_they_were(
    spark, settings, every_type
):
    folder, names, keys = every_type
    settings(ROWS_ONLY)
    table = spark.read.parquet(str(folder / "plain"))
    # The keys lie on both sides of field 64, where a row's second word of NULLs starts.
    first = [f"nullif(n % 50, {at}) AS first_{at}" for at in range(50)]
    pairs = [one for name in names for one in (f"hash_key({name}) AS key_{name}", name)]
    whole = f"hash_key({', '.join(names)}, 'constant', n + 1) AS key"
    frame = table.selectExpr("n", *first, *pairs, whole).sortWithinPartitions("n")
    others, added = table.selectExpr("n", *first, *names), [f"key_{name}" for name in names]
    for row, before, expected in zip(frame.collect(), others.collect(), keys, strict=True):
        found = row.asDict()
        assert (row.n, *map(found.pop, [*added, "key"])) == expected
        assert repr(found) == repr(before.asDict())
    plan = frame._jdf.queryExecution().executedPlan().toString().splitlines()
    assert [line.split()[1] for line in plan[:2]] == ["Sort", "Rowstamp"]


@pytest.fixture
def stored(spark, tmp_path):
    """Gives a frame that reads these columns from Parquet. They are SQL, over `id`."""

    def store(rows, *columns):
        spark.range(rows, numPartitions=1).selectExpr(*columns).write.parquet(str(tmp_path / "t"))
        return spark.read.parquet(str(tmp_path / "t"))

    return store


@pytest.mark.parametrize("path", PATHS)
def test_each_path_gives_every_kind_of_result(settings, stored, path):
    settings(PATHS[path])
    frame = stored(70, "id", "nullif(id, 3) AS n", "string(unhex('FF')) AS raw").selectExpr(
        "key_hex(hash_key(hash_key(id), n))",
        "key_int64(hash_key(n))",
        "key_id(hash_key(n))",
        "id_equal(provided_id(id), provided_id(id % 2))",
        "length(base62(n))",
        "id_parts(provided_id(id)).type",
        "id_parts(provided_id(id)).row",
        "key_hex(hash_key(raw))",
    )
    for id, row in enumerate(frame.collect()):
        n = None if id == 3 else id
        key = reference.hash_key(n)
        assert tuple(row) == (
            reference.hash_key(reference.hash_key(id), n).hex(),
            reference.key_int64(key),
            tuple(reference.key_id(key).values()),
            id < 2,
            None if n is None else 1 + (n >= 62),
            "provided",
            None,
            hashlib.md5(b"1:\xff").hexdigest(),
        )
    assert id == 69


@pytest.mark.parametrize("path", ["columnar", "batch"])
def test_all_the_keys_of_add_keys_take_one_step(settings, stored, path):
    settings(PATHS[path])
    keyed = vault.add_keys(
        stored(9, "nullif(id, 0) AS a", "string(id) AS b", "id * 2 AS c"),
        hubs={"a_hk": "a", "b_hk": "b"},
        links={"link_hk": ["a_hk", "b_hk"]},
        diffs={"diff": ["b", "c"]},
        null_key="ghost",
        form="hex",
    )
    assert [row[3:] for row in keyed.collect()] == [
        (
            (reference.hash_key(n) if n else bytes(16)).hex(),
            reference.hash_key(str(n)).hex(),
            reference.hash_key(n or None, str(n)).hex(),
            reference.hash_diff({"b": str(n), "c": n * 2}).hex(),
        )
        for n in range(9)
    ]
    assert_takes(path, keyed)


def test_a_null_in_an_array_or_a_map_stays_one_in_a_key_and_a_filter(stored):
    items = "array(id, nullif(id, 1))"
    tags = "map('a', nullif(id, 1))"
    table = stored(3, "id", f"{items} AS items", f"{tags} AS tags", f"struct({items} AS xs, id) s")
    kept = [reference.hash_key(one) for one in ([0, 0], [1], [2, 2])]
    for call, keys in {
        "filter(items, x -> x IS NOT NULL)": kept,
        "filter(s.xs, x -> x IS NOT NULL)": kept,
        "size(map_filter(tags, (k, v) -> v IS NULL))": list(map(reference.hash_key, [0, 1, 0])),
    }.items():
        assert [row[0] for row in table.selectExpr(f"hash_key({call})").collect()] == keys
    for test in (
        "exists(items, x -> x IS NULL)",
        "size(map_filter(tags, (k, v) -> v IS NULL)) > 0",
    ):
        [row] = table.where(test).select(rs.hash_key("id")).collect()
        assert row[0] == reference.hash_key(1)
    fields = table.where("s.id + 1 = 2").selectExpr("hash_key(s.xs, s.id + 1)")
    assert [row[0] for row in fields.collect()] == [reference.hash_key([1, None], 2)]
    assert_takes("columnar", fields)


def test_a_key_on_a_joins_small_side_leaves_partitions_pruned(spark, settings, stored, tmp_path):
    settings(ROWS_ONLY)
    spark.range(8).selectExpr("id AS n", "id % 4 AS p").write.partitionBy("p").parquet(
        folder := str(tmp_path / "facts")
    )
    small = stored(4, "id AS p", "string(id) AS text").where("text = '2'")
    frame = spark.read.parquet(folder).join(
        F.broadcast(small.select("*", rs.hash_key("text"))), "p"
    )
    assert sorted(row.n for row in frame.collect()) == [2, 6]
    plan = frame._jdf.queryExecution().executedPlan().toString()
    assert ("dynamicpruning#" in plan, "dynamicpruningexpression(true)" in plan) == (True, False)


def test_rows_that_are_read_ahead_are_an_error_only_if_the_query_gets_to_them(settings, stored):
    settings(ROWS_ONLY | {"spark.sql.ansi.enabled": "true"})
    table = stored(20, "if(id = 12, 'x', string(id)) AS text")
    for frame in (
        table.selectExpr("hash_key(int(text))"),
        table.where("int(text) >= 0").select(rs.hash_key("text")),
    ):
        assert [row[0] for row in frame.take(12)] == list(map(reference.hash_key, range(12)))
        assert_takes("batch", frame)
        with pytest.raises(Exception, match="CAST_INVALID_INPUT"):
            frame.collect()


def test_a_scans_row_is_an_error_only_if_the_query_gets_to_it(settings, stored):
    settings({"spark.sql.ansi.enabled": "true"})
    table = stored(100, "id", "if(id = 50, 'x', string(id)) AS text")
    for call in ("base62(49 - id)", "base62(int(text))"):
        assert len(table.where("id % 100 < 50").selectExpr(call).collect()) == 50
        assert len(table.selectExpr(call).take(50)) == 50
    with pytest.raises(Exception, match=r"base62.*-1"):
        table.selectExpr("base62(49 - id)").collect()
    wrong = table.where("int(text) >= 0").select(rs.hash_key("id"))
    assert len(wrong.take(50)) == 50
    with pytest.raises(Exception, match="CAST_INVALID_INPUT"):
        wrong.collect()
    # The first part is NULL for the wrong row, and Spark's own filter stops there.
    spared = table.where("nullif(id, 50) + 1 > 0 AND int(text) < 60").select(rs.hash_key("id"))
    assert [row[0] for row in spared.collect()] == [
        reference.hash_key(n) for n in range(60) if n != 50
    ]
    assert_takes("columnar", spared)


def test_a_filter_and_an_argument_may_have_subqueries(spark, stored):
    stored(20, "id").createOrReplaceTempView("twenty")
    most = "(SELECT max(id) FROM range(4))"
    frame = spark.sql(f"SELECT hash_key(id + {most}) FROM twenty WHERE id % 10 = {most}")
    assert [row[0] for row in frame.collect()] == [reference.hash_key(6), reference.hash_key(16)]
    assert_takes("columnar", frame)


def test_a_dictionary_of_long_values_is_given_in_smaller_lots(spark, tmp_path):
    texts = ["x"] * 20 + ["y" * 300_000] * 60
    pq.write_table(pa.table({"text": texts}), tmp_path / "t")
    found = spark.read.parquet(str(tmp_path / "t")).select(rs.hash_key("text")).collect()
    assert [row[0] for row in found] == list(map(reference.hash_key, texts))


@pytest.mark.parametrize("more", [{}, OFF_HEAP])
def test_a_keys_column_keeps_its_values_as_dictionaries_change(spark, settings, tmp_path, more):
    """Each row group has its own dictionary, with more values than the jar keeps decoded."""
    settings(more)
    rng = random.Random(28)
    words = [None, "", *(f"{n:é<{rng.choice([0, 15, 16, 17, 40])}}" for n in range(3000))]
    texts = [rng.choice(rng.choice([words, words[:30]])) for _ in range(20_000)]
    raws = [None if text is None else text.encode() for text in reversed(texts)]
    table = pa.table({"n": range(len(texts)), "text": texts, "raw": raws})
    pq.write_table(table, tmp_path / "t", row_group_size=9000)
    rows = spark.read.parquet(str(tmp_path / "t")).where("n % 9 > 0" if more else "true")
    frame = rows.select("*", rs.hash_key("text", "raw"))
    assert list(map(tuple, frame.collect())) == [
        (n, text, raw, reference.hash_key(text, raw))
        for n, (text, raw) in enumerate(zip(texts, raws, strict=True))
        if n % 9 or not more
    ]
    assert_takes("columnar", frame)


def test_wide_rows_are_not_written_twice_for_one_key(spark):
    rows = spark.range(3).selectExpr(*(f"id + {n} AS c{n}" for n in range(16))).repartition(1)
    keyed = rows.select("*", rs.hash_key("c0"))
    assert_takes("batch", keyed.repartition(2))
    stamped = rows.select("*", rs.hash_key("c0"), rs.unique_id()).repartition(2, "c0")
    assert len({row[-1] for row in stamped.collect()}) == 3
    # A third stage of generated code would write each row again.
    assert "*(3)" not in stamped._jdf.queryExecution().executedPlan().toString()
    assert_takes("batch", stamped)
    assert_takes("row", keyed.crossJoin(spark.range(2)))
    assert_takes("row", rows.select("*", F.hex(rs.hash_key("c0"))).repartition(2))
    assert_takes("batch", rows.select("c1", F.hex(rs.hash_key("c0"))))
    assert_takes("batch", rows.select("*", F.hex(rs.hash_key(*rows.columns))))


def test_equal_plans_over_rows_share_one_shuffle(spark):
    def keyed():
        rows = spark.range(3).selectExpr("id", "id + 1 AS n").coalesce(1)
        return rows.select("*", rs.hash_key("n")).repartition(2)

    both = keyed().union(keyed())
    assert sorted(both.collect()) == sorted(
        [(n, n + 1, reference.hash_key(n + 1)) for n in range(3)] * 2
    )
    plan = both._jdf.queryExecution().executedPlan()
    assert "ReusedExchange" in plan.toString()
    assert "Rowstamp" in plan.canonicalized().toString()


def test_results_of_any_size_are_written_into_rows(spark):
    """Most are longer than any before, and so do not fit the room that their row was given."""
    text = "if(id % 7 = 3, NULL, repeat('x', int(id * id % 9001))) AS text"
    rows = spark.range(400, numPartitions=1).selectExpr("id", text).repartition(1)
    frame = rows.selectExpr("key_hex(binary(text))", "text", "provided_id(id, 5)", "id").sort("id")
    texts = [None if n % 7 == 3 else "x" * (n * n % 9001) for n in range(400)]
    assert [(row[0], row[1], row[2][1:], row[3]) for row in frame.collect()] == [
        (text and text.encode().hex(), text, (n, 5), n) for n, text in enumerate(texts)
    ]
    assert_takes("batch", frame)


def test_keys_that_are_used_twice_are_not_computed_ever_more_often(spark, settings):
    """If each computed all the earlier ones again, the last of these would take 2^40 digests."""
    settings(PATHS["row"] | {"spark.sql.codegen.wholeStage": "false"})
    keys = [rs.hash_key(F.col("id") + n) for n in range(40)]
    [row] = spark.range(1).select(*keys, *map(rs.key_hex, keys)).collect()
    expected = [reference.hash_key(n) for n in range(40)]
    assert list(row) == expected + [key.hex() for key in expected]


def test_a_call_that_cuts_an_id_is_refused_among_other_calls(stored):
    ids = stored(3, "provided_id(id, 1) AS a", "provided_id(id, 2) AS b")
    with pytest.raises(Exception, match="key_int64"):
        ids.selectExpr("id_bytes(a)", "id_bytes(b)", "key_int64(id_bytes(a))").collect()
