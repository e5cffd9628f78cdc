"""`scd2`'s options, and the days on which it must refuse."""

import datetime as dt

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import rowstamp.duckdb
from frame_kinds import day
from history_model import Dimension
from rowstamp import ArgumentError, DataError, keys, vault
from support import ROOT


def rows(*given, **more):
    """Of who, city and day. A deletion has no city."""
    who, cities, days = zip(*given, strict=True)
    gone = [city is None for city in cities]
    cities = pa.array(cities, pa.string())
    return pa.table({"who": who, "city": cities, "day": days, "gone": gone} | more)


def versions(dimension, who="ada"):
    found = [
        row for row in dimension.rows if row["who"] == who and row["valid_from"] != row["valid_to"]
    ]
    found.sort(key=lambda row: row["valid_from"])
    return [(row["city"], row["valid_from"], row["valid_to"]) for row in found]


def emptied(table, like):
    """The cure for a late row: the user's word that a version had no other sightings."""
    lists = pa.array([[]] * len(table), like)
    kept = [name for name in table.column_names if name != "sightings"]
    return table.select(kept).append_column("sightings", lists)


def entries(time):
    return pa.list_(pa.struct({"seen_at": time, "state": pa.int64()}))


@pytest.fixture
def people(quick_kind, sequence):
    return Dimension(quick_kind, sequence, deleted="gone")


def test_a_late_row_lasts_until_the_next_sighting(people):
    people.load(rows(*(("ada", "Oslo", n) for n in [10, *range(30, 300, 10)])))
    people.load(rows(("ada", "Rome", 20)))
    assert versions(people) == [("Oslo", 10, 20), ("Rome", 20, 30), ("Oslo", 30, None)]


def test_an_update_and_a_deletion_on_one_day_stay_deleted(people):
    batch = rows(("ada", "Rome", 5), ("ada", None, 5), ("bob", "Rome", 5), ("bob", None, 5))
    people.load(rows(("ada", "Oslo", 1)))
    people.load(batch)
    assert people.load(batch) == people.load(batch[:1]) == people.load(batch[2:3]) == []
    assert (versions(people), versions(people, "bob")) == ([("Oslo", 1, 5)], [])


def test_past_a_thousand_sightings_only_a_row_among_the_forgotten_is_refused(people):
    seen = [("ada", "Oslo", 10 * n) for n in range(1010)]
    people.load(rows(*seen, *(("bob", "Oslo", 10 * n) for n in range(1000))))
    assert [len(row["sightings"]) for row in people.rows] == [1000, 1000]
    with pytest.raises(DataError, match=r"late, as for who='ada', day=105, .* an empty list"):
        people.load(rows(("ada", "Rome", 105), ("bob", "Rome", 5)))
    assert people.load(rows(*seen)) == []
    people.load(rows(("ada", "Rome", 115), ("bob", "Rome", 5)))
    assert versions(people)[1] == ("Rome", 115, 120)
    assert versions(people, "bob")[1] == ("Rome", 5, 10)
    people.table = emptied(people.table, entries(pa.int64()))
    people.load(rows(*seen, ("ada", "Rome", 105)))
    assert versions(people)[:3] == [("Oslo", 0, 105), ("Rome", 105, 110), ("Oslo", 110, 115)]


def test_a_sighting_that_is_forgotten_as_it_comes_leaves_its_mark(people):
    people.load(rows(*(("ada", "Oslo", 10 * n) for n in range(1000))))
    people.load(rows(("ada", "Oslo", 5)))
    assert people.load(rows(("ada", "Oslo", 5))) == []
    with pytest.raises(DataError, match="late, as for who='ada', day=2,"):
        people.load(rows(("ada", "Rome", 2)))


