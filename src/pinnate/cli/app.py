"""The commands, and how each way of ending becomes an exit status."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from pinnate.cli.check import check
from pinnate.cli.evaluate import evaluate
from pinnate.cli.example import example
from pinnate.cli.export import export
from pinnate.cli.flags import WithSolverFlags
from pinnate.cli.pictures import plot, report
from pinnate.cli.schema import schema
from pinnate.cli.solve import report_json, solve
from pinnate.cli.studies import WithLists, WithListsAndSolverFlags, compare, paper
from pinnate.cli.terminal import prepare_streams, show, tell
from pinnate.errors import ProblemError
from pinnate.streams import abandon

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)
app.command(cls=WithSolverFlags)(solve)
app.command()(check)
# An expression may start with a minus sign, as in `-h*u_x`.
_WITH_EXPRESSIONS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
app.command("eval", context_settings=_WITH_EXPRESSIONS)(evaluate)
app.command(context_settings=_WITH_EXPRESSIONS)(plot)
app.command()(report)
app.command(context_settings=_WITH_EXPRESSIONS)(export)
app.command(cls=WithListsAndSolverFlags)(compare)
app.command(cls=WithLists)(paper)
app.command()(example)
app.command()(schema)


@app.callback(invoke_without_command=True)
def _program(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Solve differential equations with physics-informed neural networks, with a true error estimate.

    Start with: pinnate example heat && pinnate solve heat.toml
    """
    if version:
        from importlib import metadata

        show(f"pinnate {metadata.version('pinnate')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        show(context.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the program. Returns 0 for success, 1 for work that fell short, and 2 for bad input."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    prepare_streams()
    try:
        status = app(arguments, prog_name="pinnate", standalone_mode=False)
    except ProblemError as error:
        message = str(error)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        message = f"{error.format_message()}\nSee `{context.command_path if context else 'pinnate'} --help`."
    except MemoryError:
        message = "There is not enough memory. Use fewer points or a smaller network."
    except OSError as error:
        message = f"{error.filename or 'Cannot write the output'}: {error.strerror or error}."
        if error.filename is None:
            abandon(sys.stdout)
    else:
        return 1 if status else 0  # Typer turns Ctrl-C into 130
    tell(f"error: {message}")
    if "--json" in arguments:
        report_json("invalid", message)
    return 2
