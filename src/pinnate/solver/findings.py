"""What a fit shows beyond the solution: its constants, whether the data can tell them apart, and whether it fits."""

import math

import numpy as np

from pinnate.fields import Field
from pinnate.language import Formula
from pinnate.language.nodes import reads_in, walk
from pinnate.problem import Problem, Series
from pinnate.problem.identifiability import listed
from pinnate.problem.joints import NO_DIVERGENCE
from pinnate.problem.values import uncovered_table
from pinnate.residuals import Points, Reader
from pinnate.solver.correction import Measurement
from pinnate.solver.fit import Fit
from pinnate.solver.inversion import Report

UNLIKELY = 1e-5  # the chance of so large a misfit below which the model is taken not to fit
TOO_LARGE = 1.2  # times the stated noise; among very many rows, a misfit just above it is unlikely and yet harmless
SYSTEMATIC = 3  # times the scatter between neighbouring rows


def found_values(problem: Problem, field: Field) -> dict[str, float]:
    values = field.values(problem.domain.extent[:1])[0] if problem.constants else np.zeros(0)
    return {own.name: float(np.clip(values[own.index], own.low, own.high)) for own in problem.constants}


def open_constants(found: Measurement) -> list[str]:
    """The constants that take part in the change that no equation and no measurement notices."""
    scales = found.scales
    moves = np.abs(found.mode.values(scales.problem.domain.extent[:1])[0]) / scales.scale
    largest = max((moves[own.index] for own in scales.problem.constants), default=0)
    return [own.name for own in scales.problem.constants if moves[own.index] > max(1e-3 * largest, 1e-3)]


def not_identifiable(problem: Problem, names: list[str]) -> str:
    by, more = ("the data", "measurements of another kind") if problem.data else ("the equations", "a condition")
    if len(names) == 1:
        why = "the data do not depend on it" if problem.data else "the equations can be met whatever it is"
        return f"The constant {listed(names)} is undetermined: {why}. Give it a value, or add {more}."
    return (
        f"The constants {listed(names)} cannot be told apart: {by} fix only a combination of them. "
        f"Give one a value under [define], or add {more}."
    )


def objection(fit: Fit, field: Field, report: Report | None, tol: float) -> str:
    """Why a field that is close to the best fit must still not be called converged; empty if nothing is wrong."""
    problem = fit.problem
    if beyond := _beyond_tables(problem, field):
        return beyond
    if report is None or not problem.data:
        return ""
    values = np.abs(list(found_values(problem, field).values()))
    vague = report.errors > values
    tied = (np.abs(report.correlation) > 0.99) & np.outer(vague, vague) & ~np.eye(len(values), dtype=bool)
    if tied.any():
        names = [own.name for own, row in zip(problem.constants, tied, strict=True) if row.any()]
        return "Within the noise of the data: " + not_identifiable(problem, names)
    for series, misfit, size in zip(problem.data, report.misfits.tolist(), fit.sizes, strict=True):
        spare = len(series.values) * (1 - report.freedom / fit.count)
        advice = "Check the equations, the units of the data and the first guesses"
        if (
            series.noise
            and misfit > TOO_LARGE * series.noise
            and _chance(len(series.values) * (misfit / series.noise) ** 2, spare) < UNLIKELY
        ):
            return (
                f"The model cannot fit the data within their noise: {series.label} is missed by {misfit:.3g} (root "
                f"mean square), which is {misfit / series.noise:.3g} times the stated noise. {advice}, or "
                "raise `noise`."
            )
        if not series.noise and misfit > 10 * tol * size and misfit > SYSTEMATIC * _scatter(series, field):
            return (
                f"The model cannot fit the data: {series.label} is missed by {misfit:.3g} (root mean square), and the "
                f"misfit is smooth, so it is not noise. {advice}. To accept such a misfit, state it as `noise`."
            )
    return ""


def _chance(chi_squared: float, freedom: float) -> float:
    from scipy.special import gammaincc

    return float(gammaincc(max(freedom, 1) / 2, chi_squared / 2))


def _scatter(series: Series, field: Field) -> float:
    """The noise that the misfit's differences between neighbouring rows show; infinite if they are too few."""
    from scipy.spatial import KDTree

    if len(series.values) < 12:
        return math.inf
    rows = slice(None, None, 1 + len(series.values) // 5000)
    points = Points(series.x, series.normal)[rows]
    misfit = Reader([series.formula]).evaluate(field, points)[0] - series.values[rows]
    scaled = points.x / np.maximum(np.ptp(points.x, axis=0), 1e-300)
    pairs = KDTree(scaled).query(scaled, 2)[1]
    return math.sqrt(np.mean(np.diff(misfit[pairs], axis=1) ** 2) / 2)


def _beyond_tables(problem: Problem, field: Field) -> str:
    for equation in problem.equations:
        formula = equation.formula
        if not formula.linear and not formula.node.height and any(node.op == "table" for node in walk([formula.node])):
            points = Points(*equation.place.sample(2000))
            values = Reader([Formula(leaf) for leaf in reads_in(formula.node)]).evaluate(field, points)
            if fault := uncovered_table(formula, points.x, points.normal, list(values)):
                return f"In {equation.mention}, {fault}."
    return ""


def remarks(fit: Fit, report: Report | None) -> str:
    """What the user should know of a fit that holds."""
    problem, said = fit.problem, []
    if any(NO_DIVERGENCE in equation.text for equation in problem.equations if equation.source < 0):
        said.append(
            f"An equation {NO_DIVERGENCE}, so the slope is continuous across an interface, and not a flux. For the "
            "flux, write it as in `div(k*grad(T))`."
        )
    if report is None:
        return " ".join(["", *said])
    if report.held:
        said.append(f"The best fit lies on a bound of {listed([problem.constants[k].name for k in report.held])}.")
    if fit.smoothed:
        names = listed(list(dict.fromkeys(problem.components[c].unknown for c in fit.smoothed)))
        said.append(
            f"Of the fields {names} that fit the data, this is the smoothest: the mean square of the third and first "
            f"derivatives has the weight {report.smoothing:.1e}, chosen from the noise."
            + " The constants and their standard errors rest on that too."
            * bool(problem.constants)
        )
    if blanks := sum(series.blanks for series in problem.data):
        said.append(f"{blanks:,} blank cell{'s were' if blanks > 1 else ' was'} skipped.")
    if ignored := list(dict.fromkeys(header for series in problem.data for header in series.ignored)):
        said.append(f"Not used, as the problem gives no meaning to the header: {listed(ignored[:8])}.")
    return " ".join(["", *said])
