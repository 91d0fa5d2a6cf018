"""A trajectory of one frame, laid out as app/io/trajectory_file.cpp lays it out."""

import io
import os
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from .configuration import Configuration
from .errors import InputError

FORMAT_VERSION = 1


def require_new(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists, so it is kept. Choose another name, or remove it.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"cannot create {path}: {folder} is not a directory that you may write.")


def write(path: Path, configuration: Configuration) -> None:
    """Leaves the whole file or none. It is made in memory, as HDF5 takes a full disk badly."""
    image = io.BytesIO()
    with h5py.File(image, "w", libver=("v110", "v110")) as file:
        write_metadata(file)
        write_particles(file, configuration)
        write_connections(file, configuration)
    path.parent.mkdir(parents=True, exist_ok=True)
    output = path.open("xb")
    try:
        with output:
            output.write(image.getbuffer())
    except BaseException:
        path.unlink()
        raise


def fixed_length(texts: Sequence[str]) -> NDArray[Any]:
    encoded = [text.encode() for text in texts]
    return np.array(encoded, dtype=h5py.string_dtype("utf-8", max(1, *map(len, encoded))))


def write_metadata(file: h5py.File) -> None:
    file.attrs["format_version"] = np.int32(FORMAT_VERSION)
    file.create_group("h5md").attrs["version"] = np.array([1, 1], dtype=np.int32)
    for group, name, text in (
        ("author", "name", "unknown"),
        ("creator", "name", "perrin-import"),
        ("creator", "version", metadata.version("perrin")),
    ):
        file["h5md"].require_group(group).attrs[name] = fixed_length([text]).reshape(())


def write_particles(file: h5py.File, configuration: Configuration) -> None:
    particles = file.create_group("particles/trajectory")

    def write_lengths(name: str, values: Any) -> None:
        particles[name] = np.asarray(values, dtype=np.float64)
        if configuration.unit:
            particles[name].attrs["unit"] = configuration.unit

    write_lengths("position/value", [configuration.positions])
    particles["position/step"] = np.zeros(1, dtype=np.int64)
    particles["position/time"] = np.zeros(1)

    box = particles.create_group("box")
    box.attrs["dimension"] = np.int32(3)
    box.attrs["boundary"] = fixed_length(["none" if configuration.box is None else "periodic"] * 3)
    if configuration.box is not None:
        write_lengths("box/edges/value", [configuration.box])
        box["edges/step"] = particles["position/step"]
        box["edges/time"] = particles["position/time"]

    file["parameters/species_names"] = fixed_length(configuration.types.names)
    particles["species"] = configuration.types.indices.astype(np.int32)
    write_lengths("radius", configuration.radii)
    if configuration.charges is not None and configuration.charges.any():
        particles["charge"] = configuration.charges


def write_connections(file: h5py.File, configuration: Configuration) -> None:
    for kind, connections in configuration.connections.items():
        file[f"connectivity/{kind}"] = connections.members.astype(np.int32)
        file[f"connectivity/{kind}"].attrs["particles_group"] = file["particles/trajectory"].ref
        file[f"parameters/{kind}/type"] = connections.types.indices.astype(np.int32)
        file[f"parameters/{kind}/names"] = fixed_length(connections.types.names)
