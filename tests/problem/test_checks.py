"""Sound problems must load, however odd; problems that are surely unsound must not."""

import re

import pytest

from pinnate.errors import ProblemError
from pinnate.problem import Problem

HEAT = "u_t = u_xx; u = sin(pi*x) on t = 0"
STOKES = "grad(p) = lap([u, v]); u_x + v_y = 0; [u, v] = [y, 0] on boundary"


def problem(unknowns, coordinates, equations, **keys):
    domain = {name: [0, 1] for name in coordinates}
    return Problem(unknowns=unknowns.split(), domain=domain, equations=equations.split("; "), **keys)


SOUND = {
    "fit": ("u", "xy", "u = x*y"),
    "inflow only": ("u", "xt", "u_t + u_x = 0; u = x on t = 0; u = -t on x = 0"),
    "no inflow": ("u", "xt", "u_t + (x - 0.5)*u_x = 0; u = x on t = 0"),
    "fast transport known at both ends": ("u", "xt", "u_t + 9*u_x = 0; u = x - 9*t on boundary"),
    "axis of a sphere": ("u", "rt", "u_t = u_rr + 2*u_r/r; u = 1 on t = 0; u = 0 on r = 1"),
    "conservative axis": ("u", "r", "diff(r*u_r, r) = r; u = 0 on r = 1"),
    "polar angle": ("u", "x", "u_xx + cos(pi*x)/sin(pi*x)*u_x - u = 1"),
    "Black-Scholes": ("V", "St", "V_t + S^2*V_SS + S*V_S = V; V = max(S - 0.5, 0) on t = 1; V = 0.5 on S = 1"),
    "Legendre": ("u", "x", "diff(x*(1 - x)*u_x, x) + 2*u = 0; u = 1 on x = 1"),
    "singular inside": ("u", "x", "(x - 0.3)^2*u_x + u = 1"),
    "pole inside": ("u", "x", "u_x + u/(x - 0.3) = 1"),
    "singular at the start": ("u", "t", "t*u_t + u = 1"),
    "degenerate diffusion": ("u", "xt", "u_t = diff(u*u_x, x); u = max(0.1 - x, 0) on t = 0; u_x = 0 on x = 0"),
    "pressure pinned at a point": ("u v p", "xy", STOKES + "; p(x=0, y=0) = 0"),
    "third order": ("u", "xt", "u_t + u_xxx = 0; u = x on t = 0; u = x on boundary; u_x = 1 on x = 1"),
    "terminal condition": ("u", "xt", "u_t + u_xx = 0; u = sin(pi*x) on t = 1; u = 0 on boundary"),
    "stabilised backward diffusion": (
        "u",
        "xt",
        "u_t + u_xx + u_xxxx = 0; u = x on t = 0; u = x on boundary; u_xx = 0 on boundary",
    ),
    "split Cahn-Hilliard": (
        "u w",
        "xt",
        "u_t = -u_xx - w_xx; w = u_xx; u = x on t = 0; u_x = 0 on boundary; w_x = 0 on boundary",
    ),
    "two points in time": ("u", "t", "u_tt = -u; u = 0 on t = 0; u = 1 on t = 1"),
    "two conditions at one end": ("u", "x", "u_xx = -u; u = 0 on x = 0; u_x = 1 on x = 0"),
    "interior points": ("u", "x", "u_xx = 1; u = 0 on x = 0.2 or x = 0.7"),
    "joined ends": ("u", "x", "u_xx - u = x; u(x=0) = u(x=1); u_x(x=0) = u_x(x=1)"),
    "cycle in time": ("u", "xt", "u_t = u_xx + sin(2*pi*t); u(t=0) = u(t=1); u = 0 on boundary"),
    "sideways heat": ("u", "xt", "u_t = u_xx; u = t on x = 0; u_x = 0 on x = 0"),
    "flux from a final state": ("u", "xt", HEAT + "; u = 0 on x = 0; u = x on t = 1"),
    "time called y": ("u", "xy", "u_y = u_xx; u = 0 on boundary and not (y = 0 or y = 1); u = x*(1 - x) on y = 0"),
    "index one": ("u v", "t", "u_t = v; v = -u; u = 1 on t = 0"),
    "index two": ("u v", "t", "u_t = v; u = sin(t)"),
    "singular mass matrix": ("u v", "t", "u_t + v_t = u; 2*u_t + 2*v_t = v; u = 1 on t = 0"),
    "delay with a history": ("u", "t", "u_t = -where(t < 0.3, 1, u(t=t - 0.3)); u = 1 on t = 0"),
    "unknown source": ("u f(x)", "xt", "u_t = u_xx + f; u = 0 on boundary or t = 0; u = sin(pi*x) on t = 1"),
    "two halves": ("u", "x", "u_xx = 1 in x < 0.5; u_xx = 2 in x > 0.5; u = 0 on boundary"),
    "clash at corners": ("u", "xy", "lap(u) = 0; u = 1 on y = 1; u = 0 on boundary and y < 1"),
    "two halves of a face": (
        "u",
        "xy",
        "lap(u) = 0; u = 1 on boundary and x < 0.5; u = 0 on boundary and x > 0.5",
    ),
    "agreement to rounding": ("u", "xy", "lap(u) = 0; u = 1e9*sin(pi*x) on boundary; 2*u = 0 on x = 1"),
    "guarded root": ("u", "x", "u = where(x < 0.8, sqrt(0.64 - x^2), 0)"),
    "root of an unknown": ("u", "t", "u_t = -sqrt(u) + log(u); u = 1 on t = 0"),
    "overflow in a divisor": ("u", "x", "u + u/cosh(2000*x) = 1"),
}


