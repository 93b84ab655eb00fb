"""Nodes to SymPy, for display."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import sympy

from pinnate.language.nodes import Node, walk

_FORMS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "neg": operator.neg,
    "pow": operator.pow,
    "complex": lambda a, b: a + sympy.I * b,
    "hypot": lambda a, b: sympy.sqrt(a**2 + b**2),
    "where": lambda condition, a, b: sympy.Piecewise((a, condition), (b, True)),
    "region": lambda inside: inside,
    "abs": sympy.Abs,
    "min": sympy.Min,
    "max": sympy.Max,
    "lt": sympy.Lt,
    "le": sympy.Le,
    "eq": sympy.Eq,
    "and": sympy.And,
    "or": sympy.Or,
    "not": sympy.Not,
}


def to_sympy(root: Node, coordinates: Sequence[str], components: Sequence[str]) -> Any:
    """With no names given, coordinates are `x0, x1, ...` and components `u0, u1, ...`."""

    def axis_name(axis: int) -> str:
        return coordinates[axis] if coordinates else f"x{axis}"

    forms: dict[Node, Any] = {}
    for node in walk([root]):
        op, payload, args = node.op, node.payload, [forms[arg] for arg in node.args]
        if op == "truth":
            forms[node] = sympy.true if payload else sympy.false
        elif op == "const":
            whole = payload.is_integer() and abs(payload) < 1e6
            forms[node] = sympy.Integer(int(payload)) if whole else sympy.Float(payload)
        elif op in ("coordinate", "normal"):
            forms[node] = sympy.Symbol("n" * (op == "normal") + axis_name(payload), real=True)
        elif op == "read":
            name = components[payload.component] if components else f"u{payload.component}"
            subscript = "".join(axis_name(axis) * order for axis, order in enumerate(payload.orders))
            at = ", ".join(f"{axis_name(axis)}={to_sympy(to, coordinates, components)}" for axis, to in payload.at)
            forms[node] = sympy.Symbol(name + f"_{subscript}" * bool(subscript) + f"({at})" * bool(at), real=True)
        elif op == "call":
            name = payload.function.name + f"[{payload.output}]" * bool(payload.output)
            forms[node] = sympy.Function(name + "".join(f"_{index + 1}" for index in payload.by))(*args)
        elif op == "table":
            forms[node] = sympy.Function(payload.name)(*args)
        elif op in ("shape", "missing", "variable"):
            forms[node] = sympy.Symbol(f"q{payload.height}_{payload.column}" if op == "variable" else op)
        elif op == "sum":
            forms[node] = sympy.Function(f"sum_q{payload}")(*args)
        else:
            forms[node] = (_FORMS.get(op) or getattr(sympy, op))(*args)
    return forms[root]
