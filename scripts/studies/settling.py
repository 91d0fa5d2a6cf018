"""Settling speeds of a mixture, against RPY averaged over the structure of hard spheres."""

import math

import numpy as np
from pairs import collision_drift
from scipy.integrate import quad
from study import Comparison, Findings, Run

from perrin.report.drawing import Array, colour, floats, new_axes

TYPES = ("large", "small")
REACH = 8  # of the sum over wave vectors, times the smallest radius


def structure_factors(waves: Array, radii: Array, densities: Array) -> Array:
    """Percus and Yevick's S_ij of a mixture at each wave number, by Baxter's factorization."""
    diameters = 2 * radii[:, None, None]
    area, volume = (math.pi / 6 * densities @ (2 * radii) ** power for power in (2, 3))
    quadratic = (1 - volume + 3 * diameters * area) / (1 - volume) ** 2
    linear = -1.5 * diameters**2 * area / (1 - volume) ** 2

    nodes, weights = np.polynomial.legendre.leggauss(64)
    first, second = radii[:, None, None], radii[None, :, None]
    r, contact = first + second * nodes, first + second  # from a_i - a_j to a_i + a_j
    baxter = quadratic * (r**2 - contact**2) / 2 + linear * (r - contact)
    transform = (np.exp(1j * np.multiply.outer(waves, r)) * baxter * second * weights).sum(-1)
    factor = np.eye(len(radii)) - 2 * math.pi * np.sqrt(np.outer(densities, densities)) * transform
    return np.array(np.linalg.inv(factor.conj().swapaxes(1, 2) @ factor).real, dtype=float)


def box_modes(edges: Array, limit: float) -> tuple[Array, Array]:
    """The box's wave numbers below a limit, and the vertical Stokeslet of each, times 6 pi eta."""
    x, y, z = np.meshgrid(*(np.arange(0, limit, 2 * math.pi / edge) for edge in edges))
    waves = np.sqrt(x * x + y * y + z * z)
    kept = (waves > 0) & (waves < limit)
    mirrored = 2.0 ** np.count_nonzero([x, y, z], axis=0)
    level = (mirrored * (x * x + y * y))[kept]
    return waves[kept], 6 * math.pi * level / waves[kept] ** 4 / edges.prod()


def mean_speeds(radii: Array, densities: Array, weights: Array, edges: Array) -> Array:
    """Of each type in a periodic box, times 6 pi eta."""
    limit = REACH / radii.min()
    waves, stokeslets = box_modes(edges, limit)
    grid = np.linspace(0, limit, 2000)
    structure = structure_factors(grid, radii, densities)
    forms = np.sinc(np.outer(radii, waves) / math.pi)

    speeds = np.zeros(len(radii))
    for i, a in enumerate(radii):
        # Beyond the limit only a sphere's own mobility is left, and the box does not matter.
        summed, _ = quad(lambda x: np.sinc(x / math.pi) ** 2, 0, limit * a)
        speeds[i] = weights[i] / a * (1 - 2 / math.pi * summed)
        for j, b in enumerate(radii):
            modes = stokeslets * forms[i] * forms[j] * np.interp(waves, grid, structure[:, i, j])
            speeds[i] += math.sqrt(densities[j] / densities[i]) * modes.sum() * weights[j]
            speeds[i] += densities[j] * collision_drift(a, b, weights[i], weights[j])
    return speeds


def analyse(run: Run) -> Findings:
    radii = floats([run.radius(name) for name in TYPES])
    densities = floats([run.members[name].sum() / run.volume for name in TYPES])
    weights = floats([-run.setting("forces", f"{name}_weight", "force") for name in TYPES])
    theory = run.mobility(1) * mean_speeds(radii, densities, weights, run.edges)
    times, positions = run.frames("measure")

    axes = new_axes("time", "mean distance fallen")
    comparisons = []
    for index, name in enumerate(TYPES):
        alone = weights[index] * run.mobility(radii[index])
        velocity = run.diffusion("measure")["by_type"][name]["velocity"]
        measured = -velocity["value"][2] / alone, velocity["error"][2] / alone
        expected = theory[index] / alone
        comparisons.append(Comparison(f"U/U0, {name}", *measured, expected, "RPY in this box"))

        heights, tint = positions[:, run.members[name], 2].mean(axis=1), colour(index)
        ends = times[[0, -1]]
        axes.plot(times[::5], (heights[0] - heights)[::5], "o", color=tint, label=name)
        axes.plot(ends, theory[index] * ends, color=tint, lw=1, label=f"{name}: theory")
        axes.plot(ends, alone * ends, "--", color=tint, lw=1, label=f"{name}: alone")
    return Findings(axes, comparisons)
