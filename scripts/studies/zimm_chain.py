"""Diffusion of a Gaussian chain's centre of mass, against Kirkwood's formula and Rouse's."""

import math

import numpy as np
from scipy.integrate import quad
from scipy.stats import maxwell
from study import Comparison, Findings, Run, block_mean

from perrin.report.drawing import Array, colour, make_x_logarithmic, new_axes

LAGS = (1, 2, 4, 8, 16, 32, 64)  # in frames


def mean_coupling(distance: float) -> float:
    """A third of RPY's trace, in units of a bead's, for a Gaussian pair this far (rms) apart."""
    pair = maxwell(scale=distance / math.sqrt(3))
    overlapping, _ = quad(lambda r: (1 - r / 4) * pair.pdf(r), 0, 2)
    apart = math.sqrt(6 / math.pi) / distance * math.exp(-6 / distance**2)  # 1 / r, from 2 on
    return float(overlapping + apart)


def kirkwood(beads: int, bond: float) -> float:
    """The short-time D over a bead's: the mean of the mobility over all pairs of beads."""
    pairs = sum((beads - n) * mean_coupling(bond * math.sqrt(n)) for n in range(1, beads))
    return (beads + 2 * pairs) / beads**2


def mean_square_step(path: Array, lag: int) -> tuple[float, float]:
    return block_mean(np.sum((path[lag:] - path[:-lag]) ** 2, axis=1))


def analyse(run: Run) -> Findings:
    beads, radius = len(run.radii), run.radius("bead")
    free = run.thermal_energy * run.mobility(radius)
    bond = math.sqrt(3 * run.thermal_energy / run.setting("forces", "springs", "stiffness"))
    cases = (
        ("zimm", "RPY", kirkwood(beads, bond / radius), "Kirkwood"),
        ("rouse", "no hydrodynamics", 1 / beads, "Rouse"),
    )

    axes = new_axes("t D0 / a²", "MSD of the centre of mass / 6 D0 t")
    diffusions, sizes = [], []
    for index, (stage, label, theory, source) in enumerate(cases):
        times, positions = run.frames(stage)
        lags, centres = times[list(LAGS)], positions.mean(axis=1)
        squares = np.transpose([mean_square_step(centres, lag) for lag in LAGS])
        values, errors = squares / (6 * free * lags)
        diffusions.append(Comparison(f"D/D0, {label}", values[0], errors[0], theory, source))
        size = block_mean(positions.var(axis=1).sum(axis=1) / bond**2)
        sizes.append(Comparison(f"Rg^2/b^2, {label}", *size, (beads - 1 / beads) / 6, "Gaussian"))

        tint = colour(index)
        axes.errorbar(lags * free / radius**2, values, errors, fmt="o", color=tint, label=label)
        axes.axhline(theory, color=tint, ls="--", lw=1, label=source)
    make_x_logarithmic(axes)
    axes.set_ylim(bottom=0)
    return Findings(axes, diffusions + sizes)
