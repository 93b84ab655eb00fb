"""Which processes share a solve, and how they find each other."""

import ipaddress
import os
import socket
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from pinnate.errors import ProblemError

COORDINATOR, PROCESSES, PROCESS = "PINNATE_COORDINATOR", "PINNATE_PROCESSES", "PINNATE_PROCESS"
LOOPBACK = "127.0.0.1"
JOIN_SECONDS = 300
GREETING, ALL_HERE = "pinnate", "All are here."
GREETING_SECONDS = 5


@dataclass(frozen=True)
class Launch:
    host: str  # of the first process
    port: int
    count: int
    index: int

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"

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


def roll_call(launch: Launch) -> str:
    """Wait until all the processes are there. Returns this one's address on the interface that leads to the first.

    JAX would wait too, but cannot be interrupted meanwhile, and aborts the program if a process is missing.
    """
    try:
        host = socket.gethostbyname(launch.host)
        interface, answer = _answer(launch, host) if launch.index else (host, _call(launch, host))
    except OSError as error:
        raise ProblemError(f"{COORDINATOR}: cannot use {launch.address}: {error.strerror or error}.") from None
    if answer != ALL_HERE:
        raise ProblemError(answer)
    return interface


def _call(launch: Launch, host: str) -> str:
    """Hear who comes, and tell them all the outcome."""
    hidden = ""
    if ipaddress.ip_address(host).is_loopback and launch.host not in (host, "localhost"):  # as Debian names a machine
        hidden = f" On its own machine `{launch.host}` means {host}, which no other can reach: give its IP address."
        if os.environ.get("SLURM_STEP_NUM_NODES", "1") != "1":
            return f"{COORDINATOR}: cannot use {launch.address}.{hidden}"
    deadline, missing, answer = time.monotonic() + JOIN_SECONDS, set(range(1, launch.count)), ALL_HERE
    with ExitStack() as stack:
        callers = []
        with socket.create_server((host, launch.port), backlog=launch.count) as server:
            while missing and answer == ALL_HERE:
                server.settimeout(max(deadline - time.monotonic(), 1e-3))
                try:
                    caller = stack.enter_context(server.accept()[0])
                except TimeoutError:
                    absent = ", ".join(map(str, sorted(missing)))
                    answer = f"Process {absent} did not reach {launch.address} within {JOIN_SECONDS} s.{hidden}"
                    break
                match _line_from(caller, GREETING_SECONDS).split():
                    case [word, index, count] if word == GREETING and index.isdecimal():
                        callers.append(caller)
                        if count != str(launch.count):
                            answer = f"{PROCESSES} is {launch.count} for process 0, but {count} for process {index}."
                        elif int(index) not in missing:
                            answer = f"Two processes have {PROCESS} = {index}. Give each a number of its own."
                        missing.discard(int(index))
        for caller in callers:  # only now that the port is free for JAX
            with suppress(OSError):
                caller.sendall(f"{answer}\n".encode())
    return answer


def _answer(launch: Launch, host: str) -> tuple[str, str]:
    """Report to the first process, which may start later. Returns the address used, and what it says."""
    deadline = time.monotonic() + JOIN_SECONDS
    while True:
        try:
            first = socket.create_connection((host, launch.port), GREETING_SECONDS)
            break
        except OSError as error:
            if time.monotonic() > deadline:
                cause = error.strerror or error
                return "", f"Process 0 did not answer at {launch.address} within {JOIN_SECONDS} s: {cause}."
            time.sleep(0.1)
    with first:
        first.sendall(f"{GREETING} {launch.index} {launch.count}\n".encode())
        answer = _line_from(first, JOIN_SECONDS + GREETING_SECONDS)
        return first.getsockname()[0], answer or f"Process 0 at {launch.address} stopped before all had joined."


def _line_from(connection: socket.socket, seconds: float) -> str:
    """Empty if none comes."""
    connection.settimeout(seconds)
    with suppress(OSError), connection.makefile(encoding="utf-8", errors="replace") as lines:
        return lines.readline(10_000).strip()
    return ""
