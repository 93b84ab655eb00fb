"""Constants and fields from data, against the truth and against classical least squares."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import curve_fit

import pinnate
from tests.solving import attempt

TIMES = np.linspace(0.1, 2, 30)
DECAY = {"unknowns": ["u"], "equations": ["u_t = -k*u", "u = a on t = 0"], "domain": {"t": [0, 2]}}


def decay(t, a, k):
    return a * np.exp(-k * t)


def noisy(values, noise, seed=0):
    return values + noise * np.random.default_rng(seed).standard_normal(np.shape(values))


def decay_problem(values, noise=None, **find):
    return pinnate.Problem(
        **DECAY, find={"a": 1, "k": 1} | find, data=[{"file": {"t": TIMES, "u": values}, "noise": noise}]
    )


def oscillator():
    t = np.linspace(0, 10, 80)
    data = {"t": t, "u": noisy(np.exp(-0.2 * t) * (np.cos(4 * t) + 0.05 * np.sin(4 * t)), 0.01)}
    equations = ["m*u_tt + c*u_t + k*u = 0", "u = 1 on t = 0", "u_t = 0 on t = 0"]
    return {
        "unknowns": ["u"],
        "equations": equations,
        "domain": {"t": [0, 10]},
        "define": {"m": 500},
        "find": {"c": 1, "k": 1},
        "data": data,
    }


def epidemic():
    t = np.linspace(2, 60, 30)
    flows = solve_ivp(
        lambda t, y: [-0.4e-3 * y[0] * y[1], (0.4e-3 * y[0] - 0.1) * y[1]],
        (0, 60),
        [990, 10],
        t_eval=t,
        rtol=1e-11,
        atol=1e-11,
    )
    equations = ["S_t = -b*S*I", "I_t = b*S*I - g*I", "[S, I] = [990, 10] on t = 0"]
    return {
        "unknowns": ["S", "I"],
        "equations": equations,
        "domain": {"t": [0, 60]},
        "find": {"b": 1, "g": 1},
        "data": {"t": t, "I": flows.y[1]},
    }


def sensor():
    t = np.linspace(5, 200, 25)
    wave = np.exp(-(np.pi**2) * 1e-6 * t / 0.04**2)
    data = {"t": t, "T(x=0.01)": 300 + 20 * np.sin(np.pi / 4) * wave, "k*T_x(x=0)": 2 * 20 * np.pi / 0.04 * wave}
    equations = ["C*T_t = k*T_xx", "T = 300 + 20*sin(pi*x/0.04) on t = 0", "T = 300 on boundary"]
    return {
        "unknowns": ["T"],
        "equations": equations,
        "domain": {"x": [0, 0.04], "t": [0, 200]},
        "find": {"k": 100, "C": 1},
        "data": data,
    }


def source(noise):
    x = np.linspace(0.02, 0.98, 60)
    values = np.sin(np.pi * x) + 0.2 * np.sin(2 * np.pi * x)
    return {
        "unknowns": ["u", "f"],
        "equations": ["-u_xx = f", "u = 0 on boundary"],
        "domain": {"x": [0, 1]},
        "data": {"x": x, "u": noisy(values, noise)},
        "exact": {"f": "pi^2*(sin(pi*x) + 0.8*sin(2*pi*x))"},
    }


PROBLEMS = {
    "oscillator": oscillator(),
    "epidemic": epidemic(),
    "sensor": sensor(),
    "exact source": source(0),
    "noisy source": source(1e-3),
}


@pytest.mark.parametrize("noise", [0.02, None])
def test_agrees_with_classical_least_squares(noise):
    values = noisy(decay(TIMES, 3, 1.5), 0.02)
    best, covariance = curve_fit(decay, TIMES, values, sigma=np.full(30, 0.02), absolute_sigma=bool(noise))
    solution = pinnate.solve(decay_problem(values, noise))
    assert list(solution.found.values()) == pytest.approx(best, rel=1e-4)
    assert list(solution.found_error.values()) == pytest.approx(np.sqrt(covariance.diagonal()), rel=0.03)
    assert list(solution.error_estimate) == ["u"]


@pytest.mark.parametrize("guess", [1.5e-9, 0, -1, 1.5e9])
def test_a_guess_may_be_far_off(guess):
    solution = pinnate.solve(decay_problem(decay(TIMES, 3e5, 1.5), k=guess))
    assert solution.found == pytest.approx({"a": 3e5, "k": 1.5}, rel=1e-4)


def test_a_bound_holds():
    values = decay(TIMES, 3, 1.5)
    solution = pinnate.solve(decay_problem(values, 0.3, k={"guess": 1, "min": 0, "max": 1.2}))
    wave = decay(TIMES, 1, 1.2)
    assert solution.found == pytest.approx({"a": values @ wave / (wave @ wave), "k": 1.2}, rel=1e-4)
    assert "on a bound of `k`" in solution.message


@pytest.mark.parametrize(("noise", "says"), [(0.01, "within their noise"), (None, "so it is not noise")])
def test_a_model_that_cannot_fit_says_so(noise, says):
    solution = attempt(decay_problem(3 * np.cos(2 * TIMES) ** 2, noise))
    assert solution.status == "completed"
    assert says in solution.message


@pytest.mark.parametrize("equation", ["m*u_t = -c*u", "u_t = -m*exp(-c/7)*u", "u_t = -(m + c)*u"])
def test_constants_that_enter_only_in_a_combination_are_refused(equation):
    keys = DECAY | {"equations": [equation, "u = a on t = 0"]}
    with pytest.raises(pinnate.ProblemError, match="`m` and `c` cannot be told apart"):
        pinnate.Problem(**keys, find={"m": 2e5, "a": 1, "c": 1}, data={"t": TIMES, "u": TIMES})


def test_a_constant_cannot_move_a_jump():
    keys = DECAY | {"equations": ["u_t = where(t > k, 1, 0)", "u = a on t = 0"]}
    with pytest.raises(pinnate.ProblemError, match="sets where this jumps"):
        pinnate.Problem(**keys, find={"k": 1, "a": 1}, data={"t": TIMES, "u": TIMES})


@pytest.mark.parametrize("noise", [0, 0.02])
def test_constants_that_these_data_cannot_tell_apart_are_named(noise):
    equations = ["u_t = -k*u", "u = m on t = 0", "v_t = -k*v", "v = c on t = 0"]
    data = {"t": TIMES, "u + v": noisy(decay(TIMES, 3, 1.5), noise)}
    keys = DECAY | {"unknowns": ["u", "v"], "equations": equations}
    solution = attempt(pinnate.Problem(**keys, find={"m": 2, "k": 1, "c": 1}, data=data))
    assert solution.status == "completed"
    assert "`m` and `c` cannot be told apart" in solution.message


@pytest.mark.parametrize("seed", [0, 1])
def test_a_common_factor_that_the_checks_cannot_see_is_not_converged(seed):
    equations = ["m*u + c*integral(u(t=s), s, 0, t) = 3*m"]
    keys = DECAY | {"equations": equations, "find": {"m": 2, "c": 1}, "data": {"t": TIMES, "u": decay(TIMES, 3, 1.5)}}
    assert "cannot be told apart" in attempt(pinnate.Problem(**keys), seed=seed).message


def test_a_reaction_order():
    values = noisy((2**-0.7 + 0.035 * 25 * TIMES) ** (-1 / 0.7), 0.01)
    best = curve_fit(lambda t, k, n: (2 ** (1 - n) + (n - 1) * k * t) ** (1 / (1 - n)), TIMES, values, [1, 1.5])[0]
    keys = DECAY | {"equations": ["u_t = -k*u^n", "u = 2 on t = 0"], "find": {"k": 0.01, "n": 1}}
    solution = pinnate.solve(pinnate.Problem(**keys, data={"t": TIMES, "u": values}))
    assert list(solution.found.values()) == pytest.approx(best, rel=1e-4)


def test_the_conductivity_of_one_material():
    solution = pinnate.solve(
        pinnate.Problem(
            unknowns=["u"],
            equations=["diff(k*u_x, x) = 0", "u = 4*x on boundary"],
            domain={"x": [0, 1]},
            define={"k": 1},
            regions={"sample": {"inside": "x > 0.5", "k": "wanted"}},
            find={"wanted": 1},
            data={"x": [0.25], "u": [1.5]},
        )
    )
    assert solution.found["wanted"] == pytest.approx(3, rel=1e-4)


def test_a_frequency_from_a_poor_guess():
    solution = pinnate.solve(pinnate.Problem(**PROBLEMS["oscillator"]))
    for name, value in {"c": 200, "k": 500 * 16.04}.items():
        assert abs(solution.found[name] - value) < 3 * solution.found_error[name] < 0.03 * value


def test_a_species_that_is_not_measured():
    assert pinnate.solve(pinnate.Problem(**PROBLEMS["epidemic"])).found == pytest.approx(
        {"b": 4e-4, "g": 0.1}, rel=1e-4
    )


def test_a_flux_and_a_sensor_at_a_fixed_point(tmp_path):
    pinnate.solve(pinnate.Problem(**PROBLEMS["sensor"])).save(tmp_path / "sensor.pinn")
    solution = pinnate.load(tmp_path / "sensor.pinn")
    assert solution.found == pytest.approx({"k": 2, "C": 2e6}, rel=1e-4)
    assert solution.evaluate("k/C") == pytest.approx(1e-6, rel=2e-4)
    assert [len(series.values) for series in solution.problem.data] == [25, 25]


@pytest.mark.parametrize(("name", "ceiling"), [("exact source", 2e-3), ("noisy source", 0.1)])
def test_an_unknown_field_is_the_smoothest_that_fits(name, ceiling):
    solution = pinnate.solve(pinnate.Problem(**PROBLEMS[name]), tol=1e-3)
    x = np.linspace(0.05, 0.95, 200)
    wanted = solution.problem.exact["f"](x[:, None])
    assert np.linalg.norm(solution.evaluate("f", x=x) - wanted) < ceiling * np.linalg.norm(wanted)
    assert "smoothest" in solution.message
