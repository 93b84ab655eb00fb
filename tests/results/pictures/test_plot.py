import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.quiver import Quiver
from PIL import Image

from pinnate import Problem, ProblemError
from pinnate.fields import Sum
from pinnate.results.pictures.quantities import vectors_in
from tests.known_solution import known_solution

KNOWN = known_solution()
SQUARE = {"x": [0, 1], "y": [0, 1]}
CUBE = SQUARE | {"z": [0, 1]}


def pixels(image):
    """The coordinates of an image's pixels, and its values."""
    (left, right, bottom, top), values = image.get_extent(), image.get_array().filled(np.nan)
    rows, columns = values.shape
    x = left + (np.arange(columns) + 0.5) / columns * (right - left)
    y = bottom + (np.arange(rows) + 0.5) / rows * (top - bottom)
    return x[None, :], y[:, None], values


def test_space_and_time_give_a_map_and_curves_at_several_times():
    plane, curves = KNOWN.plot("u").axes
    x, t, values = pixels(plane.images[0])
    np.testing.assert_allclose(values, x**2 * t, atol=4e-3)
    assert (plane.get_xlabel(), plane.get_ylabel(), curves.get_ylabel()) == ("x", "t", "u")
    assert [text.get_text() for text in curves.get_legend().get_texts()] == [f"t = {t:g}" for t in np.linspace(0, 2, 5)]
    for line, t in zip(curves.lines, np.linspace(0, 2, 5), strict=True):
        np.testing.assert_allclose(line.get_ydata(), line.get_xdata() ** 2 * t, atol=1e-12)


def test_a_thin_layer_is_resolved_to_the_pixel():
    x, t, values = pixels(KNOWN.plot("tanh(100*(x - t/3))").axes[0].images[0])
    np.testing.assert_allclose(values, np.tanh(100 * (x - t / 3)), atol=0.03)


def test_the_times_shown_are_those_at_which_something_happens():
    peaks = [line.get_ydata().max() for line in KNOWN.plot("x*exp(-40*t)").axes[1].lines]
    np.testing.assert_allclose(peaks, [1, 0.75, 0.5, 0.25, 0], atol=0.08)


def test_a_complex_curve_has_its_three_parts():
    (ax,) = KNOWN.plot("w", t=1.5).axes
    x = ax.lines[0].get_xdata()
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines], [np.hypot(x, 1.5), x, 1.5 + 0 * x], atol=1e-12)
    assert ax.get_title() == "at t = 1.5"


@pytest.mark.parametrize(
    ("expression", "colours", "limits"),
    [
        ("x*t + x", "RdBu_r", (-3, 3)),
        ("u + 300", "viridis", (300, 302)),
        ("u - 0.01", "viridis", (-0.01, 1.99)),
        ("exp(-500*(x^2 + (t - 1)^2)) + 1e-3*t + where(x + t < -0.999, 1e18, 0)", "viridis", (0, 1.001)),
        ("exp(-500*(x^2 + (t - 1)^2))", "viridis", (0, 1)),
    ],
)
def test_colours_diverge_only_about_a_real_change_of_sign_and_keep_a_smooth_peak(expression, colours, limits):
    image = KNOWN.plot(expression).axes[0].images[0]
    assert image.get_cmap().name == colours and image.get_clim() == pytest.approx(limits, abs=1e-3)


def test_a_singularity_does_not_take_all_the_colours():
    # The half per cent of the area that is nearest to the pole lies within 0.08 of it.
    assert 10 < KNOWN.plot("1/sqrt((x - 1e-5)^2 + (t - 1)^2)").axes[0].images[0].get_clim()[1] < 15


def test_a_hole_is_empty_and_a_jump_is_sharp(unsolved, colour_at):
    keys = {"shape": "box - disk(0.3, 0.5, 0.2)", "regions": {"insert": {"inside": "disk(0.75, 0.5, 0.15)"}}}
    (ax,) = unsolved(["lap(u) = 0"], SQUARE, **keys).plot().axes
    ring = np.array([[np.cos(angle), np.sin(angle)] for angle in np.linspace(0, 6, 20)])
    low, high = matplotlib.colormaps["viridis"]([0.0, 1.0])[:, :3]
    for centre, radius, colour in [(0.3, 0.194, 1), (0.3, 0.206, high), (0.75, 0.144, low), (0.75, 0.156, high)]:
        assert np.abs(colour_at(ax, *((centre, 0.5) + radius * ring)) - colour).max() < 0.02
    assert ax.get_aspect() == 1
    np.testing.assert_allclose(np.hypot(*(ax.patches[0].get_path().vertices - (0.75, 0.5)).T), 0.15, atol=1e-4)


