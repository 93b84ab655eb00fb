import numpy as np
from matplotlib.colors import to_rgb

from pinnate.results.pictures.conditions import conditions_picture

SQUARE = {"x": [0, 1], "y": [0, 1]}


def drawn(solution):
    """The axes, and the legend's handle for each of its texts."""
    figure = conditions_picture(solution.problem, "")
    (legend,) = figure.legends
    return figure.axes, {text.get_text(): own for text, own in zip(legend.texts, legend.legend_handles, strict=True)}


def points_of(ax, handle):
    x = np.vstack([line.get_xydata() for line in ax.lines if line.get_color() == handle.get_color()])
    return x[np.isfinite(x[:, 0])]


def test_each_part_of_a_hole_and_a_wall_has_the_colour_of_its_lines(unsolved):
    lines = ["lap(u) = 0", "u = 0 on boundary and not hole", "u = 1 on hole and x > 0.5", "u_x = 0 on x = 0"]
    (ax,), keys = drawn(unsolved(lines, SQUARE, shape="box - hole", define={"hole": "disk(0.5, 0.5, 0.2)"}))
    for text, side in [("3. " + lines[2], 1), ("no condition", -1)]:
        offsets = points_of(ax, keys[text]) - 0.5
        np.testing.assert_allclose(np.hypot(*offsets.T), 0.2)
        assert (side * offsets[:, 0]).min() > -1e-6 and np.ptp(offsets[:, 1]) > 0.399
    assert set(points_of(ax, keys[f"2. {lines[1]}\n4. {lines[3]}"])[:, 0]) == {0}


def test_time_regions_and_a_condition_that_ends(unsolved, colour_at):
    lines = ["u_t = u_xx", "u = 0 on t = 0", "u = 0 on x = 1 or x = 0 and t < 0.5"]
    (ax,), keys = drawn(unsolved(lines, {"x": [0, 1], "t": [0, 1]}, regions={"skin": {"inside": "x < 0.3"}}))
    bare = points_of(ax, keys["no condition"])
    np.testing.assert_allclose([bare.min(axis=0), bare.max(axis=0)], [[0, 0.5], [0, 1]], atol=2e-3)
    assert set(points_of(ax, keys["2. u = 0 on t = 0"])[:, 1]) == {0}
    assert set(points_of(ax, keys["interface"])[:, 0]) == {0.3}
    fills = [keys[name].get_facecolor()[:3] for name in ("skin", "the rest")]
    np.testing.assert_allclose(colour_at(ax, (0.2, 0.5), (0.6, 0.5)), fills, atol=0.01)


def test_a_rod_marks_its_bare_end(unsolved):
    (ax,), keys = drawn(unsolved(["u_xx = 0", "u = 0 on x = 0"], {"x": [0, 2]}))
    assert points_of(ax, keys["no condition"]).tolist() == [[2, 0]]


def test_a_cavity_shows_once_the_body_is_cut_open(unsolved):
    keys = {"shape": "box - cavity", "define": {"cavity": "ball(0.5, 0.5, 0.5, 0.3)"}}
    axes, keys = drawn(unsolved(["lap(u) = 0", "u = 0 on boundary and not cavity"], SQUARE | {"z": [0, 1]}, **keys))
    canvas, red = axes[0].figure.canvas, np.array(to_rgb(keys["no condition"].get_color()))
    canvas.draw()
    shares = []
    for ax in axes:
        left, bottom, right, top = ax.bbox.extents.astype(int)
        colours = np.asarray(canvas.buffer_rgba())[::-1][bottom:top, left:right, :3] / 255
        shares.append(np.mean(np.abs(colours - 0.85 * red).max(axis=-1) < 0.15))
    assert shares[0] == shares[1] == 0 and shares[2] > 0.03
