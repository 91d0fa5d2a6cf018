"""What runs and sweeps have written, as arrays and tables."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ._stored import Json, Table, open_trajectory, read_json, read_table, reading

TRAJECTORY = "trajectory.h5md"


def existing(path: Path) -> Path:
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    return path


class Run:
    """A run's directory, from `load_run`. Each part is read when it is first asked for.

    A part whose file is absent raises FileNotFoundError.
    """

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.directory = Path(directory).absolute()

    @cached_property
    def summary(self) -> Json:
        """The content of summary.json."""
        return read_json(existing(self.directory / "summary.json"))

    @cached_property
    def analysis(self) -> Json:
        """The content of analysis.json, from `perrin analyze`."""
        return read_json(existing(self.directory / "analysis.json"))

    @cached_property
    def observables(self) -> Table:
        """The columns of observables.csv, by name. `pandas.DataFrame` takes them as they are."""
        return read_table(existing(self.directory / "observables.csv"))

    @contextmanager
    def _particles(self) -> Iterator[h5py.Group]:
        path = existing(self.directory / TRAJECTORY)
        with reading(path), open_trajectory(path) as file:
            yield file["particles/trajectory"]

    @cached_property
    def _frames(self) -> int:
        """Counted once, so that all parts of a run that goes on agree."""
        with self._particles() as particles:
            return len(particles["position/value"])

    def _read(self, name: str, frames: int | None = None) -> NDArray[Any]:
        with self._particles() as particles:
            return np.asarray(particles[name][:frames])

    @cached_property
    def positions(self) -> NDArray[np.float64]:
        """[T, N, 3]: every frame. For a trajectory larger than the memory, use h5py."""
        return self._read("position/value", self._frames)

    @cached_property
    def steps(self) -> NDArray[np.int64]:
        """[T], of the frames."""
        return self._read("position/step", self._frames)

    @cached_property
    def times(self) -> NDArray[np.float64]:
        """[T], of the frames."""
        return self._read("position/time", self._frames)

    @cached_property
    def boxes(self) -> NDArray[np.float64] | None:
        """[T, 3, 3], with the lattice vectors as rows; None in open space."""
        with self._particles() as particles:
            periodic = "edges" in particles["box"]
        return self._read("box/edges/value", self._frames) if periodic else None

    @cached_property
    def radii(self) -> NDArray[np.float64]:
        """[N]."""
        return self._read("radius")

    @cached_property
    def charges(self) -> NDArray[np.float64]:
        """[N]."""
        with self._particles() as particles:
            charged = "charge" in particles
        return self._read("charge") if charged else np.zeros_like(self.radii)

    @cached_property
    def bonds(self) -> NDArray[np.int32]:
        """[B, 2], as indices of particles."""
        with self._particles() as particles:
            bonds = particles.file.get("connectivity/bonds", ())
            return np.array(bonds, dtype=np.int32).reshape(-1, 2)

    @cached_property
    def types(self) -> NDArray[np.int32]:
        """[N], as indices into `type_names`."""
        return self._read("species")

    @cached_property
    def type_names(self) -> list[str]:
        """In the order of the configuration."""
        with self._particles() as particles:
            return list(particles.file["parameters/species_names"].asstr())


def load_run(directory: str | os.PathLike[str]) -> Run:
    """The run that `perrin run` or a `Simulation` wrote there. It may still be going on."""
    return Run(existing(Path(directory) / "config.yaml").parent)


def load_sweep(directory: str | os.PathLike[str]) -> Table:
    """The columns of a sweep's results.csv, by name, with a row for each point.

    A column is of numbers, with NaN for a result that is absent, or else of text. A varied
    key whose values are all whole gives integers.
    `pandas.DataFrame` takes them as they are.
    """
    return read_table(existing(Path(directory) / "results.csv"))
