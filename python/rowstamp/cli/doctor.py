"""`rowstamp doctor`"""

from __future__ import annotations

import importlib.metadata
import os
import platform
from datetime import datetime, timedelta, timezone

import typer

import rowstamp
from rowstamp import _native
from rowstamp.cli.report import AsJson, print_facts, print_json

PACKAGES = ("pyarrow", "datafusion", "pyspark", "polars", "duckdb")
DAY_MS = 86_400_000
ASSUMPTION = (
    "IDs never repeat if writers that share a node share a ledger, and nobody rewinds it. "
    "Otherwise only the clock and, outside Spark, 31 random bits for each process part them."
)


def doctor(as_json: AsJson = False) -> None:
    """Check that this host can stamp unique IDs. Exits with 1 if it cannot.

    \b
    Example:
      rowstamp doctor --json
    """
    facts: dict[str, object] = {}
    warnings: list[str] = []
    problems: list[str] = []
    try:
        host = _native.host()
        facts = _facts(host)
        last_tick = _native.last_tick_ms()
        facts["last tick"] = _time(last_tick)
        warnings = _warnings(host, last_tick)
        rowstamp.unique_id(1)
    except rowstamp.RowstampError as error:
        problems.append(str(error))
    facts |= {"SIMD tier": _native.MD5_TIER, "rowstamp": rowstamp.__version__}
    facts |= {"python": platform.python_version()} | {name: _version(name) for name in PACKAGES}
    if as_json:
        named = {name.lower().replace(" ", "_"): value for name, value in facts.items()}
        print_json(named | {"assumption": ASSUMPTION, "warnings": warnings, "problems": problems})
    else:
        print_facts(facts)
        typer.echo(f"\n{ASSUMPTION}")
        for label, texts in (("Warning", warnings), ("Problem", problems)):
            for text in texts:
                typer.echo(f"\n{label}: {text}")
    raise typer.Exit(1 if problems else 0)


def _facts(host: _native.Host) -> dict[str, object]:
    return {
        "node": host.node,
        "node from": host.source,
        "globally administered": host.globally_administered,
        "ledger": host.ledger,
        "clock": _time(host.clock_ms),
    }


def _warnings(host: _native.Host, last_tick: int | None) -> list[str]:
    found = []
    if host.ledger is None:
        found.append(
            "each process draws a random node and keeps no ledger, so a repeat is very unlikely "
            "but not impossible. For the guarantee, set ROWSTAMP_NODE to an address that only "
            "this host uses, and ROWSTAMP_HOME to a lasting, writable folder."
        )
    elif not host.globally_administered:
        found.append(
            "no maker assigned this address, so a clone of this machine may have it too. If one "
            "could, set ROWSTAMP_NODE on each."
        )
    if last_tick is not None and last_tick > host.clock_ms + DAY_MS:
        found.append(
            "the ledger is more than a day ahead of the clock. IDs stay unique, but carry the "
            "ledger's time. If the clock is right, set ROWSTAMP_NODE to an address that no writer "
            "has used. Do not delete the ledger."
        )
    if os.environ.get("ROWSTAMP_CLOCK"):
        found.append("ROWSTAMP_CLOCK bends the clock. It is for tests: unset it.")
    return found


def _time(unix_ms: int | None) -> datetime | str | None:
    if unix_ms is None:
        return None
    try:
        return datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(milliseconds=unix_ms)
    except OverflowError:
        return f"{unix_ms} ms after 1970"


def _version(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None
