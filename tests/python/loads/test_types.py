"""Two frames' columns meet by one rule on every engine, and no cell changes on the way."""

import datetime as dt
import itertools
import random
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pytest
import rowstamp
from rowstamp import ArgumentError, keys, vault

NOON, UTC = dt.datetime(2026, 1, 1, 12), dt.timezone.utc
TIMES = [NOON, NOON + dt.timedelta(milliseconds=1), NOON + dt.timedelta(microseconds=1500)]
INSTANTS = [one.replace(tzinfo=UTC) for one in TIMES]
WORDS = ["7", "007", "bo", "BO", "bo "]
# By family, each type and some of its values.
TYPES = {
    "int8": ("integer", pa.int8(), [-1, 7]),
    "int32": ("integer", pa.int32(), [-1, 7, 2**24 + 1]),
    "uint32": ("integer", pa.uint32(), [7, 2**32 - 1]),
    "int64": ("integer", pa.int64(), [-1, 7, 2**53, 2**53 + 1]),
    "uint64": ("integer", pa.uint64(), [7, 2**53 + 1, 2**64 - 1]),
    "cents": ("decimal", pa.decimal128(10, 2), [Decimal("1.00"), Decimal("12345678.90")]),
    "mils": ("decimal", pa.decimal128(4, 3), [Decimal(one) for one in ("1", "1.001", "1.004")]),
    "wide": ("decimal", pa.decimal128(38, 2), [Decimal("1.00"), Decimal(10**30)]),
    "float": ("float", pa.float32(), [0.0, 7.0]),
    "double": ("double", pa.float64(), [0.0, 0.1, 7.0]),
    "bool": ("bool", pa.bool_(), [True, False]),
    "string": ("text", pa.string(), WORDS),
    "view": ("text", pa.string_view(), WORDS[1:]),
    "coded": ("text", pa.dictionary(pa.int32(), pa.string()), WORDS[:3]),
    "binary": ("binary", pa.binary(), [b"7", b"bo"]),
    "fixed": ("binary", pa.binary(2), [b"bo", b"BO"]),
    "date": ("date", pa.date32(), [NOON.date()]),
    "ms": ("naive", pa.timestamp("ms"), TIMES[:2]),
    "us": ("naive", pa.timestamp("us"), TIMES),
    "ns": ("naive", pa.timestamp("ns"), TIMES),
    "utc": ("zoned", pa.timestamp("us", "UTC"), INSTANTS),
    "oslo": ("zoned", pa.timestamp("us", "Europe/Oslo"), INSTANTS[1:]),
    "list": ("list", pa.list_(pa.int32()), [[1], [1, 2]]),
    "longs": ("list", pa.large_list(pa.int64()), [[1], [2**32 + 1]]),
    "ab": ("ab", pa.struct({"a": pa.int64(), "b": pa.int64()}), [{"a": 1, "b": 2}]),
    "ba": ("ba", pa.struct({"b": pa.int64(), "a": pa.int64()}), [{"b": 1, "a": 2}]),
}
# No type holds all the values of both.
TOO_FAR_APART = [{"uint64", one} for one in ("int8", "int32", "int64")] + [{"wide", "mils"}]
NOT_IN_SPARK = {"uint32", "uint64", "view", "coded", "fixed", "ms", "us", "ns", "oslo", "longs"}


def column(name, count):
    _, kind, values = TYPES[name]
    return pa.array([values[at % len(values)] for at in range(count)], kind)


def pairs_for(kind):
    names = [name for name in TYPES if not (kind.spark and name in NOT_IN_SPARK)]
    every = list(itertools.product(names, repeat=2))
    fitting = [
        (a, b) for a, b in every if TYPES[a][0] == TYPES[b][0] and {a, b} not in TOO_FAR_APART
    ]
    return names, fitting, [pair for pair in every if pair not in fitting]


def test_types_that_no_one_type_holds_are_refused(kind):
    names, _, apart = pairs_for(kind)
    frames = {name: kind(b=column(name, 1), key=[1]) for name in names}
    for one, other in apart:
        with pytest.raises(ArgumentError, match=r"'b' is .*, but 'b' in existing is"):
            vault.new_rows(frames[one], frames[other], "b")


def test_business_keys_of_all_other_pairs_match_by_value(kind):
    fitting = pairs_for(kind)[1]
    if kind.spark:
        fitting = random.Random(1).sample([(a, b) for a, b in fitting if a != b], 4)
    for one, other in fitting:
        ours, theirs = TYPES[one][2], TYPES[other][2]
        staged = kind(b=column(one, len(ours)), n=list(range(len(ours))))
        found = kind.table(vault.new_rows(staged, kind(b=column(other, len(theirs))), "b"))
        wanted = [{"b": value, "n": n} for n, value in enumerate(ours) if value not in theirs]
        assert sorted(found.to_pylist(), key=lambda row: row["n"]) == wanted, (one, other)
        assert one == "view" or found.schema.types == kind.table(staged).schema.types


