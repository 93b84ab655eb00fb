"""ONNX Runtime against `evaluate`."""

import dataclasses
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
import trimesh

import pinnate
from pinnate import ProblemError
from pinnate.networks import NETWORKS
from pinnate.results.exports import export
from pinnate.results.storage import KINDS
from tests.known_solution import known_solution
from tests.made_solutions import (
    assert_same,
    every_kind,
    linear_solution,
    points_in,
    solution_of,
    two_materials,
    unchecked,
)
from tests.plain_network import ACTIVATIONS, NAMES, random_field


@pytest.fixture
def model(tmp_path):
    def load(solution, expressions=None, **options):
        (path,) = export(solution, tmp_path / "a.onnx", expressions, **options)
        onnx.checker.check_model(path, full_check=True)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(path, settings)

    return load


@pytest.fixture
def compare(model):
    def check(solution, expressions, at=None, fixed={}):  # noqa: B006
        session, at = model(solution, expressions, at=fixed), at or points_in(solution.problem)
        at = {name: values for name, values in at.items() if name not in fixed}
        for output, values in zip(session.get_outputs(), session.run(None, at), strict=True):
            assert_same(values, solution.evaluate(output.name, **at, **fixed))

    return check


@pytest.mark.parametrize("name", every_kind())
def test_every_kind_of_field(compare, name):
    compare(every_kind()[name], ["u", "u_x", "u_yt", "u_zz"])


def test_those_are_all_the_kinds():
    def kinds(value):
        parts = [getattr(value, own.name) for own in dataclasses.fields(value)] if type(value) in KINDS.values() else ()
        return {type(value)}.union(*map(kinds, value if isinstance(value, tuple) else parts))

    assert kinds(tuple(solution.field for solution in every_kind().values())) >= set(KINDS.values())


@pytest.mark.parametrize(("name", "activation"), list(zip([*NAMES, "gated"], ACTIVATIONS * 2, strict=False)))
def test_every_network_and_a_users_rule(compare, monkeypatch, name, activation):
    monkeypatch.setitem(NETWORKS, "gated", lambda f, q, h, gate: f.sin(h * gate) - (1 - h) ** 3 / 4)
    problem = unchecked(unknowns=["u", "v"], domain={"x": [-1, 2], "t": [0, 0.5]})
    compare(solution_of(problem, random_field(name, 4, activation)), ["u", "v_xxt"])


