"""`pinnate solve`."""

import json
import math
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import pinnate
from pinnate.cli.flags import solver_flags
from pinnate.cli.terminal import show, tell
from pinnate.errors import ProblemError, ProcessLost


def solve(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The problem, in TOML.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to save the solution. Default: FILE ending in .pinn.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the outcome as one JSON object.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the output, or from its checkpoint.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
) -> int:
    """Solve a problem file and save the solution.

    Every key of [solver] is a flag, which overrides the file. Write a table as --tol u=1e-6,p=1e-3 and a list as
    --optimizer adam,lbfgs. The best result is saved even if it falls short of the tolerance, and after Ctrl-C.
    A long solve keeps a checkpoint beside the output, from which --resume goes on after a kill.
    """
    try:
        with _stop_signals(_interrupt):
            from pinnate.hardware import is_writer
            from pinnate.results.destination import require_writable

            problem = pinnate.Problem.from_file(file)
            output = output or file.with_suffix(".pinn")
            checkpoint = Path(f"{output}.checkpoint")
            earlier = next((path for path in (checkpoint, output) if path.exists()), None) if resume else None
            if is_writer():
                require_writable(output, file)
                if resume and earlier is None:
                    tell(f"note: there is no {output} and no checkpoint to go on from, so this is a new solve.")
            options = {"progress": not quiet, "checkpoint": checkpoint, "resume": earlier}
            solution = _best_solution(problem, **options, **solver_flags(context))
            with _stop_signals(signal.SIG_IGN):
                if is_writer():
                    _report(solution, _keep(solution, output, checkpoint, earlier is not None), output, as_json)
    except (KeyboardInterrupt, ProcessLost) as reason:
        message = str(reason) or "Interrupted before there was a result to save."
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


def _best_solution(problem: "pinnate.Problem", **options: Any) -> "pinnate.Solution":
    try:
        return pinnate.solve(problem, **options)
    except pinnate.NotConverged as short:
        return short.solution


def _keep(solution: "pinnate.Solution", output: Path, checkpoint: Path, resumed: bool) -> Path:
    """Save it, and return where. A better solution of the same problem stays, and this one becomes the checkpoint."""
    from pinnate.results.storage import remove_drafts
    from pinnate.solver.resumption import change_from

    target = output
    if solution.status != "converged" and output.exists():
        with suppress(ProblemError):
            there = pinnate.load(output)
            # A solve that went on to a tighter tolerance may fall short of that, and yet be the more accurate.
            if not change_from(there.problem, solution.problem) and there.is_better_than(
                solution, by_status=not resumed
            ):
                target = checkpoint
    try:
        solution.save(target)
    except OSError as error:
        kept = f" The checkpoint {checkpoint} is still there, for --resume." if checkpoint.exists() else ""
        raise ProblemError(f"Cannot save to {target}: {error.strerror or error}.{kept}") from None
    if target == output:
        checkpoint.unlink(missing_ok=True)
    for path in (output, checkpoint):
        remove_drafts(path)
    return target


def _report(solution: "pinnate.Solution", saved: Path, output: Path, as_json: bool) -> None:
    from pinnate.solver.observers import Validation

    true = Validation(solution.problem)(solution.field) if solution.problem.exact else {}
    if as_json:
        known = {name: getattr(solution, name) for name in ("error_estimate", "found", "found_error", "seconds")}
        report_json(solution.status, solution.message, **known, error=true, output=str(saved))
        return
    show(f"{solution.status.capitalize()} after {solution.seconds:.1f} s. {solution.message}")
    errors = {"estimated": solution.error_estimate, "true": true}
    for name in {**solution.error_estimate, **true}:
        show(f"  {name}: " + ", ".join(f"{kind} error {own[name]:.1e}" for kind, own in errors.items() if name in own))
    for name, value in solution.found.items():
        show(f"  {name} = {value:.8g} ± {solution.found_error[name]:.2g}")
    if saved != output:
        show(f"Not converged. {output} holds a better solution, and is left as it is. Saved this one as {saved}")
        return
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
