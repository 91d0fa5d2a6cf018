"""A run, a few steps at a time."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from . import _engine
from ._arguments import AnyArray, as_yaml, take, unchanged, whole

MOST_STEPS = 2**63 - 1


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Writing into a copy would change nothing, so it is made to fail."""
    array.flags.writeable = False
    return array


class Simulation:
    """What `perrin run` does, under a script's control.

    Args:
        config: A YAML file, or a dict of the same shape.
        overrides: Values by dotted key, as with `--set`.
        directory: Where to write the run's files. Without it, nothing is written.
        resume: Goes on from the checkpoint in `directory`, if there is one.

    Use it in a `with` block, or call `close`, to leave a checkpoint in an unfinished run's
    directory. Its arrays are copies, and cannot be written.
    """

    # So that `sim.position = x` is an error.
    __slots__ = (
        "__weakref__",
        "_closed",
        "_constants",
        "_due",
        "_engine",
        "_forces",
        "_records",
        "_running",
    )

    def __init__(
        self,
        config: str | os.PathLike[str] | Mapping[str, Any],
        overrides: Mapping[str, Any] | None = None,
        *,
        directory: str | os.PathLike[str] | None = None,
        resume: bool = False,
    ) -> None:
        if resume and directory is None:
            raise ValueError("resume needs the directory of the run")
        if not isinstance(overrides, Mapping | None):
            raise TypeError('overrides must be a dict, such as {"run.seed": 2}')
        if isinstance(config, Mapping):
            file, text = None, as_yaml(config)
        else:
            file, text = Path(config), ""
            file.stat()  # for FileNotFoundError
        sets = [f"{key}={as_yaml(value)}" for key, value in (overrides or {}).items()]
        folder = None if directory is None else Path(directory).absolute()
        self._engine = _engine.Simulation(file, text, sets, folder, bool(resume))
        self._records = directory is not None
        self._closed = self._running = False
        self._due: int | None = None  # the step of a callback that has not been made yet
        self._constants: dict[str, Any] = {}
        self._forces: list[Callable[[], AnyArray]] = []

    def add_force(self, force: Callable[[AnyArray], AnyArray], like: AnyArray = None) -> None:
        """Has force(positions) called before every step. It returns [N, 3] forces to add.

        The positions are a NumPy array, or of the same kind and on the same GPU as `like`.
        Several forces must agree in that. They do not count in the energy or the stress.
        """
        if not callable(force):
            raise TypeError("force must be a function of the positions")
        like, adopt = (None, unchanged) if like is None else take(like, "like")
        engine = self._engine  # a cycle through self would keep the directory locked
        self._forces.append(lambda: force(adopt(engine.positions(like))))

    def run(
        self,
        steps: float | None = None,
        *,
        callback: Callable[[Self], object] | None = None,
        every: int = 1,
    ) -> None:
        """Takes that many steps, through the stages in turn; by default all that are left.

        callback(self) is called after each step whose number is a multiple of `every`, and may
        `close` the simulation to end it. Beyond `run.steps` the last stage goes on, unless the
        run has a directory. After Ctrl-C, or an exception in a force or the callback, it can be
        called again.
        """
        self._require_open()
        if self._running:
            raise RuntimeError("the simulation is running already")
        if callback is not None and not callable(callback):
            raise TypeError("callback must be a function of the simulation")
        step, _, _, last = self._engine.clock()
        end = max(step, last) if steps is None else step + whole(steps, "steps", 0, MOST_STEPS)
        every = whole(every, "every", 1, MOST_STEPS)
        if self._records and end > last:
            raise ValueError(f"the run's files end at step {last}; raise run.steps to reach {end}")
        self._running = True
        try:
            self._take_steps(step, end, callback, every)
        finally:
            self._running = False

    def _take_steps(
        self, step: int, end: int, callback: Callable[[Self], object] | None, every: int
    ) -> None:
        while True:
            if callback is not None and self._due == step:
                self._due = None
                callback(self)
            if step == end or self._closed:
                return
            self._due = None if callback is None else (step // every + 1) * every
            until = min(end, self._due or end)
            if self._forces:
                until = step + 1
                self._engine.give_forces(self._total_force())
            self._engine.advance(until - step)
            step = until

    def _require_open(self) -> None:
        if self._closed:
            raise ValueError("the simulation has been closed")

    def _total_force(self) -> AnyArray:
        first, *others = (take(force(), "the force")[0] for force in self._forces)
        for other in others:
            if other.shape != first.shape:
                raise ValueError(f"the forces have shapes {first.shape} and {other.shape}")
        return sum(others, first)

    def close(self) -> None:
        """Writes a checkpoint and closes the files. A complete run has done so by itself."""
        self._engine.close()
        self._closed = True

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Simulation cannot be copied or pickled; give it a directory, and resume")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def positions(self) -> NDArray[np.float64]:
        """[N, 3], never wrapped into the box. They can be assigned between windows."""
        return read_only(self._engine.positions(None))

    @positions.setter
    def positions(self, positions: AnyArray) -> None:
        self._require_open()
        self._engine.set_positions(take(positions, "positions")[0])

    @property
    def box(self) -> NDArray[np.float64] | None:
        """The lattice vectors as rows, as far as the flow has tilted them; None in open space."""
        box = self._engine.box()
        return None if box is None else read_only(box)

    @property
    def step(self) -> int:
        """The steps taken, over all stages."""
        return self._engine.clock()[0]

    @property
    def time(self) -> float:
        """Since the run's start."""
        return self._engine.clock()[1]

    @property
    def stage(self) -> str | None:
        """The name of the stage that took the latest step; None without stages."""
        return self._engine.clock()[2] or None

    @property
    def observables(self) -> dict[str, float]:
        """The energies, the stress and the chain sizes now, named as in observables.csv."""
        return self._engine.observables()

    @property
    def summary(self) -> dict[str, Any] | None:
        """As in summary.json, for the stages that are complete; None before there is one."""
        text = self._engine.summary()
        return None if text is None else dict(json.loads(text))

    @property
    def _particles(self) -> dict[str, Any]:
        self._constants = self._constants or self._engine.particles()
        return self._constants

    @property
    def radii(self) -> NDArray[np.float64]:
        """[N]."""
        return read_only(self._particles["radii"])

    @property
    def charges(self) -> NDArray[np.float64]:
        """[N]."""
        return read_only(self._particles["charges"])

    @property
    def types(self) -> NDArray[np.int32]:
        """[N], as indices into `type_names`."""
        return read_only(self._particles["types"])

    @property
    def type_names(self) -> list[str]:
        """In the order of the configuration."""
        return list(self._particles["type_names"])

    @property
    def bonds(self) -> NDArray[np.int32]:
        """[B, 2], as indices of particles."""
        return read_only(self._particles["bonds"])
