"""Build nodes, folding constants and dropping what is plainly zero.

A complex value is always a "complex" node over two real ones, and arithmetic acts on the parts. So each part of a
complex equation reads only the components that it needs, and a part that cancels is seen to be zero.
"""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from pinnate.language.nodes import ONE, TWO, ZERO, Node, constant, intern, truth
from pinnate.language.operations import fold
from pinnate.language.source import ExpressionError

_MINUS_ONE = constant(-1)
MARKS = "sum", "side", "jump", "d"


def _make(op: str, *args: Node) -> Node:
    if all(arg.is_literal for arg in args):
        value = fold(op, (arg.payload for arg in args))
        return truth(value) if isinstance(value, bool) else constant(value)
    return intern(op, args)


def pair(real_part: Node, imaginary_part: Node) -> Node:
    return intern("complex", (real_part, imaginary_part))


def re(a: Node) -> Node:
    return a.args[0] if a.is_complex else a


def im(a: Node) -> Node:
    return a.args[1] if a.is_complex else ZERO


def conj(a: Node) -> Node:
    return pair(re(a), neg(im(a))) if a.is_complex else a


def real(a: Node, purpose: str) -> Node:
    """The value, where only a real one will do."""
    if im(a) is not ZERO:
        raise ExpressionError(f"{purpose} must be real, but this is complex. Use `re`, `im` or `abs`")
    return re(a)


def neg(a: Node) -> Node:
    if a.is_complex:
        return pair(neg(re(a)), neg(im(a)))
    return a.args[0] if a.op == "neg" else _make("neg", a)


def add(a: Node, b: Node) -> Node:
    if a.is_complex or b.is_complex:
        return pair(add(re(a), re(b)), add(im(a), im(b)))
    if a is ZERO or b is ZERO:
        return b if a is ZERO else a
    if b.op == "neg":
        return sub(a, b.args[0])
    return sub(b, a.args[0]) if a.op == "neg" else _make("add", a, b)


def sub(a: Node, b: Node) -> Node:
    if a.is_complex or b.is_complex:
        return pair(sub(re(a), re(b)), sub(im(a), im(b)))
    if a is ZERO or b is ZERO:
        return neg(b) if a is ZERO else a
    if b.op == "neg":
        return add(a, b.args[0])
    return ZERO if a is b and not a.is_literal else _make("sub", a, b)


def mul(a: Node, b: Node) -> Node:
    if a.is_complex or b.is_complex:
        return pair(sub(mul(re(a), re(b)), mul(im(a), im(b))), add(mul(re(a), im(b)), mul(im(a), re(b))))
    if a is ZERO or b is ZERO:
        return ZERO
    if a is ONE or b is ONE:
        return b if a is ONE else a
    if a is _MINUS_ONE or b is _MINUS_ONE:
        return neg(b if a is _MINUS_ONE else a)
    if a.op == "neg" or b.op == "neg":
        return neg(mul(a.args[0], b) if a.op == "neg" else mul(a, b.args[0]))
    return _make("mul", a, b)


def div(a: Node, b: Node) -> Node:
    if im(b) is not ZERO:
        # Dividing twice by the modulus avoids its square, which may overflow.
        size = modulus(b)
        return div(mul(a, div(conj(b), size)), size)
    if a.is_complex or b.is_complex:
        return pair(div(re(a), re(b)), div(im(a), re(b)))
    return a if b is ONE or (a is ZERO and b is not ZERO) else _make("div", a, b)


def total(terms: Iterable[Node]) -> Node:
    return reduce(add, terms, ZERO)


