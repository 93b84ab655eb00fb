import numpy as np
import pandas as pd
import pytest

from pinnate import ProblemError
from pinnate.tables import read_table

GIVEN = {"x": [1, 2], "t": [0.5, np.nan]}


class ColumnsOnly:
    """As much of a data frame as polars shares with pandas."""

    columns = list(GIVEN)
    __getitem__ = staticmethod(GIVEN.get)


@pytest.mark.parametrize(
    "source",
    [
        GIVEN,
        ColumnsOnly(),
        {"X (m)": np.array([[1], [2]]), "t": [0.5, None], "note": "any"},
        {"x": ["1", " 2"], "t": np.ma.array([0.5, 9], mask=[0, 1])},
        np.array([(1, 0.5), (2, np.nan)], [("x", "i4"), ("t", "f4")]),
        pd.DataFrame(GIVEN).convert_dtypes(),
        pd.DataFrame(GIVEN).set_index("x"),
        pd.DataFrame(GIVEN).set_index("x", drop=False),
        pd.DataFrame(GIVEN).set_index("x")["t"],
        pd.DataFrame({"x": ["m", "1", "2"], "t": ["s", "0,5", None]}),
    ],
)
def test_tables_in_memory(source):
    np.testing.assert_equal(read_table(source, ["x", "t"]).columns, GIVEN)


def test_one_number_serves_every_row_and_arrays_are_copied():
    x = np.arange(3.0)
    table = read_table({"x": x, "t": 2, "id": "abc"}, ["x", "t"])
    x[0] = 9
    np.testing.assert_equal(table.columns, {"x": [0, 1, 2], "t": [2, 2, 2]})
    assert table.ignored == ("id",)


@pytest.mark.parametrize(
    ("source", "says"),
    [
        (GIVEN, "data 1, row 1, column t: this cell is empty"),
        ({"x": [1]}, "data 1: no column is named `t`"),
        ({"x": [], "t": []}, "data 1 has no numbers"),
        ({"x": [1, 2], "t": [1]}, "`x` has 2, `t` has 1"),
        ({"x": [1, np.inf], "t": 0}, "row 1, column x: `inf` is not a number"),
        ({"x": [1j], "t": 0}, "is complex"),
        ({"x": np.ones((2, 2)), "t": 0}, "the shape"),
        ({"x": [1, [2, 3]], "t": 0}, "not a list of numbers"),
        ({"x": 0, "t": pd.to_datetime(["2024-01-31"])}, "dates or times"),
        ({"x": np.broadcast_to(0.0, 10**10), "t": 0}, "too large"),
        (pd.DataFrame([[1, 2, 3]], columns=["x", "t", "x"]), "2 columns are named `x`"),
        (np.ones((3, 2)), "has no named columns"),
    ],
)
def test_what_is_no_table_of_numbers_is_refused(source, says):
    with pytest.raises(ProblemError, match=says):
        read_table(source, ["x", "t"], label="data 1").require_full()
