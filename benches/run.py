"""Runs the benchmarks: `make bench`, or `python benches/run.py core spark` for some families.

A family is a file here with a function `run`.
"""

from __future__ import annotations

import importlib
import os
import sys
import tempfile
from pathlib import Path

import harness

HERE = Path(__file__).parent


def main() -> None:
    families = sorted(path.stem for path in HERE.glob("*.py") if "\ndef run(" in path.read_text())
    chosen = sys.argv[1:] or sorted(families, key=lambda family: family != "core")
    if unknown := set(chosen) - set(families):
        sys.exit(f"no family {unknown.pop()}; the families are: {', '.join(families)}")
    # On a real disk, as the ledger's syncs are part of the cost.
    with tempfile.TemporaryDirectory(dir="/var/tmp" if os.name == "posix" else None) as home:
        os.environ["ROWSTAMP_HOME"] = home
        for family in chosen:
            module = importlib.import_module(family)
            print(f"\n### {module.__doc__.splitlines()[0].rstrip('.')}\n")
            if getattr(module, "COMPARES", True):
                print(harness.TABLE_HEAD)
            module.run()


if __name__ == "__main__":
    main()
