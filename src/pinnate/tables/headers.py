"""Which row is the header, and which of its cells name the wanted columns."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from pinnate.errors import ProblemError
from pinnate.language.source import did_you_mean, shorten
from pinnate.tables.numbers import NUMBER
from pinnate.tables.units import split_settings, without_unit

_ROWS_OF_PROOF = 20  # With this many rows of numbers under a header, no better one is looked for.


@dataclass(frozen=True)
class Header:
    """One reading of a row. `positions` has, for each key, the cells that claim it."""

    row: int | None
    cells: list[str]
    positions: dict[str, list[int]]

    def is_above(self, cells: Sequence[object]) -> bool:
        """Whether these cells have a number in one of its columns."""
        return any(at < len(cells) and NUMBER.fullmatch(str(cells[at]).strip()) for at, *_ in self.positions.values())


@dataclass(frozen=True)
class Wanted:
    """The columns to read: see `read_table`."""

    names: Sequence[str]
    others: Collection[str]
    meaning: Callable[[str], str | None] | None

    def header(self, row: int | None, cells: Iterable[object]) -> Header:
        texts = [" ".join(str(cell).split()) for cell in cells]
        bare = [without_unit(split_settings(text)[0]) for text in texts]
        positions = {name: found for name in self.names if (found := self._named(name, texts, bare))}
        taken = {at for found in positions.values() for at in found}
        for at, text in enumerate(texts):
            if at not in taken and (key := self._key(text)) is not None:
                positions.setdefault(key, []).append(at)
        return Header(row, texts, positions)

    def _named(self, name: str, texts: list[str], bare: list[str]) -> list[int]:
        name = " ".join(name.split())
        reserved = {*self.names, *self.others}
        free = [
            at
            for at, text in enumerate(texts)
            if name.casefold() in (text.casefold(), bare[at].casefold()) and text not in reserved
            if self._key(text) in (None, self._key(bare[at]))  # `u/m` is no `u` where it is an expression.
        ]
        return (
            [at for at, text in enumerate(texts) if text == name]
            or [at for at in free if bare[at] == name]
            or [at for at in free if bare[at] not in reserved]
        )

    def _key(self, text: str) -> str | None:
        if self.meaning is None or not text or NUMBER.fullmatch(text):
            return None
        quantity, settings = split_settings(text)
        bare = without_unit(quantity)
        spellings = [text, f"{bare} @ {settings}", f"{bare}({settings})"] if settings else [text, bare]
        return next((key for key in map(self.meaning, spellings) if key is not None), None)

    def is_met(self, header: Header) -> bool:
        return bool(header.positions) and all(name in header.positions for name in self.names)

    def require(self, path: str, header: Header) -> None:
        place = path if header.row is None else f"{path}, row {header.row}"
        shown = "The header has " + (shorten(", ".join(f"`{cell}`" for cell in header.cells if cell), 200) or "nothing")
        for name in self.names:
            if name not in header.positions:
                hint = did_you_mean(name, (cell for cell in header.cells if cell not in (*self.names, *self.others)))
                raise ProblemError(f"{place}: no column is named `{shorten(name)}`. {shown}.{hint}")
        if not header.positions:
            raise ProblemError(f"{place}: no column is named after a coordinate or an unknown. {shown}.")
        for key, found in header.positions.items():
            if len(found) > 1:
                raise ProblemError(f"{place}: {len(found)} columns are named `{shorten(key)}`. {shown}. Rename one.")

    def no_header(self, path: str, likely: str = "") -> ProblemError:
        """`likely` is the last row of words above the numbers, if there is one."""
        names = shorten(", ".join(self.names)) if self.meaning is None else "the coordinates and what was measured"
        found = f" It has `{shorten(likely)}`." if likely else ""
        return ProblemError(f"{path} has no header that names {names}.{found} Name the columns above the numbers.")


class Search:
    """Is shown a table's first rows in turn, and keeps the one that makes the best header."""

    def __init__(self, wanted: Wanted) -> None:
        self.best: Header | None = None
        self.likely = ""
        self._wanted = wanted
        self._merit: tuple[int, ...] = ()
        self._proof = 0
        self._has_numbers = False

    @property
    def has_proof(self) -> bool:
        """Whether there are numbers under the best header."""
        return self._proof > 0

    def note(self, cells: Sequence[object]) -> bool:
        """Takes in a row that is no comment, split as `best` is. Says whether the search is over."""
        words = [text for cell in cells if (text := str(cell).strip())]
        self._has_numbers |= bool(words) and NUMBER.fullmatch(words[0]) is not None
        if words and not self._has_numbers:
            self.likely = ", ".join(words)
        if self.best and self.best.is_above(cells):
            self._proof += 1
        return self.best is not None and self._wanted.is_met(self.best) and self._proof >= _ROWS_OF_PROOF

    def offer(self, header: Header, merit: tuple[int, ...]) -> bool:
        """Says whether it is the best so far. Of equals, that is the last one above the first numbers."""
        if not header.positions or merit < self._merit or (merit == self._merit and self._proof):
            return False
        self.best, self._merit, self._proof = header, merit, 0
        return True
