"""The command `perrin-import`."""

import argparse
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from .._terminal import tell
from . import formats, start_file
from .configuration import Configuration, Request
from .errors import InputError
from .summary import summary

PROGRAM = "perrin-import"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser(
        prog=PROGRAM, description="Turn another program's configuration into a Perrin start file."
    )
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help="a LAMMPS data file, or GSD, PDB or PQR")
    add("output", metavar="OUT.h5md", type=Path, help="the start file, which must not exist")
    add("--format", type=str.lower, choices=formats.FORMATS, help="if the name does not tell it")
    add("--frame", metavar="K", type=int, default=-1, help="from 0; by default -1, the last")
    add("--atom-style", metavar="STYLE", help="of a LAMMPS file: its name, or its columns")
    add("--radius", metavar="R", type=float, help="for the particles that the file gives none")
    options = parser.parse_args(arguments)
    if options.radius is not None and not 0 < options.radius < math.inf:
        parser.error(f"--radius must be a positive number, not {options.radius:g}.")
    return options


def convert(options: argparse.Namespace) -> Configuration:
    start_file.require_new(options.output)
    request = Request(options.file, options.frame, options.atom_style, options.radius)
    # Recorded, not filtered, because MDAnalysis adds filters of its own as it loads.
    with warnings.catch_warnings(record=True):
        configuration = formats.read(request, options.format)
    start_file.write(options.output, configuration)
    return configuration


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        configuration = convert(parse(arguments))
    except (InputError, OSError, MemoryError) as error:
        tell(PROGRAM, "error", "out of memory" if isinstance(error, MemoryError) else error)
        return 2 if isinstance(error, InputError | FileExistsError) else 1
    for note in configuration.notes:
        tell(PROGRAM, "note", note)
    print(summary(configuration))
    return 0
