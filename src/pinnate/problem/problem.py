"""A problem, from a file or from Python."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Box
from pinnate.language import Formula, Source, algebra
from pinnate.language.callables import PythonFunction
from pinnate.language.nodes import ZERO, Node
from pinnate.language.source import did_you_mean, shorten
from pinnate.language.tensors import Tensor, kind
from pinnate.problem.checks import check
from pinnate.problem.declarations import components_of, declare
from pinnate.problem.description import describe
from pinnate.problem.equations import Equation, read_equations
from pinnate.problem.keys import read_keys, read_toml
from pinnate.problem.settings import quoted
from pinnate.problem.values import check_guess


class Problem:
    """Equations, their domain and the solver's settings. The keyword arguments are the keys of a problem file.

    Raises `ProblemError` for bad input, and for what the equations show to be ill-posed.
    """

    def __init__(self, /, **keys: Any) -> None:
        self._declare(keys)
        for name in self._keys.define:
            self._scope.resolve(name)
        # A saved problem leaves these until they are used; a new one must show its faults now.
        equations, guess, _ = self.equations, self.guess, self.exact
        tolerances = self.settings.tol if isinstance(self.settings.tol, dict) else {}
        wanted = [node for text in tolerances for node in self._solution_expression(text, "[solver] tol").flat]
        check_guess(self.domain, self.components, guess)
        check(self.domain, self.components, equations, wanted)

    def _declare(self, keys: Mapping[str, Any]) -> None:
        self._keys = read_keys(keys)
        self.domain, self._scope = declare(self._keys)
        self.title = self._keys.title
        self.coordinates = self.domain.coordinates
        self.unknowns = tuple(self._scope.unknowns)
        self.components = components_of(self._scope.unknowns.values())
        self.settings = self._keys.solver
        self._formulas: dict[str, np.ndarray] = {}

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "Problem":
        """The problem in a TOML file."""
        if not isinstance(path, str | os.PathLike):
            raise ProblemError(f"A problem file is named by a path, not {quoted(path)}.")
        try:
            return cls(**read_toml(path))
        except ProblemError as error:
            raise ProblemError(f"{os.fspath(path)}: {error}") from None

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Problem":
        """Rebuild what `to_dict` recorded. The problem is not checked again, so a saved solution always opens."""
        try:
            keys = dict(saved)
            functions = {name: _restored(name, **record) for name, record in keys.pop("functions", {}).items()}
            keys["define"] = {**keys.get("define", {}), **functions}
        except (TypeError, ValueError, AttributeError):
            raise ProblemError("This is not a saved problem, or it is damaged.") from None
        problem = cls.__new__(cls)
        problem._declare(keys)
        return problem

    def to_dict(self) -> dict[str, Any]:
        """The problem as JSON can hold it. Of a Python function, only the signature is kept."""
        keys = self._keys
        saved: dict[str, Any] = {
            "title": keys.title,
            **{key: list(getattr(keys, key)) for key in ("unknowns", "complex", "equations", "periodic")},
            "domain": {c.name: [c.low, c.high] for c in self.coordinates},
            "define": {name: text for name, text in keys.define.items() if isinstance(text, str)},
            "guess": dict(keys.guess),
            "exact": dict(keys.exact),
            "solver": self.settings.model_dump(exclude_unset=True),
        }
        functions = {name: _recorded(f) for name, f in keys.define.items() if isinstance(f, PythonFunction)}
        return saved | ({"functions": functions} if functions else {})

    def restated(self, domain: Box, equations: tuple[Equation, ...]) -> "Problem":
        """The same unknowns and names under other equations, as in a window of time. For solving, not saving."""
        other = Problem.__new__(Problem)
        other.__dict__ = self.__dict__ | {"domain": domain, "coordinates": domain.coordinates, "equations": equations}
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        # Nodes are equal only if identical, so a copy must be built again and not copied node by node.
        return Problem.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        return f"<Problem {self.title!r}: {', '.join(self.unknowns)} of {', '.join(c.name for c in self.coordinates)}>"

    @cached_property
    def equations(self) -> tuple[Equation, ...]:
        """Every equation and condition, as real scalar equations."""
        return read_equations(self._keys.equations, self._scope, self.domain)

    @property
    def linear(self) -> bool:
        return all(equation.formula.linear for equation in self.equations)

    @cached_property
    def guess(self) -> dict[int, Formula]:
        """The starting expressions, by component."""
        formulas = {}
        for name, text in self._keys.guess.items():
            if name not in self.unknowns:
                raise ProblemError(f"[guess]: `{shorten(name)}` is not an unknown.{did_you_mean(name, self.unknowns)}")
            unknown, source = self._scope.unknowns[name], Source(text, f"[guess] {name}")
            node = self._known_function(source)
            if node.axes & ~sum(1 << axis for axis in unknown.axes):
                raise source.error(f"this depends on a coordinate that `{name}` does not depend on")
            if unknown.is_complex:
                formulas[unknown.first + 1] = self._scope.formula(algebra.im(node))
            elif algebra.im(node) is not ZERO:
                raise source.error(f"this is complex, but `{name}` is not listed under `complex`")
            formulas[unknown.first] = self._scope.formula(algebra.re(node))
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
            if (value := self._scope.expression(source)).shape != target.shape:
                raise source.error(f"this is {kind(value)}, but `{name}` is {kind(target)}")
            for index, node in np.ndenumerate(value):
                key = f"{name if name.isidentifier() else f'({name})'}{''.join(f'[{i}]' for i in index)}"
                formulas[key] = self._scope.formula(_require_known(node, source))
        return formulas

    def _known_function(self, source: Source) -> Node:
        if (value := self._scope.expression(source)).ndim:
            raise source.error(f"this is {kind(value)}, but a scalar is needed")
        return _require_known(value.item(), source)

    def _solution_expression(self, text: str, origin: str) -> Tensor:
        source = Source(text, origin)
        value = self._scope.expression(source)
        if not any(node.degree for node in value.flat):
            raise source.error("each key must be an unknown, or an expression that holds one")
        return value

    def formulas(self, text: str) -> np.ndarray:
        """An expression as an object array of `Formula`, with no, one or two axes."""
        source = self._source(text)
        if text not in self._formulas:
            value = self._scope.expression(source)
            formulas = np.fromiter(map(self._scope.formula, value.flat), object, value.size).reshape(value.shape)
            formulas.flags.writeable = False
            self._formulas[text] = formulas
        return self._formulas[text]

    def number(self, text: str) -> float:
        """The value of a constant expression, such as "pi/2" or "L"."""
        return self._scope.number(self._source(text))

    def describe(self) -> str:
        """The problem as understood, in plain text."""
        return describe(self.title, self.domain, self._scope, self.equations)

    def _source(self, text: str) -> Source:
        if not isinstance(text, str):
            raise ProblemError(f'An expression must be text such as "u_x", not {quoted(text)}.')
        self._scope.budget.clear()  # The limit is on one request, not on all that a long-lived problem answers.
        return Source(text, "expression")


def _require_known(node: Node, source: Source) -> Node:
    if node.degree or node.has_normal:
        raise source.error("this may depend only on coordinates and constants")
    return node


def _recorded(function: PythonFunction) -> dict[str, Any]:
    shape, is_complex = function.result
    return {
        "parameters": list(function.parameters),
        "shape": list(shape),
        "is_complex": bool(is_complex),
        "constants": function.constants,
    }


def _restored(
    name: str, parameters: list[str], shape: list[int], is_complex: bool, constants: list[float] | None
) -> PythonFunction:
    return PythonFunction(name, tuple(parameters), None, (tuple(shape), is_complex), constants)
