import io
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pinnate import ProblemError
from pinnate.tables import bulk, read_table, table, text
from pinnate.tables.headers import Wanted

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
        "x,t\nm,s\n0.25,-0.001\nNA,#N/A\nx,t\n1.125,2\n",
        "x t note\n[1] [s]\n0.25 -0.001 a\n1.125 2 b\n",
        'x [m],"t\n(s)"\n1,1/s\n0.25,-0.001\n1.125,2\n',
        "X / mm; t/°C\n0,25; -0,001;\n1,125; 2;\n",
        "x (W/(m K)) t / s\n0.25 -0.001\n1.125 2\n",
        "% Model: x.mph\n% Nodes: 2\n% x      heat flux      t (s) @ k=1\n0.25   7   -0.001\n1.125   8   2\n",
        "#\tx\tt\n0.25\t-0.001\n1.125\t2\n",
        "#\tx\tt\n1\t0.25\t-0.001\n2\t1.125\t2\n",
        'x,t,"note\n0.25,-0.001,a\n1.125,2,b\n',
        "kind,x,t\nmean,0.25,-0.001\nmean,1.125,2\n",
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
        ("x/L,t\n0,1\n", "no column is named `x`"),
        ("x(t=0),t\n0,1\n", "no column is named `x`"),
        ("x,T (K)\n0,1\n", "no column is named `t`"),
        ("a,b\n0,1\n", "It has `a, b`"),
        ("x,t\nabc,1\n0,1\n", "row 2, column x: `abc`"),
        ("x,t\n1 m,2 s\n0,1\n", "row 2, column x: `1 m`"),
        ("x,t (s)\n0,2024-01-31\n", r"column t \(s\): `2024-01-31` is a date"),
        ("id,x,t\na,0,1\nTotal,0,1\n", "row 3: `Total` looks like a summary"),
        ("x;t\n1.234;1\n", "could be 1,234 or 1234"),
        ("x;t\n1.23.456,7;1\n", "not a number"),
        ("x,t\n" + "1," * 60_000, "a line of 100,000 characters"),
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


@pytest.mark.parametrize(
    ("limit", "value"), [("MOST_BYTES", 100), ("MOST_ROWS", 10), ("MOST_ROWS", 1999), ("MOST_NUMBERS", 3999)]
)
def test_limits(read, monkeypatch, limit, value):
    monkeypatch.setattr(table, limit, value)
    with pytest.raises(ProblemError, match="too large"):
        read("x,t\n" + "0,1\n" * 2000)


@pytest.mark.parametrize("cells", ["1,234,567.5\t1 234", "1.234.567,5\t1'234", "1\xa0234\xa0567,5\t1234"])
def test_digits_grouped_beyond_doubt(read, cells):
    columns = read(f"x\tt\n{cells}\n").columns
    assert (columns["x"], columns["t"]) == (1234567.5, 1234)


def test_a_pipe_is_read_like_a_file():
    reading, writing = os.pipe()
    os.write(writing, b"x\n0,5\n")
    os.close(writing)
    assert read_table(f"/dev/fd/{reading}", ["x"]).columns["x"].tolist() == [0.5]
    os.close(reading)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_long_file_goes_through_numpy_and_keeps_every_digit(tmp_path, monkeypatch, encoding):
    values = np.random.default_rng(0).normal(size=(12_000, 2))
    values[::7, 1] = np.nan
    lines = (f"{a!r};ééé;{b!r};\n".replace(".", ",").replace("nan", "") for a, b in values.tolist())
    (tmp_path / "p.csv").write_text("x;note;é\n" + "".join(lines), encoding)
    counts, add_lines = [], bulk.add_lines
    monkeypatch.setattr(bulk, "add_lines", lambda *args: counts.append(add_lines(*args)) or counts[-1])
    found = read_table(tmp_path / "p.csv", ["x", "é"])
    np.testing.assert_array_equal(np.transpose([*found.columns.values()]), values)
    assert found.rows.tolist() == list(range(2, 12_002)) and sum(counts) > 11_000


ODD = ["", " ", "NA", "#N/A", "nan", "inf", "1e999", "1_0", "1,234", "1.234", "0,5", "0.5", "1D2", "a b", "Total", "x"]
ODD += ['"3"', '""', '"0,5"', '"1"2', ' "4"', '"a\nb"', '"', "# c", "% c", "#REF!", "\N{MINUS SIGN}1", "1 234", "\n"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.sampled_from(",;\t |"),
    st.sampled_from(["7", "2.5", "2,5"]),
    st.sampled_from([1, 20, 200]),
    st.lists(st.tuples(st.integers(0, 7), st.integers(0, 3), st.sampled_from(ODD)), max_size=3),
    st.sampled_from([["x", "t", "id"], ["id", "t", "x"]]),
)
def test_the_fast_path_gives_the_careful_one_s_results_and_messages(separator, number, block, odd, header):
    number = f'"{number}"' if separator in number else number
    label = "" if separator == ";" else "5"
    rows = [[label if name == "id" else number for name in header] for _ in range(8)]
    for row, at, cell in odd:
        rows[row][at : at + 1] = [cell]
    content = "\n".join(map(separator.join, [header, *rows])).encode()

    def outcome(add_lines):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(table, "LINES_ABOVE_HEADER", 2)
            patch.setattr(text, "BLOCK", block)
            patch.setattr(bulk, "add_lines", add_lines)
            try:
                return repr(text.read_text("p", io.BytesIO(content), Wanted(["x", "t"], (), None)))
            except ProblemError as error:
                return str(error)

    assert outcome(bulk.add_lines) == outcome(lambda *args: 0)
