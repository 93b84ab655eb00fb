"""The program's two streams: results on standard output, and remarks on standard error."""

import io
import sys

from pinnate.streams import harmless, tell, write

__all__ = ["prepare_streams", "show", "tell"]


def prepare_streams() -> None:
    """Let a stream with a narrow encoding show any name, rather than fail on it."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def show(text: str) -> bool:
    """A result, on standard output."""
    return write(sys.stdout, harmless(text) + "\n")