def test_extracts_rewrite_one_row_and_a_day_can_be_backfilled(people):
    def extract(number, *who):
        data = pa.table({"who": who, "city": ["Oslo"] * len(who)})
        return people.load(data, at=day(number), complete=True, deleted=None)

    extract(1, "ada", "bob", "cy")
    assert [len(extract(number, "ada", "bob", "cy")) for number in (5, 7, 7)] == [1, 1, 0]
    assert [len(row["sightings"]) for row in people.rows] == [1, 1, 1]
    extract(3, "bob", "cy", "di")
    assert versions(people) == [("Oslo", day(1), day(3)), ("Oslo", day(5), None)]
    assert versions(people, "di") == [("Oslo", day(3), day(5))]
    with pytest.raises(DataError, match="the extract is empty"):
        people.load(rows(("ada", "Oslo", day(9)))[:0], complete=True)
    with pytest.raises(DataError, match="an extract has one time"):
        people.load(rows(("ada", "Oslo", day(9)), ("bob", "Oslo", day(10))), complete=True)
    with pytest.raises(ArgumentError, match="so at cannot be datetime"):
        people.load(rows(("ada", "Oslo", 1)).drop_columns("day"), at=dt.datetime(2026, 2, 1, 12))


def test_an_extract_that_repeats_a_stored_row_hides_no_fault(people):
    people.load(rows(("ada", "Oslo", 1)))
    with pytest.raises(DataError, match="the extract is empty"):
        people.load(rows(("ada", "Oslo", 5))[:0].drop_columns("day"), at=5, complete=True)
    with pytest.raises(DataError, match="two different rows at one time, as for who='ada'"):
        people.load(rows(("ada", "Oslo", 5), ("ada", "Rome", 5)), complete=True)
    [row] = people.rows
    people.table = pa.Table.from_pylist([row, row | {"key": 9}], people.table.schema)
    with pytest.raises(DataError, match=r"two current rows, .* as for who='ada'"):
        people.load(rows(("ada", "Oslo", 5)), complete=True)


def test_a_key_that_repeats_in_an_extract_and_in_the_table_is_refused_before_a_join(
    quick_kind, sequence
):
    count = 200_000
    extract = pa.table({"who": pa.nulls(count, pa.string()), "city": ["Oslo"] * count})
    times = {"valid_from": [1] * count, "valid_to": pa.nulls(count, pa.int64())}
    stored = pa.table({**extract.to_pydict(), "who": extract["who"], "key": range(count), **times})
    with pytest.raises(DataError, match=r"two current rows, .* as for who=NULL"):
        Dimension(quick_kind, sequence, stored, at=5, complete=True).load(extract)


@pytest.mark.parametrize("at", [5, "day"])
def test_an_extract_is_read_once(sequence, at):
    session, options = rowstamp.duckdb.connect(), {"sequence": sequence, "complete": True}
    session.execute("CREATE SEQUENCE reads")
    extract = session.sql("SELECT range AS who, nextval('reads') AS city, 5 AS day FROM range(3)")
    stored = keys.scd2(session.sql("SELECT 1 AS who, 0 AS city"), "who", at=1, **options)
    found = keys.scd2(extract, "who", at=at, existing=stored, **options)
    assert sorted(pa.table(found)["city"].to_pylist()) == [0, 1, 2, 3]
    assert session.sql("SELECT currval('reads')").fetchall() == [(3,)]


def test_rows_that_tie_must_agree(people):
    people.options |= {"at": ["day", "lsn"], "overwrite": "email"}
    people.load(rows(("ada", "Oslo", 1), lsn=["0/A"], email=["a"]))
    with pytest.raises(DataError, match="two different rows at one time"):
        people.load(rows(("ada", "Rome", 1), lsn=["0/A"], email=["a"]))
    with pytest.raises(DataError, match="differ in an overwritten column"):
        people.load(rows(("ada", "Oslo", 1), lsn=["0/A"], email=["b"]))
    with pytest.raises(DataError, match="no time"):
        people.load(rows(("ada", "Rome", 1), lsn=pa.array([None], pa.string()), email=["a"]))
    with pytest.raises(DataError, match="ties with another whose further columns"):
        people.load(rows(("ada", "Rome", 1), email=["a"]), at="day")
    with pytest.raises(ArgumentError, match=r"with the fields .*'tie2'"):
        people.load(
            rows(("ada", "Rome", 2), lsn=["0/B"], n=[1], email=["a"]), at=["day", "lsn", "n"]
        )


