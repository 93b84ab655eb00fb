"""Expressions of a solution at the user's points."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache, partial

import numpy as np
from numpy.typing import ArrayLike

from pinnate.cores import own_threads, run_each
from pinnate.errors import ProblemError
from pinnate.fields import Field, Windows
from pinnate.geometry import Domain
from pinnate.language import Formula, algebra
from pinnate.language.calculus import replace
from pinnate.language.lookup import Lookup
from pinnate.language.nodes import Node, axes_in, coordinate, intern, truth, walk
from pinnate.language.quadrature import Line, Panels
from pinnate.language.source import did_you_mean
from pinnate.problem import Problem
from pinnate.problem.values import reads_outside
from pinnate.residuals import Points, Reader

BLOCK = 1 << 14  # points at a time, so that memory beyond the result does not grow with them
INTEGRALS_BLOCK = 256
CHUNK = 400_000, 192, 8192  # numbers in one layer's jets, then the fewest points and the most
MOST_THREADS = 4  # a good part of the work holds the interpreter, so more would only wait for it
NODES = 24, 36, 54, 81, 120, 180  # tried in turn for integrals, of which the first three in three dimensions
LINE_NODES = 400, 900, 2000  # then these, while an integral along one axis is in doubt
SETTLED, DOUBTFUL = 1e-9, 2e-4  # changes from one rule to the next


def evaluate(
    problem: Problem, field: Field, expression: str, at: Mapping[str, ArrayLike], zone: int | None = None
) -> np.ndarray:
    """With a `zone`, every point is taken to lie in it, as the corners of its cells do but for rounding."""
    formulas = problem.formulas(expression)
    nodes = tuple(formula.node for formula in formulas.flat)
    require_coordinates(problem, expression, at)
    values = values_of(problem, field, nodes, at, zone)
    return values.reshape(values.shape[:-1] + formulas.shape)[()]


def values_of(
    problem: Problem, field: Field, nodes: tuple[Node, ...], at: Mapping[str, ArrayLike], zone: int | None = None
) -> np.ndarray:
    """The values, with a last axis for the nodes."""
    columns, domain = _columns(problem, at), problem.domain
    limits = limits_of(domain, set(at))
    result = np.full((columns[0].size, len(nodes)), np.nan, complex if any(n.is_complex for n in nodes) else float)
    # An integral is found once for each value of the coordinates that it depends on, and then stands as a coordinate.
    names, count = [c.name for c in problem.coordinates], len(problem.coordinates)
    if any(node.height for node in nodes):
        shared = integrals_in(nodes, lambda axes: np.broadcast(0, *(at[names[k]] for k in axes)).size < len(result))
        for node in shared:
            found = values_of(problem, field, (node,), {names[k]: at[names[k]] for k in axes_in(node)})
            columns.append(np.broadcast_to(found[..., 0], columns[0].shape))
        nodes = substituted(nodes, {node: coordinate(count + k) for k, node in enumerate(shared)})
    plan = _plan(nodes, _memberships(problem))
    if zone is not None:
        plan = plan.assuming({test: k == zone for k, test in enumerate(plan.memberships[: zone + 1])})
    size = INTEGRALS_BLOCK if plan.has_integrals else BLOCK

    def fill(start: int) -> None:
        x = np.stack([column.flat[start : start + size] for column in columns], axis=1, dtype=float)
        inside = np.flatnonzero(limits.contains(x[:, :count])) if zone is None else np.arange(len(x))
        if isinstance(field, Windows):  # so that a chunk meets few windows
            inside = inside[np.argsort(x[inside, field.axis])]
        points = Points(x, domain.normal(x[:, :count]) if plan.has_normal else None)[inside]
        result[start : start + size][inside] = plan.values(domain, field, points).T

    with own_threads(with_scipy=False):
        fill(0)  # alone, as it builds what the other blocks share
        rest = [partial(fill, start) for start in range(size, len(result), size)]
        deque(run_each(rest, MOST_THREADS), maxlen=0)
    return result.reshape(*columns[0].shape, len(nodes))


def limits_of(domain: Domain, given: set[str]) -> Domain:
    """An integral over the shape, or a function of x alone, has a value without a point of the shape being named."""
    located = domain.shape is None or all(domain.coordinates[axis].name in given for axis in axes_in(domain.shape))
    return domain if located else Domain(domain.coordinates)


class _ValueReader(Reader):
    """With no Jacobian to hold, chunks can be larger. That saves time, and lets threads overlap."""

    def chunks(self, count: int, field: Field) -> Iterator[slice]:
        size = self.most_points(field, *CHUNK)
        return (slice(start, start + size) for start in range(0, count, size))


class _Plan:
    """All that can be worked out about some expressions before the points are known."""

    def __init__(self, nodes: tuple[Node, ...], memberships: tuple[Node, ...]) -> None:
        steps = set(walk(nodes))
        self.nodes, self.memberships, self.formulas = nodes, memberships, [Formula(node) for node in nodes]
        self.has_normal, self.has_integrals = any(n.has_normal for n in nodes), any(n.height for n in nodes)
        self.test = next((Formula(test) for test in memberships if test in steps), None)
        self._readers: dict[int, Reader] = {}

    def assuming(self, truths: Mapping[Node, bool]) -> "_Plan":
        meanings = {test: truth(holds) for test, holds in truths.items()}
        return _plan(tuple(replace(node, meanings) for node in self.nodes), self.memberships)

    @cached_property
    def _sides(self) -> list["_Plan"]:
        assert self.test
        return [self.assuming({self.test.node: holds}) for holds in (True, False)]

    def values(self, domain: Domain, field: Field, points: Points) -> np.ndarray:
        """Each zone's points go to that zone's fields alone."""
        if self.test is None:
            values = self.settled(domain, field, points)[0]
            for own, formula, tables in zip(values, self._coarse, self._tables, strict=True):
                own[reads_outside(domain, formula, points.x, points.normal)] = np.nan
                for table, arguments in tables:
                    own[~table.covers(list(arguments.evaluate(field, points)))] = np.nan
            return values
        holds = self.test(points.x)
        values = np.empty((len(self.nodes), len(points)), complex if any(n.is_complex for n in self.nodes) else float)
        for side, own in zip(self._sides, (holds, ~holds), strict=True):
            if own.any():
                values[:, own] = side.values(domain, field, points[own])
        return values

    def settled(self, domain: Domain, field: Field, points: Points) -> tuple[np.ndarray, int]:
        """Integrals take ever finer rules, until two agree. Gives the values, and the nodes of the last rule."""
        values, nodes = self._reader(NODES[0]).evaluate(field, points), NODES[0]
        if not self.has_integrals:
            return values, nodes
        most = 3 if sum(c.is_space for c in domain.coordinates) > 2 else len(NODES)
        doubt = 0.0
        for nodes in NODES[1:most] + LINE_NODES * self._is_along_lines:
            earlier, values = values, self._reader(nodes).evaluate(field, points)
            doubt, size = (np.nan_to_num(np.abs(own), posinf=0).max(initial=0) for own in (values - earlier, values))
            if doubt <= (SETTLED if nodes < NODES[most - 1] else DOUBTFUL) * size:
                return values, nodes
            # An integral that cancels to nothing changes by as much as it is.
            if nodes >= NODES[most - 1] and doubt <= 1e-6 * np.nanmax(self._gross.evaluate(field, points), initial=0):
                return values, nodes
        message = f"An integral is uncertain by about {doubt:.1e}: its integrand is rough, or it diverges."
        warnings.warn(message, stacklevel=2)
        return values, nodes

    @cached_property
    def _is_along_lines(self) -> bool:
        """Whether each integral is along one axis, with no singular end, so that many more nodes cost little."""
        variables = (node.payload for node in walk(self.nodes) if node.op == "variable")
        return all((isinstance(own.rule, Panels) or own.rule == Line(False)) and not own.height for own in variables)

    @cached_property
    def _gross(self) -> Reader:
        """Its integrals of the size of what they sum."""
        sums = [node for node in walk(self.nodes) if node.op == "sum" and not node.bound]
        return Reader([Formula(algebra.summed(algebra.modulus(node.args[0]), node.payload)) for node in sums])

    def _reader(self, nodes: int) -> Reader:
        if nodes not in self._readers:
            self._readers[nodes] = _ValueReader([formula.with_nodes(nodes) for formula in self.formulas])
        return self._readers[nodes]

    @cached_property
    def _coarse(self) -> list[Formula]:
        return [coarse(formula) for formula in self.formulas]

    @cached_property
    def _tables(self) -> list[list[tuple[Lookup, Reader]]]:
        """For each formula, the tables of an unknown, which may stray beyond their rows, and their arguments."""
        steps = ([n for n in walk([node]) if n.op == "table" and n.degree and not n.bound] for node in self.nodes)
        return [[(table.payload, Reader(list(map(Formula, table.args)))) for table in own] for own in steps]


_plan = lru_cache(maxsize=128)(_Plan)


@lru_cache(maxsize=8)
def _memberships(problem: Problem) -> tuple[Node, ...]:
    zones = len(problem.partition)
    return tuple(map(problem.partition.membership, range(zones))) if zones > 1 else ()


def coarse(formula: Formula) -> Formula:
    """With just enough nodes to tell whether an integral leaves the domain."""
    return formula.with_nodes(6)


def settled_rule(problem: Problem, field: Field, nodes: tuple[Node, ...], x: np.ndarray) -> int:
    """How many nodes `evaluate` gives the integrals at these points."""
    return _plan(nodes, ()).settled(problem.domain, field, Points(x))[1]


def integrals_in(nodes: tuple[Node, ...], wanted: Callable[[tuple[int, ...]], bool]) -> list[Node]:
    """The outermost of the integrals that depend only on some axes, if those are wanted."""

    def is_one(node: Node) -> bool:
        return node.op == "sum" and not node.bound and not node.has_normal and wanted(axes_in(node))

    return list(filter(is_one, walk(nodes, lambda node: not is_one(node))))


def substituted(
    nodes: tuple[Node, ...], change: Mapping[Node, Node], payloads: Mapping[Node, object] = {}
) -> tuple[Node, ...]:
    """With some steps replaced, or their payloads. Nothing is simplified, so a NaN stays a value and not an error."""
    new: dict[Node, Node] = {}
    for node in walk(nodes):
        args = tuple(new[arg] for arg in node.args)
        new[node] = change.get(node) or intern(node.op, args, payloads.get(node, node.payload))
    return tuple(new[node] for node in nodes)


def require_coordinates(problem: Problem, expression: str, given: Mapping[str, object]) -> None:
    """Refuse a name that is no coordinate, and the lack of one that the expression depends on."""
    names, formulas = [c.name for c in problem.coordinates], problem.formulas(expression)
    for name in given.keys() - names:
        raise ProblemError(
            f"`{name}` is not a coordinate.{did_you_mean(name, names)} The problem has {', '.join(names)}."
        )
    for axis, c in enumerate(problem.coordinates):
        if c.name not in given and any(
            f.node.axes >> axis & 1 or (f.node.has_normal and c.is_space) for f in formulas.flat
        ):
            raise ProblemError(f"`{expression}` depends on {c.name}: give it a value from {c.low:g} to {c.high:g}.")


def _columns(problem: Problem, at: Mapping[str, ArrayLike]) -> list[np.ndarray]:
    columns = []
    for c in problem.coordinates:
        try:
            columns.append(np.asarray(at.get(c.name, c.low)))
            columns[-1].flat[:0].astype(float, casting="same_kind")
        except (TypeError, ValueError):
            raise ProblemError(f"The values of {c.name} must be real numbers.") from None
    try:
        return list(np.broadcast_arrays(*columns))
    except ValueError:
        shapes = ", ".join(f"{c.name} {own.shape}" for c, own in zip(problem.coordinates, columns, strict=True))
        raise ProblemError(
            f"The coordinates' shapes do not broadcast: {shapes}. For a grid, use `x[:, None]`."
        ) from None
