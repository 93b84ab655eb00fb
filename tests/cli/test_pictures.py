from pathlib import Path

import pytest
from PIL import Image

from tests.known_solution import known_solution

ROD = 'unknowns = ["u"]\nequations = ["u_xx = 1", "u = 0 on {}"]\ndomain = {{ x = [0, 1] }}\n'


@pytest.fixture(autouse=True)
def _solution_file(run):
    known_solution().save("known.pinn")


def test_plot_draws_what_python_draws(run):
    assert run("plot", "known.pinn", "-k*u", "--at", "t=k/2") == (0, "Saved known.png\n", "")
    known_solution().plot("-k*u", t=1.5, path="python.png")
    assert Path("known.png").read_bytes() == Path("python.png").read_bytes()


def test_report(run):
    assert run("report", "known.pinn") == (0, "Saved known.html\n", "")
    assert "<math" in Path("known.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["plot", "known.pinn", "-o", "known.pinn"], "must end in"),
        (["plot", "known.pinn", "--kinds", "error"], "No such option"),
        (["plot", "known.pinn", "--kind", "loss"], "history"),
        (["report", "known.pinn", "-o", "absent/r.html"], "folder does not exist"),
    ],
)
def test_refusals(run, arguments, says):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "") and says in err and [own.name for own in Path().iterdir()] == ["known.pinn"]


def test_check_draws_the_domain(run):
    Path("rod.toml").write_text(ROD.format("boundary"))
    status, out, _ = run("check", "rod.toml", "-o", "rod.png")
    with Image.open("rod.png") as image:
        assert status == 0 and out.endswith("Saved rod.png\n") and image.format == "PNG"


def test_check_draws_a_problem_that_it_refuses_for_a_missing_condition(run):
    Path("rod.toml").write_text(ROD.format("x = 0"))
    status, out, err = run("check", "rod.toml", "-o", "rod.svg")
    assert (status, out) == (2, "") and "Saved rod.svg" in err and "error: rod.toml" in err
    assert "no condition" in Path("rod.svg").read_text(encoding="utf-8")
