"""`rowstamp explain`"""

from __future__ import annotations

from typing import Annotated

import typer

from rowstamp._explain import explain as readings_of
from rowstamp.cli.report import AsJson, print_facts, print_json


def explain(
    text: Annotated[str, typer.Argument(metavar="ID", help="An ID as text.")],
    as_json: AsJson = False,
) -> None:
    """Say what an ID is, and who wrote it when.

    \b
    Example:
      rowstamp explain EAobLD1OXwAAAAMSXc4cAAAAACo=
    """
    readings = readings_of(text)
    if as_json:
        print_json(readings)
        return
    for number, reading in enumerate(readings):
        if number:
            typer.echo()
        print_facts(reading)
