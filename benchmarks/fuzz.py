"""Fuzz the expression and place parsers through `pinnate.Problem`, which may only return or raise `ProblemError`.

    pip install atheris
    python benchmarks/fuzz.py --seconds 180

A fault does not stop the run: each distinct one is printed once, with the input that caused it.
"""

import argparse
import random
import re
import resource
import sys
import time
import traceback
import warnings
from pathlib import Path
from typing import Any

import atheris

with atheris.instrument_imports(include=["pinnate"]):
    from pinnate import Problem, ProblemError

MEMORY = 2 << 30
SLOW = 5  # seconds of processor time

EXPRESSIONS = [
    "k*u_xx + diff((1 + u^2)*u_y, y) - sin(pi*x)*exp(-t)",
    "where(0 < x < 0.5 and not y >= 1, sqrt(x), max(u, v, 1e-3))",
    "div(k*grad(u)) + dot(U, grad(v)) - curl(U)",
    "trace(dot(transpose(grad(U)), [[1, x], [y, 2]]) + identity(2))",
    "u(x=0) + u_x(x=1, t=t/2) - f(y=1 - y)",
    "re(conj(w)*w_x*1j) + abs(w)**2 + im(log(2 + 0j))",
    "atan2(y, x + 1) × erfc(−t) + diff(abs(u)*u, x) + diff(v, x, 2)",
    "cross(U, [1, 2]) + lap(U)[0] + sign(x - 0.5)",
    "2^-3 * (L + 1)/pi",
]
PLACES = [
    "on boundary",
    "on x = 0 or x = L",
    "on x = 0 and y = 0.5",
    "on boundary and not (y > 0.5 or x = L)",
    "in x^2 + y^2 < 1 and t <= 0.5",
    "in near and 0.1 < abs(y - 0.5) < 0.4",
]
EQUATIONS = [
    "dn(u) + nx*u = dot(normal, U) on x = 0",
    "U = 0 on t = 0",
    "w = exp(1j*x) on y = 1",
    "u(x=0) = u(x=L)",
    "u_tt = lap(u) in x < 0.5",
]
# The first byte of an input picks where its text goes.
SLOTS = {
    "source": EXPRESSIONS,
    "define": EXPRESSIONS,
    "condition": EXPRESSIONS,
    "place": PLACES,
    "equation": EQUATIONS,
    "end": ["2^-3 * (L + 1)/pi", "max(L, 1)"],
    "guess": ["sin(pi*x)*exp(-t)", "where(x < 1, y, 0)"],
    "unknown": ["q(x, t)", "q"],
}
ATOMS, FUNCTIONS, JOINS = map(
    str.split,
    [
        "u v w x y t k L f U near pi 0 1 2 12 0.5 -1 1j 0j 1e308 1e-320 1e18 u_x u_t v_xy w_t nx nz normal identity "
        "boundary box [x,y] [u] [] [[u,v],[x,1]] [1,2,3] u(x=0) (x<0.5) (x=0) (u>0)",
        "sin tan asin acos atan atan2 sinh cosh tanh sech exp log sqrt erf erfc abs sign min max re im conj where diff "
        "grad div lap curl dot cross transpose trace identity dn integral jump u f U not",
        "+ - * / ^ ** < <= > = != and or , on in",
    ],
)

faults: set[str] = set()


