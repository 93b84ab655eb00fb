"""Every optimiser in the one loop."""

import math

import numpy as np
import pytest

import pinnate
from pinnate.optimizers import OPTIMIZERS
from pinnate.solver import Plan, Stage, Training, training
from pinnate.solver.diagnostics import LossTerms
from pinnate.solver.observers import Validation

PROBLEM = pinnate.Problem(
    unknowns=["u"], equations=["u_x = -u", "u = 1 on x = 0"], domain={"x": [0, 1]}, exact={"u": "exp(-x)"}
)
# The steps, the learning rate, and the error that they must reach from about 1.
BUDGETS = {
    "gauss-newton": (15, None, 1e-3),
    "lbfgs": (100, None, 5e-3),
    "adam": (200, 1e-2, 0.1),
    "sgd": (400, 1e-2, 0.6),
}


def train(*stages, observers=(), **keys):
    plan = Plan(**{"depth": 3, "width": 6, "points": {"interior": 40}, "raw": True, "stages": stages} | keys)
    run = Training(PROBLEM, plan, observers)
    run.run()
    return run


@pytest.mark.parametrize("optimizer", BUDGETS)
@pytest.mark.parametrize("network", ["plain", "highway", "resnet", "simple-highway", "sqr-resnet"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_network_trains_with_every_optimizer(network, optimizer, dtype):
    steps, rate, ceiling = BUDGETS[optimizer]
    run = train(Stage(optimizer, steps, rate), network=network, dtype=dtype)
    assert run.outcome == "completed"
    assert Validation(PROBLEM)(run.best)["u"] < ceiling


def test_compiled_kernels_take_the_same_steps(monkeypatch):
    plain = train(Stage("lbfgs", 8), depth=5, dtype="float32")
    monkeypatch.setattr(training, "COMPILE_ABOVE", 0)
    compiled = train(Stage("lbfgs", 8), depth=5, dtype="float32")
    assert compiled.best.weights == pytest.approx(plain.best.weights, abs=1e-3)
    assert not np.array_equal(compiled.best.weights, plain.best.weights)


def test_a_sequence_goes_on_from_the_best_iterate():
    losses = LossTerms()
    train(Stage("adam", 30, 1e-2), Stage("lbfgs", 40), observers=[losses])
    total = losses.series["total"]
    assert losses.steps == list(range(71))
    assert total[31] < min(total[:31])
    assert total[-1] < total[30] / 100


def test_a_blow_up_after_progress_has_diverged_and_keeps_the_best():
    run = train(Stage("lbfgs", 30), Stage("sgd", 200, 1e3))
    assert (run.outcome, run.last_loss) == ("diverged", math.inf)
    assert Validation(PROBLEM)(run.best)["u"] < 0.05


def test_a_blow_up_from_the_start_has_not_trained():
    assert train(Stage("sgd", 200, 1e3)).outcome == "not trained"


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_solve_never_returns_from_nan(dtype):
    with pytest.raises(pinnate.NotConverged) as caught:
        pinnate.solve(PROBLEM, optimizer="sgd", learning_rate=1e6, steps=50, dtype=dtype, correct=False)
    assert caught.value.solution.status == "not trained"


def test_solve_converges_with_a_first_order_sequence():
    solution = pinnate.solve(
        PROBLEM, optimizer=["adam", "lbfgs"], steps=[50, 200], dtype="float32", points=60, tol=1e-5
    )
    assert solution.evaluate("u", x=0.5) == pytest.approx(math.exp(-0.5), abs=1e-5)


def test_an_optimizer_of_ones_own(monkeypatch):
    class Shrink:
        second_order = False

        def steps(self, objective, weights):
            yield pinnate.optimizers.Iterate(weights / 2, objective.residual(weights / 2))

    monkeypatch.setitem(OPTIMIZERS, "shrink", lambda rate, pause: Shrink())
    assert train(Stage("shrink")).field.weights == pytest.approx(train(Stage("sgd", 0)).field.weights / 2)
