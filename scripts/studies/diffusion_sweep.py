"""Long-time diffusion against volume fraction, beside an independent simulation."""

from pathlib import Path
from typing import Any

import numpy as np
from study import Comparison, Findings

from perrin import load_sweep
from perrin.report.drawing import colour, new_axes

LABELS = {"rpy": "RPY", "none": "no hydrodynamics"}
# Volume fraction, value and error, as in validation/cases/long_time.cpp.
UAMMD = {
    "rpy": ((0.1, 0.8798, 0.0040), (0.3, 0.6426, 0.0024)),
    "none": ((0.1, 0.8421, 0.0012), (0.3, 0.5711, 0.0007)),
}


def analyse(directory: Path) -> Findings:
    table = load_sweep(directory)
    axes = new_axes("volume fraction", "long-time D / D0")
    comparisons = []
    for index, (model, label) in enumerate(LABELS.items()):
        rows = table["stages.measure.hydrodynamics.model"] == model
        names = ("box.volume_fraction", "long_time_diffusion", "long_time_diffusion_error")
        fractions, values, errors = (table[name][rows] for name in names)
        axes.errorbar(fractions, values, errors, fmt="o-", lw=1, color=colour(index), label=label)
        x, y, spread = np.transpose(UAMMD[model])
        look: dict[str, Any] = {"fmt": "s", "ms": 9, "mfc": "none", "lw": 1, "color": colour(index)}
        axes.errorbar(x, y, spread, label=f"UAMMD, {label}", **look)
        for fraction, expected, _ in UAMMD[model]:
            (row,) = np.flatnonzero(fractions == fraction)
            name = f"D/D0 at {fraction}, {label}"
            comparisons.append(Comparison(name, values[row], errors[row], expected, "UAMMD"))
    return Findings(axes, comparisons)
