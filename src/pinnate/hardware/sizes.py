"""How large the solver's networks and bases are, on the processor and on a GPU."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sizes:
    """The defaults are the processor's."""

    more_depth: int = 0  # than the smallest network that is likely to do
    first_width: float = 1.0  # times its width
    widening: float = 1.35  # when progress slows
    rows_per_weight: float = 2.0
    round_length: int = 1  # times the usual steps between error solves
    fewest_weights: int = 0  # a smaller network is widened before its next round
    most_weights: int = 6000  # that widening leads to, and that a Gram matrix is formed for
    most_basis: int = 9000  # functions in an error solve; its Gram matrix and factor then take 1.3 GB

    def may_widen(self, weights: int) -> bool:
        # Some room is left for singular functions, which may be added later.
        return self.widening**2 * weights < 0.93 * self.most_weights


HOST_SIZES = Sizes()
# A step costs a GPU much the same up to a few thousand weights, and each new network or basis costs it a compilation.
GPU_SIZES = Sizes(
    more_depth=2,
    first_width=1.7,
    widening=1.9,
    rows_per_weight=4.0,
    round_length=4,
    fewest_weights=2000,
    most_weights=12_000,
    most_basis=18_000,
)
