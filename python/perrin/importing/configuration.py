"""What every reader is asked for, and what it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

Reals = NDArray[np.float64]
Integers = NDArray[np.int64]

# The number of particles in each kind of connection.
WIDTHS = {"bonds": 2, "angles": 3, "dihedrals": 4}


@dataclass(frozen=True)
class Request:
    path: Path
    frame: int
    atom_style: str | None
    radius: float | None

    def frame_among(self, count: int) -> int:
        if count == 0:
            raise InputError("it has no frames")
        if not -count <= self.frame < count:
            frames = "only frame 0" if count == 1 else f"frames 0 to {count - 1}"
            raise InputError(f"there is no frame {self.frame}; it has {frames}")
        return self.frame % count


@dataclass(frozen=True)
class Types:
    names: list[str]
    indices: Integers

    @classmethod
    def of(cls, labels: Sequence[str], order: Iterable[str] = ()) -> Self:
        """Keeps only the names in use, in `order` and then as they first come."""
        used = dict.fromkeys(labels)
        names = list(dict.fromkeys(name for name in (*order, *used) if name in used))
        index = {name: i for i, name in enumerate(names)}
        return cls(names, np.array([index[label] for label in labels], dtype=np.int64))


@dataclass(frozen=True)
class Connections:
    members: Integers  # a row of particle indices for each
    types: Types


@dataclass
class Configuration:
    positions: Reals  # unwrapped
    box: Reals | None  # lattice vectors as rows, or None for open space
    types: Types
    radii: Reals
    charges: Reals | None = None
    connections: dict[str, Connections] = field(default_factory=dict)  # by the keys of WIDTHS
    unit: str | None = None
    notes: list[str] = field(default_factory=list)


def counted(count: int, plural: str) -> str:
    return f"{count} {plural.removesuffix('s') if count == 1 else plural}"
