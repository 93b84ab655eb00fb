import numpy as np
import pytest

from pinnate import ProblemError
from pinnate.tables import read_table, table

CLEAN = "x,t,note\n0.25,-1e-3,café\n1.125,2,b\n"


@pytest.fixture
def read(tmp_path):
    def read(content, others=()):
        (tmp_path / "p.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "p.csv", ["x", "t"], others)

    return read


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "x;t\n0,25;\N{MINUS SIGN}0,001\n1,125;2\n".encode("utf-16-le"),
        "T;X\n-1E-3;0,25\n2;1,125\n",
        'x,t\n"0,25","-0,001"\n"1,125",2',
        "x\tt\n0,25\t\N{MINUS SIGN}0,001\n1,125\t2\n",
        "  x     t\n .25  -1.0D-03\n1.125 \t +2.\n",
        "# made by savetxt, with x and t\n# x t\n2.5e-01 -1e-03\n1.125 2\n",
        'Probes in x and t, run 3\n\n"x", "t",\n# x in m\n0.25, -0.001,\n,,\n\n1.125, 2,\n# end\n',
        ",x,t,T\n0,0.25,-0.001,300\n1,1.125,2,400\n",
    ],
    ids=lambda content: ascii(content[:24]),
)
def test_files_as_people_save_them(read, content):
    columns = read(content).columns
    assert {name: column.tolist() for name, column in columns.items()} == {"x": [0.25, 1.125], "t": [-0.001, 2]}


def test_blank_cells_are_nan_and_rows_keep_their_numbers(read):
    table = read("title\nx,t\n\n1,\n# remark\n2,3\n")
    np.testing.assert_array_equal(table.columns["t"], [np.nan, 3])
    assert table.rows.tolist() == [4, 6]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("", "has no header"),
        ("0,1\n2,3\n", "has no header"),
        ("x,t\n", "no numbers"),
        ("x,T\n0,300\n", "row 1: no column is named `t`"),
        ("x,t,x\n0,1,2\n", "2 columns are named `x`"),
        ("x,t\n0,1\n0,5,1\n", "row 3: there are 3 cells"),
        ("x t u\n0 1\n", "row 2: there are 2 cells"),
        ("x,t\n0,1\n\n2,3 s\n", "row 4, column t: `3 s` is not a number"),
        ("x,t\n#DIV/0!,1\n0,1\n", "row 2, column x: `#DIV/0!`"),
        ("x,t\n1e999,1\n", "not a number"),
        ("x;t\n0,5;1.234\n", "row 2, column t: `1.234` has another decimal mark"),
        ("x\tt\n1,234\t1\n", "could be 1.234 or 1234"),
        ('x,t,note\n0,1,"open\n2,3,b\n', "quotation mark"),
        (bytes(range(256)) * 8, "p.csv"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_doubtful_file_is_refused_with_its_place(read, content, says):
    with pytest.raises(ProblemError, match=says):
        read(content, others=["T"])


@pytest.mark.parametrize(("limit", "value"), [("MOST_BYTES", 100), ("MOST_ROWS", 10)])
def test_limits(read, monkeypatch, limit, value):
    monkeypatch.setattr(table, limit, value)
    with pytest.raises(ProblemError, match="too large"):
        read("x,t\n" + "0,1\n" * 2000)
