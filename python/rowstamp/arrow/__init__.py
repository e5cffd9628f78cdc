"""The functions on Arrow data. Each is also `rowstamp.<name>`."""

from rowstamp.arrow._stamp import stamp as stamp
from rowstamp.arrow.functions import *  # noqa: F403
