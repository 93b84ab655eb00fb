"""A file of each released format opens whole. These files and values never change."""

from pathlib import Path

import numpy as np

import pinnate
from pinnate.results.storage import FORMAT_VERSION

FORMATS = Path(__file__).parent / "formats"


def test_there_is_a_file_of_every_format():
    assert {path.stem.split("-")[0] for path in FORMATS.glob("*.pinn")} == {str(k + 1) for k in range(FORMAT_VERSION)}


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


def test_format_2():
    """A fit on a shape with a hole, a region and a table."""
    solution = pinnate.load(FORMATS / "2.pinn")
    values = {
        "u": [0.38844819669298564, 0.764765233369595],
        "k*u_x": [1.0780426475101423, 0.4093048424260087],
        "q": [0.75, 0.35],
    }
    for expression, wanted in values.items():
        np.testing.assert_allclose(solution.evaluate(expression, x=[0.5, 1.3], y=[0.6, 0.2]), wanted, rtol=1e-9)
    assert (solution.found, solution.found_error) == ({"K": 3.17744191771884}, {"K": 0.8141932852109814})
    assert solution.problem.data[0].values.tolist() == [0.26, 0.33, 0.39, 0.9]
    assert np.isnan(solution.evaluate("u", x=1.5, y=0.5))


def test_every_kind_of_field_in_format_2():
    solution, at = pinnate.load(FORMATS / "2-kinds.pinn"), {"x": [0.3, 0.8], "y": [0.6, 0.2], "z": 0.4, "t": [0.1, 0.7]}
    values = {"u": [-1.9400925461878409, -4.1214901156686565], "u_xx": [40.797737542081244, 83.24447615872337]}
    for expression, wanted in values.items():
        np.testing.assert_allclose(solution.evaluate(expression, **at), wanted, rtol=1e-10)


def test_a_plate_in_format_2_keeps_the_zone_under_its_load():
    solution = pinnate.load(FORMATS / "2-plate.pinn")
    wanted = [-1.3844912878411059e-05, -1.9561599120744956e-05]
    np.testing.assert_allclose(solution.evaluate("u", x=[0.2, 0.8], y=0.3), wanted, rtol=1e-9)


def test_format_3():
    """A periodic cell whose seam is an interface."""
    solution = pinnate.load(FORMATS / "3.pinn")
    np.testing.assert_allclose(
        solution.evaluate("u", x=[0.2, 0.9]), [0.13903601484194203, 0.043762692488425715], rtol=1e-9
    )
    assert solution.problem.partition.seams == (0,)


def test_the_kinds_that_are_new_in_format_3():
    solution, at = (
        pinnate.load(FORMATS / "3-kinds.pinn"),
        {"x": [0.22, 0.8], "y": [0.6, 0.2], "z": 0.4, "t": [0.1, 0.7]},
    )
    values = {"u": [-1.6540176759119862, 0.28274802873798766], "u_xx": [460.32597089698606, -0.07080465811865697]}
    for expression, wanted in values.items():
        np.testing.assert_allclose(solution.evaluate(expression, **at), wanted, rtol=1e-10)
