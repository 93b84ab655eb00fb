"""One axis of the domain."""

from dataclasses import dataclass

from pinnate.language import TIME


@dataclass(frozen=True)
class Coordinate:
    name: str
    low: float
    high: float
    periodic: bool = False
    is_parameter: bool = False

    @property
    def is_time(self) -> bool:
        return self.name == TIME and not self.is_parameter

    @property
    def is_space(self) -> bool:
        return not self.is_time and not self.is_parameter

    @property
    def spans_decades(self) -> bool:
        """Whether it is a parameter of one sign that grows so much that its logarithm is the natural variable."""
        return self.is_parameter and (0 < 8 * self.low < self.high or self.low < 8 * self.high < 0)

    @property
    def length(self) -> float:
        return self.high - self.low

    @property
    def margin(self) -> float:
        """Positions closer than this differ only by rounding."""
        return min(1e-12 * self.length + 1e-15 * max(abs(self.low), abs(self.high)), 1e-3 * self.length)

    def snap(self, position: float) -> float:
        """The position, or the end that it is within rounding of."""
        return next((end for end in (self.low, self.high) if abs(position - end) <= self.margin), position)
