"""Solve the bundled examples, or those that are named, and redraw their pictures in this folder."""

import io
import os
import sys
from importlib import resources
from pathlib import Path

from PIL import Image

import pinnate

GALLERY = Path(__file__).resolve().parent
EXAMPLES = Path(str(resources.files("pinnate") / "examples"))
# The arguments of `plot`, where something else shows more than the unknowns do.
EXPRESSIONS = {
    "elasticity": ["[u, v]"],
    "inclusion": ["T", "-k*grad(T)"],
    "kovasznay": ["[u, v]", "p"],
    "plate_with_hole": ["U", "stress[0][0]"],
    "schrodinger": ["abs(u)"],
}
KINDS = {"cooling": "data"}


def draw(name: str) -> None:
    solution = pinnate.solve(f"{name}.toml")
    figure = solution.plot(*EXPRESSIONS.get(name, ()), kind=KINDS.get(name, "value"))
    figure.savefig(full := io.BytesIO(), dpi=80)
    # A palette makes the file a third of the size.
    Image.open(full).convert("RGB").quantize().save(GALLERY / f"{name}.png", optimize=True)


if __name__ == "__main__":
    os.chdir(EXAMPLES)  # so that a picture names a data file without its folder
    for name in sys.argv[1:] or sorted(path.stem for path in EXAMPLES.glob("*.toml")):
        draw(name)
