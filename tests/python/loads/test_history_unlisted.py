"""Tables that lack the lists are exact, or refuse with a cure that works."""

import pyarrow as pa
import pytest
from history_model import Dimension, cities_in, expected, source, table
from rowstamp import ArgumentError, DataError

TYPES = {"who": pa.string(), "city": pa.string(), "key": pa.int64()}
TYPES |= {"valid_from": pa.int64(), "valid_to": pa.int64()}
LAST_RELEASE = TYPES | {"last_seen": pa.int64(), "diff": pa.binary()}


def rows(day, **cities):
    return pa.table({"who": [*cities], "city": [*cities.values()], "day": [day] * len(cities)})


def spans(people, who):
    found = [(r["valid_from"], r["valid_to"], r["city"]) for r in people.rows if r["who"] == who]
    return sorted(one for one in found if one[0] != one[1])


def test_a_late_row_for_a_key_that_an_extract_lacked_is_refused(kind, sequence):
    people = Dimension(kind, sequence, pa.schema(LAST_RELEASE).empty_table())
    people.load(rows(10, ada="Oslo", bob="Oslo"), complete=True)
    assert len(people.load(rows(30, ada="Oslo", bob="Oslo"), complete=True)) == 1
    with pytest.raises(DataError, match=r"who='cy', day=20, .* add the column 'extracts'"):
        people.load(rows(20, cy="Rome"))


def test_the_cure_holds_as_far_back_as_extracts_were_loaded_again(quick_kind, sequence):
    people = Dimension(quick_kind, sequence, pa.schema(LAST_RELEASE).empty_table())

    def extract(day):
        return people.load(rows(day, ada="Oslo"), complete=True)

    people.load(rows(0, ada="Oslo"))
    assert [len(extract(day)) for day in (10, 30, 50, 50, 30)] == [1, 1, 1, 0, 0]
    people.load(rows(70, di="Oslo"))
    people.load(rows(60, di="Rome"))
    with pytest.raises(DataError, match="the extract is older than all"):
        people.load(rows(5, ada="Oslo"), complete=True)
    people.table = people.table.append_column("extracts", pa.nulls(len(people.table)))
    extract(50), extract(30)
    people.load(rows(40, ada="Rome", cy="Rome"))
    assert spans(people, "ada") == [(0, 40, "Oslo"), (40, 50, "Rome"), (50, None, "Oslo")]
    assert spans(people, "cy") == [(40, 50, "Rome")]
    with pytest.raises(DataError, match="load the extracts again"):
        people.load(rows(5, cy="Bern"))
    extract(10)
    people.load(rows(5, cy="Bern"))
    assert spans(people, "cy") == [(5, 10, "Bern"), (40, 50, "Rome")]


def test_a_late_row_does_not_overwrite_what_an_extract_said(quick_kind, sequence):
    stored = pa.schema(LAST_RELEASE).empty_table()
    people = Dimension(quick_kind, sequence, stored, overwrite="city")
    for day in (10, 30):
        people.load(rows(day, ada="Oslo"), complete=True)
    with pytest.raises(DataError, match="who='ada', day=20"):
        people.load(rows(20, ada="Rome"))
    people.load(rows(50, ada="Bern").append_column("zip", [[1]]), complete=True)
    for day in (10, 30):
        batch = rows(day, ada="Oslo").append_column("zip", pa.nulls(1, pa.int64()))
        assert people.load(batch, complete=True) == []
    assert spans(people, "ada") == [(10, 50, "Bern"), (50, None, "Bern")]


def test_an_overwritten_value_that_ties_with_an_unknown_one_is_refused(quick_kind, sequence):
    stored = pa.schema(LAST_RELEASE).empty_table()
    people = Dimension(quick_kind, sequence, stored, overwrite="city", at=["day", "lsn"])
    people.load(rows(10, ada="Oslo").append_column("lsn", [[1]]))
    with pytest.raises(DataError, match=r"differ in an overwritten column, .* keeps no ties"):
        people.load(rows(10, ada="Rome").append_column("lsn", [[2]]))


