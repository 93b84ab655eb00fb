"""A sweep on a Ray instance of this test's own, which neither listens nor calls beyond loopback."""

import json
import os
import socket
import subprocess
import sys

import pytest

import pinnate
from pinnate.studies import compare

pytest.importorskip("ray")

SWEEP = """
import json, os, pathlib, signal
import ray
import pinnate
from pinnate.studies import compare

driver, marker = os.getpid(), pathlib.Path.home() / "killed"

def mortal(f, q, h):
    if os.getpid() != driver and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return f.activation(h) + h

def doomed(f, q, h):
    if os.getpid() != driver:
        os.kill(os.getpid(), signal.SIGKILL)
    return f.activation(h)

pinnate.add_network("mortal", mortal)
pinnate.add_network("doomed", doomed)
physics = dict(unknowns=["u"], equations=["u_x = -u", "u = 1 on x = 0"], domain={"x": [0, 1]})
problem, blind = pinnate.Problem(**physics, exact={"u": "exp(-x)"}), pinnate.Problem(**physics)
keys = dict(networks=["plain", "mortal", "doomed"], depths=[2], seeds=1, width=4, points=30, steps=3)
ray.init("local", num_cpus=1, include_dashboard=False, object_store_memory=80 << 20, log_to_driver=False)
tables = [compare(problem, ray=address, **keys).accuracy.rows for address in (None, "auto")]
tables += [compare(blind, ray=address, **keys | {"networks": ["plain"]}).accuracy.rows for address in (None, "auto")]
found = {"tables": [[row[:-1] for row in rows] for rows in tables], "killed": marker.exists()}
marker.with_name("found.json").write_text(json.dumps(found))
"""


def test_a_sweep_on_ray_gives_the_serial_table_and_a_lost_worker_costs_only_its_cell(tmp_path):
    # Without this file, Ray asks the clouds' metadata services where it is, even with its usage reports off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    private = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    run = subprocess.run(
        [sys.executable, "-c", SWEEP], env=os.environ | private, capture_output=True, text=True, timeout=300
    )
    assert run.returncode == 0, run.stderr
    found = json.loads((tmp_path / "found.json").read_text())
    serial, shared, blind_serial, blind_shared = found["tables"]
    assert found["killed"]
    for ours, theirs in zip([*serial[:2], *blind_serial], [*shared[:2], *blind_shared], strict=True):
        assert ours[2] == "1 completed"
        assert theirs[:3] == ours[:3]
        assert theirs[3:] == pytest.approx(ours[3:], rel=1e-6)
    assert (serial[2][2], shared[2][2]) == ("1 completed", "1 failed")


def test_an_address_without_a_cluster_is_refused():
    problem = pinnate.Problem(unknowns=["u"], equations=["u_x = -u", "u = 1 on x = 0"], domain={"x": [0, 1]})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address, words in (("local", "host:port"), (f"127.0.0.1:{closed.getsockname()[1]}", "No Ray cluster")):
            with pytest.raises(pinnate.ProblemError, match=words):
                compare(problem, depths=[1], seeds=1, ray=address)
