"""The ways in which a command ends early without a traceback."""

import sys

from . import PROGRAM


class UserError(Exception):
    """Shown as one line with no traceback. The message names the thing at fault, the cause and any remedy."""


class StoppedError(Exception):
    """A signal has stopped the work."""


def complain(message: object) -> None:
    """One line on standard error, whatever the names in it hold."""
    line = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(message))
    print(f"{PROGRAM}: {line}", file=sys.stderr, flush=True)
