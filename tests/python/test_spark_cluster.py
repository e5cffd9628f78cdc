"""Spark beyond local mode. Each driver is a process of its own, and every clock is frozen."""

import json
import os
import subprocess
import sys
import sysconfig
import tarfile
import venv
from pathlib import Path

import cluster
import environments
import pytest
import rowstamp
from support import FROZEN, NODE

pytestmark = pytest.mark.spark

DRIVERS = Path(__file__).parent / "drivers"
PLANS = ["two calls", "union", "coalesce", "shuffle", "cache", "stamp", "concurrent jobs"]
CAPTURE = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def outcome(process):
    try:
        out, errors = process.communicate(timeout=900)
    finally:
        process.kill()
    assert process.returncode == 0, errors[-6000:]
    return json.loads([line for line in out.splitlines() if line.startswith("{")][-1])


def drive(script, folder, *arguments, python=sys.executable, **settings):
    settings = (
        os.environ | {"ROWSTAMP_HOME": str(folder / "home"), "ROWSTAMP_CLOCK": FROZEN} | settings
    )
    command = [python, DRIVERS / script, *arguments]
    return outcome(subprocess.Popen(command, env=settings, cwd=folder, **CAPTURE))


def parts(ids, name):
    return {found[name] for found in rowstamp.id_parts(rowstamp.id_from_base64(ids)).to_pylist()}


@pytest.fixture(scope="module")
def applications(tmp_path_factory):
    """What two applications found, which ran at once from one driver host."""
    folder = tmp_path_factory.mktemp("cluster")
    with cluster.standalone(folder) as (host, url):
        command = [sys.executable, DRIVERS / "standalone.py", url, folder]
        with host.start([*command, "second"], cwd=folder, **CAPTURE) as second:
            return outcome(host.start(command, cwd=folder, **CAPTURE)), outcome(second)


@pytest.mark.parametrize("plan", PLANS)
def test_no_plan_repeats_an_id_on_a_cluster(applications, plan):
    ids = applications[0]["plans"][plan]
    assert len(ids) == len(set(ids)) == 200
    assert parts(ids, "node") == {cluster.DRIVER_MAC}


@pytest.mark.parametrize("mishap", ["retry", "speculation", "killed executor"])
def test_a_task_that_runs_again_makes_new_ids(applications, mishap):
    ids = applications[0]["reruns"][mishap]
    assert len(ids) == len(set(ids)) >= 300


def test_two_applications_from_one_host_have_runs_of_their_own(applications):
    first, second = applications
    ids = [id for group in [*first["plans"].values(), *first["reruns"].values()] for id in group]
    assert len({*ids, *second["ids"]}) == len(ids) + 200
    assert parts(first["plans"]["stamp"], "run") == {0}
    assert parts(first["plans"]["union"], "run") | parts(second["ids"], "run") == {1, 2}


def test_a_lost_executor_fails_a_pinned_frame_unless_it_is_reliable(applications):
    before, after = applications[0]["reliable"]
    assert (after, len(set(after))) == (before, 200)
    assert "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND" in applications[0]["lost"]


def test_spark_connect_repeats_no_id_and_pins_frames(tmp_path):
    found = drive("connect.py", tmp_path)
    ids = [id for plan in PLANS for id in found["plans"][plan]]
    assert len(ids) == len(set(ids)) == 200 * len(PLANS)
    assert (parts(ids, "node"), parts(ids, "run")) == ({NODE}, {0, 1})
    assert found["pinned"][0] == found["pinned"][1]


@pytest.fixture(scope="module")
def shipping(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shipping")
    # It sees this environment's packages, but not the .pth file that adds rowstamp.
    venv.create(folder / "bare", symlinks=True)
    [packages] = (folder / "bare").glob("lib/*/site-packages")
    (packages / "others.pth").write_text(sysconfig.get_path("purelib"))
    with tarfile.open(folder / "deps.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(Path(rowstamp.__file__).parent, "rowstamp")
    bare = {"PYSPARK_PYTHON": str(folder / "bare/bin/python"), "PYTHONPATH": ""}
    return drive("shipping.py", folder, folder / "deps.tar.gz", **bare)


def test_an_executor_without_the_package_says_how_to_ship_it(shipping):
    assert "rowstamp is not installed in this executor's Python" in shipping["missing"]
    assert "spark.archives" in shipping["missing"]
    assert len(set(shipping["pinned"])) == 200


def test_a_shipped_package_stamps_with_the_drivers_node(shipping):
    ids = shipping["ids"]
    assert (len(set(ids)), parts(ids, "node"), parts(ids, "run")) == (200, {NODE}, {2})


def test_a_column_from_another_application_is_refused(shipping):
    assert "made for another Spark application" in shipping["stale"]


def test_a_delta_merge_keeps_one_row_and_one_id_for_each_key(tmp_path):
    python = str(environments.python_with("delta", "delta-spark==4.4.1", "pyspark[sql]==4.2.0"))
    package = str(Path(rowstamp.__file__).parents[1])
    found = drive(
        "delta_merge.py",
        tmp_path,
        tmp_path / "tables",
        python=python,
        PYSPARK_PYTHON=python,
        PYTHONPATH=package,
    )
    earlier = {}
    for rows, keys in zip(found["states"], [100, 150, 200], strict=True):
        assert len(rows) == len(dict(rows)) == len({id for _, id in rows}) == keys
        assert earlier.items() <= dict(rows).items()
        earlier = dict(rows)
