"""Figures of g(r), S(q) and H(q)."""

import itertools

import numpy as np
from scipy.spatial import KDTree

from .._stored import Json
from .drawing import (
    COLOURS,
    GREY,
    INK,
    Array,
    colour,
    draw_with_band,
    finish,
    floats,
    new_axes,
    short,
)
from .page import Plot, counted
from .trajectory import Frame, Sample
from .units import Units

RANGE_IN_LARGEST_RADII = 8
BINS_IN_SMALLEST_RADIUS = 10
MOST_BINS = 200
MOST_CENTRES = 20_000  # over all frames

# The key in analysis.json, the title, the abscissa and the symbol.
FUNCTIONS = (
    ("pair_distribution", "Pair distribution", "r", "g(r)"),
    ("structure_factor", "Structure factor", "q", "S(q)"),
    ("hydrodynamic_function", "Hydrodynamic function", "q", "H(q)"),
)


def analysed_plots(analysis: Json, units: Units) -> list[Plot]:
    """Of what `perrin analyze` found in one stage."""
    first, last = analysis["times"]
    end, plots = units.after(f"{last:.6g}", "time"), []
    for key, title, abscissa, symbol in FUNCTIONS:
        curves = analysis[key]
        if not curves or not curves[abscissa]:
            continue
        axes, x = new_axes(units.label(abscissa), symbol), floats(curves[abscissa])
        pairs = curves["by_pair"] if 1 < len(curves["by_pair"]) <= len(COLOURS) else []
        for index, pair in enumerate(pairs):
            label = " \N{EN DASH} ".join(map(short, pair["types"]))
            draw_with_band(axes, x, pair, color=colour(index), lw=1.1, label=label)
        line: Json = {"color": INK, "label": "all"} if pairs else {"color": colour(0)}
        draw_with_band(axes, x, curves, **line)
        if key != "hydrodynamic_function":
            axes.axhline(1, color=GREY, lw=0.8, zorder=1)
        axes.set_xlim(left=0)
        caption = f"From time {first:.6g} to {end}, in a band of one standard error."
        plots.append(finish(axes, key, title, caption))
    return plots


def pair_distribution(frame: Frame, edges: Array, centres: int) -> Array:
    """g(r) around some of the particles, counting every periodic image of the others."""
    particles = len(frame.fractions)
    chosen = np.random.default_rng(0).permutation(frame.fractions)[:centres]
    reach = edges[-1] * np.linalg.norm(np.linalg.inv(frame.box), axis=0)
    shifts = np.array(list(itertools.product(*(np.arange(-n, n + 1) for n in np.ceil(reach)))))
    images = (chosen[:, None] + shifts).reshape(-1, 3)
    images = images[(np.abs(images - 0.5) < 0.5 + reach).all(axis=1)]
    everyone = KDTree(frame.fractions @ frame.box)
    within = everyone.count_neighbors(KDTree(images @ frame.box), edges[1:])
    own_images, _ = np.histogram(np.linalg.norm(shifts @ frame.box, axis=1), edges)
    pairs = np.diff(within, prepend=0) - len(chosen) * own_images
    shares_of_box = 4 * np.pi / 3 * np.diff(edges**3) / abs(np.linalg.det(frame.box))
    return np.asarray(pairs / (len(chosen) * (particles - 1) * shares_of_box))


def sampled_pair_distribution(sample: Sample) -> tuple[Array, Array]:
    """The edges of the bins, and g(r) over all particles."""
    longest_edge = np.linalg.norm(sample.frames[-1].box, axis=1).max()
    reach = min(RANGE_IN_LARGEST_RADII * sample.radii.max(), longest_edge / 2)
    width = np.clip(sample.radii.min() / BINS_IN_SMALLEST_RADIUS, reach / MOST_BINS, reach)
    # Just short of round numbers, where a lattice's distances would fall to either side.
    edges = (1 - 1e-9) * width * np.arange(int(reach / width) + 1)
    centres = MOST_CENTRES // len(sample.frames)
    return edges, np.mean([pair_distribution(f, edges, centres) for f in sample.frames], axis=0)


def sampled_plots(sample: Sample) -> list[Plot]:
    """A first look, for a run that has not been analysed."""
    if len(sample.radii) < 2 or not sample.frames[-1].periodic:
        return []
    edges, values = sampled_pair_distribution(sample)
    key, title, abscissa, symbol = FUNCTIONS[0]
    axes = new_axes(sample.units.label(abscissa), symbol)
    axes.axhline(1, color=GREY, lw=0.8)
    axes.plot((edges[1:] + edges[:-1]) / 2, values, color=colour(0))
    axes.set_xlim(left=0)
    end = sample.units.after(f"{sample.frames[-1].time:.6g}", "time")
    caption = (
        f"From {counted(len(sample.frames), 'frame')} up to time {end}. "
        "After \u201cperrin analyze\u201d this page also has errors, pairs of types, S(q) and H(q)."
    )
    return [finish(axes, key, title, caption)]
