import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pinnate import Problem
from pinnate.problem.typeset import Typesetter

SETTER = Typesetter(["x", "t", "theta"], ["u"], ["lap"])
FORMS = {
    "mfrac": "{{{}}}/{{{}}}",
    "msup": "{}^{{{}}}",
    "msub": "{}_{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "msqrt": "√{{{}}}",
}


def linear(markup):
    """The MathML on one line, with braces for what its layout groups."""

    def read(node):
        parts = [read(child) for child in node]
        return FORMS[node.tag].format(*parts) if node.tag in FORMS else (node.text or "") + "".join(parts)

    return read(ElementTree.fromstring(markup)).replace("\u2005", " ")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("-u_xx/2 = lambda*u", "−{{∂^{2}u}/{∂x^{2}}}/{2}=λu"),
        ("u_xt = sigma_xy*Omega", "{∂^{2}u}/{∂x∂t}=σ_{xy}Ω"),
        ("diff(k*u, theta, 2) = 2*3", "{∂^{2}}/{∂θ^{2}}(ku)=2⋅3"),
        ("a - (b + c) = (a*b)^2/(c - 1)", "a−(b+c)={(ab)^{2}}/{c−1}"),
        ("div(k*grad(u)) = sqrt(abs(x))", "∇·(k∇u)=√{|x|}"),
        ("dn(u) = 1.5e-3 on boundary and not x <= 1", "{∂u}/{∂n}=1.5×10^{−3} on boundary and not x≤1"),
        ("integral(u(t=s), s, 0, t) = 1j", "∫_{0}^{t}u(t=s)ds=i"),
        ("integral(u + 1, on=hole) = 78200000000.0", "∫_{hole}(u+1)dS=7.82×10^{10}"),
        ("u_x(x=1) = lap(x=0)", "{∂u}/{∂x}|_{x=1}=lap(x=0)"),
        ("diff(u, x, n) = atan2(x, x1)", "diff(u,x,n)=atan2(x,x_{1})"),
    ],
)
def test_an_equation_shows_what_was_written(text, shown):
    assert linear(SETTER.equation(text)) == shown


def value(node):
    """What a reader makes of typeset arithmetic: Python's text for it, with a product wherever two values meet."""
    parts = [value(child) for child in node if child.tag != "mspace"]
    if node.tag in ("mfrac", "msup"):
        return f"(({parts[0]})/({parts[1]}))" if node.tag == "mfrac" else f"{parts[0]}**({parts[1]})"
    text = {"−": "-", "⋅": "*"}.get(node.text, node.text or "")
    for part in parts:
        text += "*" * (text[-1:] in [*"abc7)"] and part[0] in "abc7(") + part
    return text


arithmetic = st.recursive(
    st.sampled_from("abc7"),
    lambda inner: (
        st.tuples(inner, st.sampled_from("+-*/"), inner).map("".join)
        | inner.map("({})".format)
        | inner.map("-{}".format)
        | inner.map("({})^7".format)
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(arithmetic)
def test_brackets_and_bars_keep_the_value(text):
    import sympy

    at = {"a": sympy.Rational(13, 11), "b": sympy.Rational(5, 17), "c": sympy.Rational(23, 3)}
    assert sympy.sympify(value(ElementTree.fromstring(SETTER.expression(text))), at) == sympy.sympify(text, at)


@pytest.mark.parametrize("text", ["+".join(["x"] * 2000), "(1+x*-" * 90 + "x" + ")" * 90])
def test_a_huge_formula_is_shown_as_text(text):
    assert SETTER.expression(text).startswith("<code>")


def test_a_problem_in_a_notebook():
    keys = {"unknowns": ["u"], "equations": ["u_t = -gamma*f*u", "u = 1 on t = 0"], "domain": {"t": [0, 1]}}
    page = Problem(**keys, title="<i>", define={"gamma": 2, "f": lambda t: 1 + t})._repr_html_()
    root = ElementTree.fromstring(f"<div>{page.replace('&emsp;', ' ')}</div>")
    assert list(map(linear, re.findall("<math.*?</math>", page)))[:2] == ["{du}/{dt}=−γfu", "u=1 on t=0"]
    assert root.find("p/b").text == "<i>" and "f is a Python function" in page