def test_the_last_releases_table_loads_as_it_is_and_its_cure_works(quick_kind, sequence):
    """ada was seen at 10, 40 and 70, and bob at 10 and 70. bob and cy were ended by hand."""
    stored = pq.read_table(ROOT / "tests" / "samples" / "dimension-v1.parquet")
    people = Dimension(quick_kind, sequence, stored, deleted="gone")
    people.load(
        rows(("ada", "Bern", 90), ("bob", "Oslo", 20), ("cy", "Rome", 80), ("di", None, 80))
    )
    people.load(rows(("di", "Oslo", 70)))
    assert people.table.column_names == stored.column_names
    assert versions(people, "bob") == [("Oslo", 10, 50), ("Oslo", 70, None)]
    assert versions(people, "cy") == [("Rome", 10, 30), ("Rome", 80, None)]
    assert versions(people, "di") == [("Oslo", 70, 80)]
    with pytest.raises(
        DataError, match=r"late, as for who='ada', day=20, .* add the column 'sightings'"
    ):
        people.load(rows(("ada", "Rome", 20)))
    people.table = emptied(people.table, entries(pa.int64()))
    people.load(rows(("ada", "Rome", 20), *(("ada", "Oslo", n) for n in (10, 40, 70))))
    assert versions(people) == [
        ("Oslo", 10, 20),
        ("Rome", 20, 40),
        ("Oslo", 40, 90),
        ("Bern", 90, None),
    ]


def test_a_table_of_this_format_remembers_its_sightings_ties_and_extracts(quick_kind, sequence):
    """Extracts at 10 and 40 held ada and bob. ada was seen at (25, 2), cy deleted at (20, 1)."""
    stored = pq.read_table(ROOT / "tests" / "samples" / "dimension-v2.parquet")
    people = Dimension(quick_kind, sequence, stored, deleted="gone", at=["day", "lsn"])
    late = [("ada", "Rome", 20), ("ada", "Bern", 25), ("bob", None, 20), ("cy", "Rome", 15)]
    people.load(rows(*late, ("di", "Rome", 15), lsn=[1] * 5))
    assert versions(people) == [("Oslo", 10, 20), ("Rome", 20, 25), ("Oslo", 25, None)]
    assert versions(people, "bob") == [("Oslo", 10, 20), ("Oslo", 40, None)]
    assert versions(people, "cy") + versions(people, "di") == [("Rome", 15, 20), ("Rome", 15, 40)]


def test_a_hand_made_table_is_taken_over(kind, sequence):
    days = [(9999, 12, 31), (2026, 1, 1), (2026, 1, 5)]
    end, first, second = (dt.datetime(*one, tzinfo=dt.timezone.utc) for one in days)
    stored = pa.table(
        {"sk": [1, 2, 3], "Since": [first] * 3, "until": [end] * 3, "note": [7, 8, 9]}
        | {"city": ["Oslo"] * 3, "is_current": [True] * 3, "who": ["ada", "bob", "cy"]}
    )
    columns = {"valid_from": "since", "valid_to": "until"}
    options = {"sequence": sequence, "name": "sk", "columns": columns, "open_end": end.date()}
    options |= {"current": "is_current", "complete": True, "existing": kind(stored)}
    batch = kind(zip=["1", "2"], who=["ada", "bob"], city=["Oslo", "Rome"])
    with pytest.raises(
        ArgumentError, match=r"existing has the columns \['note'\], which the data lacks"
    ):
        keys.scd2(batch, "who", at=second, **options)
    found = kind.table(keys.scd2(batch, "who", at=second, track="city", **options))
    assert found.column_names == [*stored.column_names, "zip"]
    assert sorted(tuple(row.values()) for row in found.to_pylist()) == [
        (2, first, second, 8, "Oslo", False, "bob", None),
        (3, first, second, 9, "Oslo", False, "cy", None),
        (4, second, end, None, "Rome", True, "bob", "2"),
    ]
    facts = kind(who=["bob", "bob"], sold=[first, second])
    keyed = keys.lookup(facts, kind(found), "who", name="sk", as_of="sold", columns=columns)
    assert [row[2] for row in kind.tuples(keyed)] == [2, 4]


