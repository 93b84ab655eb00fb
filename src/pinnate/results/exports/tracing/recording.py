"""Run the evaluator of formulas on symbols, with stand-ins for the shapes and tables that they hold."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from pinnate.fields import Field
from pinnate.geometry import Domain
from pinnate.language import Formula
from pinnate.language.lookup import Lookup
from pinnate.language.nodes import Node, axes_in, constant, walk
from pinnate.problem import Problem
from pinnate.problem.values import reads_outside
from pinnate.residuals import Points, Reader
from pinnate.results.evaluation import coarse, integrals_in, limits_of, settled_rule, substituted, values_of
from pinnate.results.exports.tracing.graph import Graph, Program, Untraceable
from pinnate.results.exports.tracing.inside import TracedDomain, in_solid
from pinnate.results.exports.tracing.symbol import Symbol

_SAMPLES = 16  # points at which the rule for integrals must settle


def record(
    problem: Problem,
    field: Field,
    outputs: Sequence[Sequence[Node]],
    inputs: Sequence[str],
    fixed: Mapping[str, float],
) -> Program:
    """A program from the named coordinates to each group of real expressions, a row for each."""
    graph, nodes = Graph(), tuple(node for group in outputs for node in group)
    if any(node.has_normal for node in nodes):
        raise Untraceable("a normal has a value only on the boundary")
    nodes = _with_integrals_found(problem, field, nodes, fixed)
    given = {name: Symbol(graph, graph.input(k)) for k, name in enumerate(inputs)}
    x: Any = np.stack([given.get(c.name, np.array([fixed.get(c.name, c.low)])) for c in problem.coordinates], axis=1)
    formulas = [Formula(node) for node in substituted(nodes, {}, _stand_ins(problem, nodes))]
    if any(node.height for node in nodes):
        rule = settled_rule(problem, field, nodes, _sample(problem.domain, fixed))
        formulas = [formula.with_nodes(rule) for formula in formulas]

    with np.errstate(all="ignore"):
        reader, domain = Reader(formulas), TracedDomain.of(problem.domain)
        values = reader.values(np, field, field.weights, reader.prepare(Points(x), field))
        gap, limits = "", TracedDomain.of(limits_of(problem.domain, {*inputs, *fixed}))
        try:
            inside = limits.contains(x)
        except Untraceable as error:
            gap, inside = str(error), Domain(problem.coordinates).contains(x)
        rows = np.concatenate(
            [
                np.where(inside & ~reads_outside(domain, coarse(formula), x, None), value, np.nan)
                for formula, value in zip(formulas, values, strict=True)
            ]
        )
    groups = np.split(x.lifted(rows).addresses, np.cumsum([len(group) for group in outputs])[:-1])
    steps = [graph.gathered(group) for group in groups]
    return Program(graph.needed(steps), steps, gap)


def _sample(domain: Domain, fixed: Mapping[str, float]) -> np.ndarray:
    x = domain.interior.sample(_SAMPLES)[0]
    for axis, c in enumerate(domain.coordinates):
        x[:, axis] = fixed.get(c.name, x[:, axis])
    return x


def _with_integrals_found(
    problem: Problem, field: Field, nodes: tuple[Node, ...], fixed: Mapping[str, float]
) -> tuple[Node, ...]:
    """With a number for each integral that depends only on the fixed coordinates."""
    names = [c.name for c in problem.coordinates]
    integrals = integrals_in(nodes, lambda axes: all(names[axis] in fixed for axis in axes))
    found = (values_of(problem, field, (own,), {names[k]: fixed[names[k]] for k in axes_in(own)}) for own in integrals)
    return substituted(nodes, {own: constant(value.item()) for own, value in zip(integrals, found, strict=True)})


def _stand_ins(problem: Problem, nodes: tuple[Node, ...]) -> dict[Node, object]:
    """For each table and shape, a payload that takes symbols."""
    partition, zones = problem.partition, {}
    for index, zone in enumerate(partition.zones if len(partition) > 1 else ()):
        test = partition.membership(index)
        zones[test.payload] = partial(_in_zone, TracedDomain.of(zone.domain), axes_in(test))
    payloads: dict[Node, object] = {}
    for node in walk(nodes):
        if node.op == "call":
            raise Untraceable(f"`{node.payload.function.name}` is a Python function")
        if node.op == "table":
            payloads[node] = _Table(node.payload)
        elif node.op == "shape":
            payloads[node] = _Shape(node.payload, zones.get(node.payload) or partial(in_solid, node.payload))
    return payloads


def _in_zone(zone: Domain, axes: tuple[int, ...], x: Any) -> Any:
    whole = x.lifted(np.tile(zone.extent.mean(axis=0), (len(x), 1)))
    whole[:, axes] = x
    return zone.contains(whole)


@dataclass(frozen=True, eq=False)
class _Shape:
    original: Any
    test: Callable[[Symbol], Any]

    def contains(self, x: Any) -> Any:
        return self.test(x) if isinstance(x, Symbol) else self.original.contains(x)


@dataclass(frozen=True, eq=False)
class _Table:
    lookup: Lookup

    def derivative(self, index: int) -> "_Table":
        return _Table(self.lookup.derivative(index))

    def covers(self, args: Sequence[Any]) -> Any:
        return self.lookup.covers(args)

    def evaluate(self, xp: Any, args: Sequence[Any]) -> Any:
        like = next((arg for arg in args if isinstance(arg, Symbol)), None)
        if like is None:
            return self.lookup.evaluate(xp, args)
        if not len(self.lookup.knots[0]):
            raise Untraceable(f"the rows of the table `{self.lookup.name}` are scattered, and not on a grid")
        return np.where(self.covers(args), self.lookup.evaluate(_FOR_TABLES, list(map(like.lifted, args))), np.nan)


@dataclass(frozen=True, eq=False)
class _Entries:
    """A table's numbers, which symbols can index."""

    array: np.ndarray

    def __getitem__(self, index: Any) -> Symbol:
        flat: Any = 0
        for own, size in zip(index if isinstance(index, tuple) else [index], self.array.shape, strict=True):
            flat = flat * size + own
        return flat.entries_of(self.array.ravel())

    def count_up_to(self, x: Any, side: str) -> Any:
        """`searchsorted` from the right, by bisection."""
        count, length = np.zeros_like(x), len(self.array)
        for bit in reversed(range(length.bit_length())):
            trial = np.minimum(count + 2**bit, length)
            count = np.where(self[trial - 1] <= x, trial, count)
        return count


# The array library in which a table on a grid is interpolated.
_FOR_TABLES = SimpleNamespace(
    asarray=lambda values, dtype: values if isinstance(values, Symbol) else _Entries(values),
    searchsorted=_Entries.count_up_to,
    **{name: getattr(np, name) for name in ("result_type", "broadcast_arrays", "clip", "where")},
)
