"""Two devices, and two real processes on loopback, against one."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.hardware.steps import all_steps

ROOT = Path(__file__).parents[2]
DECAY = 'unknowns = ["u"]\nequations = ["u_x = -u", "u = 1 on x = 0"]\ndomain = {x = [0, 1]}'
SOLVE = """
import json, os, signal, sys
import pinnate
from pinnate.hardware import is_writer

class Fate(pinnate.Observer):
    def on_step(self, step):
        if step.number == 3 and os.environ["PINNATE_PROCESS"] == sys.argv[1]:
            os.kill(os.getpid(), int(sys.argv[2]))

def listening():
    own = {os.path.realpath(f"/proc/self/fd/{fd}").rpartition("[")[2][:-1] for fd in os.listdir("/proc/self/fd")}
    rows = [line.split() for kind in ("tcp", "tcp6") for line in open(f"/proc/self/net/{kind}")]
    return [row[1].partition(":")[0] for row in rows if row[3] == "0A" and row[9] in own]

problem = pinnate.Problem(unknowns=["u"], equations=["u_x = -u^2", "u = 1 on x = 0"], domain={"x": [0, 1]})
try:
    solution = pinnate.solve(problem, observers=[Fate()], tol=1e-7)
except pinnate.NotConverged as short:
    solution = short.solution
value, sockets = float(solution.evaluate("u", x=1.0)), listening() if sys.platform == "linux" else []
print(json.dumps([solution.status, solution.message, value, is_writer(), sockets]))
"""
ALL_SHARED = "import pinnate.hardware.processes as p; p.SHARED_ABOVE = 0" + SOLVE


def run_together(*commands, heard=None, **environment):
    """One process for each command. Returns what each has printed, or only the first `heard` of them."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        shared = {"PINNATE_COORDINATOR": str(free.getsockname()[1]), "PINNATE_PROCESSES": str(len(commands))}
    processes = [
        subprocess.Popen(
            [sys.executable, *command],
            env=os.environ | shared | environment | {"PINNATE_PROCESS": str(index), "JAX_PLATFORMS": "cpu"},
            stdout=subprocess.PIPE,
            text=True,
            cwd=ROOT,
        )
        for index, command in enumerate(commands)
    ]
    try:
        return [process.communicate(timeout=200)[0] for process in processes[:heard]]
    finally:
        for process in processes:
            process.kill()


@pytest.mark.parametrize(("processes", "devices"), [(1, 2), (2, 1)])
def test_shards_take_the_same_steps_as_one(tmp_path, processes, devices):
    paths = [tmp_path / f"{index}.npz" for index in range(processes)]
    run_together(*(["-m", "tests.hardware.steps", path] for path in paths), JAX_NUM_CPU_DEVICES=str(devices))
    first, *others = map(np.load, paths)
    assert first["devices"] == devices
    for kind, expected in all_steps().items():
        np.testing.assert_allclose(first[kind], expected, atol=1e-10)
        assert all(np.array_equal(other[kind], first[kind]) for other in others)


@pytest.mark.parametrize("script", [SOLVE, ALL_SHARED], ids=["small", "shared"])
def test_two_processes_solve_together_on_loopback_and_one_is_the_writer(script):
    first, second = map(json.loads, run_together(*[["-c", script, "none"]] * 2))
    assert first[:3] == second[:3]
    assert (first[0], first[2]) == ("converged", pytest.approx(0.5, abs=1e-7))
    assert (first[3], second[3]) == (True, False)
    assert all(address.endswith("0100007F") for address in first[4] + second[4])


@pytest.mark.parametrize(("victim", "script"), [(0, SOLVE), (1, ALL_SHARED)], ids=["first", "second"])
def test_when_one_process_dies_the_other_stops_and_says_so(victim, script):
    outputs = run_together(*[["-c", script, str(victim), str(int(signal.SIGKILL))]] * 2)
    status, message, *_ = json.loads(outputs[1 - victim])
    assert (outputs[victim], status) == ("", "interrupted")
    assert "lost one of the other processes" in message


def test_a_process_that_falls_silent_is_given_up():
    """A stopped process leaves its connections open, as a machine does that loses its power."""
    stop = "import pinnate.hardware.exchange as e; e.SILENT_SECONDS = 8" + SOLVE
    (output,) = run_together(*[["-c", stop, "1", str(int(signal.SIGSTOP))]] * 2, heard=1)
    status, message, *_ = json.loads(output)
    assert status == "interrupted"
    assert "lost one of the other processes" in message


def test_the_command_reports_a_process_that_is_lost_before_the_first_step(tmp_path):
    (path := tmp_path / "decay.toml").write_text(DECAY)
    leave = "import os, pinnate.hardware as h\nwith h.joined(): os._exit(0)"
    output, _ = run_together(["-m", "pinnate", "solve", path, "--json"], ["-c", leave])
    assert json.loads(output)["status"] == "interrupted"
    assert "lost one of the other processes" in json.loads(output)["message"]


def test_a_signal_to_one_process_stops_both():
    first, second = map(json.loads, run_together(*[["-c", SOLVE, "1", str(int(signal.SIGTERM))]] * 2))
    assert first[:3] == second[:3]
    assert first[1].startswith("Interrupted")


@pytest.mark.parametrize("optimizer", ["gauss-newton", "adam"])
def test_the_time_limit_holds_where_the_work_is_too_small_to_share(optimizer):
    script = SOLVE.replace("tol=1e-7", f"tol=1e-7, time_limit=0.01, optimizer={optimizer!r}")
    first, second = map(json.loads, run_together(*[["-c", script, "none"]] * 2))
    assert first[:3] == second[:3]
    assert "time limit" in first[1]


def test_processes_with_different_seeds_notice():
    outputs = run_together(*(["-c", SOLVE.replace("tol=1e-7", f"seed={seed}"), "none"] for seed in (0, 1)))
    assert all("no longer compute the same" in json.loads(output)[1] for output in outputs)
