"""DataFusion as one of rowstamp's engines."""

from __future__ import annotations

from rowstamp._engine.engines import Engine
from rowstamp.datafusion import _ffi
from rowstamp.datafusion._call import call
from rowstamp.datafusion._commit import target
from rowstamp.datafusion._frame import DataFusionFrame
from rowstamp.datafusion._steps import DataFusionTable


def _route() -> str:
    if _ffi.IS_NATIVE:
        return "native, through its FFI; all functions"
    return f"Python UDFs; only stamp and add_keys, as the rest needs {_ffi.NEEDED}"


ENGINE = Engine(
    "datafusion",
    call,
    DataFusionFrame,
    lambda: DataFusionTable,
    target,
    _route,
    audits=lambda _: False,
)
