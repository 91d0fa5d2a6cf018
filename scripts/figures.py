#!/usr/bin/env python3
"""Draws the figures of docs/performance.md and docs/tuning.md from scripts/benchmarks.py's results.

It needs the Python package, which scripts/demo installs into build/venv.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from benchmarks import ORDERS, TOLERANCES

from perrin._stored import Json, read_json
from perrin.report.drawing import GREY, INK, colour, finish, house_style, new_axes
from perrin.report.page import Plot

ORDER_COLOURS = dict(zip(ORDERS, (colour(4), colour(2), colour(3)), strict=True))


def on_the_fly(plans: list[Json]) -> list[Json]:
    chosen = (plan for plan in plans if plan["interpolation"] == "on_the_fly")
    return sorted(chosen, key=lambda plan: plan["cutoff"])


def against_cutoff(results: Path, phase: str, work: str) -> Plot:
    runs = {
        "16 threads": read_json(results / "hybrid-1e5.json"),
        "4 threads": read_json(results / "hybrid-1e5-4-threads.json"),
    }
    axes = new_axes("cutoff / a", f"ms for {work}")
    scanned = on_the_fly(runs["16 threads"]["scan"][phase])
    for order, tint in ORDER_COLOURS.items():
        points = [(plan["cutoff"], plan["wave_ms"]) for plan in scanned if plan["order"] == order]
        axes.plot(*zip(*points, strict=True), "o-", color=tint, lw=1, label=f"GPU, order {order}")
    for (name, run), style in zip(runs.items(), ("-", "--"), strict=True):
        points = [(plan["cutoff"], plan["near_ms"]) for plan in on_the_fly(run["scan"][phase])]
        axes.plot(*zip(*points, strict=True), style, color=colour(0), label=f"CPU, {name}")
    kept = [run["plans"][phase] for run in runs.values()]
    places = [plan["cutoff"] for plan in kept], [plan["wave_ms"] for plan in kept]
    axes.plot(*places, "o", ms=12, mfc="none", color=INK, label="the balancer's choices")
    axes.set_xlim(2.4, 5)
    axes.set_ylim(0, 3 * kept[0]["wall_ms"])
    return finish(axes, f"cutoff_{phase}", work, ncols=3)


def against_error(results: Path) -> Plot:
    axes = new_axes("measured error", "ms for a step")
    for order, tint in ORDER_COLOURS.items():
        runs = [read_json(results / f"order-{order}-{tolerance}.json") for tolerance in TOLERANCES]
        errors, times = ([run[key] for run in runs] for key in ("mobility_error", "ms_per_step"))
        axes.loglog(errors, times, "o-", color=tint, lw=1.2, label=f"order {order}")
    axes.invert_xaxis()
    axes.minorticks_off()
    axes.xaxis.set_major_formatter("{x:.0e}")
    ticks = (0.2, 0.5, 1, 2, 5, 10, 20)
    axes.set_yticks(ticks, map(str, ticks))
    return finish(axes, "orders", "Time against error")


def stored_and_twin(plans: list[Json]) -> Iterator[tuple[Json, Json]]:
    for plan in plans:
        if plan["interpolation"] == "stored":
            same = ("mesh", "order")
            yield plan, next(p for p in on_the_fly(plans) if all(p[k] == plan[k] for k in same))


def stored_against_on_the_fly(results: Path) -> Plot:
    cases = {"gpu-1e5": "GPU, 1e5", "gpu-1e6": "GPU, 1e6", "cpu-1e5": "CPU, 1e5"}
    pairs = {
        f"{label}, order {stored['order']}": (stored, twin)
        for case, label in cases.items()
        for stored, twin in stored_and_twin(read_json(results / f"{case}.json")["scan"]["product"])
    }
    axes = new_axes("stored weights over weights on the fly")
    for shift, key, label, tint in (
        (-0.2, "wave_ms", "time of the wave half", colour(0)),
        (0.2, "memory_mib", "memory", colour(1)),
    ):
        ratios = [stored[key] / twin[key] for stored, twin in pairs.values()]
        bars = axes.barh([row + shift for row in range(len(pairs))], ratios, 0.4, color=tint)
        bars.set_label(label)
        axes.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
    axes.axvline(1, color=GREY, lw=1, zorder=0.9)
    axes.set_yticks(range(len(pairs)), list(pairs))
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    axes.margins(x=0.1)
    return finish(axes, "weights", "Stored weights", ncols=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the directory that benchmarks.py filled")
    parser.add_argument("-o", type=Path, default=Path("docs/figures"), help="where the figures go")
    options = parser.parse_args()

    with house_style():
        plots = [
            against_cutoff(options.results, "product", "one product"),
            against_cutoff(options.results, "block", "a block of 16 displacements"),
            against_error(options.results),
            stored_against_on_the_fly(options.results),
        ]
    options.o.mkdir(parents=True, exist_ok=True)
    for plot in plots:
        (options.o / f"{plot.file_stem}.svg").write_text(plot.svg, encoding="utf-8")


if __name__ == "__main__":
    main()