def test_a_table_that_records_nothing_refuses_what_is_older_than_it(quick_kind, sequence):
    stored = pa.table(
        {
            "who": ["ada"],
            "city": ["Oslo"],
            "key": [1],
            "valid_from": [10],
            "valid_to": pa.nulls(1, pa.int64()),
        }
    )
    people = Dimension(quick_kind, sequence, stored, deleted="gone")
    people.load(rows(("ada", "Rome", 30)), complete=True)
    with pytest.raises(DataError, match="a row is late, as for who='ada', day=20"):
        people.load(rows(("ada", "Bern", 20)))
    backfill = rows(("ada", "Oslo", 20), ("bob", "Oslo", 20))
    with pytest.raises(DataError, match=r"older than the table.s latest time, .* 'extracts'"):
        people.load(backfill, complete=True)
    people.table = emptied(people.table, entries(pa.int64())).append_column("extracts", pa.nulls(2))
    for batch in (rows(("ada", "Rome", 30)), backfill):
        people.load(batch, complete=True)
    assert versions(people, "bob") == [("Oslo", 20, 30)]


def test_columns_come_and_the_stored_values_decide_what_changed(people):
    people.load(rows(("ada", "Oslo", 1), ("bob", "Oslo", 1)))
    people.load(rows(("ada", "Oslo", 2), ("bob", "Oslo", 2), zip=[None, 7]))
    assert sorted((row["who"], row["zip"] or 0) for row in people.rows) == [
        ("ada", 0),
        ("bob", 0),
        ("bob", 7),
    ]
    backfilled = [row | {"zip": row["zip"] or 5, "diff": None} for row in people.rows]
    people.table = pa.Table.from_pylist(backfilled, people.table.schema)
    people.load(rows(("ada", "Oslo", 3), zip=[5]))
    assert versions(people) == [("Oslo", 1, None)]
    with pytest.raises(ArgumentError, match=r"\['zip'\], which the data lacks"):
        people.load(rows(("ada", "Oslo", 4)))
    assert len(people.load(rows(("ada", "Oslo", 4)), track=vault.all_but("zip"))) == 1


def test_a_declared_type_decides_what_differs(people):
    people.options["types"] = {"city": "int"}
    people.load(rows(("ada", "007", 1)))
    people.load(rows(("ada", "7", 2)))
    assert versions(people) == [("007", 1, None)]
    with pytest.raises(ArgumentError, match="'who' has a type, but is neither tracked"):
        people.load(rows(("ada", "7", 2)), types={"who": "text"})


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"valid_to": None}, "two current rows, or versions that overlap, as for who='ada'"),
        ({"valid_to": 4}, "two current rows, or versions that overlap, as for who='ada'"),
        ({"key": 2}, "uses a key twice, as key=2"),
    ],
)
def test_a_faulty_table_is_refused(people, changed, message):
    people.load(rows(("ada", "Oslo", 1)))
    people.load(rows(("ada", "Rome", 3)))
    first, second = people.rows
    people.table = pa.Table.from_pylist([first | changed, second], people.table.schema)
    with pytest.raises(DataError, match=message):
        people.load(rows(("ada", "Bern", 9)))


def test_a_first_extract_is_recorded_in_lists_that_have_more_ties_than_it(people):
    people.load(rows(("ada", "Oslo", 1), lsn=[7]), at=["day", "lsn"])
    people.load(rows(("ada", "Rome", 3)), complete=True)
    assert versions(people) == [("Oslo", 1, 3), ("Rome", 3, None)]
    listed = [row["extracts"] for row in people.rows if row["extracts"]]
    assert listed == [[{"seen_at": 3, "state": 0, "tie1": None}]]


