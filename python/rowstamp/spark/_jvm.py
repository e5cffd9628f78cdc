"""The route through the jar, which is loaded into a running session."""

from __future__ import annotations

import functools
import json
import operator
import uuid
from collections.abc import Sequence
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from rowstamp import _bundled, _native
from rowstamp._catalogue import Call

ENTRY = "rowstamp.spark.PySpark"
# A placement may hold a password. Spark's UI hides a setting whose name has the word `secret`, but
# its event log shows any that a running session sets under `spark.`.
HANDED_OVER = "rowstamp.secret."
# The hint for a call of integers whose last one mostly counts up from row to row.
COUNTING = " counting"


def _text(spec: Call, hint: str) -> str:
    """A call as PySpark.java reads it. `{}` stands for a column."""
    parts = [spec.options, *(spec.literals.get(at, {}) for at in range(spec.arity))]
    return "\n".join(
        [spec.name + hint, *(json.dumps(part, default=operator.index) for part in parts)]
    )


def _columns(given: Sequence[Column | str]) -> list[Any]:
    return [F.col(column) if isinstance(column, str) else column for column in given]


@functools.cache
def _entry(gateway: Any) -> tuple[Any, str | None]:
    """The jar's entry point, and its path if Spark does not have the jar already."""
    java, jar = gateway.jvm.java, str(_bundled.jar())
    urls = gateway.new_array(java.net.URL, 1)
    urls[0] = java.io.File(jar).toURI().toURL()
    loader = java.net.URLClassLoader(urls, java.lang.Thread.currentThread().getContextClassLoader())
    entry = loader.loadClass(ENTRY)
    return entry.newInstance(), jar if loader.equals(entry.getClassLoader()) else None


class Classic:
    """Its columns are expressions, which work in any session of the application."""

    def __init__(self, session: SparkSession) -> None:
        self._entry, jar = _entry(session.sparkContext._gateway)
        self._entry.load(session._jsparkSession, _native.__version__, jar)

    def column(
        self,
        session: SparkSession | None,
        spec: Call,
        columns: Sequence[Column | str],
        placement: str | None,
        hint: str = "",
    ) -> Column:
        given = [column._jc for column in _columns(columns)]
        return Column(self._entry.column(_text(spec, hint), placement, given))

    def register(self, session: SparkSession, placement: str) -> None:
        session.conf.set(f"{HANDED_OVER}sql", placement)
        self._entry.registerAll(session._jsparkSession)

    def pin(self, frame: DataFrame) -> DataFrame:
        """Like `frame.localCheckpoint()`, in less time and memory."""
        return type(frame)(self._entry.pin(frame._jdf), frame.sparkSession)


class Connect:
    """Its columns are calls of one function that the jar adds to the session."""

    def __init__(self, session: SparkSession) -> None:
        self._settings: dict[str, str] = {}
        session.addArtifacts(str(_bundled.jar()))
        session.conf.set("spark.sql.catalog.rowstamp_loader", ENTRY)
        self._ask(session, "columns")

    def _ask(self, session: SparkSession, what: str) -> None:
        session.sql(
            f"SHOW USER FUNCTIONS IN rowstamp_loader.`{_native.__version__}`.{what}"
        ).collect()

    def column(
        self,
        session: SparkSession | None,
        spec: Call,
        columns: Sequence[Column | str],
        placement: str | None,
        hint: str = "",
    ) -> Column:
        setting = ""
        if session is not None and placement is not None:
            setting = self._settings.setdefault(placement, f"{HANDED_OVER}{uuid.uuid4().hex}")
            session.conf.set(setting, placement)
        return F.call_function(
            "rowstamp_call", F.lit(_text(spec, hint)), F.lit(setting), *_columns(columns)
        )

    def register(self, session: SparkSession, placement: str) -> None:
        session.conf.set(f"{HANDED_OVER}sql", placement)
        self._ask(session, "sql")
