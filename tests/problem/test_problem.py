"""A problem's keys, file, equations and saved form."""

import contextlib
import copy
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pinnate.errors import ProblemError
from pinnate.language import Read
from pinnate.problem import Component, Problem, Settings

HEAT = {
    "unknowns": ["u"],
    "equations": ["u_t = alpha*u_xx", "u = sin(pi*x/L) on t = 0", "u = 0 on boundary"],
    "domain": {"x": [0, "L"], "t": [0, 1]},
    "define": {"alpha": 0.1 + 0.2, "L": "pi/2"},
}
FILE = """unknowns = ["u"]
equations = ["u_t == alpha × u_xx", "u = sin(π*x/L) on t = 0", "u = 0 on boundary"]
[domain]
x = [0, "L"]
t = [0, 1]
[define]
alpha = 0.30000000000000004
L = "pi/2"
"""


def meaning(problem):
    return problem.coordinates, [(equation.formula, equation.place) for equation in problem.equations]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_means_the_same_as_keywords(tmp_path, encoding):
    (path := tmp_path / "heat.toml").write_bytes(FILE.replace("\n", "\r\n").encode(encoding))
    assert meaning(Problem.from_file(path)) == meaning(Problem(**HEAT))


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b'equations = [\n"a"\n"b"]', "comma missing"),
        (b"[define]\nL = pi/2", "go in quotes"),
        (b"title = '\xe9'", "not UTF-8"),
        (b'unknowns = ["u"]\n[domain]\nequations = ["u = 1"]', "move it above"),
        (b'self = "x"', "unknown key `self`"),
        pytest.param(b"a = " + b"[" * 5000, "nested too deeply", id="deep"),
        pytest.param(b"#" * 10_000_001, "too large", id="large"),
        (None, "cannot read"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, says):
    path = tmp_path / "bad.toml"
    if content:
        path.write_bytes(content)
    with pytest.raises(ProblemError, match=f"bad.toml: .*{says}"):
        Problem.from_file(path)


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"unknown": ["u"]}, "Did you mean `unknowns`"),
        ({"tol": 1e-3}, "under [solver]"),
        ({"shape": "1 + 2"}, "must be a shape"),
        ({"find": {"k": 1}}, "remove `k` from [find]"),
        ({"define": {"q": {"file": "q.csv"}}}, "`column` is missing"),
        ({"unknowns": ["u", "u"]}, "declared twice"),
        ({"unknowns": ["u, v"]}, "one name"),
        ({"unknowns": ["u(y)"]}, "not one of the coordinates"),
        ({"unknowns": [f"u{i}" for i in range(257)]}, "the limit is 256"),
        ({"complex": ["U"]}, "Did you mean `u`"),
        ({"define": {"L": 1, "u_x": 1}}, "also reads as a derivative"),
        ({"define": {"L": 1, "f(x)": "x"}}, "cannot be a name"),
        ({"define": {"L": 1, "alpha": 1, "unused": "2 +"}}, "[define] unused"),
        ({"define": {"L": "2*x"}}, "one real number"),
        ({"domain": {"x": [1, 0]}}, "write [0, 1]"),
        ({"domain": {"x": [0, float("inf")]}}, "must be finite"),
        ({"domain": {"x": 1}}, "[low, high]"),
        ({"equations": ["u_t - u_xx"]}, "needs `=`"),
        ({"equations": ["u = 0 at x = 0"]}, "starts with `on`"),
        ({"equations": ["u = on x = 0"]}, "right side is missing"),
        ({"equations": ["u = u"]}, "always equal"),
        ({"equations": ["u = 1", "alpha = 2"]}, "equation 2: this holds no unknown"),
        ({"equations": ["u = exp(1j*x)"]}, "under `complex`"),
        ({"equations": ["dn(u) = 0 on t = 0"]}, "only on a face"),
        ({"equations": ["u = 1 in u > 0"]}, "only on coordinates"),
        ({"guess": {"v": 1}}, "not an unknown"),
        ({"guess": {"u": "sqrt(x - 1)"}}, "NaN"),
        ({"exact": {"u": "u_x"}}, "only on coordinates"),
        ({"solver": {"tol": {"w": 1e-3}}}, "[solver] tol: `w` is not defined"),
    ],
)
def test_message(change, says):
    with pytest.raises(ProblemError, match=re.escape(says)):
        Problem(**HEAT | change)


def test_many_equations_cannot_multiply_a_large_place_without_limit():
    with pytest.raises(ProblemError, match="too large once expanded"):
        Problem(unknowns=["u"], equations=["u = 0 on boundary"] * 4000, domain={f"x{i}": [0, 1] for i in range(128)})


