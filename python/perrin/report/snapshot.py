"""A picture of the spheres in their box."""

import itertools

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.colors import to_rgba_array
from numpy.typing import NDArray

from .drawing import COLOURS, GREY, Array, colour, finish, new_axes, short
from .page import Plot, counted
from .trajectory import Sample

MOST_SPHERES = 4000
SMALLEST_RADIUS = 1 / 250  # of the picture's width
TURN, TILT = np.radians(28), np.radians(18)
# Its rows point to the right, up and at the viewer, so that z is upright.
VIEW = np.array(
    [
        [np.cos(TURN), np.sin(TURN), 0],
        [-np.sin(TURN) * np.sin(TILT), np.cos(TURN) * np.sin(TILT), np.cos(TILT)],
        [np.sin(TURN) * np.cos(TILT), -np.cos(TURN) * np.cos(TILT), np.sin(TILT)],
    ]
)
# A sphere is a stack of discs, each smaller, lighter and nearer to the highlight.
DISC_SIZES = np.array([1, 0.88, 0.66, 0.42, 0.2])
DISC_LIGHTS = np.array([-0.3, 0, 0.14, 0.32, 0.6])
HIGHLIGHT = np.array([-0.35, 0.4])
HAZE = 0.5  # of the farthest sphere


def choose_part(fractions: Array) -> tuple[NDArray[np.intp], Array, float]:
    """The spheres to draw, their places from the part's centre, and the part's share of an edge."""
    if len(fractions) <= MOST_SPHERES:
        return np.arange(len(fractions)), fractions - 0.5, 1
    # Around a sphere, since much of the box may be empty.
    offsets = (fractions - fractions[len(fractions) // 2] + 0.5) % 1 - 0.5
    reach = np.abs(offsets).max(axis=1)
    nearest = np.argpartition(reach, MOST_SPHERES)[:MOST_SPHERES]
    return nearest, offsets[nearest], 2 * float(reach[nearest].max())


def draw_box(axes: Axes, vectors: Array) -> None:
    """The edges at the farthest corner go behind the spheres."""
    corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
    farthest = np.argmin((corners @ vectors)[:, 2])
    for ends in itertools.combinations(range(len(corners)), 2):
        edge = corners[list(ends)]
        if np.sum(edge[0] != edge[1]) == 1:
            x, y, _ = (edge @ vectors).T
            axes.plot(x, y, color=GREY, lw=0.8, zorder=0 if farthest in ends else 2)


def draw_spheres(axes: Axes, centres: Array, radii: Array, colours: Array) -> None:
    order = np.argsort(centres[:, 2])
    centres, radii, colours = centres[order], radii[order, None], colours[order, None, :3]
    lights = DISC_LIGHTS[:, None]
    lit = colours + lights * np.where(lights < 0, colours, 1 - colours)
    depth = centres[-1, 2] - centres[:, 2]
    haze = HAZE * (depth / (depth[0] or 1))[:, None, None]
    shifts = (radii * (1 - DISC_SIZES))[..., None] * HIGHLIGHT
    diameters = (2 * radii * DISC_SIZES).ravel()
    discs = EllipseCollection(
        diameters,
        diameters,
        0,
        units="xy",
        offsets=(centres[:, None, :2] + shifts).reshape(-1, 2),
        offset_transform=axes.transData,
        facecolors=(lit + haze * (1 - lit)).reshape(-1, 3).clip(0, 1),
        rasterized=True,
        clip_on=False,
    )
    axes.add_collection(discs, autolim=False)
    axes.update_datalim(np.vstack([centres[:, :2] - radii, centres[:, :2] + radii]))


def snapshot(sample: Sample) -> Plot:
    frame = sample.frames[-1]
    shown, places, share = choose_part(frame.fractions)
    vectors = frame.box @ VIEW.T
    smallest = SMALLEST_RADIUS * share * np.abs(vectors[:, :2]).sum(axis=0).max()
    radii = sample.radii[shown]
    # As in the other figures, a type without particles takes no colour.
    types, ranks = np.unique(sample.species, return_inverse=True)

    axes = new_axes()
    axes.set_axis_off()
    axes.set_aspect("equal")
    axes.margins(0.01)
    colours = to_rgba_array(COLOURS)[ranks[shown] % len(COLOURS)]
    draw_spheres(axes, places @ vectors, np.maximum(radii, smallest), colours)
    if frame.periodic:
        draw_box(axes, share * vectors)
    if 1 < len(types) <= len(COLOURS):
        for rank, index in enumerate(types):
            axes.plot([], [], "o", color=colour(rank), ms=8, label=short(sample.names[index]))

    edges = " \N{MULTIPLICATION SIGN} ".join(f"{x:.4g}" for x in np.linalg.norm(frame.box, axis=1))
    spheres = counted(len(sample.radii), "sphere")
    part = (
        f"{len(shown):,} neighbours among the {spheres}" if len(shown) < len(sample.radii) else ""
    )
    where = (
        f"a periodic box of {sample.units.after(edges, 'r')}" if frame.periodic else "open space"
    )
    time = sample.units.after(f"{frame.time:.6g}", "time")
    caption = f"{part or spheres} in {where} at time {time}; z is up."
    if radii.min() < smallest:
        caption += " Small spheres are enlarged to be seen."
    return finish(axes, "snapshot", "Snapshot", caption, loc="outside right center", ncols=1)
