"""What a peer's process shares with the one that started it: its orders, and its errors against the clock."""

import json
import sys
import time
from collections.abc import Callable

import numpy as np
from races import RACES, relative_error


class Lap:
    """The clock starts with the process, and stands still while the error is measured."""

    def __init__(self) -> None:
        orders = json.loads(sys.argv[1])
        self.race, self.seed, self.recipe = RACES[orders["race"]], orders["seed"], orders["recipe"]
        self._start, self._limit, self._truth = orders["start"], orders["limit"], np.load(orders["truth"])
        self._file = open(orders["output"], "w", buffering=1)  # noqa: SIM115

    def goes_on(self, values: Callable[[np.ndarray], np.ndarray]) -> bool:
        """Record the error of `values`, a function of points, unless time is up."""
        if (seconds := time.time() - self._start) > self._limit:
            return False
        print(seconds, relative_error(np.asarray(values(self.race.points)), self._truth), file=self._file)
        self._start = time.time() - seconds
        return True
