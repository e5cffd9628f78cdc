"""`rowstamp stamp`"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, cast

import pyarrow as pa
import typer

from rowstamp import _native
from rowstamp.arrow._stamp import Form, Stamper
from rowstamp.cli import files
from rowstamp.errors import ArgumentError


def stamp(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A .parquet or .csv file.")],
    target: Annotated[Path, typer.Argument(metavar="OUT", help="A .parquet or .csv file.")],
    column: Annotated[str, typer.Option(help="The new column's name.")] = "id",
    scheme: Annotated[str, typer.Option(help="The function that fills it.")] = "unique_id",
    of: Annotated[
        list[str] | None, typer.Option(help="A column that the function takes. Repeat for more.")
    ] = None,
    form: Annotated[
        str | None,
        typer.Option(help="An ID's form: struct, base64, base32 or bytes. In CSV, base64."),
    ] = None,
) -> None:
    """Copy a file with one more column, a batch at a time.

    OUT appears only when it is whole.

    \b
    Examples:
      rowstamp stamp orders.parquet stamped.parquet
      rowstamp stamp orders.csv keyed.parquet --scheme hash_key --of shop --of order_no
    """
    if target.exists() and source.exists() and target.samefile(source):
        raise ArgumentError(f"{target} is the input; name another file for the output")
    is_id = pa.types.is_struct(pa.field(_native.function(scheme).output).type)
    if form is None and is_id and files.format_of(target) == "csv":
        form = "base64"
    batches = files.read(source)
    stamper = Stamper(batches.schema, column, scheme, of or (), cast("Form | None", form), {})
    rows = files.write(target, stamper.schema, map(stamper, batches))
    typer.echo(f"stamped {rows:,} rows into {target}", err=True)
