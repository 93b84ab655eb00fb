"""Where output goes. Text is written as it is, never as markup, and cannot steer the terminal."""

import os
import re
import sys
from typing import Any, TextIO

# Control characters other than tab and newline, and those that reorder the text around them.
_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _STEERING.sub(lambda match: ascii(match[0])[1:-1], text)


def write(stream: TextIO | None, text: str) -> bool:
    """Write at once. Returns False if the reader has gone, as `head` does: that is no failure of ours."""
    if stream is None:
        return False
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # Lost progress must not end a solve, whatever the cause; a lost result must be reported.
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):
            raise
        abandon(stream)
        return False
    return True


def abandon(stream: TextIO) -> None:
    """Discard all further output, or Python would complain when it flushes the stream at exit."""
    with open(os.devnull, "wb") as void:
        os.dup2(void.fileno(), stream.fileno())


def tell(text: str) -> None:
    """A remark or an error, on standard error."""
    write(sys.stderr, harmless(text) + "\n")


def notebook() -> Any:
    """The `IPython` package if this process is a notebook's kernel, which has imported it already; or else None."""
    package = sys.modules.get("IPython")
    return package if package is not None and hasattr(package.get_ipython(), "kernel") else None
