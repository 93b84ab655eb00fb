import io
import json
import os
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import pinnate
from pinnate.fields import Sum
from pinnate.results.storage import FORMAT_VERSION, RECORD
from tests.known_solution import known_solution
from tests.plain_network import NAMES, random_field


def solution_with(name="sqr-resnet"):
    """One part of each kind."""
    known = known_solution()
    network = replace(random_field(name, periodic=True), offset=np.ones(3), spread=np.arange(6.0).reshape(2, 3))
    tangent = network.tangent(30)
    tangent = tangent.with_weights(np.linspace(-1, 1, len(tangent.weights)))
    return replace(known, field=Sum.of(network, tangent, known.field))


@pytest.fixture
def path(tmp_path):
    solution_with().save(tmp_path / "a.pinn")
    return tmp_path / "a.pinn"


def rewrite(path, change):
    """Change each member by `change(name, content)`."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(name, content))


def edit_record(path, edit):
    rewrite(path, lambda name, content: json.dumps(edit(json.loads(content))) if name == RECORD else content)


@pytest.mark.parametrize("name", NAMES)
def test_a_round_trip_changes_no_digit(tmp_path, name):
    solution = solution_with(name)
    solution.save(tmp_path / "a.pinn")
    loaded = pinnate.load(str(tmp_path / "a.pinn"))
    for key in ("status", "message", "error_estimate", "history", "seconds", "settings", "found"):
        assert getattr(loaded, key) == getattr(solution, key)
    at = {"x": np.linspace(-1, 1, 7), "t": 0.3}
    np.testing.assert_array_equal(loaded.evaluate("[k*u_xx, w_t]", **at), solution.evaluate("[k*u_xx, w_t]", **at))


@pytest.mark.parametrize("failure", [OSError("disk full"), KeyboardInterrupt()], ids=repr)
def test_a_failed_save_leaves_the_old_file_and_no_other(path, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        known_solution().save(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="links and modes")
def test_saving_again_keeps_a_link_and_the_permissions(path):
    path.chmod(0o640)
    link = path.with_name("link.pinn")
    link.symlink_to(path)
    known_solution("completed").save(link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640
    assert pinnate.load(path).status == "completed"


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.99])
def test_a_truncated_file_is_refused(path, share):
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(pinnate.ProblemError, match="a.pinn is not a pinnate solution, or is damaged"):
        pinnate.load(path)


def test_a_damaged_byte_is_refused_or_harmless(path):
    whole, expected = path.read_bytes(), pinnate.load(path).evaluate("u", x=0.3, t=1)
    for position in range(0, len(whole), 7):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x41]) + whole[position + 1 :])
        try:
            assert pinnate.load(path).evaluate("u", x=0.3, t=1) == expected
        except pinnate.ProblemError as error:
            assert "a.pinn" in str(error)


def test_foreign_and_missing_files_are_refused(tmp_path):
    (tmp_path / "heat.toml").write_text('unknowns = ["u"]')
    np.savez(tmp_path / "arrays.npz", u=np.ones(3))
    for name, says in [("heat.toml", "not a pinnate"), ("arrays.npz", "not a pinnate"), ("none", "Cannot read")]:
        with pytest.raises(pinnate.ProblemError, match=says):
            pinnate.load(tmp_path / name)


@pytest.mark.parametrize(
    ("edit", "says"),
    [
        (lambda record: {"format": FORMAT_VERSION + 1}, "Upgrade pinnate"),
        (lambda record: [], "damaged"),
        (lambda record: record | {"field": {"kind": "other"}}, "damaged"),
        (lambda record: json.loads(json.dumps(record).replace('"width": 3', '"width": 4')), "damaged"),
        (lambda record: json.loads(json.dumps(record).replace("sqr-resnet", "mine")), "add_network"),
    ],
    ids=["newer", "no record", "unknown kind", "wrong size", "a user's network"],
)
def test_a_record_that_cannot_be_used_says_why(path, edit, says):
    edit_record(path, edit)
    with pytest.raises(pinnate.ProblemError, match=says):
        pinnate.load(path)


def test_arrays_of_python_objects_are_never_unpickled(path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([1.0], object))
    rewrite(path, lambda name, content: content if name == RECORD else pickled.getvalue())
    with pytest.raises(pinnate.ProblemError, match="allow_pickle"):
        pinnate.load(path)
