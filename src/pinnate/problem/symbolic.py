"""SymPy objects to the text of the language, so that they take the same path as a file and can be saved."""

import sys
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from pinnate.errors import ProblemError
from pinnate.language import limits
from pinnate.language.source import shorten
from pinnate.language.translate import FUNCTIONS

_NAMES = {"Abs": "abs", "Min": "min", "Max": "max", "conjugate": "conj"}
_RECIPROCALS = {"cot": "tan", "sec": "cos", "csc": "sin", "coth": "tanh", "csch": "sinh"}
_CONSTANTS = {"Pi": "pi", "Exp1": "exp(1)", "ImaginaryUnit": "1j", "BooleanTrue": "(0 < 1)", "BooleanFalse": "(1 < 0)"}
_JOINTS = {"Add": " + ", "Mul": "*", "Pow": "^", "And": " and ", "Or": " or "}


def is_sympy(value: Any) -> bool:
    """Whoever made a SymPy object has imported SymPy. Nobody else should wait for it."""
    sympy = sys.modules.get("sympy")
    return sympy is not None and isinstance(value, sympy.Basic | sympy.MatrixBase | sympy.FunctionClass)


class SympyText:
    """Prints the objects of one problem. `everything` shows the order of each function's arguments."""

    def __init__(self, coordinates: Sequence[str], unknowns: Sequence[str], everything: Sequence[Any]) -> None:
        self.coordinates = list(coordinates)
        self.unknowns = unknowns
        self.everything = everything

    def equation(self, value: Any, origin: str) -> str:
        kind = type(value).__name__
        if kind in ("BooleanTrue", "BooleanFalse"):
            raise ProblemError(f"{origin}: SymPy reduced this equation to {value}. Use Eq(..., evaluate=False).")
        if kind == "Equality":
            return " = ".join(self.expression(side, origin) for side in value.args)
        return f"{self.expression(value, origin)} = 0"

    def expression(self, value: Any, origin: str) -> str:
        try:
            return self._print(value)
        except RecursionError:
            raise ProblemError(f"{origin}: this is nested too deeply: the limit is {limits.NESTING} levels.") from None
        except ProblemError as error:
            raise ProblemError(f"{origin}: {error}") from None

    def _print(self, value: Any) -> str:
        text = self._form(value)
        if len(text) > limits.CHARACTERS:
            raise ProblemError(f"this is too long: the limit is {limits.CHARACTERS:,} characters.")
        return text

    def _operand(self, value: Any, within: str) -> str:
        text = self._print(value)
        tight = type(value).__name__ == "Pow" and within == "Mul"
        loose = type(value).__name__ in _JOINTS or text.startswith("-") or (value.is_Rational and not value.is_Integer)
        return f"({text})" if loose and within != "Add" and not tight else text

    def _form(self, value: Any) -> str:
        import sympy
        from sympy.core.function import AppliedUndef

        kind = type(value).__name__
        if isinstance(value, sympy.FunctionClass):
            return str(value)
        if isinstance(value, sympy.MatrixBase):
            rows = [", ".join(map(self._print, row)) for row in value.tolist()]
            return f"[{', '.join(rows if 1 in value.shape else (f'[{row}]' for row in rows))}]"
        if isinstance(value, sympy.Symbol):
            return str(value.name)
        if isinstance(value, AppliedUndef):
            return self._applied(value)
        if kind in _CONSTANTS:
            return _CONSTANTS[kind]
        if isinstance(value, sympy.Rational) and max(abs(value.p), value.q) < 2**53:
            return str(value)
        if isinstance(value, sympy.Number | sympy.NumberSymbol) or value is sympy.zoo:
            if not value.is_finite or abs(value) > sys.float_info.max:
                raise ProblemError("a constant is not finite in float64.")
            return repr(float(value))
        if kind in _JOINTS:
            return _JOINTS[kind].join(self._operand(arg, kind) for arg in value.args).replace(" + -", " - ")
        if isinstance(value, sympy.Derivative):
            orders = ", ".join(f"{self._print(x)}, {n}".removesuffix(", 1") for x, n in value.variable_count)
            return f"diff({self._print(value.expr)}, {orders})"
        if isinstance(value, sympy.Subs):
            return self._substituted(value)
        if isinstance(value, sympy.Piecewise):
            text = "0/0"  # SymPy's value where no piece applies.
            for piece, condition in reversed(value.args):
                value = self._print(piece)
                text = value if condition is sympy.true else f"where({self._print(condition)}, {value}, {text})"
            return text
        args = [self._print(arg) for arg in value.args]
        if isinstance(value, sympy.Rel):
            return f"({args[0]} {value.rel_op} {args[1]})"
        if kind == "Not":
            return f"(not ({args[0]}))"
        if kind == "Heaviside":
            return f"where({args[0]} < 0, 0, where({args[0]} > 0, 1, {args[1]}))"
        if kind in _RECIPROCALS:
            return f"(1/{_RECIPROCALS[kind]}({args[0]}))"
        if _NAMES.get(kind, kind) in FUNCTIONS:
            return f"{_NAMES.get(kind, kind)}({', '.join(args)})"
        raise ProblemError(f"SymPy's `{kind}` is not supported. Use the functions of the problem language.")

    def _applied(self, value: Any, orders: Sequence[tuple[Any, int]] = (), at: dict[Any, Any] | None = None) -> str:
        """`u(x, t)` is `u`, and `u(0, t)` is `u(x=0)`. With `orders`, a derivative at that point."""
        name = value.func.__name__
        signature = self._signatures.get(name) or self._declared(name)
        if len(signature) != len(value.args):
            raise ProblemError(f"`{shorten(str(value))}` must have the arguments ({', '.join(signature)}).")
        letters = [signature[value.args.index(variable)] for variable, count in orders for _ in range(count)]
        if any(len(letter) > 1 for letter in letters):
            raise ProblemError(
                "for this derivative at another point, give the equation a place: (Eq(...), 'on r = 1')."
            )
        positions = (self._print(arg.xreplace(at or {})) for arg in value.args)
        moved = ", ".join(f"{axis}={to}" for axis, to in zip(signature, positions, strict=True) if axis != to)
        return name + ("_" + "".join(letters) if letters else "") + (f"({moved})" if moved else "")

    def _substituted(self, value: Any) -> str:
        """What `u(x).diff(x).subs(x, 1)` gives."""
        import sympy
        from sympy.core.function import AppliedUndef

        at: dict[Any, Any] = {}
        inner = value
        while isinstance(inner, sympy.Subs):
            at |= dict(zip(inner.variables, inner.point, strict=True))
            inner = inner.expr
        function, orders = (inner.expr, inner.variable_count) if isinstance(inner, sympy.Derivative) else (inner, ())
        if not isinstance(function, AppliedUndef) or any(variable not in function.args for variable, _ in orders):
            raise ProblemError("`Subs` is supported only around an unknown or its derivative. Call `.doit()` first.")
        return self._applied(function, orders, at)

    def _declared(self, name: str) -> list[str]:
        for unknown in self.unknowns:
            stem, _, rest = unknown.partition("(")
            if stem.strip() == name and rest:
                return [axis.strip() for axis in rest.rstrip(") ").split(",")]
        return self.coordinates

    @cached_property
    def _signatures(self) -> dict[str, list[str]]:
        """The coordinates of each function, from its plain uses. If those disagree, as `u(x, y) = u(y, x)`, none."""
        import sympy
        from sympy.core.function import AppliedUndef

        uses: dict[str, set[tuple[str, ...]]] = {}
        for entry in self.everything:
            value = entry[0] if isinstance(entry, tuple | list) and entry else entry
            for applied in value.atoms(AppliedUndef) if isinstance(value, sympy.Basic | sympy.MatrixBase) else ():
                names = tuple(arg.name if isinstance(arg, sympy.Symbol) else "" for arg in applied.args)
                if len(set(names) & set(self.coordinates)) == len(names):
                    uses.setdefault(applied.func.__name__, set()).add(names)
        return {name: list(orders.pop()) for name, orders in uses.items() if len(orders) == 1}
