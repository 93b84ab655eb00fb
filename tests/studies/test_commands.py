"""`pinnate compare` and `pinnate paper`."""

import subprocess
import sys
from pathlib import Path

import pytest

from pinnate.cli import main
from pinnate.networks import NETWORKS
from pinnate.studies import figures, study

DECAY = 'unknowns = ["u"]\nequations = ["u_x = -u", "u = 1 on x = 0"]\n[domain]\nx = [0, 1]\n[exact]\nu = "exp(-x)"\n'
SMALL = "--width 3 --points 20 --steps 2"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(figures, "save", lambda *arguments: None)
    Path("decay.toml").write_text(DECAY)


@pytest.mark.parametrize(
    "words",
    [
        "decay.toml --networks plain resnet --depths 1 2 --seeds 2",
        "decay.toml --networks=plain,resnet --depths 1,2 --seeds 0 1",
        "--depths 1 --depths 2 --seeds 2 --networks plain resnet decay.toml",
    ],
)
def test_lists_may_be_written_in_any_usual_way(words, capsys):
    assert main(f"compare {words} {SMALL}".split()) == 0
    out, err = capsys.readouterr()
    assert [line.split()[:2] for line in out.splitlines()[2:6]] == [[d, n] for d in "12" for n in ("plain", "resnet")]
    assert "[8/8] resnet, depth 2, seed 1" in err
    assert len(Path("decay-compare/cells.csv").read_text().splitlines()) == 9


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("compare missing.toml", "missing.toml"),
        ("compare decay.toml --networks sqr", "not known"),
        ("compare decay.toml --depths two", "--depths"),
        ("compare decay.toml --depths", "at least one"),
        ("compare decay.toml --depths -1", "at least one"),
        ("compare decay.toml --reference decay.toml", "not a pinnate solution"),
        ("compare decay.toml -o decay.toml", "Cannot write"),
        ("paper 6", "1 to 5"),
        ("paper 1 --depths 5", "no cell"),
        ("paper 2 --steps 0", "--steps"),
        ("paper 2 -o decay.toml", "Cannot write"),
    ],
)
def test_bad_input_has_status_two(words, message, capsys):
    assert main(words.split()) == 2
    assert message in capsys.readouterr().err


def test_a_failed_cell_has_status_one(monkeypatch, capsys):
    monkeypatch.setitem(NETWORKS, "broken", lambda f, q, h: 1 / h)
    assert main(f"compare decay.toml --networks broken plain --depth 1 --seeds 1 {SMALL}".split()) == 1
    assert "1 of 2 cells" in capsys.readouterr().err


def test_an_interrupted_study_keeps_its_finished_cells(monkeypatch, capsys):
    train = study.train_cell

    def until_seed_one(problem, plan, *rest):
        if plan.seed == 1:
            raise KeyboardInterrupt
        return train(problem, plan, *rest)

    monkeypatch.setattr(study, "train_cell", until_seed_one)
    assert main(f"compare decay.toml --network plain --depth 1 {SMALL}".split()) == 1
    assert "Interrupted" in capsys.readouterr().err
    assert len(list(Path("decay-compare/cells").iterdir())) == 1


def test_paper_can_report_without_training(capsys):
    assert main(["paper", "5", "--no-train", "-o", "out"]) == 0
    assert capsys.readouterr().out.count("not run") == 15


def test_importing_the_studies_loads_neither_matplotlib_nor_jax():
    code = "import sys, pinnate.studies; print({'matplotlib', 'jax'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
