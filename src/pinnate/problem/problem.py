"""A problem, from a file or from Python."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Domain
from pinnate.language import Formula, Source, algebra
from pinnate.language.nodes import ZERO, Leaf, Node, read
from pinnate.language.source import did_you_mean, shorten
from pinnate.language.tensors import Tensor, each, kind
from pinnate.problem.checks import check
from pinnate.problem.declarations import components_of, constants_of, declare
from pinnate.problem.description import describe
from pinnate.problem.equations import Equation, read_equations
from pinnate.problem.files import Files
from pinnate.problem.interfaces import interface_equations
from pinnate.problem.keys import read_keys, read_toml
from pinnate.problem.measurements import Series, read_series
from pinnate.problem.record import recorded, restored
from pinnate.problem.settings import quoted
from pinnate.problem.statement import statement
from pinnate.problem.values import check_guess
from pinnate.problem.zones import Partition


class Problem:
    """Equations, their domain and the solver's settings. The keyword arguments are the keys of a problem file.

    Raises `ProblemError` for bad input, and for what the equations show to be ill-posed.
    """

    def __init__(self, /, **keys: Any) -> None:
        self._declare(keys, Files())
        self._check()

    def _declare(self, keys: Mapping[str, Any], files: Files, zones: Mapping[str, Any] | None = None) -> None:
        self._keys, self._files = read_keys(keys), files
        self.partition, self._scope = declare(self._keys, files, zones)
        self.title = self._keys.title
        self.domain = self.partition.domain
        self.coordinates = self.domain.coordinates
        self.unknowns = tuple(unknown.name for unknown in self._scope.declared if unknown.axes)
        self.constants = constants_of(self._keys, self._scope)
        self.components = components_of(self._scope.declared)
        self.settings = self._keys.solver
        self._formulas: dict[str, np.ndarray] = {}

    def _check(self) -> None:
        """A saved problem leaves all this until it is used; a new one must show its faults now."""
        for name in self._scope.definitions:
            self._scope.resolve(name)
        _, guess, _, _ = self.equations, self.guess, self.exact, self.data
        tolerances = self.settings.tol if isinstance(self.settings.tol, dict) else {}
        wanted = [node for text in tolerances for node in self._solution_expression(text, "[solver] tol").flat]
        check_guess(self.domain, self.components, guess)
        check(self, wanted)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], *, check: bool = True) -> "Problem":
        """The problem in a TOML file. With `check=False`, faults in its equations show only when they are used."""
        if not isinstance(path, str | os.PathLike):
            raise ProblemError(f"A problem file is named by a path, not {quoted(path)}.")
        problem = cls.__new__(cls)
        try:
            problem._declare(read_toml(path), Files(Path(path).parent))
            if check:
                problem._check()
        except ProblemError as error:
            raise ProblemError(f"{os.fspath(path)}: {error}") from None
        return problem

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Problem":
        """Rebuild what `to_dict` recorded. The problem is not checked again, so a saved solution always opens."""
        problem = cls.__new__(cls)
        problem._declare(*restored(saved))
        return problem

    def to_dict(self) -> dict[str, Any]:
        """The problem as plain values and arrays, with its tables and meshes. Of a function, only the signature."""
        self.data  # noqa: B018
        return recorded(self._keys, self.partition, self._files)

    def restated(self, equations: tuple[Equation, ...], partition: Partition | None = None) -> "Problem":
        """The same unknowns and names under other equations, as in a window of time. For solving, not saving."""
        other = Problem.__new__(Problem)
        other.__dict__ = self.__dict__ | {"equations": equations, "partition": partition or self.partition}
        other.domain, other.coordinates = other.partition.domain, other.partition.domain.coordinates
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        # Nodes are equal only if identical, so a copy must be built again and not copied node by node.
        return Problem.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        return f"<Problem {self.title!r}: {', '.join(self.unknowns)} of {', '.join(c.name for c in self.coordinates)}>"

    def _repr_html_(self) -> str:
        return statement(self)

    @cached_property
    def equations(self) -> tuple[Equation, ...]:
        """Every equation and condition, as real scalar equations: the user's, and then those that join the zones."""
        stated = read_equations(self._keys.equations, self._scope, self.partition)
        return *stated, *interface_equations(self.partition, self._scope, self.components, stated)

    @cached_property
    def data(self) -> tuple[Series, ...]:
        """The measurements, by file and column."""
        return read_series(self._keys.data, self._files, self._scope, self.domain)

    def home(self, component: int) -> Domain:
        """Where a component stands for its unknown."""
        zone = self.components[component].zone
        return self.domain if zone is None else self.partition.zones[zone].domain

    def value_of(self, component: int) -> Formula:
        return self._scope.formula(read(Leaf(component, self.components[component].axes, (0,) * len(self.coordinates))))

    @property
    def linear(self) -> bool:
        return all(own.formula.linear for own in self.equations) and all(own.formula.linear for own in self.data)

    @cached_property
    def guess(self) -> dict[int, Formula]:
        """The starting expressions, by component."""
        formulas: dict[int, Formula] = {}
        for name, text in self._keys.guess.items():
            if name not in self.unknowns:
                raise ProblemError(f"[guess]: `{shorten(name)}` is not an unknown.{did_you_mean(name, self.unknowns)}")
            unknown, source = self._scope.unknowns[name], Source(text, f"[guess] {name}")
            node = self._known_function(source)
            if node.axes & ~sum(1 << axis for axis in unknown.axes):
                raise source.error(f"this depends on a coordinate that `{name}` does not depend on")
            if not unknown.is_complex and algebra.im(node) is not ZERO:
                raise source.error(f"this is complex, but `{name}` is not listed under `complex`")
            parts = [algebra.re(node), algebra.im(node)][: 1 + unknown.is_complex] * unknown.pieces
            formulas |= dict(enumerate(map(self._scope.formula, parts), unknown.first))
        return dict(sorted(formulas.items()))

    @cached_property
    def exact(self) -> dict[str, Formula]:
        """The known solution, by unknown or scalar expression. An entry of a vector has a key such as "U[0]"."""
        formulas = {}
        for name, text in self._keys.exact.items():
            target, source = self._solution_expression(name, "[exact]"), Source(text, f"[exact] {name}")
            if target.ndim == 0:
                formulas[name] = self._scope.formula(self._known_function(source))
                continue
            if (value := self._expression(source)).shape != target.shape:
                raise source.error(f"this is {kind(value)}, but `{name}` is {kind(target)}")
            for index, node in np.ndenumerate(value):
                key = f"{name if name.isidentifier() else f'({name})'}{''.join(f'[{i}]' for i in index)}"
                formulas[key] = self._scope.formula(_require_known(node, source))
        return formulas

    def _expression(self, source: Source) -> Tensor:
        return each(self._scope.pointwise, self._scope.expression(source))

    def _known_function(self, source: Source) -> Node:
        if (value := self._expression(source)).ndim:
            raise source.error(f"this is {kind(value)}, but a scalar is needed")
        return _require_known(value.item(), source)

    def _solution_expression(self, text: str, origin: str) -> Tensor:
        source = Source(text, origin)
        value = self._expression(source)
        if not any(node.degree for node in value.flat):
            raise source.error("each key must be an unknown, or an expression that holds one")
        return value

    def formulas(self, text: str) -> np.ndarray:
        """An expression as an object array of `Formula`, with no, one or two axes."""
        source = self._source(text)
        if text not in self._formulas:
            value = self._expression(source)
            formulas = np.fromiter(map(self._scope.formula, value.flat), object, value.size).reshape(value.shape)
            formulas.flags.writeable = False
            self._formulas[text] = formulas
        return self._formulas[text]

    def number(self, text: str) -> float:
        """The value of a constant expression, such as "pi/2" or "L"."""
        return self._scope.number(self._source(text))

    def describe(self) -> str:
        """The problem as understood, in plain text."""
        return describe(self, self._scope, self._keys.shape)

    def _source(self, text: str) -> Source:
        if not isinstance(text, str):
            raise ProblemError(f'An expression must be text such as "u_x", not {quoted(text)}.')
        self._scope.budget.clear()  # The limit is on one request, not on all that a long-lived problem answers.
        return Source(text, "expression")


def _require_known(node: Node, source: Source) -> Node:
    if node.degree or node.has_normal:
        raise source.error("this may depend only on coordinates and constants")
    return node