def power(base: Node, exponent: Node) -> Node:
    if exponent is ZERO or exponent is ONE:
        return ONE if exponent is ZERO else base
    whole = exponent.is_literal and exponent.payload.is_integer()
    if base.is_complex and whole and abs(exponent.payload) <= 16:
        product = reduce(mul, [base] * int(abs(exponent.payload)))
        return product if exponent.payload > 0 else div(ONE, product)
    if base.is_complex or exponent.is_complex:
        return _analytic("pow", pair(re(base), im(base)), pair(re(exponent), im(exponent)))
    if whole and exponent.payload % 2 == 0:  # An even power of a magnitude is smooth at zero.
        if base.op == "abs":
            return power(base.args[0], exponent)
        if base.op == "hypot":
            return power(total(power(arg, TWO) for arg in base.args), div(exponent, TWO))
    return _make("pow", base, exponent)


def _analytic(op: str, *args: Node) -> Node:
    """A function of complex arguments. Only "re" and "im" nodes ever hold its unsplit value."""
    if all(part.is_literal for arg in args for part in arg.args):
        value = fold(op, (complex(re(arg).payload, im(arg).payload) for arg in args))
        return pair(constant(value.real), constant(value.imag))
    if op in ("erf", "erfc") and args[0].degree:
        raise ExpressionError(f"`{op}` of a complex unknown is not supported")
    whole = intern(op, args)
    return pair(intern("re", (whole,)), intern("im", (whole,)))


def elementary(op: str, a: Node) -> Node:
    """A smooth function of one argument, such as "sin"."""
    return _analytic(op, a) if a.is_complex else _make(op, a)


def modulus(a: Node) -> Node:
    return _make("abs", re(a)) if im(a) is ZERO else _make("hypot", re(a), im(a))


def sign(a: Node) -> Node:
    """The value over its modulus, and zero at zero."""
    if im(a) is ZERO:
        return _make("sign", re(a))
    size = modulus(a)
    return div(a, where(compare("eq", size, ZERO), ONE, size))


def real_function(op: str, a: Node, b: Node) -> Node:
    """One of "min", "max" and "atan2"."""
    return _make(op, *(real(arg, f"an argument of `{op}`") for arg in (a, b)))


def where(condition: Node, a: Node, b: Node) -> Node:
    if condition.is_literal or a is b:
        return a if a is b or condition.payload else b
    if a.is_complex or b.is_complex:
        return pair(where(condition, re(a), re(b)), where(condition, im(a), im(b)))
    return intern("where", (condition, a, b))


def compare(op: str, a: Node, b: Node) -> Node:
    """One of "lt", "le" and "eq"."""
    return _make(op, *(real(side, "each side of a comparison") for side in (a, b)))


def logical(op: str, *conditions: Node) -> Node:
    """One of "and", "or" and "not"."""
    return conditions[0] if op != "not" and len(conditions) == 1 else _make(op, *conditions)


def marked(a: Node, op: str, payload: Any) -> Node:
    """A linear operation that is kept as it is, on each real part."""
    if a.is_complex:
        return pair(marked(re(a), op, payload), marked(im(a), op, payload))
    return a if a is ZERO else intern(op, (a,), payload)


def summed(a: Node, height: int) -> Node:
    """The sum over the variable of an integral."""
    return marked(a, "sum", height)


_BUILDERS: dict[str, Any] = {
    "add": add,
    "sub": sub,
    "mul": mul,
    "div": div,
    "neg": neg,
    "pow": power,
    "where": where,
    "complex": pair,
    "re": re,
    "im": im,
}


def rebuild(node: Node, args: list[Node]) -> Node:
    """The node's operation on other arguments."""
    if node.op in _BUILDERS:
        return _BUILDERS[node.op](*args)
    if node.op in MARKS:
        return marked(args[0], node.op, node.payload)
    if node.op == "shape" and all(arg.is_literal for arg in args):
        return truth(node.payload.contains(np.array([[arg.payload for arg in args]]))[0])
    if node.payload is not None or node.op in ("surface", "region"):
        return intern(node.op, tuple(args), node.payload)
    return _analytic(node.op, *args) if args[0].is_complex else _make(node.op, *args)
