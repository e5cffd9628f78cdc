"""`assign`, `scd2` and `lookup` at their edges."""

import datetime as dt
import subprocess
import sys
import uuid

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
import rowstamp
import rowstamp.duckdb
from rowstamp import ArgumentError, DataError, keys, vault

ODD = ['a "b".`c`', "Select; --", "^.*$"]


def history(*versions):
    """Of the one customer `c`. A version is its city, key, start, end and last sighting."""
    names = ["city", "key", "valid_from", "valid_to", "last_seen"]
    rows = [dict(zip(names, one, strict=True)) for one in versions]
    rows = [{"c": 1, "diff": reference.hash_diff({"city": row["city"]})} | row for row in rows]
    types = dict.fromkeys(["c", *names], pa.int64()) | {"city": pa.string(), "diff": pa.binary()}
    return pa.Table.from_pylist(rows, pa.schema(types))


def changes(kind, sequence, stored, *rows, **options):
    cities, times = zip(*rows, strict=True)
    data = kind(c=[1] * len(rows), city=cities, at=pa.array(times, pa.int64()))
    found = keys.scd2(data, "c", at="at", sequence=sequence, existing=kind(stored), **options)
    return sorted((one[1:-1] for one in kind.tuples(found)), key=lambda one: one[2])


def test_assigned_keys_are_pinned_and_any_name_is_a_name(kind, sequence):
    data = kind(**{ODD[0]: ["x", "y", "x"], ODD[1]: [1, 2, 3]})
    existing = kind(**{ODD[0]: ["y", "y", "z"], ODD[2]: pa.array([7, 7, 40], pa.int32())})
    keyed = keys.assign(data, ODD[0], sequence=sequence, existing=existing, name=ODD[2])
    assert list(kind.rows(keyed)[0]) == ODD
    assert kind.tuples(keyed) == kind.tuples(keyed) == [("x", 1, 41), ("x", 3, 41), ("y", 2, 7)]


def test_new_keys_follow_the_sequences_step_and_are_never_given_twice(quick_kind, sequence):
    rowstamp.create_sequence(sequence, step=10, offset=3)
    existing = quick_kind(code=["z"], key=[95])
    found = [
        keys.assign(quick_kind(code=["a", "b"]), "code", sequence=sequence, existing=existing)
        for _ in "12"
    ]
    assert sorted(key for one in found for _, key in quick_kind.tuples(one)) == [103, 113, 123, 133]


def test_two_processes_that_share_a_store_never_give_one_number(home):
    script = """
import pyarrow as pa, rowstamp
for _ in range(30):
    print(*rowstamp.keys.assign(pa.table({"n": range(5)}), "n", sequence="s")["key"].to_pylist())
"""
    command = [sys.executable, "-c", script]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert len({word for one in both for word in one.communicate()[0].split()}) == 300


def test_a_dimension_that_cannot_be_trusted_is_refused(quick_kind, sequence):
    def assign(**existing):
        return keys.assign(
            quick_kind(code=["7"]), "code", sequence=sequence, existing=quick_kind(**existing)
        )

    with pytest.raises(DataError, match="several keys to one business key, as for code='7'"):
        assign(code=["7", "7"], key=[1, 2])
    with pytest.raises(DataError, match="NULL key, as for code='7'"):
        assign(code=["7", "8"], key=[None, 2])
    with pytest.raises(ArgumentError, match="'code' is text, but 'code' in existing is an integer"):
        assign(code=[7], key=[1])
    with pytest.raises(ArgumentError, match="'key' in existing is text"):
        assign(code=["7"], key=["1"])
    with pytest.raises(ArgumentError, match="in existing, no column is named 'key'"):
        assign(code=["7"], id=[1])
    # Only the business keys that are needed count.
    assert quick_kind.tuples(assign(code=["8", "8"], key=[1, 2])) == [("7", 3)]


