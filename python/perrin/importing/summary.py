"""The table that says what was imported."""

import numpy as np

from .._terminal import printable
from .configuration import Configuration, Reals, Types

MOST_TYPES_SHOWN = 12


def summary(configuration: Configuration) -> str:
    unit = f" {configuration.unit}" if configuration.unit else ""
    low, high = configuration.radii.min(), configuration.radii.max()
    rows = {
        "particles": str(len(configuration.positions)),
        "types": census(configuration.types),
        "radii": (f"{low:g}" if low == high else f"{low:g} to {high:g}") + unit,
    }
    if configuration.charges is not None and configuration.charges.any():
        net = round(float(configuration.charges.sum()), 6) + 0.0  # the sum turns -0 into 0
        rows["charged particles"] = f"{np.count_nonzero(configuration.charges)}, net charge {net:g}"
    rows["bonds"] = "0"
    for kind, connections in configuration.connections.items():
        rows[kind] = f"{len(connections.members)}, by type: {census(connections.types)}"
    rows["box"] = "open" if configuration.box is None else shape(configuration.box, unit)
    return "\n".join(f"{name:<21} {printable(value)}" for name, value in rows.items())


def census(types: Types) -> str:
    counts = np.bincount(types.indices)
    shown = [f"{name} ({count})" for name, count in zip(types.names, counts, strict=True)]
    if len(shown) > MOST_TYPES_SHOWN:
        shown[MOST_TYPES_SHOWN:] = [f"and {len(shown) - MOST_TYPES_SHOWN} more"]
    return ", ".join(shown)


def shape(box: Reals, unit: str) -> str:
    edges = " x ".join(f"{edge:g}" for edge in box.diagonal()) + unit
    xy, xz, yz = box[1, 0], box[2, 0], box[2, 1]
    return f"{edges}, tilted by xy {xy:g}, xz {xz:g}, yz {yz:g}" if xy or xz or yz else edges
