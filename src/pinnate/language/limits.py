"""The sizes past which a problem is refused, so that no input can exhaust time or memory."""

from pinnate.language.source import ExpressionError

CHARACTERS = 100_000
NODES = 1_000_000
NESTING = 100
ORDER = 12
UNKNOWNS = 256
EQUATIONS = 4096
COORDINATES = 128
FILE_BYTES = 10_000_000


class Budget:
    """Counts the nodes that derivatives and matrix products create, which the length of the text does not bound."""

    def __init__(self) -> None:
        self.spent = 0

    def spend(self, nodes: int) -> None:
        self.spent += nodes
        if self.spent > NODES:
            raise ExpressionError(f"this is too large once expanded: the limit is {NODES:,} nodes")
