"""Domains and places from short texts, with shapes passed by name and no help from the parser."""

import ast

import numpy as np

from pinnate.geometry import Coordinate, Domain
from pinnate.language import algebra, nodes
from pinnate.language.limits import Budget

ARITHMETIC = {
    ast.Add: algebra.add,
    ast.Sub: algebra.sub,
    ast.Mult: algebra.mul,
    ast.Div: algebra.div,
    ast.Pow: algebra.power,
}
COMPARISONS = {ast.Lt: ("lt", 1), ast.LtE: ("le", 1), ast.Gt: ("lt", -1), ast.GtE: ("le", -1), ast.Eq: ("eq", 1)}


def axes(periodic="", parameters="", **ranges):
    return tuple(Coordinate(name, *ends, name in periodic, name in parameters) for name, ends in ranges.items())


def condition(text, coordinates, **solids):
    """In Python's syntax. `on(s)` is the surface of s."""
    space = [axis for axis, c in enumerate(coordinates) if c.is_space]
    names = {c.name: nodes.coordinate(axis) for axis, c in enumerate(coordinates)} | {"boundary": nodes.BOUNDARY}
    names |= {name: nodes.shape(solid, space) for name, solid in solids.items()}
    functions = {"on": nodes.surface, "abs": algebra.modulus}

    def build(tree):
        match tree:
            case ast.Constant(value):
                return nodes.constant(value)
            case ast.Name(name):
                return names[name]
            case ast.BinOp(left, op, right):
                return ARITHMETIC[type(op)](build(left), build(right))
            case ast.UnaryOp(op, operand):
                return (
                    algebra.logical("not", build(operand)) if isinstance(op, ast.Not) else algebra.neg(build(operand))
                )
            case ast.BoolOp(op, values):
                return algebra.logical(type(op).__name__.lower(), *map(build, values))
            case ast.Compare(left, [op], [right]):
                name, direction = COMPARISONS[type(op)]
                return algebra.compare(name, *(build(left), build(right))[::direction])
            case ast.Call(ast.Name(name), [argument]):
                return (
                    functions[name](build(argument)) if name in functions else algebra.elementary(name, build(argument))
                )

    return build(ast.parse(text, mode="eval").body)


def domain(coordinates, text="s", **solids):
    return Domain(coordinates, condition(text, coordinates, **solids))


def place(whole, text, **solids):
    return whole.place(condition(text, whole.coordinates, **solids), text, Budget())


def measure(whole, where, order=24):
    return whole.rule(where, order).weights.sum()


def draw(where, count=400):
    """Points, their normals, and the share of the place that each stands for, as a sampler would find them."""
    generator, found = np.random.default_rng(1), []
    for patch in where.patches:
        unit = generator.random((patch.draws(count), patch.dimension))
        x, normal, keep = patch.map(unit)
        weights = patch.density(unit)[keep]
        found.append((x[keep], (0 * x if normal is None else normal)[keep], patch.share * weights / weights.sum()))
    return tuple(map(np.concatenate, zip(*found, strict=True)))
