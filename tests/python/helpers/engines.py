"""One way to ask every engine, so that a test case is written once.

`select(table, build)` gives the column that `build(f, c)` describes, as a list. `f` has the
engine's functions and `c(name)` is a column. `sql(table, expression)` does so through SQL.
`frame(table)` is the engine's own frame of a table, and `table(frame)` reads one back.
"""

import functools
import importlib.metadata
import os
import time
import uuid
from unittest import mock

import pyarrow as pa
import rowstamp
from support import FROZEN


def rows(count):
    return pa.table({"n": pa.array(range(count), pa.int64())})


class Engine:
    def __init__(self, request):
        self.request = request

    @property
    def module(self):
        return getattr(rowstamp, self.name)

    def table(self, frame):
        return pa.table(frame)

    def select(self, table, build):
        return self.column(table, build).to_pylist()

    def sql(self, table, expression):
        return self.query(table, f"SELECT {expression} AS result FROM t").column(0).to_pylist()


class Arrow(Engine):
    name = "arrow"

    def frame(self, table):
        return table

    def column(self, table, build):
        class Functions:
            def __getattr__(self, name):
                function = getattr(rowstamp, name)
                if rowstamp._native.function(name).is_generator:
                    return functools.partial(function, len(table))
                return function

        return build(Functions(), table.column)


class DataFusion(Engine):
    name = "datafusion"

    def frame(self, table):
        return datafusion_context().from_arrow(table)

    def table(self, frame):
        batches = frame.collect()
        return pa.Table.from_batches(batches) if batches else frame.schema().empty_table()

    def column(self, table, build):
        from datafusion import col

        made = build(rowstamp.datafusion, lambda name: col(f'"{name}"'))
        return self.table(self.frame(table).select(made.alias("result"))).column(0)

    def query(self, table, text):
        context = datafusion_context()
        context.from_arrow(table, "t")
        return self.table(context.sql(text))


class Spark(Engine):
    name = "spark"

    def frame(self, table):
        return self.request.getfixturevalue("spark").createDataFrame(table)

    def table(self, frame):
        return frame.toArrow()

    def column(self, table, build):
        frame = self.frame(table)
        made = build(rowstamp.spark, frame.__getitem__)
        return frame.select(made.alias("result")).toArrow().column(0)

    def query(self, table, text):
        frame = self.frame(table)
        frame.createOrReplaceTempView("t")
        return frame.sparkSession.sql(text).toArrow()


class Polars(Engine):
    name = "polars"

    def frame(self, table):
        import polars as pl

        return pl.from_arrow(table).lazy()

    def table(self, frame):
        return frame.collect().to_arrow()

    def column(self, table, build):
        import polars as pl

        frame = pl.from_arrow(table).lazy().with_columns(result=build(rowstamp.polars, pl.col))
        return frame.collect().to_arrow().column("result")


class DuckDB(Engine):
    name, route = "duckdb", "python"

    def frame(self, table):
        return duckdb_connection(self.route).from_arrow(table)

    def table(self, frame):
        return self.fetch(frame)

    def column(self, table, build):
        import duckdb

        relation = duckdb_connection(self.route).from_arrow(table)
        made = build(rowstamp.duckdb, duckdb.ColumnExpression)
        return self.fetch(relation.select(made.alias("result"))).column(0)

    def query(self, table, text):
        duckdb_connection(self.route).register("t", table)
        return self.fetch(duckdb_connection(self.route).sql(text))

    def fetch(self, relation):
        """DuckDB exports its UUID type as text. Version 1.2 exports each relation only once."""
        table = pa.table(relation.select("*"))
        for at, kind in enumerate(relation.types):
            if str(kind) == "UUID":
                raw = [text and uuid.UUID(text).bytes for text in table[at].to_pylist()]
                table = table.set_column(at, table.schema.names[at], pa.array(raw, pa.uuid()))
        return table


class DuckDBExtension(DuckDB):
    route = "extension"


ALL = {
    "arrow": Arrow,
    "datafusion": DataFusion,
    "spark": Spark,
    "polars": Polars,
    "duckdb": DuckDB,
    "duckdb_extension": DuckDBExtension,
}
MODULES = ["arrow", "datafusion", "spark", "polars", "duckdb"]
WITH_SQL = ["datafusion", "spark", "duckdb", "duckdb_extension"]


def new_duckdb(route, **config):
    import duckdb

    if route == "extension":
        return rowstamp.duckdb.connect(config=config)
    rowstamp.duckdb.register_all(connection := duckdb.connect(config=config))
    return connection


def has_duckdb(*least):
    """Some environments have none."""
    found = [one.version for one in importlib.metadata.distributions(name="duckdb")]
    return any([*map(int, one.split(".")[:3])] >= [*least] for one in found[:1])


@functools.cache
def duckdb_connection(route="python"):
    connection = new_duckdb(route)
    connection.execute("SET TimeZone = 'UTC'")
    return connection


def datafusion_context():
    """With one partition, so that rows keep their order."""
    from datafusion import SessionConfig, SessionContext

    context = SessionContext(SessionConfig().with_target_partitions(1))
    rowstamp.datafusion.register_all(context)
    return context


def local_spark(folder, connect=False):
    """Its JVM's and its workers' clock is frozen, so that luck cannot keep their IDs apart."""
    import pyspark
    from pyspark.sql import SparkSession

    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": os.fspath(folder / "warehouse"),
        # Spark would otherwise interpret what it cannot compile, and only log that.
        "spark.sql.codegen.fallback": "false",
    }
    builder = SparkSession.builder.config(map=settings)
    with mock.patch.dict(os.environ, ROWSTAMP_CLOCK=FROZEN):
        session = (builder.remote if connect else builder.master)("local[2]").getOrCreate()
    if connect:
        os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    if pyspark.__version__.startswith("3."):
        teach_arrow(session)
    rowstamp.spark.register_all(session)
    return session


def teach_arrow(session):
    """Gives PySpark 3.5 the two conversions of later versions that the tests use."""
    from pyspark.sql import DataFrame
    from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

    # `collect` gives times in the process's zone.
    os.environ["TZ"] = "UTC"
    time.tzset()

    def to_arrow(frame):
        rows = [row.asDict(recursive=True) for row in frame.collect()]
        return pa.Table.from_pylist(rows, to_arrow_schema(frame.schema))

    def create(data, schema=None, theirs=session.createDataFrame):
        if isinstance(data, pa.Table):
            return theirs(data.to_pylist(), schema or from_arrow_schema(data.schema))
        return theirs(data, schema)

    DataFrame.toArrow, session.createDataFrame = to_arrow, create
