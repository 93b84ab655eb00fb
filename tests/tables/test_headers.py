import pytest

from pinnate import ProblemError
from pinnate.tables import read_table

MEANINGFUL = {"x", "y", "T", "u", "u/m", "k*T_x", "1000 - T", "T(x=0.01)", "T(t=0.1)", "T(t=0.2, k=3)", "u[1]"}


@pytest.fixture
def read(tmp_path):
    def read(content, names=()):
        (tmp_path / "p.txt").write_text(content)
        return read_table(tmp_path / "p.txt", names, meaning=lambda text: text if text in MEANINGFUL else None)

    return read


def first_row(table):
    return {key: column[0] for key, column in table.columns.items()}


def test_columns_are_found_by_their_meaning(read):
    table = read("T against x and y and u\nx,3\n\nsensor,x [m],k*T_x (W/m^2),spare,temp\nA,1,2,,3\n", ["temp"])
    assert first_row(table) == {"x": 1, "k*T_x": 2, "temp": 3}
    assert table.headers == {"x": "x [m]", "k*T_x": "k*T_x (W/m^2)", "temp": "temp"}
    assert table.ignored == ("sensor",)
    assert str(table.error(0, "x", "it is outside")).endswith("p.txt, row 5, column x [m]: it is outside.")


def test_an_expression_is_not_a_name_with_a_unit(read):
    table = read("u/m,T(x=0.01),u[1],u[2],T(0.5),u/v,y/h\n1,2,3,4,5,6,7\n")
    assert first_row(table) == {"u/m": 1, "T(x=0.01)": 2, "u[1]": 3}
    assert table.ignored == ("u[2]", "T(0.5)", "u/v", "y/h")
    with pytest.raises(ProblemError, match="no column is named `u`"):
        read("x,u/m\n1,2\n", ["u"])


@pytest.mark.parametrize("gap", [" ", "      ", "\t"])
def test_comsol_headings_have_spaces_of_their_own(read, gap):
    header = gap.join(["x", "y", "T (K) @ t=0.1", "T (K) @ t=0.2, k=3"])
    table = read(f"% Dimension:   2\n% Description:   T\n% Length unit:   m\n% {header}\n1   2   3   4\n")
    assert first_row(table) == {"x": 1, "y": 2, "T(t=0.1)": 3, "T(t=0.2, k=3)": 4}
    assert table.rows.tolist() == [5]


def test_wide_gaps_part_expressions_with_spaces(read):
    assert first_row(read("x    1000 - T\n1 2\n")) == {"x": 1, "1000 - T": 2}


@pytest.mark.parametrize(
    ("content", "says"),
    [("x,T (K),T (°C)\n1,2,3\n", "row 1: 2 columns are named `T`"), ("depth,temp\n1,2\n", "It has `depth, temp`")],
)
def test_a_header_that_does_not_tell(read, content, says):
    with pytest.raises(ProblemError, match=says):
        read(content)
