"""The figures and the plot of a calibration run."""

import math
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def worst(errors: dict[str, float]) -> float:
    return max(errors.values(), default=math.inf)


def is_false(record: Record) -> bool:
    return record["status"] == "converged" and not worst(record["true_error"]) <= record["tol"]


def is_calibrated(record: Record) -> bool:
    """Whether every unknown's estimate is within a factor of 3. A run with no finite estimate is a miss."""
    pairs = _pairs(record)
    return bool(pairs) and all(math.isfinite(true) and true / 3 <= estimate <= 3 * true for true, estimate in pairs)


def _pairs(record: Record) -> list[tuple[float, float]]:
    return [(true, record["estimate"].get(name, math.inf)) for name, true in record["true_error"].items()]


def line(record: Record) -> str:
    return (
        f"{record['index']:4} {record['kind']:22}{record['coordinates']:5} tol {record['tol']:.0e}  "
        f"{record['status']:12}{record['seconds']:6.1f} s  estimate {worst(record['estimate']):7.1e}  "
        f"true {worst(record['true_error']):7.1e}{'  FALSE' if is_false(record) else ''}"
    )


def print_report(records: list[Record]) -> None:
    for record in records:
        if is_false(record) or record["status"] != "converged" or not is_calibrated(record):
            print(line(record))
    converged = sum(record["status"] == "converged" for record in records)
    calibrated, total = sum(map(is_calibrated, records)), len(records)
    print(f"False `converged`: {sum(map(is_false, records))} of {total}")
    print(f"Converged: {converged} of {total} ({converged / total:.0%})")
    print(f"Estimate within a factor of 3, for every unknown: {calibrated} of {total} ({calibrated / total:.0%})")


def draw(records: list[Record], path: Path) -> None:
    from matplotlib.figure import Figure  # Only the plot needs it.

    groups: dict[str, list[tuple[float, float]]] = {"converged": [], "not converged": [], "falsely converged": []}
    for record in records:
        name = "converged" if record["status"] == "converged" else "not converged"
        drawable = [pair for pair in _pairs(record) if all(0 < value < math.inf for value in pair)]
        groups["falsely converged" if is_false(record) else name] += drawable
    values = [value for pairs in groups.values() for pair in pairs for value in pair]
    low, high = min(values, default=1e-9) / 5, max(values, default=1) * 5
    figure = Figure(figsize=(5.5, 5.5), layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log", xlim=(low, high), ylim=(low, high))
    axes.fill_between([low, high], [low / 3, high / 3], [3 * low, 3 * high], color="0.9", label="a factor of 3")
    axes.plot([low, high], [low, high], color="0.5", linewidth=0.8)
    for (name, pairs), marker, colour in zip(groups.items(), "o^X", ["C0", "C1", "C3"], strict=True):
        if pairs:
            axes.scatter(*zip(*pairs, strict=True), s=18, marker=marker, color=colour, label=name, zorder=3)
    axes.set(xlabel="true error", ylabel="estimated error", title=f"{len(records)} problems, a point for each unknown")
    axes.legend(loc="upper left")
    figure.savefig(path, dpi=150)
