import csv

import pytest

from pinnate.solver import Plan
from pinnate.studies import Cell, Table
from pinnate.studies.cell import Curves
from pinnate.studies.summaries import norm_history, probed_layers

TABLE = Table("a <b>\n# c", ["name", "value"], [["=cmd|x", 1.2345e-4], ["*u_x*\x1b[0m", None], ["big", 2.5e10]])


def test_markdown_shows_text_as_it_is():
    assert TABLE.markdown().splitlines() == [
        r"## a \<b\> \# c",
        "",
        "| name | value |",
        "|---|---|",
        r"| =cmd\|x | 1.2e-4 |",
        r"| \*u\_x\* \[0m |  |",
        "| big | 2.5e10 |",
    ]


def test_csv_keeps_every_digit_and_holds_no_formula():
    assert list(csv.reader(TABLE.csv().splitlines()))[1:3] == [["'=cmd|x", "0.00012345"], ["*u_x* [0m", ""]]


def test_text_lines_up():
    assert TABLE.text().splitlines()[1:3] == ["name       value", "=cmd|x     1.2e-4"]


def test_norms_settle_when_the_last_layer_does():
    series = {"layer 1": [3, 6, 6, 6, 6], "layer 2": [4, 8, 7, 7.95, 8]}
    cell = Cell(Plan(), "completed", curves={"norm": Curves([0, 10, 20, 30, 40], series)})
    assert norm_history(cell) == (pytest.approx(100), 30)


def test_the_probed_layers_are_the_papers_at_its_depth():
    assert [probed_layers(depth) for depth in (1, 10, 30)] == [(1, 1), (3, 6), (9, 18)]
