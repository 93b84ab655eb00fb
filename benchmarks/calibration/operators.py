"""Well-posed operators and conditions on the unit box.

Each is the left side of an equation, in dimensionless terms: `u`, `v`, `w` and their subscripts, and the unit
coordinates `X`, `Y`, `Z`, `T`. The generator adds the units and the right sides.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from profiles import log_uniform, rounded, uniform

ANY = ("dirichlet", "neumann", "robin")


@dataclass
class Operator:
    axes: str
    equations: list[str]
    unknowns: str = "u"
    periodic: str = ""
    is_complex: bool = False
    conditions: list[tuple[str, str, int]] = field(default_factory=list)  # left side, axis, and end 0 or 1
    styles: set[str] = field(default_factory=set)

    @property
    def walls(self) -> list[tuple[str, int]]:
        return [(axis, end) for axis in self.axes if axis not in self.periodic + "t" for end in (0, 1)]

    def wall(self, rng: Generator, style: str, axis: str, end: int, u: str = "u") -> None:
        outward = f"{'' if end else '-'}{u}_{axis}"
        left = {"dirichlet": u, "neumann": outward, "robin": f"{outward} + {log_uniform(rng, 0.5, 20)}*{u}"}[style]
        self.conditions.append((left, axis, end))
        self.styles.add(style)

    def close(self, rng: Generator, styles: Sequence[str] = ANY) -> "Operator":
        """One condition for each unknown on each wall. A steady problem gets one that fixes its level."""
        for u in self.unknowns:
            chosen = [str(style) for style in rng.choice(styles, len(self.walls))]
            if rng.random() < 0.3:
                chosen = chosen[:1] * len(chosen)
            if "t" not in self.axes and set(chosen) == {"neumann"}:
                chosen[0] = "dirichlet"
            for style, (axis, end) in zip(chosen, self.walls, strict=True):
                self.wall(rng, style, axis, end, u)
        return self

    def start(self, *lefts: str) -> "Operator":
        self.conditions += [(left, "t", 0) for left in lefts or self.unknowns]
        return self


def _space(rng: Generator, *odds: float) -> str:
    """One, two or three coordinates, with the given odds."""
    return "xyz"[: 1 + rng.choice(len(odds), p=np.divide(odds, sum(odds)))]


def _periodic(rng: Generator, space: str, steady: bool = False) -> str:
    """A steady problem keeps its walls in x, which fix its level."""
    return "".join(axis for axis in space[steady:] if rng.random() < 0.3)


def _lap(space: str, u: str = "u") -> str:
    return "(" + " + ".join(f"{u}_{axis}{axis}" for axis in space) + ")"


def _steady(rng: Generator, space: str, *equations: str, unknowns: str = "u") -> Operator:
    return Operator(space, list(equations), unknowns, _periodic(rng, space, steady=True))


def _unsteady(rng: Generator, space: str, *equations: str, unknowns: str = "u") -> Operator:
    return Operator(space + "t", list(equations), unknowns, _periodic(rng, space))


def poisson(rng: Generator) -> Operator:
    space = _space(rng, 1, 3, 2)
    return _steady(rng, space, f"-{_lap(space)}").close(rng)


def variable_coefficients(rng: Generator) -> Operator:
    space, contrast = _space(rng, 2, 3, 1), uniform(rng, 0.5, 2)
    angles = {axis: f"2*pi*{axis.upper()} + {uniform(rng, 0, 6)}" for axis in space}
    k = f"exp({contrast}*({' + '.join(f'sin({angle})' for angle in angles.values())})/{len(space)})"
    drift = " + ".join(f"2*pi*{contrast}/{len(space)}*cos({angle})*u_{axis}" for axis, angle in angles.items())
    return _steady(rng, space, f"-{k}*({_lap(space)} + {drift})").close(rng)


def mixed_derivatives(rng: Generator) -> Operator:
    space = _space(rng, 0, 3, 1)
    # The cross term is under 2, so the operator is elliptic.
    return _steady(rng, space, f"-{_lap(space)} + ({uniform(rng, -1.7, 1.7)})*u_xy").close(rng, ["dirichlet"])


def helmholtz(rng: Generator) -> Operator:
    space = _space(rng, 2, 3, 1)
    operator = _steady(rng, space).close(rng, ["dirichlet", "neumann"])
    modes = []
    for axis in space:
        fixed = sum(left == "u" and along == axis for left, along, _ in operator.conditions)
        modes.append(2 * np.arange(20) if axis in operator.periodic else np.arange(20) + fixed / 2)
    spectrum = np.unique([np.pi**2 * np.sum(np.square(mode)) for mode in itertools.product(*modes)])
    # The middle of the widest gap near the drawn wavenumber is far from every resonance.
    near = int(np.searchsorted(spectrum, rng.uniform(3, 24 / len(space)) ** 2))
    gap = near + int(np.argmax(np.diff(spectrum[near : near + 3])))
    operator.equations = [f"{_lap(space)} + {spectrum[gap : gap + 2].mean():.2f}*u"]
    return operator


def advection_diffusion(rng: Generator) -> Operator:
    space = _space(rng, 2, 3, 1)
    drift = " + ".join(f"{uniform(rng, 0.3, 1)}*u_{axis}" for axis in space)
    operator = _steady(rng, space, f"{drift} - {log_uniform(rng, 0.005, 0.3)}*{_lap(space)}")
    for axis, end in operator.walls:
        # A flux alone at the inflow would make the problem exponentially ill-conditioned.
        operator.wall(rng, str(rng.choice(ANY)) if end else "dirichlet", axis, end)
    return operator


def heat(rng: Generator) -> Operator:
    space = _space(rng, 1, 1, 4)
    return _unsteady(rng, space, f"u_t - {log_uniform(rng, 0.02, 3)}*{_lap(space)}").close(rng).start()


def transport(rng: Generator) -> Operator:
    space = _space(rng, 3, 1)
    drift = " + ".join(f"{uniform(rng, 0.3, 2)}*(1 + 0.4*sin(2*pi*{axis.upper()}))*u_{axis}" for axis in space)
    operator = _unsteady(rng, space, f"u_t + {drift}").start()
    for axis, end in operator.walls:
        if not end:
            operator.wall(rng, "dirichlet", axis, end)
    return operator


def reaction_diffusion(rng: Generator) -> Operator:
    space = _space(rng, 6, 2, 1)
    equation = f"u_t - {log_uniform(rng, 0.005, 0.5)}*{_lap(space)} + {uniform(rng, 0.5, 3)}*(u^3 - u)"
    return _unsteady(rng, space, equation).close(rng).start()


def burgers(rng: Generator) -> Operator:
    space = _space(rng, 4, 1)
    equation = f"u_t + u*({' + '.join(f'u_{axis}' for axis in space)}) - {log_uniform(rng, 0.01, 0.2)}*{_lap(space)}"
    return _unsteady(rng, space, equation).close(rng, ["dirichlet"]).start()


def wave(rng: Generator) -> Operator:
    space = _space(rng, 3, 1)
    return _unsteady(rng, space, f"u_tt - {log_uniform(rng, 0.3, 9)}*{_lap(space)}").close(rng).start("u", "u_t")


def damped_wave(rng: Generator) -> Operator:
    space = _space(rng, 3, 1)
    equation = f"u_tt + {log_uniform(rng, 0.2, 10)}*u_t - {log_uniform(rng, 0.3, 4)}*{_lap(space)}"
    restoring = f" + {uniform(rng, 1, 5)}*sin(u)" if rng.random() < 0.5 else ""
    return _unsteady(rng, space, equation + restoring).close(rng).start("u", "u_t")


def schrodinger(rng: Generator) -> Operator:
    space = _space(rng, 5, 1)
    potential = f"{uniform(rng, 1, 8)}*cos(2*pi*X)" if rng.random() < 0.5 else "u*conj(u)"
    operator = _unsteady(rng, space, f"1j*u_t + {log_uniform(rng, 0.02, 0.5)}*{_lap(space)} - {potential}*u")
    operator.is_complex = True
    return operator.close(rng).start()


def third_order(rng: Generator) -> Operator:
    dispersion = f"{log_uniform(rng, 0.002, 0.1)}*u_xxx"
    if rng.random() < 0.35:
        operator = _steady(rng, "x", f"{dispersion} + u")
    else:
        operator = _unsteady(rng, "x", f"u_t + {rng.choice(['u*u_x', 'u_x'])} + {dispersion}").start()
    if not operator.periodic:
        # With two conditions on the right, the boundary terms take energy out.
        for style, end in ("dirichlet", 0), ("dirichlet", 1), ("neumann", 1):
            operator.wall(rng, style, "x", end)
    return operator


def beam(rng: Generator) -> Operator:
    if rng.random() < 0.6:
        operator = Operator("x", [f"u_xxxx + {log_uniform(rng, 1, 1000)}*u"])
    else:
        operator = Operator("xt", [f"u_tt + {log_uniform(rng, 0.01, 0.5)}*u_xxxx"]).start("u", "u_t")
    ends = {"clamped": ("u", "u_x"), "pinned": ("u", "u_xx"), "free": ("u_xx", "u_xxx")}
    for end, style in enumerate(["clamped", str(rng.choice(list(ends)))]):
        operator.conditions += [(left, "x", end) for left in ends[style]]
        operator.styles.add(style)
    return operator


def biharmonic(rng: Generator) -> Operator:
    operator = _steady(rng, "xy", "u_xxxx + 2*u_xxyy + u_yyyy")
    for axis, end in operator.walls:
        order = int(rng.integers(1, 3))
        operator.conditions += [("u", axis, end), (f"u_{axis * order}", axis, end)]
        operator.styles.add("clamped" if order == 1 else "pinned")
    return operator


def nonlinear_elliptic(rng: Generator) -> Operator:
    space, a = _space(rng, 2, 3, 1), log_uniform(rng, 1, 30)
    squares = " + ".join(f"u_{axis}^2" for axis in space)
    # Each is monotone, the last after Kirchhoff's transform, so the solution is unique.
    forms = [f"-{_lap(space)} + {a}*{g}" for g in ("u^3", "sinh(u)", "exp(u)")]
    forms.append(f"-(1 + u^2)*{_lap(space)} - 2*u*({squares})")
    return _steady(rng, space, str(rng.choice(forms))).close(rng)


def coupled_elliptic(rng: Generator) -> Operator:
    space, c = _space(rng, 2, 3), log_uniform(rng, 1, 30)
    # The coupling is skew, so the system stays coercive.
    equations = f"-{_lap(space)} + {c}*v", f"-{log_uniform(rng, 0.05, 2)}*{_lap(space, 'v')} + v^3 - {c}*u"
    return _steady(rng, space, *equations, unknowns="uv").close(rng)


def elasticity(rng: Generator) -> Operator:
    c = log_uniform(rng, 1, 20)
    equations = f"{_lap('xy')} + {c}*(u_xx + v_xy)", f"{_lap('xy', 'v')} + {c}*(u_xy + v_yy)"
    return _steady(rng, "xy", *equations, unknowns="uv").close(rng, ["dirichlet"])


def coupled_reactions(rng: Generator) -> Operator:
    rate = uniform(rng, 0.5, 2)
    equations = (
        f"u_t - {log_uniform(rng, 0.01, 1)}*u_xx + {rate}*u*v^2",
        f"v_t - {log_uniform(rng, 0.01, 1)}*v_xx + {rounded(2 * rate)}*v - {rate}*u*v",
    )
    return _unsteady(rng, "x", *equations, unknowns="uv").close(rng).start()


def ode_system(rng: Generator) -> Operator:
    a, b = log_uniform(rng, 1, 30), log_uniform(rng, 1, 30)
    # Skew coupling with monotone damping: stiff, but contractive.
    equations = [
        f"u_t + {log_uniform(rng, 0.1, 10)}*u^3 - {a}*v",
        f"v_t + {log_uniform(rng, 0.1, 10)}*v + {a}*u - {b}*w",
        f"w_t + {log_uniform(rng, 1, 1e4)}*w + {b}*v",
    ]
    return Operator("t", equations, "uvw").start()


def oscillator(rng: Generator) -> Operator:
    stiffness = log_uniform(rng, 10, 3000)
    equation = f"u_tt + {log_uniform(rng, 0.1, 5)}*u_t + {stiffness}*u + {uniform(rng, 0, 5)}*u^3"
    return Operator("t", [equation]).start("u", "u_t")


KINDS = (
    poisson,
    ode_system,
    burgers,
    helmholtz,
    heat,
    beam,
    coupled_elliptic,
    transport,
    nonlinear_elliptic,
    wave,
    variable_coefficients,
    schrodinger,
    advection_diffusion,
    third_order,
    reaction_diffusion,
    mixed_derivatives,
    oscillator,
    damped_wave,
    biharmonic,
    coupled_reactions,
    elasticity,
)
