"""Arrow and pandas as one of rowstamp's engines."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from rowstamp._engine.engines import Engine, Pairs
from rowstamp._engine.frame import Frame
from rowstamp._engine.steps import Table
from rowstamp._engine.target import Target
from rowstamp.arrow import _inputs as inputs
from rowstamp.arrow._call import call
from rowstamp.arrow._frame import frame_of


def _columns(data: Any, choose: Callable[[list[str]], list[str]]) -> Pairs:
    """Only the chosen columns are read, so the others may hold anything."""
    column: Callable[[int], Any]
    if inputs.is_pandas(data):
        # Not through a table, which would have the index as one more column.
        names, column = list(map(str, data.columns)), lambda at: data.iloc[:, at]
    elif inputs.is_polars(data):
        names, column = data.columns, data.to_series
    else:
        table = pa.table(data)
        names, column = table.column_names, lambda at: inputs.from_table(table, at)
    chosen = set(choose(names))
    kept = [at for at, name in enumerate(names) if name in chosen]
    inputs.refuse_lossy_export(data, kept)
    return [(names[at], column(at)) for at in kept]


# These two need pyarrow.compute, which takes longer to import than all of rowstamp.
def _steps() -> type[Table]:
    from rowstamp.arrow._steps import ArrowTable

    return ArrowTable


def _target(caller: str, frame: Frame, table: Any) -> Target:
    from rowstamp.arrow._commit import target

    return target(caller, frame, table)


ENGINE = Engine("arrow", call, frame_of, _steps, _target, columns=_columns, audits=inputs.is_pandas)