def test_every_function_of_the_language(compare):
    names = "sin cos tan asin acos atan sinh cosh tanh sech exp log sqrt abs sign erf erfc".split()  # noqa: SIM905
    others = ["atan2(u, x)", "atan2(x, u)", "min(u, x)", "max(u, x)", "abs(w)", "w^t", "exp(w)/w", "t^x", "u^-3"]
    others += ["erf(7*u)", "erfc(9*x)*exp(81*max(x, 0)^2)", "erf(1e-9*u)", "atan(1e40*x)", "w^20", "2^w"]
    others += [f"{name}(w)" for name in ("sqrt", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sech", "sign")]
    others += ["where(x < 0 or not 0.5 <= t < 1, u, log(x))"]
    compare(known_solution(), [f"{name}(u)" for name in names] + others)


def test_inputs_outputs_and_any_number_of_points(model):
    session = model(known_solution(), ["w", "[u, 3]", "[[u, x], [t, 0]]", "x"], at={"t": 2})
    assert [(own.name, own.shape, own.type) for own in session.get_inputs()] == [("x", ["points"], "tensor(double)")]
    assert [own.name for own in session.get_outputs()] == ["re(w)", "im(w)", "[u, 3]", "[[u, x], [t, 0]]", "(x)"]
    assert session.get_modelmeta().custom_metadata_map["status"] == "converged"
    for count in 0, 1, 2, 5000:
        x = np.linspace(-1, 1, count)
        one = np.ones(count)
        exact = (
            x,
            2 * one,
            np.stack([2 * x**2, 3 * one], 1),
            np.array([[2 * x**2, x], [2 * one, 0 * x]]).transpose(2, 0, 1),
            x,
        )
        for got, expected in zip(session.run(None, {"x": x}), exact, strict=True):
            np.testing.assert_allclose(got, expected, atol=1e-14, strict=True)


def test_numbers_that_single_precision_takes_for_zero_or_one(compare):
    compare(known_solution(), ["u * 1.00000001", "u / 1.00000001", "1e-60*u + 1e-59", "0.1*u_x"])


def test_other_points_and_integrals(compare):
    expressions = ["u(t=t-1)", "where(t < 1, 7, u(t=t-1))", "u - integral(u(t=1))", "integral(u^2)"]
    compare(
        known_solution(),
        [*expressions, "integral(exp(s - t) * u(t=s), s, 0, t)", "integral(exp(s*x) * u(x=s, t=1), s, 0, 1)"],
    )
    problem = unchecked(unknowns=["u", "v"], periodic=["x"], domain={"x": [-1, 2], "t": [0, 0.5]})
    compare(solution_of(problem, random_field(periodic=True)), "u(x=x+2)")


@pytest.mark.parametrize("interpolate", ["linear", "cubic"])
def test_tables(compare, tmp_path, interpolate):
    rows = [(x, t, np.sin(3 * x + t)) for x in (-0.8, -0.3, 0, 0.5, 1) for t in (0, 0.2, 0.9, 1.5, 1.7, 2)]
    np.savetxt(tmp_path / "q.csv", rows, delimiter=",", header="x,t,q", comments="")
    table = {"file": str(tmp_path / "q.csv"), "column": "q", "by": ["x", "t"], "interpolate": interpolate}
    solution = linear_solution(
        unchecked(domain={"x": [-1, 1], "t": [0, 2]}, define={"q": table, "p": table | {"by": {"x": "u", "t": "t"}}}),
        [0.1, 1, 0.2],
    )
    compare(solution, ["q * u", "q(x=0.1)", "diff(q, x)", "p"])


def test_regions(compare):
    angles = np.linspace(0, 7, 30)
    rims = np.r_[0.5 + 0.5j + 0.3 * np.exp(1j * angles), 1.5 + 0.5j + 0.25 * np.exp(1j * angles)]
    compare(two_materials(), ["u", "k * grad(u)", "where(insert, 1, 2)", "u(x=x+0.5)"])
    compare(two_materials(), ["u", "jump(u)"], {"x": rims.real.copy(), "y": rims.imag.copy()})
    compare(two_materials(), "u", fixed={"y": 0.5})


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ("box - rectangle(0.5, 0.5, 1, 1)", "xyt"),
        ("polygon([0, 0], [1, 0], [0.5, 0.25], [0.25, 1]) + ellipse(0.75, 0.75, 0.25, 0.125)", "xy"),
        ("y < 0.5 + 0.3*sin(5*x) and x + y > 0.25", "xy"),
        (
            "cuboid(0, 0, 0, 1, 1, 0.5) + ball(0.5, 0.5, 0.5, 0.375) - cylinder([0.5, 0.5, 0], [0.5, 0.5, 1], 0.25)",
            "xyz",
        ),
        ("x < 0.25 or x > 0.5", "xt"),
    ],
)
def test_nan_outside_the_shape_and_values_on_its_surface(compare, shape, axes):
    problem = unchecked(shape=shape, domain=dict.fromkeys(axes, [0, 1]))
    compare(linear_solution(problem, range(1, len(axes) + 2)), "u", points_in(problem, 1500))


def test_a_mesh_gets_no_mask_and_says_so(model, tmp_path):
    trimesh.creation.icosphere(1).export(tmp_path / "a.stl")
    solution = linear_solution(unchecked(shape=f"mesh('{tmp_path / 'a.stl'}')"), [1, 2, 3, 4])
    with pytest.warns(UserWarning, match="cannot tell which points are in the shape"):
        session = model(solution)
    assert "mesh" in session.get_modelmeta().custom_metadata_map["warning"]
    np.testing.assert_allclose(session.run(None, dict.fromkeys("xyz", np.array([0.1, 2])))[0], [1.9, np.nan])
    with pytest.raises(ProblemError, match="inside a mesh"):
        model(
            linear_solution(
                unchecked(domain=dict.fromkeys("xyz", [-1, 1]), define={"part": f"mesh('{tmp_path / 'a.stl'}')"}),
                [1, 2, 3, 4],
            ),
            "where(part, u, 0)",
        )


def test_a_trained_solution(compare):
    problem = pinnate.Problem(
        unknowns=["u"],
        equations=["u_xx = -a*sin(3*x)", "u = 0 on boundary"],
        domain={"x": [0, 1]},
        parameters={"a": [1, 2]},
    )
    compare(pinnate.solve(problem, tol=1e-6), ["u", "u_xx", "diff(u, a)"])


@pytest.mark.parametrize(
    ("expression", "options", "says"),
    [
        ("dn(u)", {}, "only on the boundary"),
        ("asin(w)", {}, "of a complex number"),
        ("u", {"grid": 5}, "no grid"),
        ("u", {"at": {"x": 0, "t": 0}}, "no input"),
    ],
)
def test_refusals_write_nothing(tmp_path, expression, options, says):
    with pytest.raises(ProblemError, match=says):
        export(known_solution(), tmp_path / "a.onnx", expression, **options)
    assert not list(tmp_path.iterdir())


def test_a_missing_library_is_named(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ProblemError, match=r"pip install 'pinnate\[onnx\]'"):
        model(known_solution())
