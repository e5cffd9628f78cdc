"""Other Python environments, for packages that need another PySpark."""

import os
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "rowstamp"


def python_with(name, *requirements):
    """The interpreter of an environment with these packages, made once and kept in the cache."""
    folder = CACHE / "environments" / name
    python, record = folder / "bin" / "python", folder / "requirements.txt"
    wanted = "\n".join(requirements)
    if not (python.exists() and record.exists() and record.read_text() == wanted):
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        record.write_text(wanted)
    return python
