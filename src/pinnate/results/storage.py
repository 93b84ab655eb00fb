"""The `.pinn` format: a zip of one JSON record and `.npy` arrays. docs/solutions.md describes it."""

import dataclasses
import glob
import json
import os
import secrets
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from pinnate.errors import ProblemError
from pinnate.fields import (
    Cavity,
    Constants,
    LocalField,
    Logarithm,
    LogModes,
    Modes,
    NetworkField,
    Poles,
    SpectralField,
    Stairs,
    Sum,
    TangentField,
    Wedge,
    Windows,
)
from pinnate.networks import NETWORKS, Block, Corner, Decay, Front, Inputs, Network, Onset, Ramp, Rim, Root, Soak, Spot

FORMAT_VERSION = 3
RECORD = "solution.json"
# RuntimeError is how `zipfile` reports a member that seems encrypted, or compressed in a way that it does not know.
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError
# These names, and those of each class's fields, are part of the format.
KINDS: dict[str, Any] = {
    "sum": Sum,
    "network-field": NetworkField,
    "network": Network,
    "inputs": Inputs,
    "tangent-field": TangentField,
    "spectral-field": SpectralField,
    "modes": Modes,
    "windows": Windows,
    "constants": Constants,
    "local-field": LocalField,
    "wedge": Wedge,
    "cavity": Cavity,
    "poles": Poles,
    "stairs": Stairs,
    "logarithm": Logarithm,
    "log-modes": LogModes,
    "onset": Onset,
    "block": Block,
    "corner": Corner,
    "decay": Decay,
    "front": Front,
    "ramp": Ramp,
    "rim": Rim,
    "root": Root,
    "soak": Soak,
    "spot": Spot,
}


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` only once it is whole and on the disk."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}.partial")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:  # name the user's file, and not the draft
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Those that a killed process has left of this file."""
    for draft in path.resolve().parent.glob(f".{glob.escape(path.resolve().name[:40])}.{'[0-9a-f]' * 12}.partial"):
        draft.unlink(missing_ok=True)


def write(path: str | os.PathLike[str], record: dict[str, Any], parts: dict[str, Any]) -> None:
    """The `parts` are fields, arrays, and tuples and tables of these."""
    kinds = {kind: name for name, kind in KINDS.items()}
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:

        def encode(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                name = f"arrays/{len(archive.filelist)}.npy"
                with archive.open(name, "w", force_zip64=True) as member:
                    np.save(member, value, allow_pickle=False)
                return {"array": name}
            if type(value) in kinds:
                entries = {entry.name: encode(getattr(value, entry.name)) for entry in dataclasses.fields(value)}
                return {"kind": kinds[type(value)], **entries}
            if isinstance(value, dict):
                return {"table": {key: encode(item) for key, item in value.items()}}
            if isinstance(value, np.generic):
                return value.item()
            return [encode(item) for item in value] if isinstance(value, tuple) else value

        # The record holds arrays too: the problem's tables and meshes.
        text = json.dumps(
            {"format": FORMAT_VERSION, **record, **{name: encode(part) for name, part in parts.items()}},
            default=encode,
        )
        archive.writestr(RECORD, text)


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """The record and the parts. Whatever shows them to be damaged, here or in the block, is a `ProblemError`."""
    try:
        with zipfile.ZipFile(path) as archive:
            record = json.loads(archive.read(RECORD))
            if record["format"] > FORMAT_VERSION:
                raise ProblemError(
                    f"{path} has format {record['format']}, and this pinnate reads up to {FORMAT_VERSION}. "
                    "Upgrade pinnate."
                )
            record["problem"] = _with_arrays(archive, record["problem"])
            yield (
                record,
                {name: _decode(archive, record[name]) for name in ("field", "correction", "state") if name in record},
            )
    except ProblemError:
        raise
    except OSError as error:
        raise ProblemError(f"Cannot read {path}: {error.strerror or error}.") from None
    except _DAMAGE as error:
        raise ProblemError(
            f"{path} is not a pinnate solution, or is damaged ({error}). `pinnate solve` writes one, ending in .pinn."
        ) from None


def _with_arrays(archive: zipfile.ZipFile, value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if value.keys() == {"array"} and value["array"] in archive.NameToInfo:
        return _decode(archive, value)
    return {key: _with_arrays(archive, item) for key, item in value.items()}


def _decode(archive: zipfile.ZipFile, value: Any) -> Any:
    if isinstance(value, list):
        return tuple(_decode(archive, item) for item in value)
    if not isinstance(value, dict):
        return value
    if "table" in value:
        return {key: _decode(archive, item) for key, item in value["table"].items()}
    if "array" in value:
        with archive.open(value["array"]) as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    if value["kind"] == "network" and value["name"] not in NETWORKS:
        raise ProblemError(
            f"This solution uses the network {value['name']!r}. Call `pinnate.add_network` for it first."
        )
    return KINDS[value["kind"]](**{name: _decode(archive, item) for name, item in value.items() if name != "kind"})
