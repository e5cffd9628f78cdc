"""Checks an engine's version before its module is used."""

from __future__ import annotations

import importlib
import re

from rowstamp.errors import EngineError


def require(
    package: str, extra: str, oldest: tuple[int, ...], below: tuple[int, ...], otherwise: str
) -> None:
    """Refuses a missing package, or a version outside the range: `otherwise` says why."""
    wanted = f"{package}>={'.'.join(map(str, oldest))},<{'.'.join(map(str, below))}"
    try:
        found = importlib.import_module(package).__version__
    except ModuleNotFoundError as missing:
        if missing.name != package:
            raise
        raise EngineError(f"rowstamp.{extra} needs {package}: pip install '{wanted}'") from None
    if not oldest <= tuple(map(int, re.findall(r"\d+", found)[:3])) < below:
        raise EngineError(
            f"rowstamp.{extra} cannot work with {package} {found}, as {otherwise}: "
            f"pip install '{wanted}'"
        )
