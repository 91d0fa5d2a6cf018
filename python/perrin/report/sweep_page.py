"""The page of a sweep: each result against each varied key."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from .._stored import InputError, Json, read_json, read_table, reading
from .._stored import Table as Columns
from .drawing import (
    COLOURS,
    LONGEST_NAME,
    Array,
    colour,
    finish,
    make_x_logarithmic,
    new_axes,
    short,
)
from .page import Cell, Page, Plot, Section, Table, Tile, counted, with_error
from .units import Units

SWEEP_FILE = "sweep.json"
MARKERS = "osD^v"
MOST_LABELS = 2 * len(COLOURS)
MOST_ROWS = 500
IN_TABLE = ("short_time_diffusion", "long_time_diffusion")


def abscissa(values: list[str]) -> tuple[Array, str] | None:
    """The numbers and the unit that they share, unless the values are names."""
    numbers, _, units = zip(*(value.partition(" ") for value in values), strict=True)
    try:
        x = np.array(numbers, dtype=float)
    except ValueError:
        return None
    shared = {unit for unit, number in zip(units, x, strict=True) if number != 0}
    return (x, "".join(shared)) if len(shared) <= 1 else None


def is_logarithmic(x: Array) -> bool:
    """If it spans decades, in steps that are more even in its logarithm."""
    x = np.unique(x)
    if len(x) < 3 or x[0] <= 0 or x[-1] < 10 * x[0]:
        return False
    linear, logarithmic = (np.std(s) / np.mean(s) for s in (np.diff(x), np.diff(np.log(x))))
    return bool(logarithmic < linear)


def labels_of(values: list[str]) -> dict[str, str]:
    """Values that are too long are numbered, and the caption spells them out."""
    distinct = enumerate(dict.fromkeys(values), 1)
    return {value: f"({n})" if len(value) > LONGEST_NAME else short(value) for n, value in distinct}


class Sweep:
    def __init__(self, manifest: Json, results: Columns, units: Units) -> None:
        self.axes: list[list[str]] = manifest["axes"]
        self.keys = [key for axis in self.axes for key in axis]
        self.points: list[dict[str, str]] = [point["values"] for point in manifest["points"]]
        self.results, self.units = results, units
        self.labels = {key: labels_of([point[key] for point in self.points]) for key in self.keys}
        if len(results["replicas"]) != len(self.points):
            raise ValueError("it has other points than sweep.json; run `perrin collect`")

    def shown(self) -> list[str]:
        """Those results that are not 0 or absent throughout."""
        names = [name for name in self.results if f"{name}_error" in self.results]
        return [name for name in names if (np.abs(self.results[name]) > 0).any()]

    def curves(self, key: str) -> dict[tuple[str, ...], list[int]]:
        """The rows, by the values of the keys that do not move with this one."""
        rows = defaultdict(list)
        for row, point in enumerate(self.points):
            rows[tuple(point[other] for other in self.others(key))].append(row)
        return rows

    def others(self, key: str) -> list[str]:
        return [other for axis in self.axes if key not in axis for other in axis]

    def axes_for(self, key: str, name: str) -> tuple[Axes, Array, bool]:
        values, label = [point[key] for point in self.points], self.units.label(name)
        if found := abscissa(values):
            x, unit = found
            return new_axes(f"{key} ({unit})" if unit else key, label), x, True
        names = list(dict.fromkeys(values))
        axes = new_axes(key, label)
        axes.set_xticks(
            range(len(names)), self.labels[key].values(), rotation=30 * (len(names) > 4)
        )
        axes.set_xlim(-0.5, len(names) - 0.5)
        return axes, np.array([names.index(value) for value in values], dtype=float), False

    def draw(self, name: str, key: str) -> Axes:
        axes, x, numeric = self.axes_for(key, name)
        y, error = self.results[name], self.results[f"{name}_error"]
        curves = self.curves(key)
        for index, (values, rows) in enumerate(curves.items()):
            rows.sort(key=lambda row: x[row])
            names = (self.labels[k][v] for k, v in zip(self.others(key), values, strict=True))
            label = ", ".join(names) if len(curves) <= MOST_LABELS else None
            style = MARKERS[index // len(COLOURS) % len(MARKERS)] + "-" * numeric
            look: Json = {"color": colour(index), "lw": 1, "label": label or None}
            axes.errorbar(x[rows], y[rows], error[rows], fmt=style, **look)
        if numeric and is_logarithmic(x):
            make_x_logarithmic(axes)
        return axes

    def plot(self, name: str, key: str) -> Plot:
        others = ", ".join(self.others(key))
        caption = f"One series for each {others}." if others else ""
        if len(self.curves(key)) > MOST_LABELS:
            caption += " They are too many to label."
        for each, labels in self.labels.items():
            numbered = (value for value in labels if len(value) > LONGEST_NAME)
            caption += "".join(f" {each} {labels[value]} is {value}." for value in numbered)
        legend = {"title": "\n".join(self.others(key))}
        return finish(self.draw(name, key), f"{name} by {key}", name, caption.strip(), **legend)

    def table(self) -> Table:
        names = [name for name in IN_TABLE if name in self.results]
        rows = [
            [
                *map(Cell, point.values()),
                Cell(str(self.results["replicas"][row]), number=True),
                *(self.cell(name, row) for name in names),
            ]
            for row, point in enumerate(self.points[:MOST_ROWS])
        ]
        return Table([*self.keys, "replicas", *map(self.units.label, names)], rows)

    def cell(self, name: str, row: int) -> Cell:
        pair = (self.results[name][row], self.results[f"{name}_error"][row])
        return Cell(with_error(*(None if np.isnan(x) else float(x) for x in pair)), number=True)

    def plotted_keys(self) -> Iterable[str]:
        return (key for key in self.keys if len({point[key] for point in self.points}) > 1)


def failures_in(directory: Path, manifest: Json) -> list[list[Cell]]:
    return [
        [
            *map(Cell, point["values"].values()),
            Cell(file.stem),
            Cell(file.read_text(errors="replace")),
        ]
        for point in manifest["points"]
        for file in sorted((directory / point["directory"]).glob("*.failed"))
    ]


def units_in(directory: Path, manifest: Json) -> Units:
    """Those of the first run that is complete."""
    points = (directory / point["directory"] for point in manifest["points"])
    summary = next((file for point in points for file in point.glob("*/summary.json")), None)
    return Units(summary is not None and "units" in read_json(summary))


def read_sweep(directory: Path) -> tuple[Json, Sweep]:
    manifest, path = read_json(directory / SWEEP_FILE), directory / "results.csv"
    if not path.exists():
        raise InputError(f"the sweep in {directory} has no results yet; run `perrin collect`.")
    with reading(directory / SWEEP_FILE):
        units = units_in(directory, manifest)
    with reading(path):
        return manifest, Sweep(manifest, read_table(path), units)


def sweep_page(directory: Path) -> Page:
    manifest, sweep = read_sweep(directory)
    with reading(directory / SWEEP_FILE):
        source = "across replicas" if manifest["replicas"] > 1 else "within each run"
        note = f"Bars are standard errors {source}. A result that is 0 is not drawn."
        sections = [Section("Points", paragraphs=[note], tables=[sweep.table()])]
        if len(sweep.points) > MOST_ROWS:
            sections[0].paragraphs.append(f"These are the first {MOST_ROWS}; results.csv has all.")
        if failures := failures_in(directory, manifest):
            table = Table([*sweep.keys, "replica", "reason"], failures)
            sections.append(Section("Failed runs", passed=False, tables=[table]))
        for key in sweep.plotted_keys():
            plots = [sweep.plot(name, key) for name in sweep.shown()]
            sections.append(Section(f"Against {key}", plots=plots))
        runs = len(sweep.points) * manifest["replicas"]
        tiles = [
            Tile("Points", f"{len(sweep.points):,}", counted(manifest["replicas"], "replica")),
            Tile("Runs complete", f"{sweep.results['replicas'].sum():,} of {runs:,}"),
        ]
        return Page("sweep", manifest["name"], sweep.keys, tiles, sections)