def test_empty_frames_give_empty_frames(kind, sequence):
    stored = history(("Oslo", 1, 1, None, 1))
    data = pa.table({"c": [1], "city": ["Oslo"], "at": [1]})
    none, options = kind(data[:0]), {"sequence": sequence, "existing": kind(stored)}
    assert kind.rows(keys.assign(none, "c", **options)) == []
    assert kind.rows(keys.scd2(none, "c", at="at", **options)) == []
    assert kind.rows(keys.lookup(none, kind(stored), "c", as_of="at")) == []
    assert changes(kind, sequence, stored[:0], ("Oslo", 1)) == [("Oslo", 2, 1, None, 1)]


def test_a_late_row_splits_a_version(quick_kind, sequence):
    found = changes(quick_kind, sequence, history(("A", 5, 1, None, 3)), ("B", 2))
    assert [(one[0], *one[2:]) for one in found] == [
        ("A", 1, 2, 1),
        ("B", 2, 3, 2),
        ("A", 3, None, 3),
    ]
    assert (found[0][1], {one[1] for one in found[1:]}) == (5, {6, 7})


def test_a_version_that_the_user_closed_stays_closed(quick_kind, sequence):
    assert changes(quick_kind, sequence, history(("A", 5, 1, 4, 2)), ("A", 3), ("A", 6)) == [
        ("A", 5, 1, 4, 3),
        ("A", 6, 6, None, 6),
    ]


def test_rows_that_leave_the_history_in_doubt_are_refused(quick_kind, sequence):
    stored = history(("A", 5, 1, None, 3))
    for rows, message in [
        ([("A", None)], "no time, as for c=1, at=NULL"),
        ([("A", 7), ("B", 7)], "two different rows at one time, as for c=1, at=7"),
        ([("B", 3)], "two different rows at one time, as for c=1, at=3"),
    ]:
        with pytest.raises(DataError, match=message):
            changes(quick_kind, sequence, stored, *rows)
    with pytest.raises(DataError, match="upsert these rows"):
        changes(quick_kind, sequence, pa.concat_tables([stored, stored]), ("A", 9))


def test_a_load_in_order_leaves_out_sightings_and_refuses_a_late_row(quick_kind, sequence):
    stored = history(("A", 5, 1, 4, 1), ("B", 6, 4, None, 4))
    assert changes(quick_kind, sequence, stored, ("A", 2), ("B", 9), last_seen=False) == []
    with pytest.raises(DataError, match="a row is late, as for c=1, at=2"):
        changes(quick_kind, sequence, stored, ("C", 2), last_seen=False)
    without = stored.drop_columns("last_seen")
    assert changes(quick_kind, sequence, without, ("C", 9), last_seen=False) == [
        ("B", 6, 4, 9),
        ("C", 7, 9, None),
    ]


@pytest.mark.parametrize("track", ["city", vault.all_but("note")], ids=["named", "all but"])
def test_only_a_tracked_column_starts_a_version(quick_kind, sequence, track):
    times = [dt.datetime(2026, 1, n, tzinfo=dt.timezone.utc) for n in (1, 2)]
    data = quick_kind(c=[1, 1], city=["A", "A"], note=[["first"], ["second"]], valid_from=times)
    [row] = quick_kind.rows(keys.scd2(data, "c", at="valid_from", sequence=sequence, track=track))
    assert row == {"c": 1, "city": "A", "note": ["first"], "key": 1} | {
        "valid_from": times[0],
        "valid_to": None,
        "last_seen": times[1],
        "diff": reference.hash_diff({"city": "A"}),
        "sightings": [{"seen_at": one, "state": 0} for one in times],
        "extracts": None,
    }


def test_a_result_can_be_the_next_loads_history(kind, sequence):
    first = keys.scd2(kind(c=[1], city=["A"], at=[1]), "c", at="at", sequence=sequence)
    second = keys.scd2(
        kind(c=[1], city=["B"], at=[2]), "c", at="at", sequence=sequence, existing=first
    )
    assert [one[:6] for one in kind.tuples(second)] == [
        (1, "A", 1, 1, 2, 1),
        (1, "B", 2, 2, None, 2),
    ]


def test_a_time_that_is_text_is_refused(kind, sequence):
    with pytest.raises(ArgumentError, match="'at' is text; cast it"):
        keys.scd2(kind(c=[1], city=["A"], at=["9"]), "c", at="at", sequence=sequence)


