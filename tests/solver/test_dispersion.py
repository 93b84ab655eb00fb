import numpy as np
import pytest

import pinnate
from pinnate.fields import lowest_degrees
from pinnate.solver.balance import estimate_scales
from pinnate.solver.basis import waves_of
from tests.solving import true_error

KINKED = "x^2*(1 - x)^2"  # in its third derivative, where the ends meet


def periodic(equation, start, *more, **keys):
    equations = [equation, f"u = {start} on t = 0", *more]
    return pinnate.Problem(
        unknowns=["u"], periodic=["x"], equations=equations, domain={"x": [0, 1], "t": [0, 1e-3]}, **keys
    )


def waves(problem):
    return waves_of(problem, estimate_scales(problem), 1e-5)


@pytest.mark.parametrize(
    ("problem", "frequency"),
    [
        (periodic("u_t + u_xxx = 0", KINKED), lambda k: k**3),
        (periodic("1j*u_t + 3*u_xx = 0", KINKED, complex=["u"]), lambda k: 3 * k**2),
        (periodic("u_tt + 4*u_xxxx = 0", KINKED, "u_t = 0 on t = 0"), lambda k: 2 * k**2),
    ],
)
def test_each_wave_gets_the_degrees_in_time_that_its_frequency_takes(problem, frequency):
    plain = lowest_degrees([10, 10], 400)
    degrees = waves(problem).sheared(plain)
    assert 200 < len(np.unique(degrees, axis=0)) == len(degrees) <= 400
    own = np.sort(degrees[degrees[:, 0] == 6, 1])
    assert own.tolist() == list(range(len(own)))
    assert 0 < len(own) - int(frequency(6 * np.pi) * 1e-3 / 2) <= (plain[:, 0] == 6).sum()


@pytest.mark.parametrize(
    "problem",
    [
        periodic("u_t + u_xxx = 0", "exp(sin(2*pi*x))"),
        periodic("u_t + u_xxx = u_xx", KINKED),
        periodic("u_t + u_x = 0", KINKED),
        periodic("u_tt = u_xx", KINKED, "u_t = 0 on t = 0"),
    ],
)
def test_smooth_starts_damped_waves_and_waves_of_one_speed_need_none(problem):
    assert waves(problem) is None


def test_the_estimate_sees_the_short_waves_from_a_kink():
    def exact(x, t):
        return 1 / 30 - sum(48 / k**4 * np.cos(k * x + k**3 * t) for k in 2 * np.pi * np.arange(1, 100))

    solution = pinnate.solve(periodic("u_t + u_xxx = 0", KINKED), tol=2e-3)
    assert 0.5 < solution.error_estimate["u"] / true_error(solution, exact) < 2
