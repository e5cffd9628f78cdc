"""Reads an ID's text in every way that it can be read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from rowstamp.arrow import functions as f
from rowstamp.arrow._call import Result
from rowstamp.errors import DataError

MAX_LENGTH = 65_536


def explain(text: str) -> list[dict[str, object]]:
    """Each reading of `text`, as facts by name. Text with no reading is an error."""
    if len(text) > MAX_LENGTH:
        raise DataError(f"no ID is longer than {MAX_LENGTH} characters")
    readings, faults = [], []
    for form, ids in _decodings(text.strip()):
        try:
            readings.append(_facts(form, ids))
        except DataError as fault:
            faults.append(fault)
    if not readings:
        raise faults[0] if faults else DataError(f"{text[:80]!r} is no ID in base64, base32 or hex")
    return readings


def _decodings(text: str) -> Iterator[tuple[str, Result]]:
    try:
        raw = bytes.fromhex(text)
    except ValueError:
        raw = b""
    candidates = [
        ("base64", f.id_from_base64, text, len(text.rstrip("=")) * 6),
        ("base32", f.id_from_base32, text, len(text.replace("-", "")) * 5),
        ("hex", f.id_from_bytes, raw, len(raw) * 8),
    ]
    for form, decode, value, bits in candidates:
        if 1 <= (words := bits // 64) <= 4096:
            ids = decode(pa.array([value]), words)
            if ids.null_count == 0:
                yield form, ids


def _facts(form: str, ids: Result) -> dict[str, object]:
    parts, fields = _only(f.id_parts(ids)), _only(ids)
    if parts["node"] is None and fields["base"] & 0x0FFF_FFFF != len(fields) - 1:
        raise DataError(f"this is no ID: read as {form}, its first four bytes give another length")
    texts = {"base64": _only(f.id_base64(ids)), "base32": _only(f.id_base32(ids))}
    return {"read as": form, **parts, **fields, **texts}


def _only(column: Result) -> Any:
    return column[0].as_py()
