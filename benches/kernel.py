"""The unique ID beside the machine's limit, and what the ledger costs."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import rowstamp
from core import is_unique_id
from harness import Work, blank, compare, in_datafusion, one_core

BATCH = 1 << 18
BATCHES = 1 << 12


def stamp() -> Any:
    for _ in range(BATCHES):
        ids = rowstamp.unique_id(BATCH)
    return ids[-1].as_py()


def fill(*sizes: int) -> Any:
    """New buffers for each batch, from an allocator that keeps its pages."""
    for number in range(BATCHES):
        columns = [np.frombuffer(pa.allocate_buffer(BATCH * size), f"i{size}") for size in sizes]
        for column in columns:
            column.fill(number)
    return columns[-1][-1]


def on_node(node: str, work: Work) -> Work:
    """A random node has no ledger."""

    def run() -> Any:
        os.environ["ROWSTAMP_NODE"] = node
        try:
            return work.run()
        finally:
            del os.environ["ROWSTAMP_NODE"]

    return replace(work, run=run)


def run() -> None:
    kernel, node = Work(stamp, is_unique_id), "02:00:00:00:00:01"
    peers = {
        "filling fresh buffers": Work(lambda: fill(4, 8, 8), lambda last: last == BATCHES - 1),
        "filling the one that differs": Work(lambda: fill(8), lambda last: last == BATCHES - 1),
        "no ledger": on_node("random", kernel),
    }
    targets = {"filling fresh buffers": 0.9, "no ledger": 0.95}
    query = in_datafusion(blank(1 << 27), "unique_id()", is_unique_id)
    with one_core():
        compare("`unique_id` kernel", BATCH * BATCHES, on_node(node, kernel), peers, targets)
        without = {"no ledger": on_node("random", query)}
        compare("`unique_id()` in DataFusion", 0, on_node(node, query), without, targets)
