"""A piece of the user's text, and error messages that quote it."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from pinnate.errors import ProblemError

_CONTEXT = 60


class ExpressionError(ProblemError):
    """A fault found where the text is not at hand. Whoever holds the `Source` adds the quotation."""


@dataclass(frozen=True)
class Source:
    """Text, and where it came from: "equation 2" or "[define] alpha"."""

    text: str
    origin: str

    def error(self, message: str, start: int | None = None, end: int | None = None) -> ProblemError:
        """An error that quotes the text, with carets under `start:end` if given."""
        at = start or 0
        first, last = max(0, at - _CONTEXT), at + 2 * _CONTEXT
        lead = "..." if first else ""
        shown = "".join(c if c.isprintable() else " " for c in self.text[first:last])
        lines = [f"{self.origin}: {message}", f"    {lead}{shown}{'...' if last < len(self.text) else ''}"]
        if start is not None:
            width = max(1, min(end or start, last) - start)
            lines.append(" " * (4 + len(lead) + start - first) + "^" * width)
        return ProblemError("\n".join(lines))


def shorten(text: str, length: int = 80) -> str:
    """The text on one line, cut to fit in a message."""
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 3] + "..."


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the closest choice, with a leading space; empty if none is close."""
    known = [choice for choice in choices if abs(len(choice) - len(word)) < 8 and len(choice) < 100]
    close = [choice for choice in known if choice.lower() == word.lower()] or get_close_matches(word, known, n=1)
    return f" Did you mean `{close[0]}`?" if close else ""
