"""How large the solver's networks and bases are, on the processor and on a GPU."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sizes:
    first_width: float  # times that of the smallest network that is likely to do
    widening: float  # when progress slows
    rows_per_weight: float
    round_length: int  # times the usual steps between error solves
    most_weights: int  # that widening leads to, and that a Gram matrix is formed for
    most_basis: int  # functions in an error solve

    def may_widen(self, weights: int) -> bool:
        # Some room is left for singular functions, which may be added later.
        return self.widening**2 * weights < 0.93 * self.most_weights


# The largest basis's Gram matrix and its factor take 1.3 GB.
HOST_SIZES = Sizes(1.0, 1.35, 2.0, 1, 6000, 9000)
# A step costs a GPU much the same up to a few thousand weights, and each new network or basis costs it a compilation.
GPU_SIZES = Sizes(2.0, 1.9, 4.0, 3, 12_000, 18_000)
