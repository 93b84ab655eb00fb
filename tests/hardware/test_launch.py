"""How processes find each other, with threads on loopback for processes."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from pinnate import ProblemError
from pinnate.hardware import is_writer, joined, launch


@pytest.fixture
def port(monkeypatch):
    monkeypatch.setattr(launch, "JOIN_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def outcomes(port, *members, host="127.0.0.1"):
    """What the roll call tells each member, which is an index and a count."""

    def attend(member):
        try:
            return launch.roll_call(launch.Launch(host, port, member[1], member[0]))
        except ProblemError as error:
            return str(error)

    with ThreadPoolExecutor(len(members)) as pool:
        return list(pool.map(attend, members))


def test_all_go_on_once_all_are_there_and_the_port_is_free_again(port, monkeypatch):
    monkeypatch.setattr(launch, "JOIN_SECONDS", 60)
    assert outcomes(port, (2, 3), (1, 3), (0, 3)) == ["127.0.0.1"] * 3
    socket.create_server(("127.0.0.1", port)).close()


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ([(0, 4), (2, 4)], "Process 1, 3 did not reach"),
        ([(1, 2)], "Process 0 did not answer"),
        ([(0, 2), (1, 3)], "is 2 for process 0, but 3 for process 1"),
        ([(0, 3), (1, 3), (1, 3)], "Two processes have PINNATE_PROCESS = 1"),
    ],
)
def test_every_process_learns_why_they_cannot_start(port, members, words):
    assert all(words in outcome for outcome in outcomes(port, *members))


def test_a_port_that_is_taken_is_named(port):
    with socket.create_server(("127.0.0.1", port)):
        assert f"cannot use 127.0.0.1:{port}" in outcomes(port, (0, 2))[0]


@pytest.mark.parametrize(("nodes", "words"), [("1", "did not reach"), ("2", "cannot use")])
def test_a_name_that_means_loopback_on_its_own_machine_is_explained(port, monkeypatch, nodes, words):
    monkeypatch.setattr(socket, "gethostbyname", lambda name: "127.0.0.1")
    monkeypatch.setenv("SLURM_STEP_NUM_NODES", nodes)
    (outcome,) = outcomes(port, (0, 2), host="node7")
    assert words in outcome
    assert "`node7` means 127.0.0.1" in outcome


def test_slurm_names_the_processes_only_beside_a_coordinator(monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "4")
    monkeypatch.setenv("SLURM_PROCID", "3")
    assert is_writer()
    monkeypatch.setenv("PINNATE_COORDINATOR", "7000")
    assert not is_writer()


@pytest.mark.parametrize(
    ("address", "count", "index", "words"),
    [("here", "2", "0", "must be a port"), ("7000", "", "0", "PINNATE_PROCESSES"), ("7000", "2", "2", "counts from 0")],
)
def test_a_bad_launch_is_refused(monkeypatch, address, count, index, words):
    monkeypatch.delenv("SLURM_NTASKS", raising=False)
    for name, value in {"COORDINATOR": address, "PROCESSES": count, "PROCESS": index}.items():
        monkeypatch.setenv(f"PINNATE_{name}", value)
    with pytest.raises(ProblemError, match=words), joined():
        pass
