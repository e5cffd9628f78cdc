"""Polars as one of rowstamp's engines."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl
import polars.selectors as cs

from rowstamp._engine.engines import Engine, Pairs
from rowstamp.errors import ArgumentError
from rowstamp.polars._call import GUARD, IS_RECENT, as_column, call, is_selector
from rowstamp.polars._commit import target
from rowstamp.polars._frame import PolarsFrame
from rowstamp.polars._steps import PolarsTable


def _route() -> str:
    return f"Python UDFs; {GUARD.verdict()}"


def _struct(selectors: Sequence[pl.Expr], left_out: Sequence[str], more: Pairs) -> pl.Expr:
    chosen = list(selectors) or [cs.all()]
    if left_out and not IS_RECENT:
        raise ArgumentError("before Polars 1.32, all_but needs the frame too: (frame, all_but(…))")
    if left_out:
        chosen = [one.meta.as_selector() - cs.by_name(left_out) for one in chosen]
    return pl.struct(*chosen, *(as_column(column).alias(name) for name, column in more))


ENGINE = Engine(
    "polars", call, PolarsFrame, lambda: PolarsTable, target, _route, _struct, is_selector
)
