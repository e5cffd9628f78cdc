"""Reads and writes data files and pipes, a batch at a time.

    with files.read(path, files.Reading(delimiter=";")) as source:
        for batch in source.batches: ...

A command declares the `options` that fill a `Reading` and passes them on.
"""

from rowstamp.cli.files.formats import Format as Format
from rowstamp.cli.files.formats import Reading as Reading
from rowstamp.cli.files.formats import Source as Source
from rowstamp.cli.files.formats import format_of as format_of
from rowstamp.cli.files.reading import read as read
from rowstamp.cli.files.writing import write as write
