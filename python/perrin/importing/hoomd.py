"""GSD files of the HOOMD schema."""

from typing import Any

import gsd.hoomd
import numpy as np

from . import radii
from .configuration import WIDTHS, Configuration, Connections, Reals, Request, Types, counted
from .errors import InputError


def read(request: Request) -> Configuration:
    with gsd.hoomd.open(request.path) as trajectory:
        index = request.frame_among(len(trajectory))
        frame = trajectory[index]
        particles = frame.particles
        # A frame inherits what it lacks from frame 0, if that has as many particles.
        sources = [index, 0] if trajectory[0].particles.N == particles.N else [index]
        has_diameters = any(trajectory.file.chunk_exists(i, "particles/diameter") for i in sources)
    if particles.N == 0:
        raise InputError(f"frame {index} has no particles")
    box = box_of(frame.configuration)

    notes = notes_on_omissions(frame)
    if has_diameters:
        sizes = radii.positive(particles.diameter.astype(float) / 2, request.radius, notes)
    else:
        default = "diameters, so all have GSD's default diameter of 1, a radius of 0.5"
        sizes = radii.uniform(particles.N, request.radius, default, notes)
    return Configuration(
        positions=particles.position + particles.image @ box,
        box=box,
        types=types_of(particles, "particles"),
        radii=sizes,
        charges=particles.charge.astype(float),
        connections={
            kind: Connections(table.group.astype(np.int64), types_of(table, kind))
            for kind in WIDTHS
            if (table := getattr(frame, kind)).N
        },
        notes=notes,
    )


def box_of(configuration: Any) -> Reals:
    x, y, z, xy, xz, yz = configuration.box.astype(float)
    if configuration.dimensions == 2 or z == 0:
        raise InputError("its box is two-dimensional, and Perrin works in three dimensions")
    # HOOMD's tilts are ratios, where those of LAMMPS are lengths.
    return np.array([[x, 0, 0], [xy * y, y, 0], [xz * z, yz * z, z]])


def types_of(table: Any, kind: str) -> Types:
    names = table.types or [kind.removesuffix("s")]
    if (largest := table.typeid.max()) >= len(names):
        raise InputError(f"its {kind} have a typeid of {largest}, which has no name")
    return Types.of([names[i] for i in table.typeid], names)


def notes_on_omissions(frame: Any) -> list[str]:
    notes = [
        f"left out: {counted(count, kind)}."
        for kind in ("impropers", "constraints", "pairs")
        if (count := getattr(frame, kind).N)
    ]
    if (frame.particles.body >= 0).any():
        notes.append("rigid bodies are not kept: their centres and parts become free particles.")
    return notes
