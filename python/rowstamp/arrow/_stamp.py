"""Adds a column of IDs or keys to a table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

import pyarrow as pa

from rowstamp import _native
from rowstamp._catalogue import named, split
from rowstamp.arrow._call import ArrowArray, ArrowStream
from rowstamp.errors import ArgumentError

Form: TypeAlias = Literal["struct", "base64", "base32", "bytes"]


class Stamper:
    """Stamps batches of one schema. All but the data's own faults show when it is made."""

    def __init__(
        self,
        schema: pa.Schema,
        name: str,
        scheme: str,
        of: Sequence[str],
        form: Form | None,
        parameters: dict[str, object],
    ) -> None:
        if not name or name.casefold() in (taken.casefold() for taken in schema.names):
            raise ArgumentError(
                f"stamp: the new column needs a name that the data does not have, not {name!r}"
            )
        self._of = [_position(schema, column) for column in ([of] if isinstance(of, str) else of)]
        fields = [schema.field(position) for position in self._of]
        spec, _ = split(scheme, *_arguments(_native.function(scheme), fields, parameters))
        self._make = spec.bind(fields)
        self._convert = _converter(pa.field(self._make.output), scheme, form)
        field = pa.field((self._convert or self._make).output)
        self.schema = schema.append(field.with_name(name).with_nullable(True))

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        made = pa.array(self._make.run([batch.column(at) for at in self._of], len(batch)))
        if self._convert:
            made = pa.array(self._convert.run([made], len(batch)))
        return pa.RecordBatch.from_arrays([*batch.columns, made], schema=self.schema)


def stamp(
    data: ArrowStream | ArrowArray,
    name: str = "id",
    *,
    scheme: str = "unique_id",
    of: Sequence[str] = (),
    form: Form | None = None,
    **parameters: object,
) -> pa.Table | pa.RecordBatch:
    """`data` with one more column, last. Its other columns are not copied.

    Args:
        data: A table, a record batch, or anything with Arrow's PyCapsule interface.
        name: The new column's name.
        scheme: The function that fills it, such as `rng_id` or `hash_key`.
        of: The names of the columns that the function takes.
        form: For an ID: `struct`, the default, `base64`, `base32` or `bytes`.
        parameters: The function's other arguments, such as `prefix` or `profile`.
    """
    if isinstance(data, pa.RecordBatch):
        return Stamper(data.schema, name, scheme, of, form, parameters)(data)
    if not (hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")):
        raise ArgumentError(f"stamp: the data must be an Arrow table, not a {type(data).__name__}")
    table = data if isinstance(data, pa.Table) else pa.table(data)
    stamper = Stamper(table.schema, name, scheme, of, form, parameters)
    return pa.Table.from_batches(map(stamper, table.to_batches(2**22)), stamper.schema)


def _position(schema: pa.Schema, column: str) -> int:
    """The column of that name, or else the only one that differs from it in case."""
    names = schema.names
    found = [at for at, name in enumerate(names) if name == column] or [
        at for at, name in enumerate(names) if name.strip().casefold() == column.casefold()
    ]
    if len(found) != 1:
        problem = "several columns are" if found else "no column is"
        raise ArgumentError(f"stamp: {problem} named {column!r}; the columns are {names}")
    return found[0]


def _arguments(
    function: _native.Function, fields: Sequence[pa.Field], parameters: dict[str, object]
) -> tuple[list[object], dict[str, object]]:
    """Puts columns and named parameters in the function's order."""
    arguments: list[object] = []
    options: dict[str, object] = {}
    columns, unused = list(fields), dict(parameters)
    for param in function.params:
        if param.scope in ("everywhere", "arrow"):
            options[param.name] = unused.pop(param.name, None)
        elif param.scope is not None:
            continue
        elif param.kind in ("text", "int"):
            arguments.append(unused.pop(param.name, None))
        elif not columns:
            raise ArgumentError(f"stamp: name the columns for {function.usage}")
        else:
            count = 1 if param.kind == "column" else len(columns)
            taken, columns = columns[:count], columns[count:]
            is_named = param.kind == "named_columns"
            arguments += named([field.name for field in taken], {}) if is_named else taken
    if columns or unused:
        extra = f"column {columns[0].name!r}" if columns else repr(next(iter(unused)))
        raise ArgumentError(f"stamp: {function.usage} has no use for {extra}")
    return arguments, options


def _converter(made: pa.Field, scheme: str, form: Form | None) -> _native.Kernel | None:
    if form not in (None, "struct", "base64", "base32", "bytes"):
        raise ArgumentError(f"stamp: form is {form!r}; give struct, base64, base32 or bytes")
    if form is not None and not pa.types.is_struct(made.type):
        raise ArgumentError(f"stamp: form is for an ID struct, but {scheme} gives {made.type}")
    return None if form in (None, "struct") else _native.function(f"id_{form}").bind([made], {})
