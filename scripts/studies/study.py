"""What every study reads from its run, and what it gives back."""

import math
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import yaml
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy.constants import gas_constant

from perrin._stored import InputError, Json, read_json
from perrin.report.drawing import Array


class Comparison(NamedTuple):
    name: str
    value: float
    error: float  # one standard error
    expected: float
    source: str


class Findings(NamedTuple):
    figure: Axes
    comparisons: list[Comparison]


class Run:
    """A finished run with stages and a trajectory."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.summary = read_json(directory / "summary.json")
        self.config = yaml.safe_load((directory / "config.yaml").read_bytes())
        with h5py.File(directory / "trajectory.h5md") as file:
            particles = file["particles/trajectory"]
            names = file["parameters/species_names"].asstr()[()]
            self.radii: Array = particles["radius"][()]
            self.members = {name: particles["species"][()] == n for n, name in enumerate(names)}
            box = particles["box"]
            self.edges = np.diag(box["edges/value"][0]) if "edges" in box else np.full(3, np.inf)

    @property
    def volume(self) -> float:
        return float(self.edges.prod())

    @property
    def thermal_energy(self) -> float:
        if "units" in self.summary:
            return float(gas_constant / 1000 * self.setting("fluid", "temperature"))
        return self.setting("fluid", "kT")

    def mobility(self, radius: float) -> float:
        """Of a lone sphere in an unbounded fluid."""
        return 1 / (6 * math.pi * self.setting("fluid", "viscosity") * radius)

    def radius(self, name: str) -> float:
        return float(self.radii[self.members[name]].mean())

    def setting(self, *keys: str) -> float:
        """A number, or the last of a list, as the run or the first stage that has it gives it."""
        for found in (self.config, *self.config["stages"]):
            with suppress(KeyError):
                value = reduce(getitem, keys, found)
                return float(str(value[-1] if isinstance(value, list) else value).split()[0])
        raise InputError(f"the run in {self.directory} has no {'.'.join(keys)}")

    def diffusion(self, stage: str) -> Json:
        diffusion: Json = self.summary["stages"][stage]["diffusion"]
        return diffusion

    def within(self, stage: str, steps: Array) -> slice:
        """Those of some rising steps that are in a stage."""
        stages = self.summary["stages"]
        last = np.cumsum([each["steps"] for each in stages.values()])[list(stages).index(stage)]
        return slice(*np.searchsorted(steps, [last - stages[stage]["steps"], last + 1]))

    def frames(self, stage: str) -> tuple[Array, Array]:
        """Times from the stage's start, and the positions at them."""
        with h5py.File(self.directory / "trajectory.h5md") as file:
            position = file["particles/trajectory/position"]
            chosen = self.within(stage, position["step"])
            times = position["time"][chosen]
            return times - times[0], position["value"][chosen]

    def observables(self, stage: str) -> NDArray[np.void]:
        """The stage's rows, whose columns go by name."""
        rows = np.genfromtxt(self.directory / "observables.csv", delimiter=",", names=True)
        return rows[self.within(stage, rows["step"])]


def block_mean(series: Array, blocks: int = 32) -> tuple[float, float]:
    """A mean and its standard error, for a series whose memory is shorter than a block."""
    means = [block.mean() for block in np.array_split(series, blocks)]
    return float(series.mean()), float(np.std(means, ddof=1) / math.sqrt(blocks))
