"""A problem as a saved solution holds it."""

from collections.abc import Mapping
from typing import Any

from pinnate.errors import ProblemError
from pinnate.language.callables import PythonFunction
from pinnate.problem.entries import TableEntry
from pinnate.problem.files import Files
from pinnate.problem.keys import Entry, Keys
from pinnate.problem.zones import Partition


def recorded(keys: Keys, partition: Partition, files: Files) -> dict[str, Any]:
    """The keys of a problem file, with `functions` for those in Python, and `files` for what was read."""
    functions = {name: _signature(own) for name, own in keys.define.items() if isinstance(own, PythonFunction)}
    for region, table in keys.regions.items():
        functions |= {f"{region}.{name}": _signature(f) for name, f in table.items() if isinstance(f, PythonFunction)}
    coordinates = partition.domain.coordinates
    zones = {"count": len(partition), "partings": partition.partings, "seams": partition.seams}
    optional = {
        "zones": zones if len(partition) > 1 else {},
        "shape": keys.shape,
        "parameters": {c.name: [c.low, c.high] for c in coordinates if c.is_parameter},
        "regions": {name: _plain(table) for name, table in keys.regions.items()},
        "find": {name: dict(entry) for name, entry in keys.find.items()},
        "data": [entry.saved for entry in keys.data],
        "functions": functions,
        "files": dict(files.kept),
    }
    return {
        "title": keys.title,
        **{key: list(getattr(keys, key)) for key in ("unknowns", "complex", "equations", "periodic")},
        "domain": {c.name: [c.low, c.high] for c in coordinates if not c.is_parameter},
        "define": _plain(keys.define),
        "guess": dict(keys.guess),
        "exact": dict(keys.exact),
        "solver": keys.solver.model_dump(exclude_unset=True),
        **{key: value for key, value in optional.items() if value},
    }


def restored(saved: Mapping[str, Any]) -> tuple[dict[str, Any], Files, dict[str, Any]]:
    """The keys, the files, and the zones, which are empty if the domain is in one piece."""
    try:
        keys = dict(saved)
        keys["define"] = dict(keys.get("define", {}))
        keys["regions"] = {name: dict(table) for name, table in keys.get("regions", {}).items()}
        for path, signature in keys.pop("functions", {}).items():
            region, _, name = path.rpartition(".")
            (keys["regions"][region] if region else keys["define"])[name] = _function(name, **signature)
        return keys, Files(kept=dict(keys.pop("files", {})), sealed=True), dict(keys.pop("zones", {}))
    except (TypeError, ValueError, AttributeError, KeyError):
        raise ProblemError("This is not a saved problem, or it is damaged.") from None


def _plain(table: Mapping[str, Entry]) -> dict[str, Any]:
    kept = {name: own for name, own in table.items() if not isinstance(own, PythonFunction)}
    return {name: own.saved if isinstance(own, TableEntry) else own for name, own in kept.items()}


def _signature(function: PythonFunction) -> dict[str, Any]:
    shape, is_complex = function.result
    return {
        "parameters": list(function.parameters),
        "shape": list(shape),
        "is_complex": bool(is_complex),
        "constants": function.constants,
    }


def _function(
    name: str, parameters: list[str], shape: list[int], is_complex: bool, constants: list[float] | None
) -> PythonFunction:
    return PythonFunction(name, tuple(parameters), None, (tuple(shape), is_complex), constants)
