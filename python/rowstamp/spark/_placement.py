"""What the driver tells its workers, so that no two of them write the same ID."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from pyspark.sql import SparkSession
from pyspark.sql.utils import is_remote

from rowstamp import _native
from rowstamp.errors import StoreError


class Placement(NamedTuple):
    # Values for the function's driver keywords.
    options: dict[str, object]
    # Whether workers run on the driver's host.
    is_local: bool = True
    # The application that the options hold for.
    application: str | None = None


def placement(
    function: _native.Function, session: SparkSession | None, store: str | None = None
) -> Placement:
    """For `session`, or else the active one. `store` replaces the driver's default."""
    wanted = {param.name for param in function.params if param.scope == "driver"}
    if not wanted:
        return Placement({})
    session = session or SparkSession.active()
    application = str(session.conf.get("spark.app.id"))
    is_local = _is_local(session)
    options: dict[str, object] = {}
    # On a cluster only a run can part the writers that carry the driver's node. A function
    # that has no room for one stamps with each executor's own node.
    if "node" in wanted and (is_local or "run" in wanted):
        host = _native.host()
        # A ledger that cannot be used fails here, not in a task.
        _native.last_tick_ms()
        options["node"] = host.node if host.ledger else "random"
        if is_local:
            options["home"] = str(host.home)
        else:
            options["run"] = _native.spark_run(application)
    if "driver_store" in wanted:
        options["spark"] = "local" if is_local else "cluster"
        options["driver_home"] = _native.chosen_home()
        # A driver with no data folder can still register every function.
        with suppress(StoreError):
            options["driver_store"] = _native.default_store() if store is None else store
    return Placement(options, is_local, application)


def _is_local(session: SparkSession) -> bool:
    """Under Connect the server may be another host, whatever its master."""
    if is_remote() or not isinstance(session, SparkSession):
        return False
    return re.fullmatch(r"local(\[.*\])?", str(session.sparkContext.master)) is not None