def test_one_dimension_serves_two_columns(kind):
    airports = kind(code=["JFK", "LAX", None], key=[1, 2, 0])
    flights = kind(origin=["JFK", "JFK", None], dest=["LAX", "LAX", "JFK"])
    for role in ("origin", "dest"):
        flights = keys.lookup(flights, airports, {role: "code"}, into=f"{role}_key")
    assert kind.tuples(flights) == [("JFK", "LAX", 1, 2), ("JFK", "LAX", 1, 2), (None, "JFK", 0, 1)]


def test_a_fact_with_no_match_or_several_is_an_error(kind):
    facts, dimension = kind(code=["a", "b", "b"]), kind(code=["a"], key=[b"\1" * 16])
    with pytest.raises(DataError, match="no key for 2 rows, as for code='b'"):
        keys.lookup(facts, dimension, "code")
    for default in (None, vault.ghost_key()):
        found = kind.tuples(keys.lookup(facts, dimension, "code", default=default))
        assert found == [("a", b"\1" * 16), ("b", default), ("b", default)]
    with pytest.raises(ArgumentError, match="its default cannot be -1"):
        keys.lookup(facts, dimension, "code", default=-1)
    with pytest.raises(DataError, match="several rows for code='a'; if it has history, give as_of"):
        keys.lookup(facts, kind(code=["a", "a"], key=[1, 2]), "code", default=-1)
    overlapping = kind(history(("A", 5, 1, 4, 1), ("B", 6, 3, None, 3)))
    with pytest.raises(DataError, match=r"several rows for c=1, at=3; .* overlap"):
        keys.lookup(kind(c=[1, 1], at=[2, 3]), overlapping, "c", as_of="at")


@pytest.mark.parametrize("repeats", [1, 9])
def test_facts_that_are_fewer_than_the_dimensions_rows_meet_the_same_rules(quick_kind, repeats):
    facts = quick_kind(c=[1] * repeats, at=[3] * repeats)
    others = {"c": [2] * 10, "key": range(10), "valid_from": [0] * 10, "valid_to": [9] * 10}

    def keyed(end, **options):
        own = {"c": [1, 1], "key": [20, 21], "valid_from": [1, 3], "valid_to": [end, None]}
        dimension = quick_kind(**{name: [*others[name], *own[name]] for name in own})
        return quick_kind.tuples(keys.lookup(facts, dimension, "c", **options))

    assert keyed(3, as_of="at") == [(1, 3, 21)] * repeats
    for options in ({"as_of": "at"}, {}):
        with pytest.raises(DataError, match="several rows for c=1"):
            keyed(4, **options)


def test_an_id_struct_is_a_business_key_and_a_key(kind):
    ids = rowstamp.rng_id(2)
    facts, dimension = kind(id=ids.take([1, 0, 1])), kind(id=ids, key=ids.take([1, 0]))
    one, other = ids.to_pylist()
    expected = sorted([(other, one), (one, other), (other, one)], key=repr)
    assert kind.tuples(keys.lookup(facts, dimension, "id")) == expected


def test_pandas_keeps_its_index_its_order_and_what_arrow_cannot_hold(sequence):
    things = [object(), {1}, len]
    data = pd.DataFrame(
        {"code": pd.Categorical(["b", None, "b"]), "thing": things}, index=[9, 4, 4]
    )
    keyed = keys.assign(
        data, "code", sequence=sequence, existing=pa.table({"code": ["b"], "key": [5]})
    )
    pd.testing.assert_frame_equal(keyed.drop(columns="key"), data)
    assert keyed["key"].tolist() == [5, 6, 5]


def test_polars_keeps_its_order_and_matches_a_category_with_text(sequence):
    data = pl.DataFrame({"code": ["c", "a", "b"] * 500}, {"code": pl.Categorical})
    keyed = keys.assign(
        data, "code", sequence=sequence, existing=pl.LazyFrame({"code": ["a"], "key": [5]})
    )
    assert keyed.drop("key").equals(data)
    # Either of the new business keys may get the lower key.
    assert keyed["key"].to_list() in ([6, 5, 7] * 500, [7, 5, 6] * 500)