def test_a_curve_breaks_at_an_interface(unsolved):
    (ax,) = unsolved(["u_xx = 0"], {"x": [0, 1]}, regions={"left": {"inside": "x < 0.3"}}).plot().axes
    x, y = ax.lines[-1].get_data()
    assert np.nanmax(np.abs(np.diff(y))) == 0 and set(y[x < 0.29]) == {1} and set(y[x > 0.31]) == {2}


def test_arrows_point_along_the_vector(unsolved):
    (ax,) = unsolved(["u = 0"], SQUARE).plot("[-y, x]").axes
    (arrows,) = (own for own in ax.collections if isinstance(own, Quiver))
    np.testing.assert_allclose([arrows.U, arrows.V], np.array([-arrows.Y, arrows.X]) / 2**0.5, atol=1e-6)


@pytest.mark.parametrize(
    ("unknowns", "equations", "vectors"),
    [
        ("p u v", ["u*u_x + v*u_y + p_x = lap(u)", "u*v_x + v*v_y + p_y = lap(v)", "u_x + v_y = 0"], ["[u, v]"]),
        ("a b", ["lap([a, b]) + 2*grad(div([a, b])) = [0, 0]"], ["[a, b]"]),
        ("u v", ["lap(u) + lap(v) = u*v", "lap(v) = u"], []),
    ],
)
def test_a_vector_is_known_by_its_equations_and_not_by_its_names(unknowns, equations, vectors):
    problem = Problem.from_dict({"unknowns": unknowns.split(), "equations": equations, "domain": SQUARE})
    assert vectors_in(problem) == vectors


def test_a_body_gives_three_slices_and_its_surface(unsolved):
    *slices, body = unsolved(["u = 0"], CUBE).plot("x + 10*y + 100*z").axes
    weights = {"x": 1, "y": 10, "z": 100}
    for ax, (a, b, c) in zip(slices, ["xyz", "xzy", "yzx"], strict=True):
        first, second, values = pixels(ax.images[0])
        np.testing.assert_allclose(values, weights[a] * first + weights[b] * second + weights[c] / 2, atol=1e-9)
        assert (ax.get_xlabel(), ax.get_ylabel()) == (a, b) and ax.get_title().endswith(f"at {c} = 0.5")
    assert body.name == "3d"


def test_what_has_a_normal_is_drawn_on_the_boundary(unsolved):
    (dots,) = unsolved(["u = 0"], SQUARE, shape="disk(0.5, 0.5, 0.4)").plot("nx").axes[0].collections
    np.testing.assert_allclose(dots.get_array(), (dots.get_offsets()[:, 0] - 0.5) / 0.4, atol=1e-9)


def test_many_coordinates_and_many_unknowns_still_give_a_picture(unsolved):
    many = unsolved(["u = 0"], {f"x{k}": [0, 1] for k in range(10)}).plot()
    assert [(ax.get_xlabel(), ax.get_ylabel()) for ax in many.axes] == [("x0", "x1"), ("x2", "x3"), ("x4", "x5")]
    names = [f"u{k}" for k in range(20)]
    crowd = unsolved([f"{name} = 0" for name in names], {"t": [0, 1]}, names).plot()
    assert len(crowd.axes) == 12 and "first 12" in crowd.get_suptitle()


def test_the_error_is_what_the_correction_changes():
    (part,) = KNOWN.field.parts
    solution = replace(KNOWN, correction=Sum((replace(part, weights=1e-3 * part.weights),)))
    image = solution.plot("u^2", kind="error").axes[0].images[0]
    x, t, values = pixels(image)
    expected = (1.001**2 - 1) * (x**2 * t) ** 2
    np.testing.assert_allclose(values, np.maximum(expected, image.norm.vmin), atol=3e-3 * expected.max())
    assert isinstance(image.norm, LogNorm)


def test_residuals_are_the_left_side_less_the_right(unsolved):
    line, bars = unsolved(["u_xx + 3*u = x", "u = 0.5 on x = 0"], {"x": [0, 1]}).plot(kind="residual").axes
    np.testing.assert_allclose(line.lines[0].get_ydata(), 3 - line.lines[0].get_xdata())
    assert [bar.get_width() for bar in bars.patches] == pytest.approx([(19 / 3) ** 0.5, 0.5], rel=0.03)


