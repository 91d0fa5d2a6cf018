"""Long-time diffusion of hard spheres, against the theory of pairs."""

import math

import numpy as np
from pairs import collision_drift
from study import Comparison, Findings, Run

from perrin._stored import InputError
from perrin.report.drawing import colour, draw_with_band, floats, make_x_logarithmic, new_axes

SPHERE = 4 * math.pi / 3


def analyse(run: Run) -> Findings:
    radius = run.radius("colloid")
    free = run.thermal_energy * run.mobility(radius)
    fraction = SPHERE * radius**3 * len(run.radii) / run.volume
    # By Einstein's relation, D falls as does the speed of one pulled sphere among idle ones.
    cases = (
        ("hydrodynamic", "RPY", -collision_drift(1, 1, 1, 0) / SPHERE),
        ("free_draining", "no hydrodynamics", 2.0),
    )

    axes = new_axes("t D0 / a²", "MSD / 6 D0 t, in an infinite box")
    comparisons = []
    for index, (stage, label, slope) in enumerate(cases):
        diffusion = run.diffusion(stage)
        long_time = diffusion["long_time"]
        if long_time["value"] is None:
            raise InputError(f"stage {stage} has no long-time diffusion: {long_time['note']}")
        in_box = long_time["value"] / (long_time["corrected"] or long_time["value"]) * free
        measured = long_time["value"] / in_box, long_time["error"] / in_box
        theory, formula = 1 - slope * fraction, f"1 - {slope:.3g} φ"
        comparisons.append(Comparison(f"D/D0, {label}", *measured, theory, formula))

        times = floats(diffusion["msd"]["time"])
        shown = int(np.sum(times <= 2 * long_time["lags"][1]))
        msd = {key: values[:shown] for key, values in diffusion["msd"].items()}
        times, tint = times[:shown], colour(index)
        scaled = times * free / radius**2
        draw_with_band(axes, scaled, msd, 6 * in_box * times, color=tint, label=label)
        axes.axhline(theory, color=tint, ls="--", lw=1, label=formula)
    make_x_logarithmic(axes)
    return Findings(axes, comparisons)
