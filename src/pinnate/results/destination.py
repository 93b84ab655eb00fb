"""Whether a file can be written, found out before the work and not after it."""

import os
import tempfile
from pathlib import Path

from pinnate.errors import ProblemError


def require_writable(output: Path, problem_file: Path | None = None) -> None:
    try:
        if not output.exists():
            fault = None
        elif problem_file and output.samefile(problem_file):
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
