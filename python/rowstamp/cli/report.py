"""Prints a command's findings, for people or as JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, TypeAlias

import typer

AsJson: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# JavaScript reads a larger whole number as the nearest float.
JSON_SAFE = 2**53 - 1


def print_facts(facts: Mapping[str, object]) -> None:
    """One fact a line, without those that are None."""
    known = {name: value for name, value in facts.items() if value is not None}
    width = max(map(len, known))
    for name, value in known.items():
        typer.echo(f"{name:<{width}}  {as_text(value)}")


def print_json(value: object) -> None:
    typer.echo(json.dumps(_portable(value), indent=2, default=as_text))


def as_text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value.hex() if isinstance(value, bytes) else str(value)


def _portable(value: object) -> object:
    if isinstance(value, Mapping):
        return {name: _portable(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_portable(item) for item in value]
    return str(value) if isinstance(value, int) and abs(value) > JSON_SAFE else value
