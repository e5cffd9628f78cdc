"""The ways in which Spark gets the jar, and what happens when it cannot."""

import json
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import environments
import pyspark
import pytest
import reference
import rowstamp
from driving import DRIVERS, outcome, parts, start
from support import NODE, cli, python

pytestmark = [pytest.mark.spark, pytest.mark.only("jvm")]


def spark_home(version):
    if version is None:
        return Path(pyspark.__file__).parent
    [home] = (
        Path(environments.with_spark(version)[0]).parents[1].glob("lib/*/site-packages/pyspark")
    )
    return home


@pytest.mark.parametrize("version", [None, *environments.SPARKS])
def test_spark_has_every_member_that_the_jar_was_compiled_against(version):
    jar = cli("path", "jar").stdout.strip()
    classes = [name[:-6] for name in zipfile.ZipFile(jar).namelist() if name.endswith(".class")]
    listing = subprocess.check_output(["javap", "-c", "-p", "-cp", jar, *classes], text=True)
    used = set(
        re.findall(r'(\w+) +#.*// \w+ ((?:org/apache|scala)/\S+)\."?([^":]+)"?:(\S+)', listing)
    )
    assert len(used) > 80
    command = ["java", "-cp", f"{spark_home(version)}/jars/*", DRIVERS / "Members.java"]
    lines = "\n".join(" ".join(member) for member in used)
    assert subprocess.check_output(command, input=lines, text=True) == ""


@pytest.fixture(params=[None, "3.5"], ids=["newest", "3.5"])
def launch(request, tmp_path):
    """Starts one of Spark's own programs with the extension, as the manual says to."""
    home = spark_home(request.param)

    def run(program, *arguments):
        command = [home / "bin" / program, "--master", "local[2]"]
        command += ["--jars", cli("path", "jar").stdout.strip()]
        for setting in ("sql.extensions=rowstamp.spark.Extensions", "ui.enabled=false"):
            command += ["--conf", f"spark.{setting}"]
        return start([*command, *arguments], tmp_path, SPARK_HOME=str(home))

    return run


def test_spark_sql_has_the_functions_in_a_stored_view_and_takes_settings(launch, home):
    rowstamp.create_sequence("s", start=700, store=(home / "other").as_uri())
    script = """
        CREATE VIEW v AS SELECT key_hex(hash_key('a', id)) k, id_base64(unique_id()) id,
            sequence_id('s') n FROM range(0, 2, 1, 1);
        SELECT to_json(named_struct('rows', collect_list(struct(*)))) FROM v;
    """
    store = f"spark.rowstamp.store={(home / 'other').as_uri()}"
    rows = outcome(launch("spark-sql", "--conf", store, "-e", script))["rows"]
    assert [row["k"] for row in rows] == [reference.hash_key("a", n).hex() for n in range(2)]
    assert [row["n"] for row in rows] == [700, 701]
    assert parts([row["id"] for row in rows], "node") == {NODE}


def test_scala_has_typed_functions_and_each_new_session_has_sql(launch, tmp_path):
    script = tmp_path / "script.scala"
    script.write_text(f"try {{ {(DRIVERS / 'typed.scala').read_text()} }} finally System.exit(0)")
    settings = [
        "spark.rowstamp.node=0a:00:00:00:00:02",
        "spark.sql.catalogImplementation=in-memory",
    ]
    found = outcome(
        launch("spark-shell", "--conf", settings[0], "--conf", settings[1], "-I", script)
    )
    keys = [
        reference.hash_key("Ada", 36),
        reference.hash_diff({"name": "Ada", "age": 36}),
        reference.hash_diff({"name": "Ada"}),
        reference.hash_diff({"s.name": "Ada"}),
    ]
    others = ["00A", "only", "unique", "0a:00:00:00:00:02"]
    assert found["row"] == [key.hex().upper() for key in keys] + others
    assert re.findall(r"`(\S+)` to col\(`s.name`\)", found["refusal"]) == ["name", "s.name"]
    assert (len(set(found["ids"])), parts(found["ids"], "node")) == (150, {"0a:00:00:00:00:02"})


@pytest.fixture
def without_jar(tmp_path):
    """A folder with the package as it is built where there is no JDK."""
    ignored = shutil.ignore_patterns("*.jar", "__pycache__")
    shutil.copytree(Path(rowstamp.__file__).parent, tmp_path / "bare" / "rowstamp", ignore=ignored)
    return str(tmp_path / "bare")


WITHOUT_JAR = """
import json, os, warnings
import rowstamp, rowstamp.spark as rs
from pyspark.sql import SparkSession

def attempt():
    try:
        return spark.range(1).select(rs.key_hex(rs.hash_key("id"))).collect()[0][0]
    except rowstamp.EngineError as error:
        return str(error)

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
with warnings.catch_warnings(record=True) as warned:
    warnings.simplefilter("always")
    stamped = rs.stamp(spark.range(3).toDF("n"), form="base64").collect()
    found = {"stamped": [row.id for row in stamped], "keys": [attempt(), attempt()]}
os.environ["ROWSTAMP_SPARK"] = "jvm"
warned = [str(one.message) for one in warned if "rowstamp" in str(one.message)]
print(json.dumps(found | {"warned": warned, "forced": attempt()}))
"""


def test_without_the_jar_pyspark_warns_once_and_goes_through_python(without_jar):
    found = json.loads(python(WITHOUT_JAR, PYTHONPATH=without_jar, ROWSTAMP_SPARK=None))
    assert found["keys"] == [reference.hash_key(0).hex()] * 2
    assert ["no JDK" in warning for warning in found["warned"]] == [True]
    assert "ROWSTAMP_SPARK is jvm, but rowstamp's jar cannot be loaded" in found["forced"]


def test_without_the_jar_spark_3_5_stamps_and_refuses_the_rest(without_jar, tmp_path):
    program, variables = environments.with_spark("3.5")
    variables |= {"PYTHONPATH": without_jar, "ROWSTAMP_SPARK": ""}
    found = outcome(start([program, "-c", WITHOUT_JAR], tmp_path, **variables))
    assert (len(set(found["stamped"])), parts(found["stamped"], "node")) == (3, {NODE})
    assert "needs PySpark 4.1 or later" in found["keys"][0]


def test_without_the_jar_its_path_is_an_error_that_says_what_is_missing(without_jar, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", without_jar)
    done = cli("path", "jar")
    assert (done.returncode, done.stdout, "install a JDK" in done.stderr) == (2, "", True)


def test_both_routes_give_the_same_frames_and_write_to_one_table(spark, monkeypatch, tmp_path):
    rs, frames = rowstamp.spark, []
    for route in ("jvm", "python"):
        monkeypatch.setenv("ROWSTAMP_SPARK", route)
        frame = spark.range(500, numPartitions=2).selectExpr("id AS n", "string(id) AS text")
        frame = frame.select(
            rs.unique_id(),
            rs.uuid_v7(),
            rs.hash_diff("n", "text"),
            rs.field_id("n"),
            rs.snowflake_parts("n"),
            rs.geohash_neighbours("text"),
            rs.id_size("text"),
        )
        frame.write.mode("append").saveAsTable("both_routes")
        frames.append(frame)
    assert frames[0].schema == frames[1].schema
    assert [row[2:] for row in frames[0].collect()] == [row[2:] for row in frames[1].collect()]
    assert len({tuple(row[0]) for row in spark.table("both_routes").collect()}) == 1000
