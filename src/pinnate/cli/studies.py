"""`pinnate compare` and `pinnate paper`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

import pinnate
from pinnate.cli.flags import WithSolverFlags, solver_flags
from pinnate.cli.terminal import show, tell
from pinnate.errors import ProblemError

if TYPE_CHECKING:
    from pinnate.studies import Cell, Table

_LISTS = "--networks", "--depths", "--seeds", "--skips"

Depths = Annotated[list[int] | None, typer.Option(metavar="N...", help="The numbers of hidden layers.")]
Skips = Annotated[list[int] | None, typer.Option(metavar="N...", help="The values of skip_every.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Train the cells on this Ray cluster.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")]


class WithLists(TyperCommand):
    """A command whose lists may be written `--depths 5 10` or `--depths 5,10`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, list(_repeated(args)))


class WithListsAndSolverFlags(WithLists, WithSolverFlags):
    pass


def _repeated(words: Iterable[str]) -> Iterator[str]:
    """Put a list's flag before each of its values, which is the one form that the parser knows."""
    flag, count = "", 0
    for word in [*words, None]:
        if flag and word is not None and not word.startswith("-") and not word.endswith(".toml"):
            values = word
        else:
            if flag and not count:
                raise ProblemError(f"{flag} needs at least one value.")
            if word is None:
                return
            flag, _, values = word.partition("=")
            if flag not in _LISTS:
                flag = ""
                yield word
                continue
            count = 0
        for value in values.replace(",", " ").split():
            count += 1
            yield from (flag, value)


def compare(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The problem, in TOML.")],
    networks: Annotated[
        list[str] | None, typer.Option(metavar="NAME...", help="Default: plain simple-highway sqr-resnet.")
    ] = None,
    depths: Depths = None,
    seeds: Annotated[
        list[int] | None, typer.Option(metavar="N...", help="How many seeds, or a list of them. Default: 3.")
    ] = None,
    skips: Skips = None,
    protocol: Annotated[
        bool, typer.Option("--paper", help="Train as the paper does: L-BFGS, float32, width 50, no scaling.")
    ] = False,
    reference: Annotated[
        Path | None, typer.Option(metavar="SOLUTION", help="Measure against this .pinn file, and not [exact].")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="The folder to fill. Default: FILE-compare.")
    ] = None,
    ray: Ray = None,
    quiet: Quiet = False,
) -> int:
    """Compare networks and depths on a problem.

    Each cell trains for a fixed number of --steps, and is measured as it is, so --tol and --correct do not apply, and
    there is no --time-limit unless you give one. Cells are stored as they finish, so the same command goes on where it
    stopped. The default depths are 2, 4 and 8.
    """
    with _resumable():
        problem, keys = pinnate.Problem.from_file(file), dict(solver_flags(context))
        from pinnate import studies

        if seeds:
            keys["seeds"] = seeds[0] if len(seeds) == 1 and seeds[0] > 0 else seeds
        output = output or Path(f"{file.stem}-compare")
        found = studies.compare(
            problem,
            networks=networks,
            depths=depths,
            skips=skips,
            paper=protocol,
            reference=reference,
            directory=output,
            listener=None if quiet else tell,
            ray=ray,
            **keys,
        )
    return _report([found.accuracy], found.cells, output)


def paper(
    examples: Annotated[
        list[int] | None, typer.Argument(metavar="[1-5]...", help="The examples to run. Default: all.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to fill.")] = Path("paper"),
    quick: Annotated[bool, typer.Option("--quick", help="A few short cells of each example: minutes.")] = False,
    depths: Depths = None,
    steps: Annotated[int | None, typer.Option(min=1, metavar="N", help="Train for N steps, and not 5,000.")] = None,
    skips: Skips = None,
    train: Annotated[bool, typer.Option(help="Without training, report the cells that DIR holds.")] = True,
    device: Annotated[str, typer.Option(metavar="auto|cpu|gpu", help="Where to train.")] = "auto",
    ray: Ray = None,
    quiet: Quiet = False,
) -> int:
    """Reproduce the paper's tables and figures.

    The whole takes hours. Cells are stored as they finish, so the same command goes on where it stopped.
    """
    with _resumable():
        from pinnate import studies

        listener = None if quiet else tell
        found = studies.paper(
            examples or (),
            output,
            quick=quick,
            depths=depths,
            steps=steps,
            skips=skips,
            train=train,
            listener=listener,
            device=device,
            ray=ray,
        )
    return _report(found.tables.values(), found.cells, output)


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        tell("Interrupted. The finished cells are stored, and the same command goes on from there.")
        raise typer.Exit(1) from None


def _report(tables: Iterable["Table"], cells: Sequence["Cell"], output: Path) -> int:
    """A network that does not train is a result. Only a cell that could not be run is a failure."""
    for table in tables:
        show(table.text() + "\n")
    show(f"Wrote {output / 'report.md'}, with the tables as CSV and the figures beside it.")
    failed = sum(cell.status == "failed" for cell in cells)
    if failed:
        tell(f"{failed} of {len(cells)} cells could not be run.")
    return int(failed > 0)
