"""How processes add up their arrays, through `jax.distributed`."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from pinnate.arrays import start_jax
from pinnate.errors import ProblemError, ProcessLost
from pinnate.hardware.launch import JOIN_SECONDS, Launch, roll_call

SILENT_SECONDS = 600  # a process that says nothing for so long is on a machine that has gone
AXIS = "process"
PIECE = 1 << 22  # the most numbers in one exchange


def connect(launch: Launch) -> Callable[[np.ndarray], np.ndarray]:
    """Wait for the other processes. Returns the function that sums an array over all of them."""
    import jax
    from jax.sharding import Mesh, NamedSharding, PartitionSpec

    _initialise(launch)
    start_jax()
    firsts = {device.process_index: device for device in reversed(jax.devices("cpu"))}
    mesh = Mesh(np.array([firsts[index] for index in range(launch.count)]), AXIS)
    apart, whole = PartitionSpec(AXIS), PartitionSpec()
    summed = jax.jit(jax.shard_map(lambda own: jax.lax.psum(own, AXIS), mesh=mesh, in_specs=apart, out_specs=whole))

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
    interface = roll_call(launch)
    # XLA reads this one only from the environment, and takes the last that it finds.
    os.environ["XLA_FLAGS"] = f"--xla_cpu_collective_timeout_seconds={SILENT_SECONDS} {os.environ.get('XLA_FLAGS', '')}"
    address = f"{launch.host if launch.index else interface}:{launch.port}"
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
