"""Choosing a reader, and checking what it gives."""

import importlib
from dataclasses import dataclass
from pathlib import Path

from . import checks
from .configuration import Configuration, Request
from .errors import InputError, reading

COMPRESSED = (".gz", ".bz2")


@dataclass(frozen=True)
class Format:
    title: str
    module: str  # loaded when needed, since MDAnalysis takes a second
    suffixes: tuple[str, ...]


FORMATS = {
    "lammps": Format("a LAMMPS data file", "lammps", (".data", ".lmp", ".lammps")),
    "gsd": Format("GSD", "hoomd", (".gsd",)),
    "pdb": Format("PDB", "pdb", (".pdb", ".ent")),
    "pqr": Format("PQR", "pqr", (".pqr",)),
}
NOT_IMPORTED = {
    (".xyz", ".extxyz", ".h5md"): "needs no import: give it to Perrin as it is.",
    (".dump", ".lammpstrj", ".lammpsdump"): "is a dump. Have LAMMPS save a frame with write_data.",
}


def format_of(path: Path) -> str:
    name = Path(path.name.lower())
    suffix = Path(name.stem).suffix if name.suffix in COMPRESSED else name.suffix
    for key, known in FORMATS.items():
        if suffix in known.suffixes:
            return key
    for suffixes, advice in NOT_IMPORTED.items():
        if suffix in suffixes:
            raise InputError(f"{path} {advice}")
    if name.name.startswith("data."):  # as the examples of LAMMPS are named
        return "lammps"
    raise InputError(f"the name of {path} tells no format. Give --format: {', '.join(FORMATS)}.")


def read(request: Request, key: str | None) -> Configuration:
    path = request.path
    if not path.is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    key = key or format_of(path)
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty.")
    if request.atom_style is not None and key != "lammps":
        raise InputError(f"--atom-style is for LAMMPS data files, not {FORMATS[key].title}.")
    if key == "gsd" and path.suffix.lower() in COMPRESSED:
        raise InputError(f"{path} is compressed, which a GSD file cannot be. Unpack it first.")
    reader = importlib.import_module(f".{FORMATS[key].module}", __package__)
    with reading(path, FORMATS[key].title):
        configuration: Configuration = reader.read(request)
        checks.require_sound(configuration)
    configuration.notes += checks.notes_on_broken_molecules(configuration)
    return configuration
