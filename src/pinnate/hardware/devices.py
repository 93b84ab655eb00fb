"""The processor or the GPUs, and how much memory they have."""

import math
import os
import pkgutil
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pinnate.arrays import start_jax
from pinnate.errors import ProblemError
from pinnate.hardware.sizes import GPU_SIZES, HOST_SIZES, Sizes

PLATFORM = "PINNATE_JAX_PLATFORM"  # the JAX platform that stands for `gpu`; "cpu" runs the device path without one
GPU_ABOVE = 1.5e11  # flops; starting a GPU and compiling for it takes about as long as the processor takes for these
MOST_HOST_NUMBERS = 600_000_000
HOST_SHARE, DEVICE_SHARE = 0.6, 0.3  # of the memory. XLA's operations copy what LAPACK's overwrite.


@dataclass(frozen=True)
class Hardware:
    """JAX's devices, which share the chunks of points and do the dense algebra. With none, BLAS does that."""

    devices: tuple[Any, ...] = ()

    @property
    def sizes(self) -> Sizes:
        sizes, most = GPU_SIZES if self.devices else HOST_SIZES, math.isqrt(self.room // 2)
        return replace(sizes, most_weights=min(sizes.most_weights, most), most_basis=min(sizes.most_basis, most))

    @property
    def room(self) -> int:
        """How many float64 numbers a step's matrices may hold."""
        if self.devices and (stats := self.devices[0].memory_stats()):
            return int(DEVICE_SHARE * stats["bytes_limit"]) // 8
        return int(min(MOST_HOST_NUMBERS, HOST_SHARE * host_memory() / 8))


HOST = Hardware()


def choose_hardware(device: str, work: float) -> Hardware:
    """For `device` = auto, cpu or gpu, and a job of so many flops. JAX is imported only if a GPU could be used."""
    if device == "cpu" or (device == "auto" and (work < GPU_ABOVE or not _has_plugin())):
        return HOST
    devices = _devices(os.environ.get(PLATFORM, "gpu"))
    if device == "gpu" and not devices:
        remedy = "Check the driver with `nvidia-smi`" if _has_plugin() else "Install `pinnate[cuda]`"
        failure = "".join(f" ({cause})" for cause in start_jax())
        raise ProblemError(f'[solver] device = "gpu": JAX sees no GPU{failure}. {remedy}, or use device = "cpu".')
    return Hardware(devices)


def _has_plugin() -> bool:
    """JAX's back ends for GPUs install themselves in this namespace."""
    spec = find_spec("jax_plugins")
    return PLATFORM in os.environ or bool(spec and any(pkgutil.iter_modules(spec.submodule_search_locations)))


@cache
def _devices(platform: str) -> tuple[Any, ...]:
    import jax

    start_jax()
    try:
        return tuple(jax.local_devices(backend=platform))
    except RuntimeError:
        return ()


@cache
def host_memory() -> float:
    """In bytes: the machine's, or its container's if that is less."""
    sizes = [float("inf")]
    with suppress(AttributeError, ValueError, OSError):  # Windows does not say
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(ValueError, OSError):  # there is no such file, or it says `max`
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(sizes)
