import os
import sys
from contextlib import nullcontext

import engines
import environments
import pytest
from support import NODE

pytest_plugins = ["servers", "frame_kinds", "tiers"]

# A test's JVM does not live long enough to gain from the optimising compiler, or from freeing code.
# The quick compiler's default room is too small for Spark, which would be compiled over and over.
SHORT_LIVED_JVM = ["TieredStopAtLevel=1", "ReservedCodeCacheSize=512m", "-MethodFlushing"]
SHORT_LIVED_JVM += ["+UseSerialGC", "MetaspaceSize=1g", "InitialRAMPercentage=4"]


@pytest.fixture(scope="session")
def route(pytestconfig):
    return pytestconfig.getoption("route")


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory, route):
    """Keeps the tests off this host's real ledger."""
    for name in [name for name in os.environ if name.startswith("ROWSTAMP_")]:
        del os.environ[name]
    os.environ["ROWSTAMP_HOME"] = str(tmp_path_factory.mktemp("home"))
    os.environ["ROWSTAMP_NODE"] = NODE
    os.environ["ROWSTAMP_SPARK"] = route
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["JAVA_TOOL_OPTIONS"] = " ".join(f"-XX:{one}" for one in SHORT_LIVED_JVM)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A new, empty ROWSTAMP_HOME, for this process and those that it starts."""
    monkeypatch.setenv("ROWSTAMP_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def spark(own_home, tmp_path_factory, pytestconfig):
    connect = pytestconfig.option.connect
    # A local Connect server always takes the same port.
    with environments.alone("connect") if connect else nullcontext():
        session = engines.local_spark(tmp_path_factory.mktemp("spark"), connect)
        yield session
        session.stop()


@pytest.fixture
def settings(spark):
    """Changes settings of the Spark session, until the test ends."""
    changed = []

    def change(values):
        for key, value in values.items():
            changed.append(key)
            spark.conf.set(key, value)

    yield change
    for key in changed:
        spark.conf.unset(key)


@pytest.fixture
def context():
    return engines.datafusion_context()


@pytest.fixture(params=["python", "extension"])
def duckdb_route(request):
    return request.param


@pytest.fixture
def duck(duckdb_route):
    """A shared connection to DuckDB, on each route in turn."""
    return engines.duckdb_connection(duckdb_route)


@pytest.fixture(params=engines.ALL)
def engine(request):
    """Each engine in turn, through its Python functions."""
    return engines.ALL[request.param](request)


@pytest.fixture(params=engines.WITH_SQL)
def sql_engine(request):
    """Each engine that has SQL in turn."""
    return engines.ALL[request.param](request)
