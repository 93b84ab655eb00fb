"""`pinnate solve`."""

import json
import math
import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import pinnate
from pinnate.cli.flags import solver_flags
from pinnate.cli.terminal import show, tell
from pinnate.errors import ProblemError


def solve(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The problem, in TOML.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to save the solution. Default: FILE ending in .pinn.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the outcome as one JSON object.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
) -> int:
    """Solve a problem file and save the solution.

    Every key of [solver] is a flag, which overrides the file. Write a table as --tol u=1e-6,p=1e-3 and a list as
    --optimizer adam,lbfgs. The best result is saved even if it falls short of the tolerance, and after Ctrl-C.
    """
    try:
        with _stop_signals(_interrupt):
            problem = pinnate.Problem.from_file(file)
            output = output or file.with_suffix(".pinn")
            _require_writable(output, file)
            solution = _best_solution(problem, solver_flags(context), quiet)
            with _stop_signals(signal.SIG_IGN):
                _save(solution, output)
                _report(solution, output, as_json)
    except KeyboardInterrupt:
        message = "Interrupted before there was a result to save."
        tell(message)
        if as_json:
            report_json("interrupted", message)
        return 1
    return int(solution.status != "converged")


def _interrupt(number: int, frame: Any) -> None:
    raise KeyboardInterrupt


@contextmanager
def _stop_signals(handler: Any) -> Iterator[None]:
    """Handle Ctrl-C and SIGTERM alike. Only the main thread receives signals."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, own in earlier.items():
            signal.signal(number, own)


def _require_writable(output: Path, file: Path) -> None:
    """Find out now, and not after minutes of training."""
    try:
        if not output.exists():
            fault = None
        elif output.samefile(file):
            fault = "that is the problem file itself"
        elif not output.is_file():
            fault = "that is a folder or a device, not a file"
        else:
            fault = None if os.access(output, os.W_OK) else "that file is read-only"
        if fault is None:
            tempfile.TemporaryFile(dir=output.resolve().parent).close()
            return
    except FileNotFoundError:
        fault = "its folder does not exist"
    except (OSError, RuntimeError) as error:  # the second is a loop of links
        fault = getattr(error, "strerror", None) or str(error)
    raise ProblemError(f"Cannot save to {output}: {fault}. Name another file with -o.")


def _best_solution(problem: "pinnate.Problem", settings: dict[str, Any], quiet: bool) -> "pinnate.Solution":
    try:
        return pinnate.solve(problem, progress=not quiet, **settings)
    except pinnate.NotConverged as short:
        return short.solution


def _save(solution: "pinnate.Solution", output: Path) -> None:
    try:
        solution.save(output)
    except OSError as error:
        raise ProblemError(f"Cannot save to {output}: {error.strerror or error}.") from None


def _report(solution: "pinnate.Solution", output: Path, as_json: bool) -> None:
    from pinnate.solver.observers import Validation

    true = Validation(solution.problem)(solution.field) if solution.problem.exact else {}
    if as_json:
        known = {name: getattr(solution, name) for name in ("error_estimate", "found", "found_error", "seconds")}
        report_json(solution.status, solution.message, **known, error=true, output=str(output))
        return
    show(f"{solution.status.capitalize()} after {solution.seconds:.1f} s. {solution.message}")
    errors = {"estimated": solution.error_estimate, "true": true}
    for name in {**solution.error_estimate, **true}:
        show(f"  {name}: " + ", ".join(f"{kind} error {own[name]:.1e}" for kind, own in errors.items() if name in own))
    show(f"Saved {output}" if solution.status == "converged" else f"Not converged. Saved the best result as {output}")


def report_json(status: str, message: str, **entries: Any) -> None:
    """The one object that `--json` prints. It has the same keys whatever the outcome."""
    empty = {"error_estimate": {}, "error": {}, "found": {}, "found_error": {}, "seconds": 0.0, "output": None}
    show(json.dumps(_strict({"status": status, "message": message, **empty, **entries}), allow_nan=False))


def _strict(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, dict):
        return {key: _strict(entry) for key, entry in value.items()}
    if isinstance(value, str):
        return value.replace("\x7f", r"\x7f")  # the one control character that `json` leaves for `show` to escape
    return None if isinstance(value, float) and not math.isfinite(value) else value