def test_data_stand_against_the_fit(unsolved, tmp_path):
    (tmp_path / "d.csv").write_text("t,u\n0,1.5\n0.5,0.75\n")
    keys = {"unknowns": ["u"], "equations": ["u_t = 0", "u = 1 on t = 0"], "domain": {"t": [0, 1]}}
    problem = Problem(**keys, data=[{"file": str(tmp_path / "d.csv")}])
    fit, misfit = replace(unsolved(["u = 0"], keys["domain"]), problem=problem).plot(kind="data").axes
    assert fit.collections[0].get_offsets().tolist() == [[0, 1.5], [0.5, 0.75]] and set(fit.lines[0].get_ydata()) == {1}
    assert misfit.collections[0].get_offsets().tolist() == [[0, 0.5], [0.5, -0.25]]


def test_a_history_that_blew_up_is_still_drawn(tmp_path):
    steps = [{"step": k, "seconds": k, "loss": loss} for k, loss in enumerate([1.0, 0.1, 1e300, np.inf, np.nan])]
    history = [*steps, {"step": 4, "seconds": 5, "error_estimate": {"u": np.inf}}]
    figure = replace(KNOWN, history=history, status="diverged").plot(kind="history", path=tmp_path / "h.png")
    np.testing.assert_array_equal(figure.axes[0].lines[0].get_ydata(), [1, 0.1, np.nan, np.nan, np.nan])
    assert "not converged" in figure.get_suptitle()


@pytest.mark.parametrize("expression", ["u^0.0 + 1e-30*u", "exp(709*x) + u", "log(x - 0.5) + u", "1e-300*u"])
def test_odd_values_are_drawn(expression, tmp_path):
    KNOWN.plot(expression, path=tmp_path / "odd.png")


def test_curves_share_the_axes_that_are_given():
    ax = Figure().subplots()
    assert KNOWN.plot("u", "re(w)", t=2, ax=ax) is ax and ax.figure.axes == [ax]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["u", "re(w)"]
    assert ax.lines[0].get_color() != ax.lines[1].get_color()


def test_an_animation_moves_through_time_on_fixed_axes(tmp_path):
    (ax,) = KNOWN.plot("u", path=tmp_path / "u.gif").axes
    (line,) = ax.lines
    np.testing.assert_allclose(line.get_ydata(), 2 * line.get_xdata() ** 2, atol=1e-12)
    with Image.open(tmp_path / "u.gif") as film:
        assert film.n_frames == 31 and ax.get_ylim() == pytest.approx((-0.1, 2.1))


def test_the_users_text_is_never_mathematics(unsolved, tmp_path):
    title = r"$\frac{$ costs $5 <b>& 日本"
    solution = unsolved(["_w = 0"], {"t": [0, 1]}, ["_w"], complex=["_w"], title=title + "\x07\ud800")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        solution.plot(path=tmp_path / "p.svg")
    texts = {own.text for own in ElementTree.parse(tmp_path / "p.svg").iter()}
    assert {title + r"\x07\ud800", "_w", "re(_w)"} <= texts


@pytest.mark.parametrize(
    ("expressions", "options", "says"),
    [
        (["u"], {"t": 3}, "from 0 to 2"),
        (["u"], {"t": [0, 1]}, "one number"),
        (["u"], {"T": 1}, "Did you mean `t`"),
        (["u"], {"x": 0, "t": 1}, "no free coordinate"),
        (["k"], {}, "no free coordinate"),
        ([None], {}, "must be text"),
        (["sqrt(-1 - u)"], {}, "no value to draw"),
        ([], {"kind": "eror"}, "Did you mean `error`"),
        ([], {"kind": "error"}, "Solve it again"),
        ([], {"kind": "data"}, r"no \[\[data"),
        (["u"], {"kind": "history"}, "takes no expressions"),
        ([], {"path": "u.jpg"}, ".png, .svg, .pdf, .gif"),
        ([], {"path": "absent/u.png"}, "folder does not exist"),
        ([], {"path": "u.gif", "t": 1}, "nothing to animate"),
        ([], {"ax": Figure().subplots()}, "`ax` is one"),
        (["u"], {"ax": "left"}, "must be one Matplotlib Axes"),
    ],
)
def test_refusals(expressions, options, says, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ProblemError, match=says):
        KNOWN.plot(*expressions, **options)
    assert not list(tmp_path.iterdir())


def test_plotting_leaves_matplotlib_as_it_was(tmp_path):
    script = f"""
import sys, matplotlib
from tests.known_solution import known_solution
before = list(dict.items(matplotlib.rcParams))
known_solution().plot("u", path={str(tmp_path / "u.pdf")!r})
assert list(dict.items(matplotlib.rcParams)) == before and "matplotlib.pyplot" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "") and (tmp_path / "u.pdf").read_bytes().startswith(b"%PDF")
