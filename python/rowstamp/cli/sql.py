"""`rowstamp sql`"""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from rowstamp.errors import RowstampError


def sql(
    statements: Annotated[
        list[str], typer.Argument(metavar="SQL...", help="Statements, one an argument.")
    ],
) -> None:
    """Run DataFusion SQL, with rowstamp's functions. A quoted file name is a table.

    \b
    Examples:
      rowstamp sql "SELECT id_base64(unique_id())"
      rowstamp sql "COPY (SELECT *, unique_id() AS id FROM 'in.parquet') TO 'out.parquet'"
    """
    from rowstamp.datafusion import register_all  # isort: skip
    from datafusion import SessionContext

    context = SessionContext().enable_url_table()
    register_all(context)
    context.sql("SET datafusion.format.null = 'NULL'")
    for statement in statements:
        try:
            frame = context.sql(statement)
            if frame.schema().names:
                frame.show(sys.maxsize)
        except Exception as error:  # DataFusion raises the bare base class.
            raise RowstampError(error) from None
