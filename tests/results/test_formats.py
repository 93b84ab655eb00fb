"""A file of each released format opens whole. These files and values never change."""

from pathlib import Path

import numpy as np

import pinnate
from pinnate.results.storage import FORMAT_VERSION

FORMATS = Path(__file__).parent / "formats"


def test_there_is_a_file_of_every_format():
    assert {path.stem for path in FORMATS.glob("*.pinn")} == {str(k + 1) for k in range(FORMAT_VERSION)}


def test_format_1():
    """It holds every kind of field and of input, with arbitrary weights."""
    solution, at = pinnate.load(FORMATS / "1.pinn"), {"x": [0.3, 0.8], "y": [1, 4], "t": [0.4, 1.7]}
    values = {
        "u": [0.8207297958984251, 0.9462302641481872],
        "k*u_xx": [23.118519454531764, -0.16822051665624982],
        "w": [(0.5116721785227661 + 3.577724679966313j), (-0.007986542217789744 - 0.8348463637404443j)],
    }
    for expression, wanted in values.items():
        np.testing.assert_allclose(solution.evaluate(expression, **at), wanted, rtol=1e-11)
    assert (solution.status, solution.message, solution.seconds) == ("completed", "Not trained.", 1.5)
    assert solution.error_estimate == {"u": 0.5, "w": np.inf}
    assert solution.history == [{"step": 0, "seconds": 0.5, "loss": 2.0, "losses": {"u_t = k*u_xx": 2.0}}]
    assert (solution.problem.title, solution.settings.tol) == ("Every kind of field", {"u": 1e-3})
