"""Figures of a stage's energies, stress and chain sizes."""

from pathlib import Path

import numpy as np

from .._stored import Json, read_table, reading
from .drawing import COLOURS, Array, colour, finish, new_axes, short
from .page import Cell, Plot, Section, Table, with_error
from .units import Units

MOST_POINTS = 200
ENERGIES = ("pair", "bond", "angle", "dihedral", "coulomb", "external")
SIZES = ("radius_of_gyration", "end_to_end")

Columns = dict[str, Array]


def read_columns(path: Path) -> Columns:
    """Empty if there are no rows."""
    table = read_table(path) if path.exists() else {}
    with reading(path):
        return {name: column.astype(float) for name, column in table.items() if len(column)}


def thinned(series: Array) -> Array:
    return np.array([part.mean() for part in np.array_split(series, min(len(series), MOST_POINTS))])


def plot_of(
    title: str, columns: Columns, abscissa: str, names: list[str], units: Units
) -> list[Plot]:
    """Leaves out what is zero throughout."""
    shown = [name for name in names if name in columns and columns[name].any()][: len(COLOURS)]
    if not shown:
        return []
    axes = new_axes(units.label(abscissa), units.label(title.lower(), shown[0]))
    for index, name in enumerate(shown):
        x, y = thinned(columns[abscissa]), thinned(columns[name])
        axes.plot(x, y, color=colour(index), lw=1.1, label=short(name))
    caption = "Each point is a mean over rows." if len(columns[abscissa]) > MOST_POINTS else ""
    return [finish(axes, title.lower().replace(" ", "_"), title, caption)]


def observables_sections(
    run: Columns, summary: Json, first_step: int, units: Units
) -> list[Section]:
    """None for a stage without forces between its particles, or without rows."""
    if not run or "averages" not in summary:
        return []
    steps = run["step"] - first_step
    columns = {name: run[name][(steps > 0) & (steps <= summary["steps"])] for name in run}
    abscissa = "strain" if np.ptp(columns["strain"]) > 0 else "time"
    tensor = "stress" if "stress_xy" in columns else "virial"
    plots = plot_of("Energy", columns, abscissa, [f"{kind}_energy" for kind in ENERGIES], units)
    if columns[f"{tensor}_xy"].any():
        components = [f"{tensor}_{axes}" for axes in ("xy", "xx", "yy", "zz")]
        plots += plot_of(tensor.title(), columns, abscissa, components, units)
    sizes = [name for name in columns if name.startswith(SIZES)]
    plots += plot_of("Chain size", columns, abscissa, sizes, units)
    rows = [
        [Cell(units.label(name)), Cell(with_error(mean["value"], mean["error"]), number=True)]
        for name, mean in summary["averages"].items()
        if mean["value"] != 0
    ]
    return [Section("Observables", tables=[Table(["", "Mean"], rows)], plots=plots)] * bool(plots)
