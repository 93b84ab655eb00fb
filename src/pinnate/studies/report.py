"""Writing a study's tables into its folder."""

from collections.abc import Mapping
from pathlib import Path

from pinnate.results.storage import replacing
from pinnate.studies.table import Table


def write_report(directory: Path, tables: Mapping[str, Table], figures: list[str]) -> None:
    """A CSV file for each table, and `report.md` with them all and with the figures."""
    for name, table in tables.items():
        write_text(directory / f"{name}.csv", table.csv())
    pictures = [f"![{name}]({name}.png)\n" for name in figures]
    write_text(directory / "report.md", "\n".join([*(table.markdown() for table in tables.values()), *pictures]))


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())
