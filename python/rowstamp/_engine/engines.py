"""The one list of engines, and what each one's adapter gives.

An engine is a folder beside this one, whose `_adapter.py` has an `ENGINE`. It is imported only when
it is asked for, or when one of its frames has come.
"""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from rowstamp._engine.frame import Frame
from rowstamp._engine.steps import Table
from rowstamp._engine.target import Target
from rowstamp.errors import ArgumentError

# Each engine's folder, and the package that its frames come from. Arrow takes all other data too.
PACKAGES = {
    "arrow": "pyarrow",
    "datafusion": "datafusion",
    "spark": "pyspark",
    "polars": "polars",
    "duckdb": "duckdb",
}
_NAMES = {package: name for name, package in PACKAGES.items()}

Pairs: TypeAlias = list[tuple[str, Any]]


@dataclass(frozen=True)
class Engine:
    name: str
    # Takes a function's name, arguments and options, and gives the engine's expression for them.
    call: Callable[..., Any]
    frame: Callable[[Any], Frame]
    # A function, so that an adapter may import them only for a load.
    steps: Callable[[], type[Table]]
    # Takes the caller's name, a frame, and what names a stored table for such a frame.
    target: Callable[[str, Frame, Any], Target]
    # How the functions reach the engine, in words, for `rowstamp doctor`.
    route: Callable[[], str] | None = None
    # A struct of the selectors' columns, or else of all, without some and with some more. None
    # where an expression cannot stand for columns that it does not name.
    struct: Callable[[Sequence[Any], Sequence[str], Pairs], Any] | None = None
    is_selector: Callable[[object], bool] = lambda _: False
    # Some of a table's columns by name, where they are not simply its frame's. The second
    # argument chooses them from all of the table's names.
    columns: Callable[[Any, Callable[[list[str]], list[str]]], Pairs] | None = None
    # Whether an audit runs on this data where it is. Other data is read as an Arrow stream.
    audits: Callable[[Any], bool] = lambda _: True

    def __reduce__(self) -> tuple[object, ...]:
        """Each function holds its engine, and a pool of processes pickles a function."""
        return engine_named, (self.name,)

    def own_frame(self, caller: str, data: Any) -> Frame:
        if engine_of(data).name != self.name:
            raise ArgumentError(
                f"{caller}: rowstamp.{self.name} takes that engine's frame, not a "
                f"{type(data).__name__}"
            )
        return self.frame(data)


def engine_named(name: str) -> Engine:
    found: Engine = importlib.import_module(f"rowstamp.{name}._adapter").ENGINE
    return found


def engine_of(data: object) -> Engine:
    """Goes by the type's package, so that no other engine is imported."""
    packages = map(package_of, type(data).__mro__)
    return engine_named(next((_NAMES[one] for one in packages if one in _NAMES), "arrow"))


def package_of(kind: type) -> str:
    return kind.__module__.partition(".")[0].lstrip("_")


def frame_of(data: Any) -> Frame:
    return engine_of(data).frame(data)


def steps_of(frame: Frame) -> type[Table]:
    return engine_named(frame.engine).steps()


def target_of(caller: str, frame: Frame, table: Any) -> Target:
    return engine_named(frame.engine).target(caller, frame, table)


def names_a_table(given: object) -> bool:
    """Whether it is a stored table's name, path or handle, and so no frame."""
    is_handle = package_of(type(given)) in ("deltalake", "pyiceberg")
    return is_handle or isinstance(given, str | os.PathLike)
