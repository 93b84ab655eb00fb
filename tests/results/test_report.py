import base64
import io
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from PIL import Image

from pinnate import Problem, ProblemError
from tests.known_solution import known_solution

HOSTILE = "</title><script>alert(1)</script><img src=x onerror=alert(1)> $\\frac{$ \"&amp;'"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


def test_a_report_is_one_page_in_which_the_users_text_is_only_text(tmp_path):
    known = known_solution("completed")
    problem = Problem.from_dict(known.problem.to_dict() | {"title": HOSTILE})
    history = [*known.history, {"step": 0, "seconds": 1, "note": HOSTILE}]
    replace(known, problem=problem, message=HOSTILE, history=history).report(tmp_path / "r.html")
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert sum(HOSTILE in text for text in page.texts) == 4 and "Not converged (completed)" in page.texts
    assert not {tag for tag, _ in page.tags} & {"script", "link", "a", "iframe", "object"}
    assert not [name for _, own in page.tags for name in own if name.startswith("on") or name == "href"]
    sources = [own["src"].split(",") for _, own in page.tags if "src" in own]
    assert len(sources) == 4 and {kind for kind, _ in sources} == {"data:image/png;base64"}
    assert all(Image.open(io.BytesIO(base64.b64decode(content))).width > 300 for _, content in sources)
    assert any("no field of estimated errors" in text for text in page.texts)
    assert "u = x^2 * t" in [own["alttext"] for tag, own in page.tags if tag == "math"]


def test_a_summary_gives_each_constant_to_the_digits_of_its_error():
    found, errors = {"a": 0.40012345, "b": 1234567.0, "c": 2.5}, {"a": 3.1e-4, "b": 2e4, "c": float("inf")}
    texts = Page(replace(known_solution(), found=found, found_error=errors)._repr_html_()).texts
    assert texts[texts.index("u") :][:4] == ["u", "1.0e-09", "w", "not known"]
    assert texts[texts.index("a") :] == [
        "a",
        "0.40012",
        "3.1e-04",
        "b",
        "1.235e+06",
        "2.0e+04",
        "c",
        "2.5",
        "not known",
    ]


def test_a_report_replaces_no_other_kind_of_file(tmp_path):
    with pytest.raises(ProblemError, match="must end in .html"):
        known_solution().report(tmp_path / "heat.pinn")
