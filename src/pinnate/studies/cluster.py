"""Cells on a Ray cluster. They are trained by the same function as here, and stored by the program that sent them."""

import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pinnate.errors import ProblemError
from pinnate.networks import ACTIVATIONS, NETWORKS
from pinnate.optimizers import OPTIMIZERS
from pinnate.solver import Plan
from pinnate.streams import tell
from pinnate.studies.cell import Cell

RETRIES = 2  # of a cell whose worker is lost
REACH_SECONDS = 10
_REGISTRIES: tuple[dict[str, Any], ...] = NETWORKS, ACTIVATIONS, OPTIMIZERS


def train_on(address: str, train: Callable[[Plan], Cell], plans: Mapping[int, Plan]) -> Iterator[tuple[int, Cell]]:
    """Each plan's key and cell, as they finish."""
    with _connected(address) as ray:
        if any(plan.device == "gpu" for plan in plans.values()) and not ray.cluster_resources().get("GPU"):
            tell('The Ray cluster has no GPU, so the cells wait for one. To do without, use device "cpu".')
        task, shared = ray.remote(max_retries=RETRIES)(_train), ray.put((train, _REGISTRIES))
        pending = {
            task.options(num_gpus=int(plan.device == "gpu")).remote(shared, plan): key for key, plan in plans.items()
        }
        try:
            while pending:
                (done,), _ = ray.wait(list(pending))
                key = pending.pop(done)
                try:
                    cell = ray.get(done)
                except ray.exceptions.RayError as error:
                    cause = getattr(error, "cause", None) or "its worker was lost each time"
                    cell = Cell(plans[key], "failed", f"{type(error).__name__}: {cause}")
                yield key, cell
        finally:
            for unfinished in pending:
                ray.cancel(unfinished, force=True)


def _train(shared: tuple[Callable[[Plan], Cell], tuple[dict[str, Any], ...]], plan: Plan) -> Cell:
    train, registries = shared
    for own, sent in zip(_REGISTRIES, registries, strict=True):  # with the rules and optimisers that the user has added
        own.update(sent)
    return train(plan)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Only ever to a cluster that is running: one that Ray starts by itself listens on every interface."""
    try:
        import ray
    except ImportError:
        raise ProblemError("Running cells on a cluster needs Ray. Install `pinnate[ray]`.") from None
    if ray.is_initialized():
        yield ray
        return
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if address != "auto" and not (host and port.isdecimal() and int(port) < 2**16):
        raise ProblemError(f"A Ray cluster's address is host:port, ray://host:port or auto, and not {address!r}.")
    try:
        if address != "auto":  # Ray would go on trying for many minutes
            socket.create_connection((host.strip("[]"), int(port)), REACH_SECONDS).close()
        ray.init(address, logging_level="error", log_to_driver=False)
    except (OSError, UnicodeError) as error:
        raise ProblemError(f"No Ray cluster answers at {address}: {error}. Start one with `ray start`.") from None
    try:
        yield ray
    finally:
        ray.shutdown()