@pytest.mark.parametrize("complete", [False, True])
def test_a_key_that_another_business_key_has_too_is_refused(people, complete):
    people.load(rows(("ada", "Oslo", 1), ("bo", "Rome", 1)))
    people.table = pa.Table.from_pylist(
        [row | {"key": 1} for row in people.rows], people.table.schema
    )
    batch = [("ada", "Bern", 9), *[("bo", "Rome", 9)] * complete]
    with pytest.raises(DataError, match="uses a key twice, as key=1"):
        people.load(rows(*batch), complete=complete)


def test_a_key_used_twice_is_refused_even_where_nothing_changes(quick_kind, sequence):
    stored = pa.table(
        {"who": ["ada", "bo"], "city": ["Oslo", "Rome"], "key": [1, 1], "valid_from": [1, 1]}
    ).append_column("valid_to", pa.nulls(2, pa.int64()))
    people = Dimension(quick_kind, sequence, stored, deleted="gone")
    with pytest.raises(DataError, match="uses a key twice, as key=1"):
        people.load(rows(("ada", "Oslo", 5)))


def test_a_refused_load_leaves_no_table_in_duckdb(sequence):
    session = rowstamp.duckdb.connect()
    stored = session.sql(
        "SELECT *, 'Oslo' AS city, NULL::BIGINT AS valid_to "
        "FROM (VALUES ('ada', 1, 1), ('bo', 2, 9)) t(who, key, valid_from)"
    )
    options = {"at": "day", "deleted": "gone", "sequence": sequence}
    for message, batch in {
        "two different rows at one time": rows(("ada", "Rome", 10), ("ada", "Bern", 10)),
        "older than the table's latest time": rows(("ada", "Rome", 5)),
    }.items():
        with pytest.raises(DataError, match=message):
            keys.scd2(session.from_arrow(batch), "who", existing=stored, **options)
        assert session.sql("FROM duckdb_tables() WHERE temporary").fetchall() == []


def test_duckdbs_order_and_its_python_functions_change_nothing(sequence):
    session = duckdb.connect()
    rowstamp.duckdb.register_all(session)
    session.execute("SET default_order = 'DESC'; SET default_null_order = 'NULLS_FIRST'")
    batch = session.from_arrow(rows(("ada", "Oslo", 1), ("ada", "Oslo", 2), ("ada", "Rome", 3)))
    found = keys.scd2(batch, "who", at="day", deleted="gone", sequence=sequence)
    assert sorted(found.select("valid_from, valid_to, sightings[1].seen_at").fetchall()) == [
        (1, 3, 1),
        (3, None, 3),
    ]


def test_pandas_keeps_its_cells_through_a_parquet_file(sequence, tmp_path):
    def load(number, count, existing=None):
        at = pd.Timestamp("2026-01-01") + pd.Timedelta(number, "ns")
        data = pd.DataFrame({"who": ["ada"], "count": [count], "at": [at]})
        return keys.scd2(data, "who", at="at", sequence=sequence, existing=existing)

    load(1, 2**53 + 1).to_parquet(tmp_path / "stored")
    load(7, 2**53 + 1, pd.read_parquet(tmp_path / "stored")).to_parquet(tmp_path / "stored")
    found = load(3, 5, pd.read_parquet(tmp_path / "stored")).sort_values("valid_from")
    assert found["count"].tolist() == [2**53 + 1, 5, 2**53 + 1]
    assert [one.nanosecond for one in found["valid_from"]] == [1, 3, 7]


def test_a_small_change_does_not_come_in_all_of_the_tables_partitions(spark, sequence, settings):
    settings({"spark.sql.shuffle.partitions": "2"})
    times = ["1 AS valid_from", "int(NULL) AS valid_to"]
    stored = spark.range(0, 24, 1, 12).selectExpr("id", "0L AS city", "id AS key", *times)
    extract = spark.range(1, 25, 1, 1).selectExpr("id", "id % 2 AS city")
    for complete in (False, True):
        options = {"at": 5, "sequence": sequence, "existing": stored, "complete": complete}
        found = keys.scd2(extract, "id", **options)
        assert found.count() == 25 + complete
        assert found.selectExpr("spark_partition_id()").distinct().count() <= 6
