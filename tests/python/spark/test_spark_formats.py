"""Delta and Iceberg, each on Spark 3.5 and on the newest Spark that it supports, and Comet."""

import functools
import json

import environments
import pytest
import reference
from drivers import days
from driving import drive

pytestmark = pytest.mark.spark

ICEBERG = "org.apache.iceberg:iceberg-spark-runtime-{}:1.12.0"
SET_UPS = {
    "delta 4.2": ("4.2", "delta", "loaded"),
    "delta 3.5": ("3.5", "delta", "builtin"),
    "iceberg 4.1": ("4.1", "iceberg", "loaded", ICEBERG.format("4.1_2.13")),
    "iceberg 3.5": ("3.5", "iceberg", "builtin", ICEBERG.format("3.5_2.12")),
}
ON_THE_JVM = pytest.mark.only("jvm")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    @functools.cache
    def once(name):
        version, kind, *arguments = SET_UPS[name]
        folder = tmp_path_factory.mktemp("lake")
        # Spark fetches the format's jars into one cache.
        with environments.alone(f"jars-{version}"):
            return drive("formats.py", folder, kind, *arguments, version=version) | {"format": kind}

    return once


@pytest.fixture(
    params=[pytest.param(name, marks=[ON_THE_JVM] * (name != "iceberg 4.1")) for name in SET_UPS]
)
def found(request, run):
    return run(request.param)


def assert_grows(found, **sizes):
    """Each step has one row and one ID for each key, and the earlier rows are unchanged."""
    earlier = {}
    for step, size in sizes.items():
        rows = found[step.replace("_", " ")]
        assert isinstance(rows, list), rows
        assert len(rows) == len(dict(rows)) == len({id for _, id in rows}) == size
        assert earlier.items() <= dict(rows).items()
        earlier = dict(rows)


def hub(*keys):
    return [[key, reference.hash_key(key).hex().upper()] for key in keys]


@pytest.mark.each_route
def test_a_stamped_source_gives_each_key_one_id(found):
    assert_grows(found, stamped=5, in_the_source=10)


@pytest.mark.each_route
def test_only_icebergs_parser_limits_the_route_through_python(found, route):
    is_limited = (found["format"], route) == ("iceberg", "python")
    assert ["sequence_id" in warning for warning in found["warnings"]] == [True] * is_limited


@ON_THE_JVM
def test_a_merge_makes_ids_in_its_insert_clause_wherever_it_takes_uuid(found):
    if found["format"] == "delta":
        assert_grows(found, in_the_source=10, in_the_clause=20, api=30)
    else:
        for step in ("in the clause", "in the clause with uuid"):
            assert "INVALID_NON_DETERMINISTIC_EXPRESSIONS" in found[step]


@ON_THE_JVM
def test_an_update_takes_a_generator_where_it_takes_uuid(found):
    assert type(found["update"]) is type(found["update with uuid"])


@ON_THE_JVM
def test_keys_insert_delete_and_match_rows(found):
    assert sorted(found["values"]) == hub("c0", "c1")
    assert found["delete"] == hub("c1")
    assert sorted(found["merge on a key"]) == hub("c1", "c2")
    if found["format"] == "delta":
        assert sorted(found["check"]) == hub("c1", "c2", "c3")
        assert "CHECK constraint keyed" in found["violation"]
        assert "cannot be used in a generated column" in found["generated"]


@ON_THE_JVM
@pytest.mark.parametrize("found", ["delta 3.5", "iceberg 3.5"], indirect=True)
def test_three_days_and_a_rerun_give_each_version_one_key(found):
    days.check(found["days"]["upserted"], found["days"]["history"])
    assert (sorted(found["days"]["hub"], key=str), found["days"]["ok"]) == (
        [None, "ada", "bob", "cy"],
        True,
    )


def scanned(step):
    return [[n, reference.hash_key(n, ["a", None, "é"][n % 3]).hex()] for n in range(0, 3000, step)]


@ON_THE_JVM
def test_keys_are_added_to_the_formats_own_vectors(found):
    for case, step in {"scan": 1, "scan after a delete": 2}.items():
        assert found[case]["rows"] == scanned(step)
        assert "RowstampColumnar" in found[case]["plan"]


@ON_THE_JVM
def test_keys_are_added_to_comets_vectors(tmp_path):
    found = drive("comet.py", tmp_path, json.dumps(environments.comet_settings()), version="4.1")
    for case, step in {"scan": 1, "filter": 2, "shuffle": 1, "native_rows": 1}.items():
        assert found[case]["rows"] == scanned(step)
        assert "CometNativeScan" in found[case]["plan"]
    assert all("RowstampColumnar" in found[case]["plan"] for case in ("scan", "filter"))
