"""The few frames of a trajectory that a page needs."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from .._stored import open_trajectory, reading
from .drawing import Array
from .units import Units

MOST_FRAMES = 20
MOST_POSITIONS = 1_000_000


@dataclass
class Frame:
    time: float
    box: Array  # the lattice vectors, as rows
    fractions: Array  # of those vectors, from 0 to 1
    periodic: bool = True  # otherwise the box is only a cube around the particles


@dataclass
class Sample:
    """Frames from the second half of a stage, ending with its last."""

    frames: list[Frame]
    radii: Array
    species: NDArray[np.int32]
    names: list[str]
    units: Units


def frames_in_stage(file: h5py.File, stage: int | None) -> NDArray[np.intp]:
    # The positions are written last, so a run that goes on may have more steps than frames.
    position = file["particles/trajectory/position"]
    steps = position["step"][: len(position["value"])]
    if "parameters/stages" not in file:
        return np.arange(len(steps))
    first, length = file["parameters/stages/first_step"][()], file["parameters/stages/steps"][()]
    if stage is None:
        stage = max(0, int(np.sum(first < steps.max(initial=0))) - 1)
    # A later stage's first frame shows the work of the one before.
    begun = steps > first[stage] if stage > 0 else True
    return np.flatnonzero(begun & (steps <= first[stage] + length[stage]))


def read_frame(particles: h5py.Group, index: int) -> Frame:
    time, positions = particles["position/time"][index], particles["position/value"][index]
    if not np.isfinite(positions).all():
        raise ValueError(f"a position in frame {index} is not finite")
    if "edges" not in particles["box"]:
        edge = np.ptp(positions, axis=0).max() + 2 * particles["radius"][()].max()
        centre = (positions.min(axis=0) + positions.max(axis=0)) / 2
        return Frame(time, edge * np.eye(3), (positions - centre) / edge + 0.5, periodic=False)
    box = particles["box/edges/value"][index]
    return Frame(time, box, positions @ np.linalg.inv(box) % 1)


def read_sample(path: Path, stage: int | None) -> Sample | None:
    """Of that stage, or else of the latest that has begun. None if it has no frames."""
    if not path.exists():
        return None
    with reading(path), open_trajectory(path) as file:
        particles = file["particles/trajectory"]
        radii = particles["radius"][()]
        frames = frames_in_stage(file, stage)
        late = frames[len(frames) // 2 :]
        count = min(len(late), MOST_FRAMES, max(1, MOST_POSITIONS // len(radii)))
        if count == 0:
            return None
        chosen = late[np.arange(1, count + 1) * len(late) // count - 1]
        return Sample(
            [read_frame(particles, index) for index in chosen],
            radii,
            particles["species"][()],
            list(file["parameters/species_names"].asstr(errors="replace")),
            Units("unit" in particles["position/time"].attrs),
        )
