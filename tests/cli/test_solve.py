import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import pinnate
from pinnate.problem import Settings

DECAY = """
unknowns = ["u"]
equations = ["u_t = -u", "u = 1 on t = 0"]
domain = { t = [0, 1] }
exact = { u = "exp(-t)" }
"""
posix = pytest.mark.skipif(os.name != "posix", reason="signals and terminals")


@pytest.fixture(autouse=True)
def _problem_file(run):
    Path("decay.toml").write_text(DECAY)


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def start(*arguments, **streams):
    return subprocess.Popen([sys.executable, "-m", "pinnate", "solve", "decay.toml", *arguments], **streams)


def test_a_solve_reports_and_saves(run):
    status, out, err = run("solve", "decay.toml")
    assert status == 0 and out.startswith("Converged") and "true error" in out and "decay.pinn" in out
    assert all(word in err for word in ("step", "residual", "estimated error", "true error")) and "\r" not in err
    assert pinnate.load("decay.pinn").evaluate("u", t=1) == pytest.approx(0.367879, abs=1e-4)


def test_flags_reach_the_solver_and_json_is_all_that_is_printed(run):
    flags = ["--tol", "u=1e-3,max(u, 0.5)=1e-2", "--seed=3", "--no-correct", "--weights", "u = 1 on t = 0=2,interior=1"]
    flags += ["--optimizer", "gauss-newton,gauss-newton", "--steps", "5,2e1", "--time-limit", "100"]
    status, out, err = run("solve", "decay.toml", "--json", "-q", "-o", "other.pinn", *flags)
    result = strict_json(out)
    assert (status, err, result["status"], result["output"]) == (0, "", "converged", "other.pinn")
    assert max(result["error"]["u"], result["error_estimate"]["u"]) < 1e-3
    assert pinnate.load("other.pinn").settings.model_dump(exclude_unset=True) == {
        "tol": {"u": 1e-3, "max(u, 0.5)": 1e-2},
        "seed": 3,
        "correct": False,
        "weights": {"u = 1 on t = 0": 2, "interior": 1},
        "optimizer": ["gauss-newton"] * 2,
        "steps": [5, 20],
        "time_limit": 100,
    }


def test_every_key_is_a_flag(run):
    out = run("solve", "--help").out
    assert all(f"--{key.replace('_', '-')} " in out for key in Settings.model_fields)


def test_a_result_that_falls_short_is_saved_with_null_for_no_estimate(run):
    status, out, _ = run("solve", "decay.toml", "--json", "--time-limit", "1e-9")
    result = strict_json(out)
    assert status == 1 and result["error_estimate"] == {"u": None}
    assert pinnate.load("decay.pinn").status == result["status"] != "converged"


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([], "Missing argument"),
        (["none.toml"], "none.toml"),
        (["decay.toml", "--tolerance", "1"], "--tol"),
        (["decay.toml", "--tol", "tight"], "tol = 'tight'"),
        (["decay.toml", "--tol", "nan"], "finite"),
        (["decay.toml", "--tol", "v=1"], "`v`"),
        (["decay.toml", "--tol", "u=1,2"], "name=value"),
        (["decay.toml", "--tol", "u=(a=1"], "tol"),
        (["decay.toml", "--tol", "0,001"], "tol = [0, 1]"),
        (["decay.toml", "--depth", "0"], "greater than 0"),
        (["decay.toml", "-o", "./decay.toml"], "problem file itself"),
        (["decay.toml", "-o", "none/a.pinn"], "folder does not exist"),
        (["decay.toml", "-o", "."], "not a file"),
        (["decay.toml", "-o", "decay.toml/a.pinn"], "Cannot save"),
    ],
)
def test_bad_input_is_refused_before_training(run, arguments, says):
    status, out, err = run("solve", "--json", *arguments)
    result = strict_json(out)
    assert (status, result["status"]) == (2, "invalid") and says in result["message"]
    assert err == f"error: {result['message']}\n"
    assert os.listdir() == ["decay.toml"] and Path("decay.toml").read_text() == DECAY


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_saves_the_best_result(number):
    with start("--json", "--tol=1e-30", "--time-limit=60", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"step" in process.stderr.readline()
        process.send_signal(number)
        out, err = process.communicate()
    assert process.returncode == 1 and b"Traceback" not in err
    assert strict_json(out)["status"] == pinnate.load("decay.pinn").status == "interrupted"


@posix
def test_a_terminal_gets_one_line_that_is_redrawn_and_then_cleared():
    screen, terminal = os.openpty()
    with start(stdout=subprocess.DEVNULL, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux reports the end
            while part := os.read(screen, 4096):
                shown += part
    os.close(screen)
    assert process.returncode == 0 and shown.count(b"residual") > 1 and b"\n" not in shown and shown.endswith(b" \r")


def test_a_solve_outlives_the_reader_of_its_progress():
    with start(stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        process.stderr.close()
    assert process.returncode == 0 and pinnate.load("decay.pinn").status == "converged"