@pytest.mark.parametrize("name", SOUND)
def test_loads(name):
    assert problem(*SOUND[name]).describe()


@pytest.mark.parametrize(
    ("unknowns", "coordinates", "equations", "says"),
    [
        ("u v", "x", "u = x", "`v` appears in no equation"),
        ("u v", "x", "u_x = v; u = 0 on x = 0", "only one equation holds inside the domain for `u`, `v`"),
        ("u v w", "x", "u = 1; 2*u = 2; v = w", "for `v`, `w`"),
        ("u", "x", "u = 0 on boundary", "no equation holds inside"),
        ("u", "x", "u = 1 in x < 0.5", "no equation holds near x ="),
        ("u", "xt", "u_t = u_xx; u = 0 on boundary", "Add `u = ... on t = 0`"),
        ("u", "rt", "u_t = u_rr + 2*u_r/r; u = 0 on r = 1", "initial condition is missing"),
        ("u", "xt", "u_tt = u_xx; u = 0 on boundary; u = x on t = 0", "Add `u_t = ... on t = 0`"),
        ("u v", "t", "u_t = u*v; v_t + u_t = -u; u = 1 on t = 0", "Add `v = ... on t = 0`"),
        ("u", "xt", HEAT + "; u = 0 on x = 0", "no condition on x = 1"),
        ("u", "xy", "lap(u) = 1; u = 0 on boundary and y > 0", "no condition on y = 0"),
        ("u", "x", "u_xxxx = 1; u = 0 on boundary", "need 4 conditions in `x` and have 2"),
        ("u", "xy", "lap(u) = 0; dn(u) = nx on boundary", "only up to a constant"),
        ("u", "x", "u_xx = 0; u(x=0) = u(x=1); u_x(x=0) = u_x(x=1)", "only up to a constant"),
        ("u v p", "xy", STOKES, "`p = 0 on x = 0 and y = 0`"),
        ("u", "xy", "lap(u) = 0; u = 0 on boundary; 2*u = 1 on y = 1 and x > 0.9", "both hold on y = 1"),
        ("u", "x", "u_xx = u; dn(u) = 1 on boundary; u_x = 1 on x = 0", "clash"),
        ("u", "xt", "u_t + u*u_x + u_xx = 0; u = x on t = 0; u = x on boundary", "backward diffusion"),
        ("u", "xt", "u_t = u_xx; u = x on t = 1; u = x on boundary", "not the last"),
        ("u", "x", "u = sqrt(0.999 - x)", "is NaN"),
        ("u", "x", "u = exp(1000*x)", "is infinite"),
        ("u", "r", "u_rr = 1; u_r + u/r = 0 on boundary", "infinite at r = 0"),
        ("u", "t", "u_t = u(t=t - 0.3); u = 1 on t = 0", "outside the domain"),
        ("u", "x", "u_x = u; u(x=2) = 1", "outside the domain"),
    ],
)
def test_refused(unknowns, coordinates, equations, says):
    with pytest.raises(ProblemError, match=re.escape(says)):
        problem(unknowns, coordinates, equations)


def test_a_periodic_coordinate_needs_no_condition_and_wraps():
    problem("u", "xt", HEAT, periodic=["x"])
    problem("u", "x", "2*u + u(x=x + 0.5) = sin(2*pi*x)", periodic=["x"])


def test_a_complex_unknown_needs_conditions_on_both_parts():
    with pytest.raises(ProblemError, match="need 2 conditions in `t` and have 1"):
        problem("u", "t", "1j*u_t = u; re(u) = 1 on t = 0", complex=["u"])


def test_a_free_level_is_allowed_only_if_no_tolerance_depends_on_it():
    problem("u v p", "xy", STOKES, solver={"tol": {"u": 1e-4, "grad(p)": 1e-3}})
    with pytest.raises(ProblemError, match="up to a constant"):
        problem("u v p", "xy", STOKES, solver={"tol": {"u_x - p": 1e-4}})
