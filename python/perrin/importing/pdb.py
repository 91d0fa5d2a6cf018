"""PDB files."""

import warnings
from typing import Any

import numpy as np
from MDAnalysis.coordinates.PDB import PDBReader
from MDAnalysis.guesser.tables import vdwradii
from MDAnalysis.topology.PDBParser import PDBParser
from numpy.typing import NDArray

from . import records
from .configuration import Configuration, Connections, Reals, Request, Types, counted
from .errors import InputError
from .text import read_text, stream_of

# For the elements that the table lacks, most of them metals.
FALLBACK_RADIUS = 2.0


def read(request: Request) -> Configuration:
    text = read_text(request.path)
    records.require_atoms(text)
    notes: list[str] = []
    topology = topology_of(text, notes)
    require_whole_models(text, topology.n_atoms)
    with PDBReader(stream_of(text), n_atoms=topology.n_atoms) as reader:
        frames = len(reader)
        frame = request.frame_among(frames)
        positions = records.as_written(reader[frame].positions)

    kept = first_locations(topology, notes)
    stated = topology.elements.values if hasattr(topology, "elements") else [""] * len(kept)
    elements = np.array(records.elements_of(topology, list(stated), notes))[kept].tolist()
    charges = None
    if hasattr(topology, "formalcharges") and topology.formalcharges.values[kept].any():
        charges = topology.formalcharges.values[kept].astype(float)
        notes.append("the charges are the file's formal charges. A PQR file has partial ones.")
    return Configuration(
        positions=positions[kept],
        box=records.box_of(text, frame, frames, notes),
        types=Types.of(elements),
        radii=radii_of(elements, request.radius, notes),
        charges=charges,
        connections=bonds_of(topology, kept),
        unit=records.UNIT,
        notes=notes,
    )


def topology_of(text: str, notes: list[str]) -> Any:
    # MDAnalysis only warns where it drops something.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        topology = PDBParser(stream_of(text)).parse()
    said = " ".join(str(warning.message) for warning in caught)
    if records.lines_of(text, "CONECT"):
        if "bonds will not be parsed" in said:
            raise InputError("its CONECT records or atom serial numbers are damaged")
        if len(set(topology.ids.values)) < topology.n_atoms:
            raise InputError("atoms share a serial number, so its CONECT records are ambiguous")
    if "CONECT record to TER" in said:
        notes.append("left out: bonds to atoms that are not in the file.")
    if "formal charge" in said:
        notes.append("left out: the formal charges, since columns 79 and 80 hold something else.")
    return topology


def require_whole_models(text: str, atoms: int) -> None:
    lines = records.lines_of(text, "ATOM", "HETATM")
    if short := next((line for line in lines if len(line) < 54), None):
        raise InputError(f"the record '{short}' ends before its coordinates do, in column 54")
    if len(lines) > atoms and not records.lines_of(text, "MODEL"):
        raise InputError("it has atoms after END. Put each frame between MODEL and ENDMDL.")


def first_locations(topology: Any, notes: list[str]) -> NDArray[np.bool_]:
    """A crystal structure lists a disordered atom once for each place where it is seen."""
    kept = np.ones(topology.n_atoms, dtype=bool)
    seen = set()
    for i in np.flatnonzero(topology.altLocs.values != ""):
        residue = topology.tt.atoms2residues(i)
        atom = (
            topology.chainIDs.values[i],
            topology.resids.values[residue],
            topology.icodes.values[residue],
            topology.names.values[i],
        )
        kept[i] = atom not in seen
        seen.add(atom)
    if dropped := int((~kept).sum()):
        notes.append(f"left out: {counted(dropped, 'alternate locations')}. Each first is kept.")
    return kept


def radii_of(elements: list[str], given: float | None, notes: list[str]) -> Reals:
    if given is not None:
        return np.full(len(elements), given)
    notes.append("the file has no radii, so they are van der Waals radii, by element.")
    if unknown := sorted(name for name in set(elements) if name.upper() not in vdwradii):
        names = ", ".join(unknown)
        notes.append(f"no van der Waals radius is listed for {names}; {FALLBACK_RADIUS:g} is used.")
    return np.array([vdwradii.get(name.upper(), FALLBACK_RADIUS) for name in elements])


def bonds_of(topology: Any, kept: NDArray[np.bool_]) -> dict[str, Connections]:
    listed = topology.bonds.values if hasattr(topology, "bonds") else []
    # CONECT gives a bond from both of its ends.
    pairs = sorted({tuple(sorted(pair)) for pair in listed if kept[list(pair)].all()})
    if not pairs:
        return {}
    new_index = np.cumsum(kept) - 1
    return {"bonds": Connections(new_index[np.array(pairs)], Types.of(["bond"] * len(pairs)))}
