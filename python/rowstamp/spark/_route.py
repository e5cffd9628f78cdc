"""Chooses how a session reaches the engine: inside its JVM, or through Python workers."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Sequence
from typing import Protocol
from weakref import WeakKeyDictionary

import pyspark
from pyspark.sql import Column, SparkSession

from rowstamp._catalogue import Call
from rowstamp._engines import version_of
from rowstamp.errors import ArgumentError, EngineError
from rowstamp.spark import _jvm
from rowstamp.spark._session import is_connect


class Route(Protocol):
    def column(
        self,
        session: SparkSession | None,
        spec: Call,
        columns: Sequence[Column | str],
        placement: str | None,
    ) -> Column:
        """The call as a column. A string among `columns` is a column's name."""

    def register(self, session: SparkSession, placement: str) -> None:
        """Adds every function to the session's SQL."""


_lock = threading.RLock()
# For each SparkContext or Connect session, its route through the jar, or why it has none.
_loaded: WeakKeyDictionary[object, Route | str] = WeakKeyDictionary()


def route_of(session: SparkSession | None) -> Route:
    """The JVM if the jar loads, unless `ROWSTAMP_SPARK` names a route."""
    wanted = os.environ.get("ROWSTAMP_SPARK", "").strip().lower()
    if wanted not in ("", "jvm", "python"):
        raise ArgumentError(f"ROWSTAMP_SPARK is {wanted!r}; set it to jvm or python, or unset it")
    if wanted == "python":
        return _through_python("ROWSTAMP_SPARK is python")
    is_news, found = True, "there is no active Spark session to load it into"
    if session is not None:
        owner = session if is_connect(session) else session.sparkContext
        with _lock:
            if is_news := owner not in _loaded:
                _loaded[owner] = _load(session)
            loaded = _loaded[owner]
        if not isinstance(loaded, str):
            return loaded
        found = loaded
    if wanted == "jvm":
        raise EngineError(f"ROWSTAMP_SPARK is jvm, but rowstamp's jar cannot be loaded: {found}")
    route = _through_python(f"rowstamp's jar cannot be loaded: {found}")
    if is_news:
        warnings.warn(
            "rowstamp will run in Spark's Python workers, which is several times slower and needs "
            f"the package on every executor. Its jar cannot be loaded: {found}. Set "
            "ROWSTAMP_SPARK=python to choose this route without a warning.",
            stacklevel=4,
        )
    return route


def _load(session: SparkSession) -> Route | str:
    try:
        return _jvm.Connect(session) if is_connect(session) else _jvm.Classic(session)
    # Each platform that forbids jars has its own way to say so.
    except Exception as error:
        said = str(getattr(error, "java_exception", error))
        return (said.strip() or type(error).__name__).splitlines()[0].rstrip(".")


def _through_python(why: str) -> Route:
    if version_of(pyspark) < (4, 1):
        raise EngineError(
            f"{why}. The route through Python needs PySpark 4.1 or later, and this is "
            f"{pyspark.__version__}. rowstamp.spark.stamp(df) needs neither route"
        )
    from rowstamp.spark._udf import Workers

    return Workers()
