"""The arguments of `scd2`, and the columns that each of them names."""

from __future__ import annotations

import datetime as dt
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa

from rowstamp._calls.calls import check_new_name
from rowstamp._calls.diffs import AllBut
from rowstamp._engine.frame import Frame
from rowstamp._loads import kinds, numbers
from rowstamp._loads.load import Load, Names
from rowstamp.errors import ArgumentError

Time: TypeAlias = dt.date | int
# Our columns. A stored table may lack all but the first three.
OURS = ["key", "valid_from", "valid_to", "last_seen", "diff", "sightings", "extracts"]
LISTS = OURS[-2:]


@dataclass(frozen=True)
class Options:
    """The arguments of `scd2` that describe a load."""

    caller: str
    by: Names
    at: Names | Time
    name: str = "key"
    track: Names | AllBut | None = None
    last_seen: bool = True
    deleted: str | None = None
    complete: bool = False
    overwrite: Names = ()
    columns: Mapping[str, str] | None = None
    open_end: Time | None = None
    current: str | None = None
    types: Mapping[str, str] | None = None

    @functools.cached_property
    def names(self) -> dict[str, str]:
        """The name of each of our columns."""
        return stored_names(self.caller, self.name, self.columns)

    def times(self, load: Load) -> list[str]:
        """The data's column of times and those that break its ties, or none for a constant."""
        return [] if isinstance(self.at, dt.date | int) else load.find_times(self.at, "at")

    def needs_lists(self, load: Load) -> bool:
        """Whether the load has anything to list."""
        has_ties = len(self.times(load)) > 1
        return self.last_seen or self.complete or self.deleted is not None or has_ties


def stored_names(caller: str, key: str, columns: Mapping[str, str] | None) -> dict[str, str]:
    if not isinstance(columns, Mapping | None) or set(columns or ()) - set(OURS):
        raise ArgumentError(f"{caller}: columns must map some of {OURS} to names, not {columns!r}")
    return {one: one for one in OURS} | {"key": key} | {**(columns or {})}


def flag(load: Load, name: str) -> str:
    found = load.find(name)
    if (kind := load.frame.kind(found)) not in (pa.bool_(), pa.null()):
        load.refuse(f"{found!r} is {kinds.family(kind)}, but deleted takes a boolean column")
    return found


def our_columns(
    load: Load, options: Options, frame: Frame | None, taken: list[str]
) -> dict[str, str]:
    """The name of each of our columns that the table has, or will have after a first load."""
    names = options.names | ({} if options.current is None else {"current": options.current})
    if frame is not None:
        # A column that the data has too is the user's own.
        free = [one for one in frame.names if not load.find_if_any(one, taken)]
        found = {ours: load.find_if_any(name, free) for ours, name in names.items()}
        for ours in names.keys() & {*OURS[:3], "current"}:
            found[ours] = load.find(names[ours], "existing", frame)
        names = {ours: name for ours, name in found.items() if name}
        numbers.key_column(load, frame, names["key"])
        for ours, wanted in {"diff": "binary", "current": "bool"}.items():
            kind = kinds.family(frame.kind(names[ours])) if ours in names else wanted
            if kind not in (wanted, "null"):
                load.refuse(
                    f"{names[ours]!r} in existing is {kind}; store it as {wanted}. If it is a "
                    f"column of your own, give ours another name"
                )
    elif not options.needs_lists(load):
        names = {ours: name for ours, name in names.items() if ours not in LISTS}
    for ours in (one for one in LISTS if one in names and load.find_if_any(names[one], taken)):
        load.refuse(
            f"the data has a column {names[ours]!r}, which is the name of one of ours; give "
            f"ours another, as with columns={{{ours!r}: 'scd_{ours}'}}"
        )
    for count, name in enumerate(names.values()):
        check_new_name(load.caller, name, [*taken, *list(names.values())[:count]])
    return names


def tracked(load: Load, options: Options, taken: Sequence[str], others: Sequence[str]) -> list[str]:
    track = options.track
    if track is not None and not isinstance(track, AllBut):
        return load.find_all(track, "track")
    every = [*load.ours, *others]
    found = [n for n in (track.of(every, f"{load.caller}: ") if track else every) if n not in taken]
    if lacking := [one for one in found if one in others]:
        load.refuse(
            f"existing has the columns {lacking}, which the data lacks. Add them to the data, "
            "or name the columns whose change starts a version with track="
        )
    if not (found or options.overwrite or options.deleted or options.complete):
        load.refuse("the data has no column to track, beside by and at")
    return found


def declared_types(load: Load, options: Options, hashed: Sequence[str]) -> dict[str, str]:
    types = options.types or {}
    if not isinstance(types, Mapping):
        load.refuse("types must be a mapping from each column to its type")
    found = {load.find(name): kind for name, kind in types.items()}
    for name in found.keys() - hashed:
        load.refuse(f"{name!r} has a type, but is neither tracked nor overwritten")
    return found
