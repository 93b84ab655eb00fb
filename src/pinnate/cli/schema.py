"""`pinnate schema`."""

import json

from pinnate.cli.terminal import show


def schema() -> None:
    """Print the JSON Schema of problem files, for an editor."""
    from pinnate.problem.schema import problem_schema

    show(json.dumps(problem_schema(), indent=2))
