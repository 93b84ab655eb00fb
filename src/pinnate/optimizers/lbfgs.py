"""Limited-memory BFGS in the compact form of Byrd, Nocedal and Schnabel.

With the last moves as the rows of S, the changes of the gradient as those of Y, R the upper triangle of SYᵀ and D its
diagonal, the inverse Hessian times a gradient g is

    γg + Sᵀ R⁻ᵀ ((D + γYYᵀ) p - γYg) - γYᵀp,    where p = R⁻¹Sg.

That is two matrix-vector products over the history, where the usual recursion makes 400 calls. The new column of SYᵀ
and of YYᵀ is the change in Sg and Yg, so it costs no third pass.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pinnate.cores import linalg
from pinnate.hardware import Hardware
from pinnate.optimizers.blas import HostPairs
from pinnate.optimizers.device import DevicePairs
from pinnate.optimizers.optimizer import Iterate, Objective
from pinnate.optimizers.slope import Slope
from pinnate.optimizers.wolfe import wolfe_search

HISTORY = 100
GRADIENT_TOLERANCE = 1e-8  # on the largest entry


@dataclass(frozen=True)
class LBFGS:
    pause: Callable[[], None] = lambda: None
    history: int = HISTORY
    second_order: ClassVar[bool] = False

    def steps(self, objective: Objective, weights: np.ndarray) -> Iterator[Iterate]:
        here = Slope.at(objective, weights)
        slots = max(1, min(self.history, objective.hardware.room // (2 * len(weights))))
        memory = _Memory(objective.hardware, slots, here.gradient)
        while GRADIENT_TOLERANCE < np.abs(here.gradient).max() < np.inf:
            length = 1.0 if memory.order else min(1.0, 1 / float(np.abs(here.gradient).sum(dtype=float)))
            there = wolfe_search(objective, here, memory.direction(here.gradient), length, self.pause)
            if there is not None:
                memory.add(there.weights - here.weights, here.gradient, there.gradient)
                here = there
                yield here.iterate
            elif memory.order:  # the history may be what misleads, so try steepest descent before giving up
                memory.order.clear()
            else:
                return


class _Memory:
    """Pairs (s, y) in a ring of slots, with their inner products."""

    def __init__(self, hardware: Hardware, slots: int, like: np.ndarray) -> None:
        self.order: list[int] = []  # the slots in use, oldest first
        self._pairs = DevicePairs(hardware, slots, like) if hardware.devices else HostPairs(slots, like)
        self._with_y = np.zeros((slots, 2, slots))  # [i, :, j] is (sᵢ·yⱼ, yᵢ·yⱼ)
        self._with_g = np.zeros((slots, 2))  # (sᵢ·g, yᵢ·g) for the latest gradient

    @np.errstate(all="ignore")
    def add(self, move: np.ndarray, old: np.ndarray, new: np.ndarray) -> None:
        """Take in a move and the gradients at its two ends."""
        change, slot = new - old, None
        own = float(move @ change), float(change @ change)
        if all(0 < product < np.inf for product in own):  # any other pair would make the matrix indefinite
            slot = self.order.pop(0) if len(self.order) == len(self._with_g) else len(self.order)
            self.order.append(slot)
            self._pairs.set(slot, move, change)
        count = len(self.order)
        products = self._pairs.products(count, new)
        if slot is not None:
            self._with_y[:count, :, slot] = products - self._with_g[:count]
            self._with_y[slot, :, slot] = own
            self._with_y[slot, 1, :count] = self._with_y[:count, 1, slot]
        self._with_g[:count] = products

    @np.errstate(all="ignore")
    def direction(self, gradient: np.ndarray) -> np.ndarray:
        if not self.order:
            return -gradient
        order = np.array(self.order)
        sy, yy = self._with_y[order][:, :, order].transpose(1, 0, 2)
        sg, yg = self._with_g[order].T
        scale = float(sy[-1, -1] / yy[-1, -1])
        solve_triangular = linalg().solve_triangular
        p = solve_triangular(sy, sg, check_finite=False)
        shares = np.empty((len(order), 2), gradient.dtype)
        shares[order, 0] = solve_triangular(sy, scale * (yg - yy @ p) - sy.diagonal() * p, "T", check_finite=False)
        shares[order, 1] = scale * p
        return self._pairs.combination(shares) - scale * gradient
