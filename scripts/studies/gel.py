"""The stress of a gel as it yields, and its bonds against Boltzmann's distribution for one."""

import numpy as np
from scipy.integrate import quad
from scipy.spatial import KDTree
from study import Comparison, Findings, Run, block_mean

from perrin.report.drawing import colour, new_axes

BOND_REACH = 3  # beyond contact, in widths of the well
STRAIN_BINS = 40


def analyse(run: Run) -> Findings:
    depth, alpha = (run.setting("forces", "attraction", key) for key in ("epsilon", "alpha"))
    contact, kT = 2 * run.radius("colloid"), run.thermal_energy
    reach = contact + BOND_REACH / alpha

    def morse(r: float) -> float:
        return float(depth * ((1 - np.exp(alpha * (contact - r))) ** 2 - 1))

    def boltzmann(power: int) -> float:
        integral, _ = quad(
            lambda r: morse(r) ** power * r * r * np.exp(-morse(r) / kT), contact / 2, reach
        )
        return float(integral)

    _, frames = run.frames("form")
    energies, contacts = [], []
    for positions in frames[len(frames) // 2 :]:
        tree = KDTree(positions % run.edges, boxsize=run.edges)
        distances = tree.sparse_distance_matrix(tree, reach, output_type="ndarray")["v"]
        bonds = distances[distances > 0]
        energies.append(np.mean([morse(r) for r in bonds]) / kT)
        contacts.append(len(bonds) / len(positions))

    rows = run.observables("shear")
    unit = kT / run.radius("colloid") ** 3
    bins = np.array_split(rows, STRAIN_BINS)
    strains = [each["strain"].mean() for each in bins]
    stress, errors = np.transpose([block_mean(each["stress_xy"] / unit, 4) for each in bins])
    axes = new_axes("strain", "shear stress, kT / a³")
    axes.errorbar(strains, stress, errors, fmt="o-", color=colour(0))
    axes.set_ylim(bottom=0)

    one_bond = boltzmann(1) / boltzmann(0) / kT
    return Findings(
        axes,
        [
            Comparison("energy of a bond, kT", *block_mean(np.array(energies), 8), one_bond, "one"),
            Comparison("bonds of a sphere", *block_mean(np.array(contacts), 8), 6, "Maxwell"),
        ],
    )
