import sys
from types import SimpleNamespace

import pytest

import pinnate

DECAY = {"unknowns": ["u"], "equations": ["u_t = -u", "u = 1 on t = 0"], "domain": {"t": [0, 1]}}


def solve(**options):
    return pinnate.solve(pinnate.Problem(**DECAY), tol=1e-2, **options)


@pytest.fixture
def outputs(monkeypatch):
    """What a notebook's cell has shown, with `end_cell` to run what waits for its end."""
    shown, waiting = [], []

    def display(bundle, raw, display_id=False):
        shown.append(history := [bundle])
        return SimpleNamespace(update=lambda bundle, raw: history.append(bundle))

    events = SimpleNamespace(
        register=lambda _, call: waiting.append(call), unregister=lambda _, call: waiting.remove(call)
    )
    shell = SimpleNamespace(kernel=None, events=events)
    package = SimpleNamespace(get_ipython=lambda: shell, display=SimpleNamespace(display=display), version_info=(9, 0))
    monkeypatch.setitem(sys.modules, "IPython", package)
    return SimpleNamespace(shown=shown, end_cell=lambda: [call() for call in list(waiting)])


def test_a_log_gets_plain_lines_only_when_it_asks(capsys):
    solve()
    assert capsys.readouterr() == ("", "")
    solve(progress=True)
    out, err = capsys.readouterr()
    assert not out and "estimated error" in err and "\r" not in err
    with pytest.raises(pinnate.ProblemError, match="True, False or None"):
        solve(progress="no")


def test_a_notebook_gets_one_output_that_is_updated_and_then_cleared(outputs, capsys):
    solve(progress=False)
    assert not outputs.shown
    solve()
    (history,) = outputs.shown
    assert "estimated error" in history[-2]["text/plain"] and "step" not in history[-1]["text/plain"]
    assert capsys.readouterr() == ("", "")


def test_a_notebook_shows_each_picture_once(outputs):
    solution = solve(progress=False)
    solution.plot()
    solution.plot("u_t")._ipython_display_()
    outputs.end_cell()
    outputs.end_cell()
    assert len({bundle["image/png"] for (bundle,) in outputs.shown}) == len(outputs.shown) == 2