junk = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["u", "x", "t", "L", "u = x", "tol", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["u", "x", "L", "tol", 1]), inner),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.sampled_from([*HEAT, "title", "complex", "periodic", "guess", "exact", "solver"]), junk)
def test_any_value_gives_a_problem_or_a_problem_error(key, value):
    with contextlib.suppress(ProblemError):
        Problem(**HEAT | {key: value}).describe()


def test_vectors_and_complex_values_become_real_scalar_equations():
    problem = Problem(
        unknowns=["q", "k(x)"],
        complex=["q"],
        equations=["[q, k] = [exp(1j*t), x]"],
        domain={"t": [0, 1], "x": [0, 1]},
        guess={"q": "2 + 3j"},
    )
    assert problem.components == (
        Component("re(q)", "q", (0, 1)),
        Component("im(q)", "q", (0, 1)),
        Component("k", "k", (1,)),
    )
    assert [(e.entry, e.formula.reads[0].component) for e in problem.equations] == [(0, 0), (0, 1), (1, 2)]
    assert [e.place.is_interior for e in problem.equations] == [True, True, False]
    assert problem.equations[1].label.endswith("(entry [0], imaginary part)")
    assert {index: f(np.zeros((1, 2)))[0] for index, f in problem.guess.items()} == {0: 2, 1: 3}


@pytest.mark.parametrize("right", ["1j*(q - conj(q))", "q*conj(q)", "exp(1j*t)*q + exp(-1j*t)*conj(q)"])
def test_an_imaginary_part_that_cancels_is_dropped(right):
    problem = Problem(unknowns=["g", "q"], complex=["q"], equations=[f"g = {right}", "q = t"], domain={"t": [0, 1]})
    assert [equation.source for equation in problem.equations] == [0, 1, 1]


def test_a_small_imaginary_part_is_kept():
    problem = Problem(unknowns=["q"], complex=["q"], equations=["re(q) + 1e-30j*im(q) = 1"], domain={"t": [0, 1]})
    assert len(problem.equations) == 2


def test_an_equation_with_no_place_holds_over_the_coordinates_left_in_it():
    written = Problem(**HEAT | {"equations": ["u_t = u_xx", "u(t=0) = x", "u(x=L) = 0", "u_x(x=0) = u(x=L)"]})
    placed = Problem(
        **HEAT | {"equations": ["u_t = u_xx", "u = x on t = 0", "u = 0 on x = L", "u_x = u(x=L) on x = 0"]}
    )
    assert meaning(written) == meaning(placed)


def test_formulas_and_numbers():
    problem = Problem(**HEAT | {"exact": {"grad(u)": "[x]", "2*u": "x"}})
    assert problem.formulas("grad(u)")[0].reads == (Read(0, (1, 0)),)
    assert problem.formulas("1j*u").item().is_complex and problem.formulas("identity").shape == (1, 1)
    assert problem.number("2*L") == np.pi
    assert list(problem.exact) == ["(grad(u))[0]", "2*u"]


def test_the_saved_form_and_a_copy_rebuild_the_problem():
    problem = Problem(**HEAT, title="Rod", solver={"tol": {"u_x": 1e-3}})
    for rebuilt in (Problem.from_dict(json.loads(json.dumps(problem.to_dict()))), copy.deepcopy(problem)):
        assert (meaning(rebuilt), rebuilt.settings, rebuilt.title) == (meaning(problem), problem.settings, "Rod")


def test_a_saved_problem_is_not_checked_again():
    assert len(Problem.from_dict(Problem(**HEAT).to_dict() | {"equations": ["u_t = -u_xx"]}).equations) == 1


def test_describe():
    lines = [line.strip() for line in Problem(**HEAT).describe().splitlines()]
    expected = ["L = pi/2 = 1.57079632679", "everywhere; order 2 (2 in x, 1 in t); linear", "t = 0: equation 2"]
    assert set(expected) <= set(lines)


def test_loading_imports_no_heavy_library():
    script = f"import sys, pinnate.problem as p; p.Problem(**{HEAT}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"jax", "sympy", "scipy"} & set(modules)


def test_replace_keeps_what_was_given_and_reads_sequences():
    changed = Settings(seed=np.int64(3)).replace(optimizer="adam, lbfgs", steps="10,20")
    assert (changed.seed, changed.optimizer, changed.steps) == (3, ["adam", "lbfgs"], [10, 20])
    assert changed.model_fields_set == {"seed", "optimizer", "steps"}


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ({"tolerence": 1}, "Did you mean `tol`"),
        ({"tol": 0}, "greater than 0"),
        ({"tol": {"u": -1}}, "greater than 0"),
        ({"tol": float("nan")}, "finite"),
        ({"seed": -1}, "greater than or equal to 0"),
        ({"depth": True}, "true or false"),
        ({"dtype": "float16"}, "'float32'"),
    ],
)
def test_bad_settings(keys, says):
    with pytest.raises(ProblemError, match=says):
        Settings().replace(**keys)
