"""Pins a unique ID to each row of a frame, with no Python on the executors."""

from __future__ import annotations

import uuid
from typing import Literal

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from rowstamp import _native
from rowstamp.errors import ArgumentError, GuaranteeError

# `monotonically_increasing_id()` is the partition's number above a 33-bit row number.
ROW_BITS = 33
ROW_BITS_PER_TICK = 24
TICKS = 1 << (ROW_BITS - ROW_BITS_PER_TICK)


def stamp(
    df: DataFrame,
    name: str = "id",
    *,
    form: Literal["struct", "base64"] = "struct",
    reliable: bool = False,
) -> DataFrame:
    """`df` with a unique ID in one more column. Every later action sees the same IDs.

    This computes `df` now and checkpoints it.

    Args:
        df: A frame that is not streaming.
        name: The new column's name.
        form: `struct` or `base64`.
        reliable: Keep the rows in Spark's checkpoint folder, where they outlive an executor.
            By default executors keep them, and losing one makes later actions fail.
    """
    if form not in ("struct", "base64"):
        raise ArgumentError(f"stamp: form is {form!r}; give struct or base64")
    _check(df, name)
    # Fresh ticks for each call are what parts two frames' equal row numbers.
    base, ticks = _native.lease_ticks(TICKS)
    if len(ticks) < TICKS:
        raise GuaranteeError(
            "stamp: this node has used its last millisecond, in 2090; set ROWSTAMP_NODE to a MAC "
            "address that no writer has used"
        )
    position = f"position_{uuid.uuid4().hex}"
    numbered = df.withColumn(position, F.monotonically_increasing_id())
    # Only the 8-byte position is stored. The ID follows from it, and so is pinned too.
    pinned = numbered.checkpoint() if reliable else numbered.localCheckpoint()
    i0, i1 = _words(F.col(position), ticks)
    made = _base64(base, i0, i1) if form == "base64" else _struct(base, i0, i1)
    return pinned.withColumn(name, made).drop(position)


def _check(df: DataFrame, name: str) -> None:
    if df.isStreaming:
        raise ArgumentError(
            "stamp: a stream cannot be pinned; call stamp inside foreachBatch, or select "
            "rowstamp.spark.unique_id()"
        )
    if not name or name.casefold() in (taken.casefold() for taken in df.columns):
        raise ArgumentError(
            f"stamp: the new column needs a name that the frame does not have, not {name!r}"
        )


def _words(position: Column, ticks: list[list[int]]) -> tuple[Column, Column]:
    """`i0` and `i1`. The tick straddles them, so it is rebuilt whole and then cut in two."""
    first_i0, first_i1 = ticks[0]
    first_tick = (first_i0 & 0xFF) << 33 | (first_i1 % 2**64) >> 31
    row = position.bitwiseAND(_long(2**ROW_BITS - 1))
    tick = _long(first_tick) + F.shiftright(row, ROW_BITS_PER_TICK)
    partition = F.shiftleft(F.shiftright(position, ROW_BITS), 8)
    i0 = _long(first_i0 & ~0xFF).bitwiseOR(partition).bitwiseOR(F.shiftright(tick, 33))
    i1 = F.shiftleft(tick, 31).bitwiseOR(row.bitwiseAND(_long(2**ROW_BITS_PER_TICK - 1)))
    return i0, i1


def _struct(base: int, i0: Column, i1: Column) -> Column:
    return F.struct(F.lit(base).alias("base"), i0.alias("i0"), i1.alias("i1"))


def _base64(base: int, i0: Column, i1: Column) -> Column:
    """Spark wraps base64 at 76 characters, which 28 do not reach."""
    words = [F.unhex(F.lpad(F.hex(word), 16, "0")) for word in (i0, i1)]
    return F.base64(F.concat(F.lit(base.to_bytes(4, "big")), *words))


def _long(value: int) -> Column:
    return F.lit(value).cast("long")