def keys_for(slot: str, text: str) -> dict[str, Any]:
    """A valid problem with the text in one place."""
    keys: dict[str, Any] = {
        "unknowns": ["u", "v", "w"],
        "complex": ["w"],
        "equations": ["u_t = u_xx + extra", "v_t = u", "w = v", "U = 0 on t = 0", "u = edge on x = 0 or x = L"],
        "domain": {"x": [0, "L"], "y": [0, 1], "t": [0, 1]},
        "define": {"L": 2, "k": "1 + x", "f": "u*y", "U": "[u, v]", "near": "x < 1", "extra": 0, "edge": 0},
    }
    if slot == "source":
        keys["equations"][0] = f"u_t = u_xx + {text}"
    elif slot in ("define", "condition"):
        keys["define"]["extra" if slot == "define" else "edge"] = text
    elif slot in ("place", "equation"):
        keys["equations"].append(f"u = 0 {text}" if slot == "place" else text)
    elif slot == "end":
        keys["domain"]["y"] = [0, text]
    elif slot == "guess":
        keys["guess"] = {"w": text}
    else:
        keys["unknowns"].append(text)
        keys["equations"].append("q = 1")
    return keys


def try_input(data: bytes) -> None:
    if not data:
        return
    slot, text, start = list(SLOTS)[data[0] % len(SLOTS)], data[1:].decode(errors="replace"), time.process_time()
    try:
        Problem(**keys_for(slot, text))
    except ProblemError:
        pass
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "pinnate" in frame.filename]
        where = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else "an unknown place"
        _report(f"{type(error).__name__} at {where}", f"{slot} {text!r}: {error}")
    if (seconds := time.process_time() - start) > SLOW:
        _report(f"slow on {slot} {text!r}", f"{seconds:.0f} s")


def _report(fault: str, detail: str) -> None:
    if fault not in faults:
        faults.add(fault)
        print(f"FAULT {fault}\n  {detail}", flush=True)


def mutate(data: bytes, most: int, seed: int) -> bytes:
    """Mostly edits that keep the syntax valid, since random bytes rarely get past the tokenizer."""
    rng, text = random.Random(seed), data[1:].decode(errors="replace")
    words = list(re.finditer(r"[\w.]+", text))
    if not words or rng.random() < 0.2:
        return bytes(atheris.Mutate(data, most))
    word = rng.choice(words)
    if text[word.end() :].startswith("("):
        new = rng.choice(FUNCTIONS)
    else:
        new = _phrase(rng, word[0] if rng.random() < 0.5 else rng.choice(ATOMS), rng.randrange(3))
    slot = bytes([rng.randrange(len(SLOTS))]) if rng.random() < 0.1 else data[:1]
    edited = new if rng.random() < 0.2 else text[: word.start()] + new + text[word.end() :]
    return (slot + edited.encode())[:most]


def _phrase(rng: random.Random, core: str, depth: int) -> str:
    for _ in range(depth):
        parts = rng.sample([core, rng.choice(ATOMS)], 2)
        forms = [
            f"{rng.choice(FUNCTIONS)}({core})",
            f"{rng.choice(FUNCTIONS)}({', '.join(parts)})",
            f"({f' {rng.choice(JOINS)} '.join(parts)})",
            f"({f' {rng.choice(JOINS[:5])} '.join(parts)})",
            f"where({parts[0]} < {rng.choice(ATOMS)}, {parts[1]}, {core})",
            f"diff({core}, {rng.choice('xyt')}, {rng.choice('1123')})",
            f"{rng.choice('ufU')}({rng.choice('xyt')}={core})",
            f"{core}[{rng.choice(ATOMS)}]",
            f"[{', '.join(parts)}]",
        ]
        core = rng.choice(forms)
    return core


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=int, default=180)
    parser.add_argument("--corpus", type=Path, default=Path("build/fuzz"), help="kept inputs; a rerun resumes")
    options = parser.parse_args()
    options.corpus.mkdir(parents=True, exist_ok=True)
    for index, (slot, texts) in enumerate(SLOTS.items()):
        for number, text in enumerate(texts):
            (options.corpus / f"{slot}-{number}").write_bytes(bytes([index]) + text.encode())
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    warnings.simplefilter("error", RuntimeWarning)
    flags = [f"-max_total_time={options.seconds}", "-max_len=400", "-timeout=60", f"-artifact_prefix={options.corpus}/"]
    atheris.Setup([sys.argv[0], str(options.corpus), *flags], try_input, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
