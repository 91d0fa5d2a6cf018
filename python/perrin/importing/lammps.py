"""LAMMPS data files.

MDAnalysis splits the file into its header and sections. Its Universe is of no use here: that drops
image flags and diameters, rounds to single precision, takes every file for `full` or `molecular`,
and loses all the bonds without a word if one names a missing atom.
"""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from MDAnalysis.topology.LAMMPSParser import DATAParser

from . import atom_styles, radii
from .configuration import WIDTHS, Configuration, Connections, Reals, Request, Types, counted
from .errors import InputError
from .text import read_text, stream_of


@dataclass(frozen=True)
class DataFile:
    header: dict[str, str]
    sections: dict[str, list[str]]
    style: str | None

    @classmethod
    def of(cls, text: str) -> Self:
        if text.startswith("ITEM:"):
            raise InputError("it is a dump. Have LAMMPS save the frame with write_data.")
        # MDAnalysis would read the title as data, and wants single blanks within a keyword.
        body = re.sub(r"[ \t]{2,}|\t", " ", text.partition("\n")[2])
        # It knows a section by its first word, and "Atom" is not among those.
        body = body.replace("Atom Type Labels", "Atoms Type Labels")
        header, sections = DATAParser(stream_of(body)).grab_datafile()
        sections["Atom Type Labels"] = sections.pop("Atoms Type Labels", [])
        comment = re.search(r"^ ?Atoms ?# ?(\S+)", body, re.MULTILINE)
        return cls(header, sections, comment[1] if comment else None)

    def count(self, keyword: str) -> int:
        return int(self.header.get(keyword, 0))

    def rows(self, kind: str) -> list[list[str]]:
        section = kind.capitalize()
        rows = [line.split() for line in self.sections.get(section, [])]
        if len(rows) != self.count(kind):
            raise InputError(
                f"its header gives {counted(self.count(kind), kind)}, "
                f"but it has {counted(len(rows), 'lines')} under {section}"
            )
        for row in rows:
            if len(row) != len(rows[0]):
                raise InputError(
                    f"the line '{' '.join(row)}' under {section} has {len(row)} columns, "
                    f"but the first has {len(rows[0])}"
                )
        return rows

    def types(self, kind: str, column: tuple[str, ...]) -> Types:
        """Named by their labels, or else by their numbers."""
        noun = kind.removesuffix("s")
        labels = dict(
            line.split() for line in self.sections.get(f"{noun.capitalize()} Type Labels", [])
        )
        numbers = {word for word in set(column) if not word[0].isalpha()}
        count = self.count(f"{noun} types")
        for word in sorted(numbers):
            if not (word.isdigit() and 1 <= int(word) <= count):
                hint = ". Is the atom style right?" if kind == "atoms" else ""
                raise InputError(
                    f"one of its {kind} has the type {word}, "
                    f"but its header gives {counted(count, f'{noun} types')}{hint}"
                )
        order = [labels.get(word, word) for word in sorted(numbers | set(labels), key=int)]
        return Types.of([labels.get(word, word) for word in column], order)


def read(request: Request) -> Configuration:
    request.frame_among(1)
    file = DataFile.of(read_text(request.path))
    if not file.sections.get("Atoms"):
        raise InputError("it has no Atoms section")
    notes: list[str] = []
    atoms = atoms_of(file, request.atom_style or file.style, notes)

    def reals(*columns: str) -> Reals:
        return np.array([[float(word) for word in atoms[name]] for name in columns]).T

    box = box_of(file.header)
    positions = reals("x", "y", "z")
    if "ix" in atoms:
        images = reals(*atom_styles.IMAGES)
        if (images != images.round()).any():
            raise InputError("its image flags are not whole numbers. Is the atom style right?")
        positions += images @ box
    if "diameter" in atoms:
        sizes = radii.positive(reals("diameter")[:, 0] / 2, request.radius, notes)
    else:
        sizes = radii.uniform(len(positions), request.radius, "radii, so all are 0.5", notes)
    if count := file.count("impropers"):
        notes.append(f"left out: {counted(count, 'impropers')}.")
    return Configuration(
        positions=positions,
        box=box,
        types=file.types("atoms", atoms["type"]),
        radii=sizes,
        charges=reals("q")[:, 0] if "q" in atoms else None,
        connections=connections_of(file, index_by_id(atoms["id"])),
        notes=notes,
    )


def atoms_of(file: DataFile, style: str | None, notes: list[str]) -> dict[str, tuple[str, ...]]:
    """The columns by name, in the order of the ids, since LAMMPS writes atoms in any order."""
    rows = file.rows("atoms")
    if style is None:
        style = atom_styles.infer(rows, file.count("atom types"), file.count("bonds") > 0)
        notes.append(f"the file names no atom style. It is read as {style}, which fits it.")
    columns = atom_styles.columns_of(style, len(rows[0]))
    id_column = columns.index("id")
    rows.sort(key=lambda row: int(row[id_column]))
    return dict(zip(columns, zip(*rows, strict=True), strict=True))


def index_by_id(ids: tuple[str, ...]) -> dict[int, int]:
    index: dict[int, int] = {}
    for i, number in enumerate(map(int, ids)):
        # Ids that are all 0 are how LAMMPS writes atoms without any.
        if number != 0 and index.setdefault(number, i) != i:
            raise InputError(f"two atoms have the id {number}")
    return index


def box_of(header: dict[str, str]) -> Reals:
    def edge(keyword: str) -> float:
        bounds = header.get(keyword, "").split()
        if len(bounds) != 2:
            raise InputError(f"its header has no '{keyword}' line with two bounds")
        if not (length := float(bounds[1]) - float(bounds[0])) > 0:
            raise InputError(f"its box encloses no volume: see '{keyword}'")
        return length

    x, y, z = (edge(f"{axis}lo {axis}hi") for axis in "xyz")
    xy, xz, yz = map(float, header.get("xy xz yz", "0 0 0").split())
    return np.array([[x, 0, 0], [xy, y, 0], [xz, yz, z]])


def connections_of(file: DataFile, index: dict[int, int]) -> dict[str, Connections]:
    connections = {}
    for kind, width in WIDTHS.items():
        if not (rows := file.rows(kind)):
            continue
        if len(rows[0]) != 2 + width:
            raise InputError(f"its {kind} have {len(rows[0])} columns, not {2 + width}")
        try:
            members = np.array([[index[int(word)] for word in row[2:]] for row in rows])
        except KeyError as error:
            raise InputError(f"its {kind} name atom {error}, which does not exist") from error
        connections[kind] = Connections(members, file.types(kind, tuple(row[1] for row in rows)))
    return connections
