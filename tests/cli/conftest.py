from collections import namedtuple

import pytest

from pinnate.cli import main

Outcome = namedtuple("Outcome", "status out err")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The program, in this process and in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: Outcome(main(arguments), *capsys.readouterr())
