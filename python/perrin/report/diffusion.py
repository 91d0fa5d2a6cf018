"""The table and the figures of a summary's `diffusion`."""

import numpy as np
from matplotlib.axes import Axes

from .._stored import Json
from .drawing import (
    COLOURS,
    INK,
    MOST_LABELS_INSIDE,
    colour,
    draw_with_band,
    finish,
    floats,
    make_x_logarithmic,
    new_axes,
    short,
)
from .page import Cell, Plot, Table, Tile, to_precision, with_error
from .units import Units

COEFFICIENTS = {"short_time": "Short-time diffusion", "long_time": "Long-time diffusion"}
SHOWN_OVER_FITTED = 2  # the MSD's figure ends at this many times the longest fitted lag


def measured(coefficient: Json) -> str:
    return with_error(coefficient["value"], coefficient["error"])


def corrected(coefficient: Json) -> str:
    return to_precision(coefficient["corrected"], coefficient["error"])


def diffusion_tiles(diffusion: Json, units: Units) -> list[Tile]:
    tiles = []
    for key, name in COEFFICIENTS.items():
        coefficient, label = diffusion[key], units.label(name, "diffusion")
        if coefficient["value"] is None:
            tiles.append(Tile(label, "None", coefficient["note"]))
        elif coefficient["corrected"] == coefficient["value"]:
            tiles.append(Tile(label, measured(coefficient), "the box needs no correction"))
        else:
            detail = f"{corrected(coefficient)} in an infinite box"
            tiles.append(Tile(label, measured(coefficient), detail))
    return tiles


def populations(diffusion: Json) -> list[tuple[str, Json]]:
    types = list(diffusion["by_type"].items())
    return types if len(types) == 1 else [*types, ("all particles", diffusion)]


def diffusion_tables(diffusion: Json, units: Units) -> list[Table]:
    early, late = (units.label(name, "diffusion") for name in ("Short-time D", "Long-time D"))
    coefficients = Table(["Type", early, "in an infinite box", late, "in an infinite box"], [])
    along_x = units.label("Mean velocity along x", "velocity")
    velocities = Table(["Type", along_x, "along y", "along z"], [])
    for name, found in populations(diffusion):
        values = [write(found[key]) for key in COEFFICIENTS for write in (measured, corrected)]
        velocity = map(with_error, found["velocity"]["value"], found["velocity"]["error"])
        for table, texts in ((coefficients, values), (velocities, velocity)):
            table.rows.append([Cell(name), *(Cell(text, number=True) for text in texts)])
    return [coefficients, velocities]


def why_no_long_time(diffusion: Json) -> list[str]:
    types_by_note: dict[str, list[str]] = {}
    for name, found in diffusion["by_type"].items():
        if found["long_time"]["value"] is None:
            types_by_note.setdefault(found["long_time"]["note"], []).append(name)
    return [
        f"No long-time value for {', '.join(names)}: {note}."
        for note, names in types_by_note.items()
    ]


def drawn_populations(diffusion: Json) -> list[tuple[str, Json]]:
    """Each type, in the snapshot's order, unless there are more than colours."""
    types = diffusion["by_type"]
    if len(types) > len(COLOURS):
        return [("all particles", diffusion)]
    return [(short(name), found) for name, found in types.items()]


def draw_fit(axes: Axes, found: Json, end: float, tint: str) -> str:
    """The long-time slope through its two lags, or else the short-time one. Returns a label."""
    if found["long_time"]["value"] is None:
        axes.plot([0, end], [0, 6 * found["short_time"]["value"] * end], ":", color=tint, lw=1.2)
        return f"short-time D = {measured(found['short_time'])}"
    lags, slope = floats(found["long_time"]["lags"]), 6 * found["long_time"]["value"]
    start = np.interp(lags[0], found["msd"]["time"], found["msd"]["value"])
    for times, line in ((floats([0, end]), {"ls": "--", "lw": 0.9}), (lags, {"lw": 2.4})):
        axes.plot(times, start + slope * (times - lags[0]), color=tint, zorder=1.9, **line)
    return f"D = {measured(found['long_time'])}"


def msd_plot(diffusion: Json, units: Units) -> Plot:
    drawn = drawn_populations(diffusion)
    fitted = [found["long_time"]["lags"][1] for _, found in drawn if "lags" in found["long_time"]]
    end = min(diffusion["msd"]["time"][-1], SHOWN_OVER_FITTED * max(fitted, default=np.inf))
    axes = new_axes(units.label("lag time t", "time"), units.label("MSD", "msd"))
    for index, (name, found) in enumerate(drawn):
        fit = draw_fit(axes, found, end, INK if len(drawn) == 1 else colour(index))
        time, value, error = (floats(found["msd"][key]) for key in ("time", "value", "error"))
        shown = time <= end * (1 + 1e-9)
        points = time[shown], value[shown], error[shown]
        label = f"{name}: {fit}" if len(drawn) <= MOST_LABELS_INSIDE else name
        axes.errorbar(*points, fmt="o", color=colour(index), lw=1, label=label)
    axes.set(xlim=(0, None), ylim=(0, None))
    captions = ["The slope of the thick line is 6 D, at long times."] if fitted else []
    if len(fitted) < len(drawn):
        captions.append("With no long-time value to fit, the dotted line is 6 D t at short times.")
    return finish(axes, "msd", "Mean-square displacement", " ".join(captions))


def crossover_plot(diffusion: Json, units: Units) -> Plot:
    axes = new_axes(units.label("lag time t", "time"), units.label("MSD / 6t", "diffusion"))
    for index, (name, found) in enumerate(drawn_populations(diffusion)):
        time, tint = floats(found["msd"]["time"]), colour(index)
        draw_with_band(axes, time, found["msd"], 6 * time, color=tint, marker=".", label=name)
        for key, dashes in zip(COEFFICIENTS, (":", "--"), strict=True):
            if found[key]["value"] is not None:
                axes.axhline(found[key]["value"], color=tint, ls=dashes, lw=1)
    make_x_logarithmic(axes)
    caption = "In a band of one standard error. Dotted: short-time D."
    if any("lags" in found["long_time"] for _, found in drawn_populations(diffusion)):
        caption += " Dashed: long-time D."
    return finish(axes, "crossover", "From short to long times", caption)
