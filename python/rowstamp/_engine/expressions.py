"""Expressions over a `Table`'s columns, which every engine can compute.

An operation has the name of pyarrow's function for it. No text of the user's enters one.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

Operand: TypeAlias = "Expr | int | bool | None"

# An engine adds `day_number` and `list_value_length`, which have no standard spelling.
# None starts with its operand, so a text that starts with a quote is just a column.
SQL = {
    "add": "({} + {})",
    "and_kleene": "({} AND {})",
    "bit_wise_and": "({} & {})",
    "coalesce": "coalesce({}, {})",
    "equal": "({} = {})",
    "if_else": "(CASE WHEN {} THEN {} ELSE {} END)",
    "int64": "CAST({} AS BIGINT)",
    "invert": "(NOT {})",
    "is_null": "({} IS NULL)",
    "less": "({} < {})",
    "less_equal": "({} <= {})",
    "multiply": "({} * {})",
    "or_kleene": "({} OR {})",
    "or_blank": "coalesce({}, '')",
    "power": "CAST(power(CAST({} AS DOUBLE), {}) AS BIGINT)",
    "subtract": "({} - {})",
}


@dataclass(frozen=True)
class Expr:
    """With no operands, `operation` is a column's name. An integer operand is a BIGINT."""

    operation: str
    operands: tuple[Operand, ...] = ()

    def __and__(self, other: Operand) -> Expr:
        return apply("and_kleene", self, other)

    def __or__(self, other: Operand) -> Expr:
        return apply("or_kleene", self, other)

    def __invert__(self) -> Expr:
        return apply("invert", self)

    def __lt__(self, other: Operand) -> Expr:
        return apply("less", self, other)

    def __le__(self, other: Operand) -> Expr:
        return apply("less_equal", self, other)

    def equals(self, other: Operand) -> Expr:
        return apply("equal", self, other)

    def differs(self, other: Expr) -> Expr:
        """A NULL differs from every value but NULL."""
        return ~self.equals(other).otherwise(self.is_null() & other.is_null())

    def is_null(self) -> Expr:
        return apply("is_null", self)

    def is_set(self) -> Expr:
        return ~self.is_null()

    def otherwise(self, other: Operand) -> Expr:
        return apply("coalesce", self, other)


def col(name: str) -> Expr:
    return Expr(name)


def apply(operation: str, *operands: Operand) -> Expr:
    return Expr(operation, operands)


def when(condition: Operand, then: Operand, otherwise: Operand = None) -> Expr:
    """A NULL condition is false."""
    return apply("if_else", condition, then, otherwise)


def any_of(conditions: Iterable[Expr]) -> Expr:
    """False if there is none."""
    return functools.reduce(operator.or_, conditions, when(True, False, False))


def columns_in(*values: Operand) -> Iterator[str]:
    for value in values:
        if isinstance(value, Expr):
            yield from columns_in(*value.operands) if value.operands else [value.operation]


def sql(value: Operand, column: Callable[[str], str], spellings: Mapping[str, str]) -> str:
    if isinstance(value, Expr):
        operands = [sql(operand, column, spellings) for operand in value.operands]
        return spellings[value.operation].format(*operands) if operands else column(value.operation)
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
    return f"CAST({value:d} AS BIGINT)"
