"""Race pinnate against scimba, DeepXDE and a spectral solver, in turn and on the same cores. It takes about 90 minutes.

Each peer is installed in an environment of its own under `--folder`, where finished laps are kept too.
"""

import argparse
import os
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from laps import Track
from races import RACES

PEERS = "scimba", "deepxde"
DEEPER = 1e-4  # the share of DeepXDE's error that pinnate is asked for, within DeepXDE's time
CURVE = 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8, 1e-10  # tolerances for the plot


def best_of(lap: np.ndarray) -> tuple[float, float]:
    """The least error, and the time when the peer first came within 10% of it."""
    error = float(np.nanmin(lap[:, 1]))
    return error, float(lap[np.argmax(lap[:, 1] <= 1.1 * error), 0])


def against_scimba(track: Track, races: list[str], seeds: range) -> None:
    print("| Problem | scimba's error | Seconds | pinnate's seconds | Its error | Converged | Sooner | Spectral, s |")
    print("|---" * 8 + "|")
    ratios = []
    for race in races:
        errors, seconds = zip(*(best_of(track.peer("scimba", race, seed)) for seed in seeds), strict=True)
        own = [track.pinnate(race, seed, median(errors), track.limit) for seed in seeds]
        taken, spectral = median(lap["seconds"] for lap in own), track.spectral(race, median(errors))
        ratios.append(median(seconds) / taken)
        short = f" (to {spectral['error']:.0e})" if spectral["error"] > median(errors) else ""
        print(
            f"| {race} | {median(errors):.1e} | {median(seconds):.0f} | {taken:.1f} "
            f"| {median(lap['error'] for lap in own):.1e} | {sum(lap['status'] == 'converged' for lap in own)} of "
            f"{len(own)} | {ratios[-1]:.1f} × | {spectral['seconds']:.1f}{short} |",
            flush=True,
        )
    print(f"\n{geometric_mean(ratios):.1f} times sooner in the geometric mean.\n")


def against_deepxde(track: Track, races: list[str], seeds: range) -> None:
    print("| Problem | DeepXDE's error | Seconds | pinnate's error | Seconds | Lower |\n" + "|---" * 6 + "|")
    ratios = []
    for race in races:
        errors, seconds = zip(*(best_of(track.peer("deepxde", race, seed)) for seed in seeds), strict=True)
        own = [track.pinnate(race, seed, DEEPER * median(errors), median(seconds)) for seed in seeds]
        error = median(lap["error"] for lap in own)
        ratios.append(median(errors) / error)
        print(
            f"| {race} | {median(errors):.1e} | {median(seconds):.0f} | {error:.1e} "
            f"| {median(lap['seconds'] for lap in own):.1f} | {float(f'{ratios[-1]:.2g}'):,.0f} × |",
            flush=True,
        )
    print(f"\n{geometric_mean(ratios):,.0f} times lower in the geometric mean.\n")


def plot(track: Track, races: list[str], seeds: range, path: Path) -> None:
    """A peer's line is its least error so far. Each of pinnate's marks is a process of its own."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 6), layout="constrained")
    for axes, race in zip(figure.subplots(2, 3, sharex=True).flat, races, strict=False):
        for peer, label, colour in zip(PEERS, ("scimba", "DeepXDE"), ("C1", "C2"), strict=True):
            for seed in seeds:
                seconds, errors = track.peer(peer, race, seed).T
                axes.loglog(seconds, np.fmin.accumulate(errors), colour, lw=1, label=None if seed else label)
        least = median(best_of(track.peer("scimba", race, seed))[0] for seed in seeds)
        own = [track.pinnate(race, 0, tol, track.limit) for tol in CURVE if tol > least / 30]
        classical = [track.spectral(race, least)]
        for laps, style, label in ((own, "C0o-", "pinnate"), (classical, "ks", "spectral")):
            axes.loglog(*np.transpose([(lap["seconds"], lap["error"]) for lap in laps]), style, ms=4, label=label)
        axes.set_title(race)
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    figure.supxlabel("seconds since the process started")
    figure.supylabel("true relative error")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("races", nargs="*", default=list(RACES))
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir()) / "pinnate-peers")
    parser.add_argument("--cores", type=int, nargs="+", default=[0], help="the cores that every solver runs on")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--limit", type=float, default=120, help="seconds for each lap of a peer")
    parser.add_argument("--peers-only", nargs="+", choices=PEERS, help="run just these, for a later comparison")
    options = parser.parse_args()
    os.sched_setaffinity(0, options.cores)
    os.environ["OMP_NUM_THREADS"] = str(len(options.cores))
    options.folder.mkdir(parents=True, exist_ok=True)
    track, seeds = Track(options.folder, options.limit), range(options.seeds)
    for peer in options.peers_only or PEERS:
        for seed in seeds:
            for race in options.races:
                track.peer(peer, race, seed)
    if not options.peers_only:
        against_scimba(track, options.races, seeds)
        against_deepxde(track, options.races, seeds)
        plot(track, options.races, seeds, options.folder / "peers.png")
        print(f"The plot is in {options.folder / 'peers.png'}.")


if __name__ == "__main__":
    main()
