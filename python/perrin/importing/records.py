"""What PDB and PQR files share: the unit, the cell, and atoms that are known by name."""

import re
from functools import cache
from typing import Any

import numpy as np
from MDAnalysis.coordinates.PDB import PDBReader
from MDAnalysis.guesser.default_guesser import DefaultGuesser
from MDAnalysis.guesser.tables import SYMB2Z
from MDAnalysis.lib.mdamath import triclinic_vectors

from .configuration import Reals
from .errors import InputError
from .text import stream_of

UNIT = "Angstrom"
PLACEHOLDER_CELL = re.compile(r"CRYST1(\s+[01]\.0*){3}(\s|$)")
ANY_ATOM = "ATOM".ljust(30) + "   0.000" * 3


def lines_of(text: str, *records: str) -> list[str]:
    return [line for line in text.split("\n") if line.startswith(records)]


def require_atoms(text: str) -> None:
    if not lines_of(text, "ATOM", "HETATM"):
        raise InputError("it has no ATOM or HETATM records")


def as_written(values: Any) -> Reals:
    """Undoes the rounding to single precision, which loses none of these files' few digits."""
    return np.asarray(values, dtype=np.float32).astype(str).astype(np.float64)


def box_of(text: str, frame: int, frames: int, notes: list[str]) -> Reals | None:
    cells = lines_of(text, "CRYST1")
    if len(set(cells)) > 1 and len(cells) != frames:
        raise InputError(f"it has {len(cells)} CRYST1 records, which is not one for each model")
    if not cells:
        return None
    cell = cells[frame if len(cells) == frames else 0]
    if PLACEHOLDER_CELL.match(cell):
        notes.append("its CRYST1 record is a placeholder, so the particles are in open space.")
        return None
    # Alone, because MDAnalysis misses a cell that several models share, and any in a PQR file.
    with PDBReader(stream_of(f"{cell}\n{ANY_ATOM}\n"), n_atoms=1) as reader:
        dimensions = reader.ts.dimensions
    if dimensions is None:
        raise InputError(f"the record '{cell.strip()}' does not have a cell in its columns")
    if (group := cell[55:66].strip()).replace(" ", "") not in ("", "P1"):
        notes.append(f"the box is a crystal's cell, without the copies that {group} implies.")
    box: Reals = triclinic_vectors(as_written(dimensions), dtype=np.float64)
    return box


@cache
def guess_element(atom: str, residue: str) -> str:
    # An ion is a residue of its own name. Elsewhere CA is a carbon.
    if atom == residue and atom.capitalize() in SYMB2Z:
        return atom.capitalize()
    return str(DefaultGuesser(None).guess_atom_element(atom)).capitalize()


def elements_of(topology: Any, stated: list[str], notes: list[str]) -> list[str]:
    residues = topology.resnames.values[topology.tt.atoms2residues(np.arange(topology.n_atoms))]
    if missing := stated.count(""):
        notes.append(
            f"the types are elements, guessed from the names of {missing} of {len(stated)} atoms."
        )
    return [
        element.capitalize() or guess_element(atom, residue)
        for element, atom, residue in zip(stated, topology.names.values, residues, strict=True)
    ]