def test_duckdb_needs_no_functions_for_keys_and_keeps_no_table_after_an_error(sequence):
    session, code = duckdb.connect(), uuid.uuid4()
    session.execute(f"CREATE TABLE shops AS SELECT UUID '{code}' AS code, 1 AS key FROM range(2)")
    data = session.sql("SELECT code FROM shops UNION ALL SELECT uuid()")
    with pytest.raises(DataError):
        keys.lookup(data, session.table("shops"), "code")
    assert session.sql("SHOW TABLES").fetchall() == [("shops",)]
    keyed = keys.assign(data, "code", sequence=sequence, existing=session.table("shops"))
    before = sorted(keyed.fetchall())
    keyed.insert_into("shops")
    assert sorted(keyed.fetchall()) == before
    assert sorted(key for _, key in before) == [1, 1, 2]


def test_frames_of_two_engines_are_refused(sequence):
    with pytest.raises(
        ArgumentError, match="existing is a frame of polars, but the data is one of pyarrow"
    ):
        keys.assign(pa.table({"n": [1]}), "n", sequence=sequence, existing=pl.DataFrame({"n": [1]}))


def test_a_version_that_was_deleted_at_its_start_stays_deleted(quick_kind, sequence):
    stored = history(("x", 1, 1, 5, 1), ("y", 2, 5, 5, 5))
    assert changes(quick_kind, sequence, stored, ("x", 1)) == []


def test_duckdb_reads_a_stream_once_and_a_result_outlives_its_sources(sequence):
    session = rowstamp.duckdb.connect()

    def stream(**columns):
        return session.from_arrow(pa.table(columns).to_reader())

    session.execute("CREATE TABLE staged AS SELECT 'a' AS b, 'x' AS v, 1 AS day")
    staged = session.table("staged")
    keyed = keys.assign(staged, "b", sequence=sequence, existing=stream(b=["a"], key=[7]))
    assert len(vault.group_diff(stream(k=[1, 1], d=[b"a", b"b"]), "k", "d").fetchall()) == 2
    keys.scd2(staged, "b", at="day", sequence=sequence).create("history")
    later = staged.select("b, 'y' AS v, 2 AS day")
    changed = keys.scd2(later, "b", at="day", sequence=sequence, existing=session.table("history"))
    session.execute("DROP TABLE staged")
    assert (keyed.order("b").fetchall(), len(changed)) == ([("a", "x", 1, 7)], 2)
    plain = duckdb.connect()
    with pytest.raises(ArgumentError, match=r"open it with rowstamp\.duckdb\.connect"):
        keys.scd2(plain.sql("SELECT 1 b, 2 v, 3 d"), "b", at="d", sequence=sequence)


@pytest.mark.only("classic")
def test_spark_pins_in_its_checkpoint_folder_and_keeps_no_copy_of_the_facts(spark, tmp_path):
    facts = spark.range(1000).selectExpr("id % 2 AS code", "uuid() AS note")
    dimension = spark.range(2).selectExpr("id AS code", "id + 7 AS key")
    spark.sparkContext.setCheckpointDir(str(tmp_path))
    try:
        keyed = keys.lookup(facts, dimension, "code")
        assert sorted(keyed.groupBy("key").count().collect()) == [(7, 500), (8, 500)]
    finally:
        spark.sparkContext.setCheckpointDir(None)
    # The notes alone would take 36,000 bytes.
    assert 0 < sum(path.stat().st_size for path in tmp_path.rglob("part-*")) < 5000


@pytest.mark.spark
def test_spark_does_not_shuffle_the_facts_to_meet_a_small_dimension(spark):
    """Spark takes a join to be as large as the product of its sides."""
    codes = spark.range(5000).selectExpr("id AS code")
    dimension = codes.join(codes.selectExpr("code", "code AS key"), "code")
    keyed = keys.lookup(spark.range(10**8).selectExpr("id AS code"), dimension, "code", default=-1)
    assert "BroadcastHashJoin" in keyed._jdf.queryExecution().sparkPlan().toString()
