import contextlib

import numpy as np
import pytest

import pinnate
from pinnate.solver.diagnostics import Errors, GradientHistograms, LossTerms, WeightNorms
from pinnate.solver.observers import Validation

PROBLEM = pinnate.Problem(
    unknowns=["u"], equations=["u_x = -u", "u = 1 on x = 0"], domain={"x": [0, 1]}, exact={"u": "exp(-x)"}
)


class Steps(pinnate.Observer):
    def __init__(self):
        self.seen = []

    def on_step(self, step):
        self.seen.append(step)


def observe(*observers, **settings):
    steps = Steps()
    settings = {"optimizer": "adam", "steps": 6, "depth": 2, "width": 4, "points": 30, "correct": False} | settings
    with contextlib.suppress(pinnate.NotConverged):
        pinnate.solve(PROBLEM, observers=[steps, *observers], **settings)
    return steps.seen


def test_each_trace_keeps_its_own_interval():
    losses, norms, errors = LossTerms(), WeightNorms(every=2), Errors(Validation(PROBLEM), every=3)
    steps = observe(losses, norms, errors)
    assert (losses.steps, norms.steps, errors.steps) == ([0, 1, 2, 3, 4, 5, 6], [0, 2, 4, 6], [0, 3, 6])
    assert errors.series["u"] == [Validation(PROBLEM)(step.field)["u"] for step in steps[::3]]


def test_the_terms_add_up_to_the_loss_and_carry_their_weights():
    even, weighted = LossTerms(), LossTerms()
    observe(even)
    observe(weighted, weights={"2": 10})
    assert np.add(even.series["u_x = -u"], even.series["u = 1 on x = 0"]) == pytest.approx(even.series["total"])
    assert weighted.series["u = 1 on x = 0"][0] == pytest.approx(10 * even.series["u = 1 on x = 0"][0])
    assert weighted.series["u_x = -u"][0] == pytest.approx(even.series["u_x = -u"][0])


def test_norms_leave_out_the_biases():
    norms = WeightNorms()
    weights = observe(norms)[-1].field.weights  # 1 → 4 → 4 → 1, with four, four and one biases after the matrices
    expected = [np.linalg.norm(part) for part in (weights[:4], weights[8:24], weights[28:32])]
    assert {name: own[-1] for name, own in norms.series.items()} == pytest.approx(
        {f"layer {k}": norm for k, norm in enumerate(expected, start=1)}
    )


def test_a_histogram_bins_the_gradient_of_the_loss():
    gradients = GradientHistograms(steps=[4, 99], layers=[2])
    step = observe(gradients)[4]

    def loss(move):
        return np.sum(step.residuals.residual(step.field.weights + move) ** 2)

    sizes = np.abs([(loss(move) - loss(-move)) / 2e-6 for move in 1e-6 * np.eye(33)[8:24]])
    (histogram,) = gradients.histograms
    assert (histogram.step, histogram.layer, sum(histogram.counts)) == (4, 2, 16)
    assert histogram.counts == np.histogram(sizes, histogram.edges)[0].tolist()
    assert histogram.rms == pytest.approx(np.sqrt(np.mean(sizes**2)))


def test_diagnostics_outlast_a_blow_up():
    losses, gradients = LossTerms(), GradientHistograms(range(100))
    observe(losses, gradients, WeightNorms(), optimizer="sgd", learning_rate=1e6, steps=50)
    assert losses.series["total"][-1] == np.inf
    assert gradients.histograms[-1].step == losses.steps[-1]


@pytest.mark.parametrize("every", [0, -1, 2.5, None])
def test_an_interval_must_be_a_count(every):
    with pytest.raises(ValueError, match="whole number"):
        LossTerms(every)
