import numpy as np
import pytest

from pinnate import Problem, Solution
from pinnate.fields import Modes, SpectralField, Sum


@pytest.fixture
def unsolved():
    """A solution of any problem, in which each component is a constant: 1, 2, 3 and so on."""

    def make(equations, domain, unknowns=("u",), **keys):
        problem = Problem.from_dict({"unknowns": list(unknowns), "equations": equations, "domain": domain, **keys})
        count, first = len(problem.components), problem.coordinates[0]
        modes = (Modes(0, first.low, first.high, False),)
        field = Sum((SpectralField(modes, np.zeros((1, 1), int), np.eye(count), np.arange(1.0, count + 1)),))
        return Solution(problem, field, "converged", "", {}, [], 0.0, problem.settings)

    return make


@pytest.fixture
def colour_at():
    """The colour that the rendered figure has at a point of its axes."""

    def read(ax, *points):
        ax.figure.canvas.draw()
        pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3] / 255
        return np.array([pixels[int(row), int(column)] for column, row in ax.transData.transform(points)])

    return read
