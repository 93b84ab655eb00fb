"""What regions, cuts, constants and data imply, and how they are refused."""

import re

import numpy as np
import pytest

from pinnate import Problem, ProblemError

WALL = {
    "unknowns": ["T"],
    "equations": ["div(k*grad(T)) = 0", "T = x on boundary"],
    "domain": {"x": [0, 1], "y": [0, 1]},
    "define": {"k": 1},
    "regions": {"core": {"inside": "disk(0.5, 0.5, 0.2)", "k": 5}},
}
DECAY = {"unknowns": ["u"], "equations": ["u_t = -k*u", "u = 1 on t = 0"], "domain": {"t": [0, 1]}, "find": {"k": 1}}
DATA = {"t": [0.1, 0.5, 0.9], "u": [0.9, 0.6, 0.4]}


def implied(problem):
    return [equation.text.partition(" is continuous")[0] for equation in problem.equations if equation.source < 0]


def test_the_flux_is_read_off_the_divergence_form():
    problem = Problem(**WALL | {"equations": ["T = div(k*grad(T))/k^2", "T = x on boundary"]})
    assert implied(problem) == ["T", "the flux of equation 1"]
    flux, normal = problem.equations[-1].formula, np.array([[0.6, 0.8]])
    slopes = {
        (read.component, read.orders): slope(np.zeros((1, 2)), normal=normal)[0]
        for read, slope in zip(flux.reads, flux.slopes, strict=True)
    }
    assert slopes == pytest.approx({(0, (1, 0)): -3, (0, (0, 1)): -4, (1, (1, 0)): 0.6, (1, (0, 1)): 0.8})


@pytest.mark.parametrize(
    ("stated", "left"),
    [
        ("jump(T) = inside(k*dn(T)) on core", ["the flux of equation 1"]),
        ("jump(k*dn(T)) = T on core", ["T"]),
        ("outside(T) - inside(T) = 1 on core", ["the flux of equation 1"]),
        ("jump(T) = 1 on core and y > 0.5", ["the flux of equation 1", "T", "the flux of equation 1"]),
    ],
)
def test_a_jump_replaces_only_its_own_order_and_only_in_its_place(stated, left):
    assert implied(Problem(**WALL | {"equations": [*WALL["equations"], stated]})) == left


def test_a_shape_gives_its_bounds_to_the_coordinates():
    problem = Problem(unknowns=["u"], equations=["u = t"], shape="ball(1, 2, 3, 1)", domain={"t": [0, 1], "z": [3, 4]})
    assert [(c.name, c.low, c.high) for c in problem.coordinates] == [
        ("x", 0, 2),
        ("y", 1, 3),
        ("z", 3, 4),
        ("t", 0, 1),
    ]


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        (WALL | {"define": {}}, "`k` has no value in the rest"),
        (WALL | {"regions": {"a": {"inside": "x < 0.6"}, "b": {"inside": "x > 0.4"}}}, "`a` and `b` overlap"),
        (WALL | {"regions": {"a": {"inside": "x > 2"}}}, "[regions.a]: this region holds no point"),
        (WALL | {"regions": {"a": {"k": 2}}}, "`inside` is missing"),
        (WALL | {"regions": {"a": {"inside": "T < 1"}}}, "must be a shape"),
        (WALL | {"regions": {"a": {"inside": "x < 0.5", "k": [1, 2]}}}, "one shape in every region"),
        (WALL | {"equations": ["lap(T) = 0 in core", "T = 1 on core"]}, "too few equations"),
        (WALL | {"equations": ["k*lap(T) + dot(grad(k), grad(T)) = 0", "T = x on boundary"]}, "divergence form"),
        (WALL | {"equations": ["lap(k*T) = 0", "T = x on boundary"]}, "divergence form"),
        (WALL | {"equations": ["div(k*grad(T)) = 0", "dn(T) = 0 on boundary"]}, "only up to a constant"),
        (WALL | {"equations": [*WALL["equations"], "jump(T) = 1 on x = 0"]}, "only on an interface"),
        (WALL | {"equations": ["div(where(T < 1, 1, 2)*grad(T)) = 0"]}, "jumps along `x`"),
        (WALL | {"shape": "disk(5, 5, 1) & box"}, "this is empty"),
        (WALL | {"shape": "box * disk(0, 0, 1)"}, "shapes combine"),
        (WALL | {"shape": "polygon([0, 0], [1, 1], [1, 0], [0, 1])"}, "crosses itself"),
        (WALL | {"shape": 'mesh("absent.stl")'}, "absent.stl"),
        (DECAY | {"find": {"k": {"guess": 2, "max": 1}}, "data": DATA}, "must lie between"),
        (DECAY | {"data": {"t": [0.5, 2], "u": [1, 1]}}, "row 1, column t: 2 is outside the domain"),
        (DECAY | {"data": {"u": [1, 1]}}, "no column gives the coordinate `t`"),
        (DECAY | {"data": {"t": [0.5], "level": [1]}}, "no column holds measurements"),
        (DECAY | {"data": [{"file": DATA, "noise": {"v": 1}}]}, "`noise` names `v`"),
        (DECAY | {"data": [{"file": DATA, "noise": 0}]}, "a positive number"),
        (DECAY | {"data": [{"file": DATA, "columns": {"time": "t"}}]}, "no column is named `time`"),
        (DECAY | {"equations": ["u_t = -k*u", "u = 0 on t = 0"]}, "add a normalisation"),
    ],
)
def test_message(keys, says):
    with pytest.raises(ProblemError, match=re.escape(says)):
        Problem(**keys)


def test_a_file_as_people_save_it(tmp_path):
    (tmp_path / "log.csv").write_bytes(
        "Messung über Nacht\n\nZeit;U (V);Notiz\n0,1;0,9;a\n0,5;;b\n0,9;0,4;\n".encode("cp1252")
    )
    (tmp_path / "decay.toml").write_text(
        'unknowns = ["u"]\nequations = ["u_t = -k*u", "u = 1 on t = 0"]\n[domain]\nt = [0, 1]\n[find]\nk = 1\n'
        '[[data]]\nfile = "log.csv"\ncolumns = { Zeit = "t" }\nnoise = { U = 0.1 }\n'
    )
    problem = Problem.from_file(tmp_path / "decay.toml")
    (tmp_path / "log.csv").unlink()
    for own in (problem, Problem.from_dict(problem.to_dict())):
        (series,) = own.data
        assert (series.x.ravel().tolist(), series.values.tolist(), series.noise) == ([0.1, 0.9], [0.9, 0.4], 0.1)


def test_a_saved_problem_reads_no_file(tmp_path):
    (tmp_path / "secret.csv").write_text("t,u\n0.5,1\n")
    saved = Problem(**DECAY, data=DATA).to_dict() | {"files": {}, "data": [{"file": str(tmp_path / "secret.csv")}]}
    with pytest.raises(ProblemError, match="not among the files"):
        Problem.from_dict(saved).data  # noqa: B018
