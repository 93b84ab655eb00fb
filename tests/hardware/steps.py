"""A few steps of each kind. As a script, it saves them to the file that it is given."""

import itertools
import sys

import numpy as np

from pinnate import Problem
from pinnate.hardware import HOST, Hardware, joined, processes
from pinnate.optimizers import LBFGS, GaussNewton
from pinnate.residuals import Loss, Stack, Term, draw
from tests.plain_network import random_field

PROBLEM = Problem(
    unknowns=["u", "v"],
    equations=["u_t + v*u_x = 0", "v_t = sin(u)", "[u, v] = [x, 1] on t = 0"],
    domain={"x": [-1, 2], "t": [0, 0.5]},
)
FIELD = random_field(depth=1)
TERMS = [Term(str(k), e.formula, e.place, lambda points: 1.0) for k, e in enumerate(PROBLEM.equations)]


def objective(count, hardware=HOST):
    """The equations, on the hardware; and the condition, from NumPy and with a factor."""
    samples = {term.place: draw(term.place, count, np.random.default_rng(0), [0.5, 0.5]) for term in TERMS}
    inside = Loss(TERMS[:2], FIELD, bool(hardware.devices), hardware=hardware)
    return Stack([inside.on(samples), Loss(TERMS[2:], FIELD).on(samples)], [1.0, 3.0])


def weights_after(optimizer, objective):
    return np.array([iterate.weights for iterate in itertools.islice(optimizer.steps(objective, FIELD.weights), 3)])


def all_steps(hardware=HOST):
    return {
        "primal": weights_after(GaussNewton(), objective(500, hardware)),
        "dual": weights_after(GaussNewton(), objective(5, hardware)),
        "lbfgs": weights_after(LBFGS(), objective(500, hardware)),
    }


if __name__ == "__main__":
    processes.SHARED_ABOVE = 0
    with joined():
        import jax

        devices = tuple(jax.local_devices(backend="cpu"))
        np.savez(sys.argv[1], devices=len(devices), **all_steps(Hardware(devices) if len(devices) > 1 else HOST))
