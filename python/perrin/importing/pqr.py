"""PQR files."""

import re

from MDAnalysis.coordinates.PQR import PQRReader
from MDAnalysis.topology.PQRParser import PQRParser

from . import radii, records
from .configuration import Configuration, Request, Types
from .errors import InputError
from .text import read_text, stream_of

# MDAnalysis splits at blanks, which wide numbers fill: HETATM10000, A1000, 1.000-100.000.
MISSING_BLANK = re.compile(r"(?<=^HETATM)(?=\d)|(?<=^.{20} [A-Za-z])(?=\d{4} )|(?<=\d)(?=-\d+\.)")


def read(request: Request) -> Configuration:
    # MDAnalysis would skip an indented atom.
    text = re.sub(r"(?m)^[ \t]+", "", read_text(request.path))
    records.require_atoms(text)
    if len(records.lines_of(text, "MODEL")) > 1:
        raise InputError("it has several models. Save the one that you want alone.")
    request.frame_among(1)
    atoms = atom_records(text)
    topology = PQRParser(stream_of(atoms)).parse()
    with PQRReader(stream_of(atoms)) as reader:
        positions = records.as_written(reader.ts.positions)

    notes: list[str] = []
    if records.lines_of(text, "CONECT"):
        notes.append("left out: the CONECT records, which are read only from PDB files.")
    stated = topology.types.values if hasattr(topology, "types") else [""] * len(positions)
    return Configuration(
        positions=positions,
        box=records.box_of(text, 0, 1, notes),
        types=Types.of(records.elements_of(topology, list(stated), notes)),
        radii=radii.positive(records.as_written(topology.radii.values), request.radius, notes),
        charges=records.as_written(topology.charges.values),
        unit=records.UNIT,
        notes=notes,
    )


def atom_records(text: str) -> str:
    lines = [MISSING_BLANK.sub(" ", line) for line in records.lines_of(text, "ATOM", "HETATM")]
    width = len(lines[0].split())
    for line in lines:
        if (count := len(line.split())) != width or count not in (10, 11):
            expected = f"the first has {width}" if count != width else "PQR has 10 or 11"
            raise InputError(f"the record '{line.strip()}' has {count} fields, but {expected}")
    return "\n".join(lines)