def test_a_table_of_only_two_times_needs_the_users_word_for_an_older_row(quick_kind, sequence):
    people = Dimension(quick_kind, sequence, pa.schema(TYPES).empty_table())
    people.load(rows(10, ada="Oslo", bob="Oslo"), complete=True)
    people.load(rows(30, ada="Oslo"), complete=True)
    for late in (rows(20, cy="Rome"), rows(20, ada="Rome")):
        with pytest.raises(DataError, match=r"older than the table's latest .* last_seen=False"):
            people.load(late)
    people.load(rows(20, cy="Rome"), last_seen=False)
    assert spans(people, "cy") == [(20, None, "Rome")]
    people.table = people.table.append_column("last_seen", people.table["valid_from"])
    with pytest.raises(ArgumentError, match="nowhere to record an extract"):
        people.load(rows(40, ada="Oslo"), complete=True)


def test_the_last_releases_columns_are_exact_or_refuse(quick_kind, sequence):
    everyone, batches = source("unlisted", 30, 1, 4, False)
    [feed] = (batch for batch in batches if not batch.complete)
    days = sorted({row.day for row in feed.rows})
    batches.remove(feed)
    batches += [feed._replace(rows=[row for row in feed.rows if row.day == day]) for day in days]
    # Every third day's rows come late.
    batches.sort(key=lambda batch: (day := batch.rows[0].day) + 25 * (day % 30 == 0))
    stored = pa.schema(LAST_RELEASE).empty_table()
    people, loaded = Dimension(quick_kind, sequence, stored, deleted="gone"), []
    for batch in batches:
        try:
            people.load(table(batch.rows, "lsn", "email"), complete=batch.complete)
        except DataError as error:
            if "add the column" not in str(error):
                raise
            continue
        loaded.append(batch)
        assert cities_in(people.rows) == expected(everyone, loaded)[0]
    assert len(batches) / 2 <= len(loaded) < len(batches)


def test_timely_rows_and_others_follow_the_rule_in_a_table_without_lists(kind, sequence):
    """A key with a tie, or with a deletion that ends nothing, takes a longer way than others."""
    everyone, [feed] = source("timely", 60, 1, 0, False)
    people = Dimension(kind, sequence, pa.schema(LAST_RELEASE).empty_table(), deleted="gone")
    span = 60 if kind.spark else 30
    for start in range(0, 120, span):
        batch = [row for row in feed.rows if start <= row.day < start + span]
        people.load(table(batch, "lsn", "email"))
        so_far = feed._replace(rows=[row for row in feed.rows if row.day < start + span])
        assert cities_in(people.rows) == expected(everyone, [so_far])[0]
    for version in people.rows:
        end = 120 if version["valid_to"] is None else version["valid_to"]
        seen = [row.day for row in feed.rows if row.who == version["who"] and row.day < end]
        assert version["valid_from"] == end or version["last_seen"] == max(seen)


def test_a_first_load_in_order_has_the_last_releases_columns(quick_kind, sequence):
    people = Dimension(quick_kind, sequence, last_seen=False)
    people.load(rows(10, ada="Oslo"))
    assert people.table.column_names == [*LAST_RELEASE]


def test_refusals_name_the_argument_that_cures_them(quick_kind, sequence):
    people, own = (
        Dimension(quick_kind, sequence),
        rows(10, ada="Oslo").append_column("extracts", [[3]]),
    )
    with pytest.raises(ArgumentError, match=r"columns=\{'extracts': 'scd_extracts'\}"):
        people.load(own)
    assert people.load(own, columns={"extracts": "scd_extracts"})[0]["extracts"] == 3
    stored = pa.table(dict(zip(TYPES, [["ada"], ["Oslo"], [1], [10], [9999]], strict=True)))
    people = Dimension(quick_kind, sequence, stored)
    for batch in (rows(20, ada="Rome"), rows(20, bob="Rome")):
        with pytest.raises(DataError, match="give that as open_end"):
            people.load(batch)
    assert len(people.load(rows(20, ada="Rome", bob="Rome"), open_end=9999)) == 3
    with pytest.raises(DataError, match="not before open_end, as for who='ada'"):
        people.load(rows(9999, ada="Rome"), open_end=9999)
