"""The path for GPUs, on JAX's CPU back end."""

import os
import subprocess
import sys

import jax
import numpy as np
import pytest

import pinnate
from pinnate.arrays import on_device
from pinnate.fields import Modes, SpectralField, Sum, lowest_degrees
from pinnate.hardware import HOST, Hardware, choose_hardware, devices
from pinnate.optimizers import Linearisation
from pinnate.optimizers.dense import cholesky, combined, symmetric_product
from pinnate.residuals import Loss, draw
from pinnate.solver import plan
from tests.hardware.steps import FIELD, TERMS, objective

DEVICE = Hardware(tuple(jax.devices("cpu")[:1]))


def test_gram_matrices_add_multiply_and_factor_as_numpy_says():
    whole, vector = objective(1100), np.random.default_rng(0).normal(size=len(FIELD.weights))
    jacobian = np.vstack([np.hstack(pieces) for _, pieces in whole.blocks(FIELD.weights)])
    gram = Linearisation(whole, FIELD.weights, lambda: None, hardware=DEVICE).gram
    total, expected = combined(gram, [(gram, 0.5)]), 1.5 * jacobian.T @ jacobian
    assert symmetric_product(total, vector) == pytest.approx(expected @ vector, rel=1e-10)
    assert cholesky(total, 0.01)(vector) == pytest.approx(np.linalg.solve(expected + 0.01 * np.eye(len(gram)), vector))
    assert cholesky(total, -1.0) is None


def test_the_basis_of_an_error_solve_compiles():
    modes = Modes(0, -1, 2, False), Modes(1, 0, 0.5, True)
    field = Sum((FIELD.tangent(1000), SpectralField(modes, lowest_degrees([1, 1], 7), np.eye(2), np.zeros(14))))
    field = field.with_weights(np.linspace(-1, 1, len(field.weights)))
    samples = {TERMS[0].place: draw(TERMS[0].place, 9, np.random.default_rng(0), [0, 0])}
    rows = [
        np.vstack([np.hstack(pieces)[: len(residual)] for residual, pieces in loss.on(samples).blocks(field.weights)])
        for loss in (Loss(TERMS[:2], field), Loss(TERMS[:2], field, True, hardware=DEVICE))
    ]
    np.testing.assert_allclose(*rows, atol=1e-12)


def test_new_points_and_weights_compile_nothing(caplog):
    def evaluate(count, weights):
        samples = {TERMS[0].place: draw(TERMS[0].place, count, np.random.default_rng(count), [0, 0])}
        Loss(TERMS[:1], FIELD.with_weights(weights), True, hardware=DEVICE).on(samples).residual(weights)
        return sum("Compiling" in message for message in caplog.messages)

    jax.config.update("jax_log_compiles", True)
    try:
        assert 0 < evaluate(300, FIELD.weights) == evaluate(410, 2 * FIELD.weights)
    finally:
        jax.config.update("jax_log_compiles", False)


def test_float32_products_ask_for_full_precision():
    traced = []
    on_device(lambda xp, a: traced.append(jax.make_jaxpr(xp.matmul)(a, a)))(np.ones((2, 2), np.float32))
    assert "HIGHEST" in str(traced)


def test_an_inverse_problem_solves_on_the_device_and_loads_anywhere(monkeypatch, tmp_path):
    monkeypatch.setenv(devices.PLATFORM, "cpu")
    monkeypatch.setattr(plan, "ONE_SOLVE_ABOVE", 0)
    (tmp_path / "u.csv").write_text("x,u\n" + "".join(f"{x},{np.exp(-1.5 * x)}\n" for x in (0.3, 0.6, 0.9)))
    problem = pinnate.Problem(
        unknowns=["u"],
        equations=["u_x = -k*u", "u = 1 on x = 0"],
        domain={"x": [0, 1]},
        find={"k": 1},
        data=[{"file": str(tmp_path / "u.csv")}],
    )
    solution = pinnate.solve(problem, device="gpu", depth=1, width=6, tol=1e-6)
    assert solution.found["k"] == pytest.approx(1.5, abs=1e-5)
    solution.save(tmp_path / "u.pinn")
    monkeypatch.delenv(devices.PLATFORM)
    assert pinnate.load(tmp_path / "u.pinn").evaluate("u", x=1.0) == pytest.approx(np.exp(-1.5), abs=1e-6)


def test_auto_moves_over_once_the_work_repays_it(monkeypatch):
    monkeypatch.setenv(devices.PLATFORM, "cpu")
    assert choose_hardware("auto", 1e9) == choose_hardware("cpu", 1e20) == HOST
    assert choose_hardware("auto", 1e20).devices == choose_hardware("gpu", 0).devices != ()


def test_a_gpu_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setenv(devices.PLATFORM, "absent")
    assert choose_hardware("auto", 1e20) == HOST
    with pytest.raises(pinnate.ProblemError, match="sees no GPU"):
        choose_hardware("gpu", 0)


@pytest.mark.skipif(devices._has_plugin(), reason="JAX has a plugin for a GPU")
def test_without_a_plugin_auto_does_not_import_jax():
    script = "import sys; from pinnate.hardware import *; choose_hardware('auto', 1e20); sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_plugin_that_fails_is_the_cause_given_and_prints_no_traceback(tmp_path):
    (plugin := tmp_path / "jax_plugins" / "broken").mkdir(parents=True)
    (plugin / "__init__.py").write_text("def initialize():\n    raise RuntimeError('No driver was found.')\n")
    script = """
from pinnate.hardware import *
assert choose_hardware("auto", 1e20) == HOST
try:
    choose_hardware("gpu", 0)
except Exception as error:
    print(error)
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path), devices.PLATFORM: "absent"}
    run = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert "(No driver was found.)" in run.stdout
    assert "Traceback" not in run.stderr
