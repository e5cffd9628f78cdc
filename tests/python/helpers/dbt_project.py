"""Real dbt, from an environment of its own, on a copy of the example project."""

import json
import shutil

import environments
from driving import DRIVERS, outcome, start
from servers import PASSWORD
from support import ROOT, cli

OFFLINE = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DBT_VERSION_CHECK": "false",
    "DBT_WRITE_JSON": "false",
}
QUICK_SPARK = {
    "spark.master": "local[1]",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.databricks.delta.snapshotPartitions": "1",
}
LEFT_BY_DBT = (ROOT / "dbt" / "example" / ".gitignore").read_text().replace("/", "").split()


def show(query):
    return ["show", "--inline", query, "--limit", "-1"]


def compiled(text):
    return ["compile", "--no-introspect", "--no-populate-cache", "--inline", text]


def run(folder, target, steps, server=None, package=None, files=(), **overrides):
    """What each step gave, by its name. See drivers/run_dbt.py. It adds `files` to the copy."""
    project = folder / "shop"
    shutil.copytree(ROOT / "dbt" / "example", project, ignore=shutil.ignore_patterns(*LEFT_BY_DBT))
    profiles = (project / "profiles.yml").read_text().replace("target: duckdb", f"target: {target}")
    config = "config_options: {autoinstall_known_extensions: false}"
    profiles = profiles.replace("type: duckdb", f"type: duckdb\n      {config}")
    (project / "profiles.yml").write_text(profiles)
    for name, text in dict(files).items():
        (project / name).write_text(text)
    if package:
        (project / "packages.yml").write_text(json.dumps({"packages": [package]}))
    (folder / "steps.json").write_text(json.dumps({"deps": ["deps"]} | steps))

    variables = OFFLINE | {
        "PYTHONPATH": str(ROOT / "python"),
        "ROWSTAMP_HOME": str(folder / "home"),
    }
    variables["ROWSTAMP_DBT"] = cli("path", "dbt").stdout.strip()
    if target == "spark":
        variables["ROWSTAMP_JAR"] = cli("path", "jar").stdout.strip()
        settings = (f"--conf {name}={value}" for name, value in QUICK_SPARK.items())
        variables["PYSPARK_SUBMIT_ARGS"] = " ".join([*settings, "pyspark-shell"])
    if target == "trino":
        variables |= {"TRINO_HOST": "127.0.0.1", "TRINO_PORT": str(server.port)}
    if target == "postgres":
        variables |= {"PGHOST": "127.0.0.1", "PGPORT": str(server.port), "PGUSER": "tester"}
        variables |= {"PGPASSWORD": PASSWORD, "PGDATABASE": "postgres"}
    python = environments.python_with("dbt", *environments.DBT)
    command = [python, DRIVERS / "run_dbt.py", folder / "steps.json"]
    found = outcome(start(command, project, **variables | overrides))
    assert found["deps"] == {}
    return found
