"""Short waves that oscillate ever faster and are never damped, as in Schrödinger's equation or in a beam.

A rough start sets them all going. A field that lacks them is smooth in time, and so gives no sign of how many modes in
time its error needs. The equations do.
"""

from dataclasses import dataclass, replace

import numpy as np

from pinnate.problem import Problem
from pinnate.residuals import Points
from pinnate.solver.scales import Scales


@dataclass(frozen=True)
class Dispersion:
    """With each range scaled to [-1, 1], a wave's frequency^`order` is Σ coefficient · Π wavenumber^power."""

    time: int
    order: int
    coefficients: np.ndarray  # (terms,)
    powers: np.ndarray  # (terms, axes)
    periodic: np.ndarray  # (axes,)

    @staticmethod
    def of(problem: Problem, scales: Scales) -> "Dispersion | None":
        """That of the first equation with such waves, on a box of one material. None if any equation diffuses."""
        coordinates, found = problem.coordinates, None
        time = problem.domain.time
        if time is None or problem.domain.shape or len(problem.partition) > 1:
            return None
        centre = Points(np.array([[c.low + 0.45 * c.length for c in coordinates]]))
        for formula in (equation.formula for equation in problem.equations if equation.place.is_interior):
            orders = np.array([read.orders for read in formula.reads])
            timed, spatial = orders[:, time], orders.sum(axis=1) - orders[:, time]
            lead = int(timed.argmax())
            own = np.array([read.component == formula.reads[lead].component for read in formula.reads])
            diffuses = own & (timed == max(timed[lead] - 1, 0)) & (spatial > 0) & (spatial % 2 == 0)
            if not timed[lead] or (diffuses | (timed * spatial > 0)).any():
                return None
            if found or not (steep := spatial > timed[lead]).any():
                continue
            if (slopes := replace(scales, features=()).slopes(formula, centre)[:, 0])[lead]:
                periodic = np.array([c.periodic for c in coordinates])
                found = Dispersion(time, int(timed[lead]), slopes[steep] / slopes[lead], orders[steep], periodic)
        return found

    def sheared(self, degrees: np.ndarray) -> np.ndarray:
        """As many modes at most, with the degrees in time of each mode in space raised by its frequency.

        `degrees` has the lowest first. A polynomial follows a frequency up to about its degree.
        """
        wavenumbers = np.where(self.periodic, np.pi * ((degrees + 1) // 2), degrees.astype(float))
        frequency = ((wavenumbers[:, None] ** self.powers).prod(axis=2) @ self.coefficients) ** (1 / self.order)
        more = np.minimum(frequency, len(degrees)).astype(int)
        repeats = 1 + more * (degrees[:, self.time] == 0)
        repeats *= np.cumsum(repeats) <= len(degrees)
        result = np.repeat(degrees, repeats, axis=0)
        result[:, self.time] += np.repeat(more + 1 - np.cumsum(repeats), repeats) + np.arange(len(result))
        return result
