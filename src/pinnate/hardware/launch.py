"""How processes find each other, through `jax.distributed`, and add up their arrays."""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from pinnate.errors import ProblemError

COORDINATOR, PROCESSES, PROCESS = "PINNATE_COORDINATOR", "PINNATE_PROCESSES", "PINNATE_PROCESS"
LOOPBACK = "127.0.0.1"
JOIN_SECONDS = 300
SILENT_SECONDS = 600  # a process that says nothing for so long is on a machine that has gone
PIECE = 1 << 22  # the most numbers in one exchange


class ProcessLost(RuntimeError):
    """The processes of a solve cannot go on together."""


@dataclass(frozen=True)
class Launch:
    host: str  # of the first process
    port: int
    count: int
    index: int

    @staticmethod
    def from_environment() -> "Launch | None":
        """None unless a coordinator is named. Slurm's own variables stand in for the count and the index."""
        if not (address := os.environ.get(COORDINATOR)):
            return None
        host, _, port = address.rpartition(":")
        if not (port.isdecimal() and 0 < int(port) < 2**16):
            raise ProblemError(f"{COORDINATOR} must be a port, or host:port for several machines, and not {address!r}.")
        count, index = _number(PROCESSES, "SLURM_NTASKS"), _number(PROCESS, "SLURM_PROCID")
        if index >= count:
            raise ProblemError(f"{PROCESS} counts from 0, so it must be below {PROCESSES} = {count}, and not {index}.")
        return Launch(host or LOOPBACK, int(port), count, index) if count > 1 else None


def _number(name: str, slurm: str) -> int:
    if not (text := os.environ.get(name) or os.environ.get(slurm, "")).isdecimal():
        raise ProblemError(f"With {COORDINATOR}, set {name} to a whole number, or start the processes with `srun`.")
    return int(text)


def connect(launch: Launch) -> Callable[[np.ndarray], np.ndarray]:
    """Wait for the other processes. Returns the function that sums an array over all of them."""
    import jax
    from jax.sharding import Mesh, NamedSharding, PartitionSpec

    _initialise(launch)
    firsts = {device.process_index: device for device in reversed(jax.devices("cpu"))}
    mesh = Mesh(np.array([firsts[index] for index in range(launch.count)]), "process")
    apart, whole = PartitionSpec("process"), PartitionSpec()
    summed = jax.jit(
        jax.shard_map(lambda own: jax.lax.psum(own, "process"), mesh=mesh, in_specs=apart, out_specs=whole),
        compiler_options={"xla_cpu_collective_timeout_seconds": SILENT_SECONDS},
    )

    def add_up(array: np.ndarray) -> np.ndarray:
        flat, total = array.ravel(), np.empty(array.size, array.dtype)
        for start in range(0, len(flat), PIECE):
            piece = flat[start : start + PIECE]
            length = 1 << (len(piece) - 1).bit_length()  # so that few kernels are compiled
            try:
                with jax.enable_x64(True):
                    own = jax.device_put(np.pad(piece, (0, length - len(piece))), firsts[launch.index])
                    shared = jax.make_array_from_single_device_arrays(
                        (length * launch.count,), NamedSharding(mesh, apart), [own]
                    )
                    total[start : start + PIECE] = np.asarray(summed(shared).addressable_data(0))[: len(piece)]
            except (jax.errors.JaxRuntimeError, ValueError) as error:
                raise ProcessLost(
                    f"Process {launch.index} has lost one of the other processes of this solve, and has stopped. "
                    "Start them all again with --resume."
                ) from error
        return total.reshape(array.shape)

    with _output_dropped():
        add_up(np.zeros(1))
    # The processes are now connected to each other. While the coordinator stays, it answers any death by aborting the
    # rest, which could then neither save nor say why.
    jax.distributed.shutdown()
    return add_up


def _initialise(launch: Launch) -> None:
    """Listen only on the interface that leads to the coordinator. JAX by itself would listen on all."""
    import jax
    from jax._src.distributed import global_state
    from jax._src.xla_bridge import backends_are_initialized, make_cpu_client
    from jax.extend.backend import register_backend_factory
    from jaxlib._jax import make_gloo_tcp_collectives  # type: ignore[import-not-found]

    if backends_are_initialized():
        raise ProblemError(
            "JAX was used before the processes joined. Put the whole script under `with pinnate.hardware.joined():`."
        )
    address = f"{launch.host}:{launch.port}"
    try:
        with socket.socket(type=socket.SOCK_DGRAM) as route:  # this sends nothing
            route.connect((launch.host, launch.port))
            interface = route.getsockname()[0]
        if launch.index == 0:  # JAX crashes on an address that it cannot take
            socket.create_server((launch.host, launch.port)).close()
    except OSError as error:
        raise ProblemError(f"{COORDINATOR}: cannot use {address}: {error.strerror or error}.") from None
    jax.config.update("jax_enable_preemption_service", False)  # it would swallow SIGTERM
    jax.distributed.initialize(
        address,
        launch.count,
        launch.index,
        cluster_detection_method="deactivate",
        initialization_timeout=JOIN_SECONDS,
        coordinator_bind_address=address,
    )

    def client() -> Any:
        assert global_state.client is not None
        return make_cpu_client(make_gloo_tcp_collectives(global_state.client, interface))

    register_backend_factory("cpu", client, priority=0, fail_quietly=False)


@contextmanager
def _output_dropped() -> Iterator[None]:
    """Gloo greets on standard output, where `--json` allows one object and no more."""
    kept = os.dup(1)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
