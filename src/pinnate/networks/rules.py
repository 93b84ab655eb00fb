"""The architectures. Each is one rule for what a hidden layer puts out.

A rule takes the layer's input `q` and one pre-activation `W q + b` for each further argument, every one with weights
of its own. It may use `+`, `-`, `*`, whole powers and the functions of `f`, so the same rule serves any array library.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

Rule: TypeAlias = Callable[..., Any]


@dataclass(frozen=True)
class Functions:
    """The smooth functions that a rule may call, made from one array library's `tanh` and `sin`."""

    tanh: Callable[[Any], Any]
    sin: Callable[[Any], Any]
    activation_name: str = "tanh"

    def activation(self, h: Any) -> Any:
        return ACTIVATIONS[self.activation_name](self, h)

    def sigmoid(self, h: Any) -> Any:
        return 0.5 + 0.5 * self.tanh(0.5 * h)


def plain(f: Functions, q: Any, h: Any) -> Any:
    return f.activation(h)


def highway(f: Functions, q: Any, h: Any, transform: Any, carry: Any) -> Any:
    return f.activation(h) * f.sigmoid(transform) + q * f.sigmoid(carry)


def resnet(f: Functions, q: Any, h: Any) -> Any:
    return f.activation(h) + q


def simple_highway(f: Functions, q: Any, h: Any) -> Any:
    return f.activation(h) + h


def sqr_resnet(f: Functions, q: Any, h: Any) -> Any:
    return f.activation(h) + h * h


NETWORKS: dict[str, Rule] = {
    "plain": plain,
    "highway": highway,
    "resnet": resnet,
    "simple-highway": simple_highway,
    "sqr-resnet": sqr_resnet,
}

ACTIVATIONS: dict[str, Callable[[Functions, Any], Any]] = {
    "tanh": lambda f, h: f.tanh(h),
    "sin": lambda f, h: f.sin(h),
    "sigmoid": lambda f, h: f.sigmoid(h),
    "silu": lambda f, h: h * f.sigmoid(h),
}


def add_network(name: str, rule: Rule) -> None:
    """Make `rule` available as `network = name`. A program that loads such a solution adds the rule first."""
    if NETWORKS.setdefault(name, rule) is not rule and NETWORKS[name].__module__ == __name__:
        raise ValueError(f"{name!r} is a built-in network; choose another name.")
    NETWORKS[name] = rule
