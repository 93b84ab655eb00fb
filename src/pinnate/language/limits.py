"""The sizes past which a problem is refused, so that no input can exhaust time or memory."""

from pinnate.language.source import ExpressionError

CHARACTERS = 100_000
NODES = 1_000_000
PROBLEM_NODES = 2 * NODES
NESTING = 100
ORDER = 12
UNKNOWNS = 256
EQUATIONS = 4096
COORDINATES = 128
REGIONS = 32
FILE_BYTES = 10_000_000


class Budget:
    """Counts work in nodes, for one expression and for a whole problem.

    The length of the text does not bound what derivatives, matrix products and places expand to.
    """

    def __init__(self) -> None:
        self.spent = self.spent_before = 0

    def next_expression(self) -> None:
        self.spent, self.spent_before = 0, self.spent_before + self.spent

    def clear(self) -> None:
        self.spent = self.spent_before = 0

    def spend(self, nodes: int) -> None:
        self.spent += nodes
        if self.spent > NODES:
            raise ExpressionError(f"this is too large once expanded: the limit is {NODES:,} nodes")
        if self.spent + self.spent_before > PROBLEM_NODES:
            raise ExpressionError(
                f"the problem is too large once expanded: the limit is {PROBLEM_NODES:,} nodes in all"
            )
