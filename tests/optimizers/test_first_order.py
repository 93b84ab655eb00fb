"""Adam, gradient descent and L-BFGS on objectives whose answers are known."""

import itertools
import math

import numpy as np
import pytest

from pinnate.hardware import HOST
from pinnate.optimizers import OPTIMIZERS
from pinnate.optimizers.lbfgs import LBFGS, _Memory
from pinnate.optimizers.slope import Slope
from pinnate.optimizers.wolfe import CURVATURE, DECREASE, wolfe_search


class Squares:
    """An objective from a function that returns the residuals and their Jacobian."""

    hardware = HOST

    def __init__(self, function, dtype=float):
        self.function, self.dtype, self.calls = function, dtype, 0

    def gradient(self, weights, vector=None):
        self.calls += 1
        with np.errstate(all="ignore"):
            residual, jacobian = (np.asarray(part, self.dtype) for part in self.function(weights.astype(self.dtype)))
            return residual, jacobian.T @ residual


def rosenbrock(w):
    return [10 * (w[1] - w[0] ** 2), 1 - w[0]], [[-20 * w[0], 10], [-1, 0]]


def logarithm(w):
    return np.log(100 * w), np.diag(1 / w)


def run(name, objective, start, steps, rate=None):
    return list(itertools.islice(OPTIMIZERS[name](rate, lambda: None).steps(objective, np.array(start)), steps))


def test_gradient_descent_follows_the_gradient_of_the_sum_of_squares():
    iterates = run("sgd", Squares(lambda w: (3 * w, [[3]])), [1.0], 4, rate=0.01)
    assert [it.weights[0] for it in iterates] == pytest.approx([0.82**k for k in range(1, 5)])
    assert iterates[-1].loss == pytest.approx(9 * 0.82**8)


def test_adam_takes_the_published_steps():
    first, second = run("adam", Squares(lambda w: (w, [[1]])), [1.0], 2, rate=0.1)
    mean, square = (0.09 * 2 + 0.1 * 1.8) / 0.19, (0.000999 * 4 + 0.001 * 1.8**2) / 0.001999
    assert first.weights[0] == pytest.approx(0.9)
    assert second.weights[0] == pytest.approx(0.9 - 0.1 * mean / math.sqrt(square))


def test_a_descent_ends_with_the_step_that_overflows():
    losses = [it.loss for it in run("sgd", Squares(rosenbrock), [-1.2, 1.0], 100, rate=1.0)]
    assert losses.index(math.inf) == len(losses) - 1


@pytest.mark.parametrize("name", ["adam", "sgd", "lbfgs"])
def test_no_step_is_taken_from_nan(name):
    assert run(name, Squares(logarithm), [-1.0], 5) == []


@pytest.mark.parametrize("name", ["adam", "sgd", "lbfgs"])
def test_an_iterate_holds_the_residual_of_its_own_weights(name):
    start = np.array([-1.2, 1.0])
    for iterate in itertools.islice(OPTIMIZERS[name](None, lambda: None).steps(Squares(rosenbrock), start), 5):
        assert iterate.residual == pytest.approx(rosenbrock(iterate.weights)[0])
    assert start.tolist() == [-1.2, 1.0]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-8), (np.float32, 1e-5)])
def test_lbfgs_solves_rosenbrock_and_stops(dtype, tolerance):
    objective = Squares(rosenbrock, dtype)
    iterates = run("lbfgs", objective, [-1.2, 1.0], 1000)
    assert iterates[-1].weights == pytest.approx([1, 1], abs=tolerance)
    assert len(iterates) < 60
    assert objective.calls < 120


def test_lbfgs_backs_away_from_nan():
    iterates = run("lbfgs", Squares(logarithm), [0.5], 100)
    assert all(it.loss < math.inf for it in iterates)
    assert iterates[-1].weights[0] == pytest.approx(0.01)


def test_lbfgs_goes_on_when_rounding_hides_its_gain():
    # The last residual drowns the others' squares in float32, but adds nothing to the gradient.
    scales = np.geomspace(1e-3, 1e-2, 20)

    def noisy(w):
        return [*(scales * w), 1 + 1e-3 * np.sin(1e6 * w.sum())], np.vstack([np.diag(scales), 0 * scales])

    iterates = run("lbfgs", Squares(noisy, np.float32), np.ones(20), 500)
    assert np.abs(iterates[-1].weights).max() < 0.01


def test_lbfgs_can_be_abandoned_in_a_line_search():
    def pause():
        raise TimeoutError

    with pytest.raises(TimeoutError):
        next(LBFGS(pause).steps(Squares(logarithm), np.array([0.5])))


@pytest.mark.parametrize("length", [1e-9, 1e-3, 1.0, 1e4])
def test_the_search_meets_the_strong_wolfe_conditions(length):
    objective = Squares(rosenbrock)
    start = Slope.at(objective, np.array([-1.2, 1.0]))
    end = wolfe_search(objective, start, -start.gradient, length, lambda: None)
    move = end.weights - start.weights
    assert end.loss <= start.loss + DECREASE * (start.gradient @ move)
    assert abs(end.gradient @ move) <= CURVATURE * abs(start.gradient @ move)


def test_the_search_refuses_to_go_uphill():
    objective = Squares(rosenbrock)
    start = Slope.at(objective, np.array([-1.2, 1.0]))
    assert wolfe_search(objective, start, start.gradient, 1.0, lambda: None) is None


def test_the_compact_form_is_the_bfgs_update_of_the_last_pairs():
    rng = np.random.default_rng(0)
    gradient, pairs = rng.normal(size=7), []
    memory = _Memory(HOST, 3, gradient)
    for k in range(9):
        s = rng.normal(size=7)
        y = s * rng.uniform(1, 9, 7) * (-1 if k == 4 else 1)  # the pair of negative curvature must be left out
        memory.add(s, gradient, gradient + y)
        gradient, pairs = gradient + y, [*pairs, (s, y)][-3:] if k != 4 else pairs
        inverse = np.eye(7) * (pairs[-1][0] @ pairs[-1][1]) / (pairs[-1][1] @ pairs[-1][1])
        for s, y in pairs:
            left = np.eye(7) - np.outer(s, y) / (s @ y)
            inverse = left @ inverse @ left.T + np.outer(s, s) / (s @ y)
        assert memory.direction(gradient) == pytest.approx(-inverse @ gradient)
