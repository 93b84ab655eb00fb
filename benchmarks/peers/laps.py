"""Whole processes of each solver, timed from their start. Every lap is kept in a file, so a run can be resumed."""

import json
import os
import subprocess
import sys
import time
import tomllib
import venv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from races import RACES, relative_error

HERE = Path(__file__).parent
RECIPES = tomllib.loads((HERE / "recipes.toml").read_text())


@dataclass(frozen=True)
class Track:
    folder: Path
    limit: float

    def truth(self, race: str) -> Path:
        if not (path := self.folder / f"{race}.npy").exists():
            np.save(path, RACES[race].solution())
        return path

    def python(self, peer: str) -> Path:
        """The interpreter of the peer's own environment, which is installed at first use."""
        home = self.folder / peer
        if not (done := home / "installed").exists():
            venv.create(home, with_pip=True)
            subprocess.run([home / "bin/python", "-m", "pip", "install", "-q", *RECIPES[peer]["install"]], check=True)
            done.touch()
        return home / "bin/python"

    def peer(self, peer: str, race: str, seed: int) -> np.ndarray:
        """Rows of seconds and error."""
        if not (path := self.folder / f"{peer}-{race}-{seed}-{self.limit:g}.txt").exists():
            python, partial = self.python(peer), path.with_suffix(".part")
            recipe = RECIPES[peer]["default"] | RECIPES[peer].get(race, {})
            orders = {"race": race, "seed": seed, "recipe": recipe, "limit": self.limit, "output": str(partial)}
            orders |= {"truth": str(self.truth(race)), "start": time.time()}
            command = [python, HERE / f"with_{peer}.py", json.dumps(orders)]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | {"DDE_BACKEND": "pytorch"})
            partial.rename(path)
        return np.loadtxt(path, ndmin=2)

    def pinnate(self, race: str, seed: int, tol: float, limit: float) -> dict[str, Any]:
        """The command, with default settings. It has no cache of any kind."""
        if not (path := self.folder / f"pinnate-{race}-{seed}-{tol:.3e}-{limit:.0f}.json").exists():
            import pinnate

            problem, output = self.folder / f"{race}.toml", self.folder / "solution.pinn"
            problem.write_text(RACES[race].problem_file())
            output.unlink(missing_ok=True)
            options = f"--json --quiet --tol {tol} --time-limit {limit} --seed {seed}".split()
            seconds, printed = _timed([sys.executable, "-m", "pinnate", "solve", problem, "-o", output, *options])
            points = dict(zip("xy" if RACES[race].steady else "xt", RACES[race].points.T, strict=True))
            error = relative_error(pinnate.load(output).evaluate("u", **points), np.load(self.truth(race)))
            lap = {"status": printed["status"], "estimate": printed["error_estimate"]["u"]}
            path.write_text(json.dumps(lap | {"seconds": seconds, "error": error, "tol": tol}))
        return json.loads(path.read_text())

    def spectral(self, race: str, tol: float) -> dict[str, Any]:
        """The coarsest grid that reaches `tol`, or else the best. Finding it takes the true solution, and is free."""
        if not (path := self.folder / f"spectral-{race}-{tol:.3e}.json").exists():
            laps, output = [], self.folder / "spectral.npy"
            for size in (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048):
                seconds, _ = _timed([sys.executable, HERE / "spectral.py", race, str(size), str(tol), output])
                values, truth = np.load(output), np.load(self.truth(race))
                output.unlink()
                error = relative_error(values, truth) if values.size == truth.size else np.inf  # it may blow up
                laps.append({"seconds": seconds, "error": error, "size": size})
                if error <= tol or seconds > 10:
                    break
            path.write_text(json.dumps(min(laps, key=lambda lap: lap["error"])))
        return json.loads(path.read_text())


def _timed(command: list[Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    return time.perf_counter() - start, json.loads(printed or "null")
