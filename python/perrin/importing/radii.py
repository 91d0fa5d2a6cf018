"""Radii for the particles that a file gives none."""

import numpy as np

from .configuration import Reals, counted
from .errors import InputError


def uniform(count: int, given: float | None, default: str, notes: list[str]) -> Reals:
    """For a file in reduced units, where the custom is a diameter of 1."""
    if given is None:
        notes.append(f"the file has no {default}. --radius sets another.")
    return np.full(count, given or 0.5)


def positive(radii: Reals, given: float | None, notes: list[str]) -> Reals:
    """The file's own radii. A point keeps its charge and bonds, but needs a finite mobility."""
    points = radii == 0
    if not points.any():
        if given is not None:
            notes.append("--radius is not used: the file gives every particle a radius.")
        return radii
    if given is None and points.all():
        raise InputError("every radius is 0. Give one with --radius.")
    # The smallest adds the least drag without widening the range of sizes.
    radius = given or float(radii[~points].min())
    source = "from --radius" if given else "the file's smallest. --radius sets another"
    notes.append(
        f"the radius of {counted(int(points.sum()), 'particles')} is 0, and Perrin needs a "
        f"positive one, so it is now {radius:g}, {source}."
    )
    return np.where(points, radius, radii)