def test_cells_of_all_those_pairs_come_back_from_a_history_as_they_were(kind, sequence):
    pairs = {f"{one}_{other}": (one, other) for one, other in pairs_for(kind)[1]}
    new, old = ({name: column(pair[side], 5) for name, pair in pairs.items()} for side in (0, 1))
    who = list(range(5))
    batch = pa.table(new | {"who": who, "n": [2] * 5})
    stored = pa.table(old | {"who": who, "n": [1] * 5})
    ours = {"key": who, "valid_from": [1] * 5, "valid_to": pa.nulls(5, pa.int64())}
    existing = kind(**dict(zip(stored.column_names, stored.columns, strict=True)), **ours)
    found = kind.table(keys.scd2(kind(batch), "who", at=2, sequence=sequence, existing=existing))
    found = sorted(
        found.drop_columns(list(ours)).to_pylist(), key=lambda row: (row["n"], row["who"])
    )
    assert found == stored.to_pylist() + batch.to_pylist()


def test_an_extract_matches_business_keys_of_every_type(kind, sequence):
    by = {name: column(name, 3) for name in pairs_for(kind)[0]} | {"who": [0, 1, 2]}
    options = {"sequence": sequence, "complete": True}
    first = keys.scd2(kind(**by, v=[0, 0, 0]), list(by), at=1, **options)
    extract = kind(**{name: cells[:2] for name, cells in by.items()}, v=[0, 1])
    found = kind.rows(keys.scd2(extract, list(by), at=2, existing=first, **options))
    changes = {(row["who"], row["v"]): row["valid_to"] for row in found}
    assert {(0, 0): None} | changes == {(0, 0): None, (1, 0): 2, (1, 1): None, (2, 0): 2}


@pytest.mark.parametrize("value", [0.0, float("nan")])
def test_both_zeros_are_one_business_key_and_so_are_all_nans(kind, sequence, value):
    batch = kind(b=[value, -value], v=[1, 2], at=[1, 2])
    found = kind.rows(keys.scd2(batch, "b", at="at", sequence=sequence))
    assert sorted((row["v"], row["valid_to"]) for row in found) == [(1, 2), (2, None)]
    assert kind.rows(vault.new_rows(kind(b=[-value]), kind(b=[value]), "b")) == []


def test_a_time_that_nanoseconds_cannot_reach_is_refused(quick_kind):
    far = quick_kind(b=pa.array([dt.datetime(9999, 1, 1)], pa.timestamp("us")))
    with pytest.raises(ArgumentError, match="nanoseconds cannot reach"):
        vault.new_rows(quick_kind(b=column("ns", 1)), far, "b")


def test_two_enums_match_by_their_text(sequence):
    data = pl.DataFrame({"b": ["x", "y"]}, {"b": pl.Enum(["x", "y"])})
    stored = pl.DataFrame({"b": ["y"], "key": [5]}, {"b": pl.Enum(["y", "z"]), "key": pl.Int64})
    keyed = keys.assign(data, "b", sequence=sequence, existing=stored)
    assert (keyed["b"].dtype, keyed.rows()) == (data["b"].dtype, [("x", 6), ("y", 5)])


def test_duckdb_takes_a_collation_on_both_sides_or_on_none():
    session = duckdb.connect()
    session.execute("CREATE TABLE hub (b VARCHAR COLLATE NOCASE); INSERT INTO hub VALUES ('bo')")
    hub, plain = session.table("hub"), session.sql("SELECT 'BO' AS b")
    with pytest.raises(ArgumentError, match="has NOCASE; give both the same"):
        vault.new_rows(plain, hub, "b")
    assert vault.new_rows(plain.select("b COLLATE NOCASE AS b"), hub, "b").fetchall() == []
    session.execute("SET default_collation = 'nocase'")
    with pytest.raises(ArgumentError, match="RESET default_collation"):
        vault.new_rows(plain, plain, "b")


def test_an_extract_matches_by_the_collation_that_both_sides_have(sequence):
    session = rowstamp.duckdb.connect()

    def load(rows, at, existing=None):
        extract = session.sql(f"SELECT b COLLATE NOCASE AS b, v FROM (VALUES {rows}) t(b, v)")
        return keys.scd2(extract, "b", at=at, complete=True, sequence=sequence, existing=existing)

    load("('al', 0), ('bo', 0), ('cy', 0)", 1).create("people")
    found = load("('AL', 0), ('BO', 1)", 2, session.table("people"))
    found = found.filter("valid_from = 2 OR valid_to = 2").select("b, v, valid_to")
    assert sorted(found.fetchall()) == [("BO", 1, None), ("bo", 0, 2), ("cy", 0, 2)]


def test_spark_refuses_padding_or_a_collation_on_one_side(spark):
    spark.sql("CREATE TABLE padded (b CHAR(5)) USING parquet")
    spark.sql("INSERT INTO padded VALUES ('ab')")
    staged, padded = spark.sql("SELECT 'ab' AS b"), spark.table("padded")
    with pytest.raises(ArgumentError, match=r"CHAR\(5\), which pads text .* rtrim"):
        vault.new_rows(staged, padded, "b")
    assert vault.new_rows(staged, padded.selectExpr("rtrim(b) AS b"), "b").count() == 0
    if not spark.version.startswith("3."):
        with pytest.raises(ArgumentError, match="has UTF8_LCASE; give both the same"):
            vault.new_rows(staged, spark.sql("SELECT 'AB' COLLATE UTF8_LCASE AS b"), "b")
