"""The engine's sums on their own, for those who bring their own integrator or solver."""

import math
import secrets
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.linalg import LinearOperator

from . import _engine
from ._arguments import Adopt, AnyArray, as_yaml, take, unchanged, whole

Placement = Literal["auto", "cpu", "hybrid", "gpu"]
Box = ArrayLike | Literal["open"] | None

MOST_COLUMNS_AT_ONCE = 16  # wider blocks only cost memory


def box_as_yaml(box: Box) -> str:
    if box is None or (isinstance(box, str) and box.lower() == "open"):
        return as_yaml({"box": "open"})
    if isinstance(box, str | Mapping):
        kind = ValueError if isinstance(box, str) else TypeError
        raise kind("box must be an edge, three edges, three lattice vectors or 'open'")
    form = "vectors" if np.array(box, dtype=object).ndim == 2 else "size"
    return as_yaml({"box": {form: box}})


class Sum(LinearOperator):  # type: ignore[misc]
    """A symmetric operator over particles, whose size is known once it has their number."""

    _engine: _engine.Mobility | _engine.Coulomb
    _width: int  # the numbers for each particle
    _adopt: Adopt = staticmethod(unchanged)

    def _resize(self, particles: int) -> None:
        super().__init__(np.float64, (self._width * particles, self._width * particles))

    @staticmethod
    def _use(columns: int, expected_steps: int) -> tuple[int, int]:
        columns = min(whole(columns, "columns", 1), MOST_COLUMNS_AT_ONCE)
        return columns, whole(expected_steps, "expected_steps", 1, 2**63 - 1)

    def set_positions(self, positions: AnyArray) -> None:
        """Takes a copy of these [N, 3] positions, which need not lie inside the box.

        The first call makes the plans and measures their error, so it takes longest.
        """
        array, adopt = take(positions, "positions")
        particles = self._engine.set_positions(array)
        self._adopt = adopt
        if self.shape[0] == 0:
            self._resize(particles)

    @property
    def error(self) -> float:
        """As measured on these particles against an exact sum, in the tolerance's measure."""
        return self._engine.report()[1]

    @property
    def placement(self) -> str:
        """Where the sum runs: "cpu", "hybrid" or "gpu"."""
        return self._engine.report()[0]

    def _apply_flat(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        raise NotImplementedError

    def _matmat(self, columns: NDArray[Any]) -> NDArray[Any]:
        if np.iscomplexobj(columns):
            return np.asarray(self._matmat(columns.real) + 1j * self._matmat(columns.imag))
        return self._apply_flat(np.asarray(columns).T).reshape(-1, self.shape[0]).T

    def _adjoint(self) -> Self:
        return self

    _transpose = _adjoint


class Mobility(Sum):
    """The Rotne-Prager-Yamakawa mobility M of spheres: products, blocks and noise.

    It is also a SciPy `LinearOperator` of shape (3N, 3N), on vectors x0, y0, z0, x1 and so on.

    Args:
        box: A cube's edge, three edges, or three lattice vectors as rows; "open" for no box.
        radii: One for each sphere, or one number for all.
        viscosity: The default gives a unit sphere a mobility of 1.
        tolerance: Of the products and of the noise's covariance, from 1e-8 to 1e-2.
        placement: With "auto", positions that come from a GPU choose that GPU.
        columns: How many vectors usually come at once. Any number works.
        expected_steps: How many sets of positions will come. With many, it tunes itself.
        compute: Further keys of a configuration's `compute`, such as {"threads": 4}.
    """

    _engine: _engine.Mobility
    _width = 3

    def __init__(
        self,
        box: Box,
        radii: AnyArray,
        viscosity: float = 1 / (6 * math.pi),
        tolerance: float = 1e-3,
        placement: Placement = "auto",
        *,
        columns: int = 1,
        expected_steps: int = 1,
        compute: Mapping[str, Any] | None = None,
    ) -> None:
        settings = {
            "fluid": {"viscosity": viscosity},
            "hydrodynamics": {"tolerance": tolerance},
            "compute": {"placement": placement, **(compute or {})},
        }
        radii, _ = take(radii, "radii")
        equal = radii.ndim == 0
        use = self._use(columns, expected_steps)
        self._engine = _engine.Mobility(
            box_as_yaml(box), as_yaml(settings), *use, radii[None] if equal else radii, equal
        )
        self._resize(0 if equal else len(radii))

    def apply(self, forces: AnyArray) -> AnyArray:
        """The velocities M f, for forces of shape [N, 3] or a block [K, N, 3], in that shape."""
        array, adopt = take(forces, "forces")
        return adopt(self._engine.apply(array))

    def noise(self, count: int | None = None, seed: int | None = None) -> AnyArray:
        """Independent vectors with zero mean and covariance M, without any factor of kT or dt.

        They have the shape [count, N, 3], or [N, 3] without a count, and are arrays of the same
        kind as the positions. One seed gives the same random numbers, so give each step its own,
        or none for a fresh one.
        """
        seed = secrets.randbits(64) if seed is None else whole(seed, "seed", 0, 2**64 - 1)
        count = None if count is None else whole(count, "count", 1)
        return self._adopt(self._engine.noise(count, seed))

    def _apply_flat(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        velocities: NDArray[np.float64] = self.apply(rows.reshape(len(rows), -1, 3))
        return velocities


class Potentials(NamedTuple):
    """What `Coulomb.apply` finds at each particle."""

    potentials: AnyArray
    """The sum of q/r over the other charges and all images, in the shape of the charges."""
    fields: AnyArray
    """Minus its gradient: that shape, and then 3."""


class Coulomb(Sum):
    """The potentials and fields of point charges. A net charge gets a neutralising background.

    It is also a SciPy `LinearOperator` of shape (N, N), from charges to potentials.

    Args:
        screening_length: Makes the potential q exp(-r / screening_length) / r.

    The others are as for `Mobility`. The tolerance is in q/d and q/d^2, for the rms charge q and
    the mean spacing d.
    """

    _engine: _engine.Coulomb
    _width = 1

    def __init__(
        self,
        box: Box,
        tolerance: float = 1e-3,
        placement: Placement = "auto",
        *,
        screening_length: float | None = None,
        columns: int = 1,
        expected_steps: int = 1,
        compute: Mapping[str, Any] | None = None,
    ) -> None:
        settings = {
            "electrostatics": {"tolerance": tolerance, "screening_length": screening_length},
            "compute": {"placement": placement, **(compute or {})},
        }
        use = self._use(columns, expected_steps)
        self._engine = _engine.Coulomb(box_as_yaml(box), as_yaml(settings), *use)
        self._resize(0)

    def apply(self, charges: AnyArray) -> Potentials:
        """For charges of shape [N], or a block [K, N]."""
        array, adopt = take(charges, "charges")
        return Potentials(*map(adopt, self._engine.apply(array)))

    def _apply_flat(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        potentials: NDArray[np.float64] = self.apply(rows).potentials
        return potentials
