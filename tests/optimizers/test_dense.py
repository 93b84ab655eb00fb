"""Gram matrices on the processor, against NumPy's product of the whole Jacobian."""

from dataclasses import replace

import numpy as np
import pytest

from pinnate import Problem
from pinnate.fields import Sum
from pinnate.optimizers import Linearisation, blas
from pinnate.residuals import Loss, Term, draw
from tests.plain_network import random_field

PROBLEM = Problem(
    unknowns=["u", "v"],
    equations=["u_t = u_x", "v_t = u*v_x", "v = 1 on t = 0", "u = x on t = 0.5", "u = 0 on x = 2", "v = 1 on x = -1"],
    domain={"x": [-1, 2], "t": [0, 0.5]},
)
TERMS = [Term(str(k), e.formula, e.place, lambda points: 1.0) for k, e in enumerate(PROBLEM.equations)]
# Each network gives one unknown, so a condition's rows are zero in the other's columns.
FIELD = Sum(tuple(replace(random_field(seed=k), spread=np.outer([1, 2], np.eye(2)[k])) for k in (0, 1)))


@pytest.mark.parametrize(("count", "dual"), [(4, True), (300, False), (2000, False)])
@pytest.mark.parametrize("cores", [1, 5])
def test_the_gram_matrix_is_the_same_with_columns_of_zeros_skipped(monkeypatch, count, dual, cores):
    monkeypatch.setattr(blas, "BUFFER_NUMBERS", 0)
    monkeypatch.setattr(blas, "NARROWEST_TILE", 7)
    monkeypatch.setattr(blas, "core_count", lambda: cores)
    samples = {term.place: draw(term.place, count, np.random.default_rng(0), [0, 0]) for term in TERMS}
    residuals = Loss(TERMS, FIELD).on(samples)
    blocks = [pieces for _, pieces in residuals.blocks(FIELD.weights)]
    assert len(set(map(blas._live_columns, blocks))) == 3
    jacobian = np.vstack([np.hstack(pieces) for pieces in blocks])
    linear = Linearisation(residuals, FIELD.weights, lambda: None)
    assert linear.dual == dual
    expected = jacobian @ jacobian.T if dual else jacobian.T @ jacobian
    np.testing.assert_allclose(np.tril(linear.gram), np.tril(expected), atol=1e-12 * expected.max())
    assert linear.transposed(linear.residual) == pytest.approx(linear.residual @ jacobian)


def test_a_factor_that_the_cores_share_solves_as_numpy_does(monkeypatch):
    monkeypatch.setattr(blas, "SHARED_FACTOR", (1, 1))
    rows = np.random.default_rng(0).normal(size=(400, 500))
    gram = rows.T @ rows
    assert blas.inverse(np.tril(gram), 0.5)(rows[0]) == pytest.approx(
        np.linalg.solve(gram + 0.5 * np.eye(500), rows[0])
    )
    assert blas.inverse(np.tril(gram), -1e-6) is None


def test_least_squares_finds_what_the_gram_matrix_rounds_away():
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(rows, 80)))[0] for rows in (200, 80))
    matrix, wanted = left * np.geomspace(1, 1e-9, 80) @ right, rng.normal(size=80)
    jacobian = blas.HostJacobian(200, 80, False, lambda: None)
    jacobian.add(200, [matrix])
    assert jacobian.least_squares(np.full(80, 1e-26))(matrix @ wanted) == pytest.approx(wanted, abs=1e-5)
    assert jacobian.transposed(left[:, 0]) == pytest.approx(right[0])
