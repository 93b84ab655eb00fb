"""Easier problems that lead to a nonlinear one."""

from dataclasses import replace

from pinnate.language import Formula, algebra, calculus
from pinnate.language.nodes import constant, reads_in
from pinnate.problem import Problem
from pinnate.solver.scales import Scales

STRENGTHS = 0.03, 0.1, 0.2, 0.4, 0.7


def weakened(problem: Problem, scales: Scales, strength: float) -> Problem:
    """The problem with each F(u) replaced by F(ū) + (F(ū + s (u - ū)) - F(ū)) / s about the resting state ū.

    That keeps the linear terms and multiplies the quadratic ones by s, as a lower Reynolds number would.
    """
    share, equations = constant(strength), []
    for equation in problem.equations:
        formula = equation.formula
        if not formula.linear:
            rest = {
                leaf: constant(scales.resting(read))
                for leaf, read in zip(reads_in(formula.node), formula.reads, strict=True)
                if read.axes
            }
            drawn = {leaf: algebra.add(at, algebra.mul(share, algebra.sub(leaf, at))) for leaf, at in rest.items()}
            resting = calculus.replace(formula.node, rest)
            change = algebra.sub(calculus.replace(formula.node, drawn), resting)
            formula = Formula(algebra.add(resting, algebra.div(change, share)))
        equations.append(replace(equation, formula=formula))
    return problem.restated(tuple(equations))
