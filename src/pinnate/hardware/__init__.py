"""Where the work runs: on the processor, on devices, and in how many processes."""

from pinnate.hardware.devices import HOST, Hardware, choose_hardware
from pinnate.hardware.processes import Group, current_group, is_writer, joined
from pinnate.hardware.sizes import Sizes

__all__ = [
    "HOST",
    "Group",
    "Hardware",
    "Sizes",
    "choose_hardware",
    "current_group",
    "is_writer",
    "joined",
]
