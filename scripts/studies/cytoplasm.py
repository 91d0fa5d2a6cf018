"""Diffusion against size in a model of the cytoplasm, beside that of GFP in living cells."""

import math

import numpy as np
from study import Comparison, Findings, Run

from perrin.report.drawing import GREY, INK, colour, floats, make_x_logarithmic, new_axes

GFP = "r24"
IN_CELLS, ITS_SPREAD = 7.7, 2.5  # um^2/s: Elowitz et al., J. Bacteriol. 181, 197 (1999)
LAG = 1e6  # ps
UM2_PER_S = 1e6  # in a nm^2/ps


def hasimoto(radius: float, edge: float) -> float:
    return 1 - 2.837297 * radius / edge + 4 * math.pi / 3 * (radius / edge) ** 3


def analyse(run: Run) -> Findings:
    types = run.diffusion("measure")["by_type"]
    times = floats(types[GFP]["msd"]["time"])
    lag = int(np.abs(times - LAG).argmin())
    radii = floats([run.radius(name) for name in types])
    in_water = floats([UM2_PER_S * run.thermal_energy * run.mobility(a) for a in radii])
    box_factors = floats([hasimoto(a, run.volume ** (1 / 3)) for a in radii])
    in_box, box_errors = (
        UM2_PER_S / (6 * times[lag]) * floats([each["msd"][key][lag] for each in types.values()])
        for key in ("value", "error")
    )
    values, errors = in_box / box_factors, box_errors / box_factors
    gfp = list(types).index(GFP)

    axes = new_axes("radius, nm", "D, µm²/s")
    axes.plot(radii, in_water, "--", color=GREY, lw=1, label="in water: Stokes-Einstein")
    axes.plot(radii, in_box, "o", color=colour(0), mfc="none", label="crowded, in this box")
    axes.errorbar(radii, values, errors, fmt="o", color=colour(0), label="crowded, infinite box")
    axes.errorbar(radii[gfp], IN_CELLS, ITS_SPREAD, fmt="s", color=INK, label="GFP in E. coli")
    make_x_logarithmic(axes)
    axes.set_yscale("log")
    ticks = (2, 5, 10, 20, 50, 100)
    axes.set_yticks(ticks, map(str, ticks))
    axes.minorticks_off()

    step = types[GFP]["short_time"]
    short_time = UM2_PER_S * step["corrected"], UM2_PER_S * step["error"]
    return Findings(
        axes,
        [
            Comparison(
                f"D of GFP over {times[lag] / 1e6:.2g} us, um^2/s",
                values[gfp],
                errors[gfp],
                IN_CELLS,
                f"+/- {ITS_SPREAD} in E. coli (Elowitz et al. 1999)",
            ),
            Comparison("D of GFP over a step, um^2/s", *short_time, in_water[gfp], "in water"),
        ],
    )
