import datetime

import openpyxl
import pytest

from pinnate import ProblemError
from pinnate.tables import read_table

TABLE = [["x", "t"], [0.25, 1], [0.5, 2]]


@pytest.fixture
def read(tmp_path):
    def read(sheet=None, cells=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            page = book.create_sheet(title)
            page.sheet_state = "hidden" if title == "hidden" else "visible"
            for row in rows:
                page.append(row)
            for place in cells:
                page[place] = 1
        book.save(tmp_path / "p.xlsx")
        return read_table(tmp_path / "p.xlsx", ["x", "t"], sheet=sheet)

    return read


def test_a_sheet_as_people_lay_it_out(read):
    rows = [["Run 3"], ["X (m)", "note", "t"], [None, None, "s"], [0.1, "a", " 1,5"], [], [2, None, "#N/A"]]
    table = read(data=[[], [], *([None, *row] for row in rows)])
    assert (table.columns["x"].tolist(), str(table.columns["t"].tolist())) == ([0.1, 2], "[1.5, nan]")
    assert (table.rows.tolist(), table.ignored) == ([6, 8], ("note",))


def test_the_sheet_is_the_named_one_or_the_only_one_with_the_header(read):
    table = read(empty=[], notes=[["x", "t"], ["depth", "time"]], hidden=TABLE, data=TABLE)
    assert table.path.endswith("p.xlsx, sheet data")
    assert read(sheet="b", A=TABLE, B=TABLE[:2]).columns["x"].tolist() == [0.25]


@pytest.mark.parametrize(
    ("book", "says"),
    [
        ({"a": TABLE, "b": TABLE}, "each of the sheets `a`, `b`"),
        ({"data": TABLE, "sheet": "date"}, "Did you mean `data`"),
        ({"a": []}, "has no header"),
        ({"a": [["y"], [1]], "b": [["x"], [1]]}, "sheet b, row 1: no column is named `t`"),
        ({"a": [["x", "t"], [0, datetime.date(2024, 1, 31)]]}, "row 2, column t: `2024-01-31.*` is a date"),
        ({"a": [*TABLE, [0, datetime.timedelta(days=2)]]}, "row 4, column t: .* is a date"),
        ({"a": [*TABLE, ["#DIV/0!", 1]]}, "row 4, column x: `#DIV/0!` is a spreadsheet's error"),
        ({"a": [*TABLE, [True, 1]]}, "`True` is not a number"),
        ({"a": [*TABLE, ["1,234", 1]]}, "could be 1.234 or 1234"),
        ({"a": TABLE, "cells": ["CZ1000000"]}, "reaches cell CZ1000000"),
    ],
)
def test_a_doubtful_workbook_is_refused(read, book, says):
    with pytest.raises(ProblemError, match=says):
        read(**book)


def test_the_content_tells_the_format(tmp_path):
    (path := tmp_path / "p.xls").write_text("x\n1\n")
    assert read_table(path, ["x"]).columns["x"].tolist() == [1]
    with pytest.raises(ProblemError, match="has no sheets"):
        read_table(path, ["x"], sheet="a")
    path.write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(ProblemError, match="as a spreadsheet"):
        read_table(path, ["x"])
