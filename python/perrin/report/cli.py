"""The command `perrin-report`."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from .._stored import InputError
from .._terminal import tell
from . import drawing, page
from .files import require_replaceable, write_whole
from .run_page import run_page
from .sweep_page import SWEEP_FILE, sweep_page
from .validation_page import VALIDATION_FILE, validation_page

RUN_FILES = ("summary.json", "trajectory.h5md")


def holds(directory: Path, *names: str) -> bool:
    return any((directory / name).exists() for name in names)


def why_nothing_in(directory: Path) -> str:
    if not directory.is_dir():
        fault = "is not a directory" if directory.exists() else "does not exist"
        return f"{directory} {fault}. Give the directory of a run, a sweep or a validation."
    if holds(directory, "observables.csv"):
        return f"the run in {directory} has not finished, and has no trajectory to show meanwhile."
    names = (*RUN_FILES, SWEEP_FILE, VALIDATION_FILE)
    inside = sorted(file.parent for name in names for file in directory.glob(f"*/{name}"))
    hint = f" Did you mean {inside[0]}?" if inside else ""
    return f"{directory} holds no run: it has none of {', '.join(names)}.{hint}"


def pages_of(directory: Path) -> list[page.Page]:
    with drawing.house_style():
        pages = [run_page(directory)] if holds(directory, *RUN_FILES) else []
        if holds(directory, SWEEP_FILE):
            pages.append(sweep_page(directory))
        if holds(directory, VALIDATION_FILE):
            pages.append(validation_page(directory))
    if not pages:
        raise InputError(why_nothing_in(directory))
    return pages


def make_report(directory: Path, output: Path, figure_folder: Path | None) -> None:
    pages = pages_of(directory)
    files = {output: page.to_html(pages)}
    if figure_folder is not None:
        for plot in page.plots_of(pages):
            files[figure_folder / f"{plot.file_stem}.svg"] = plot.svg
    for path in files:
        require_replaceable(path)
    for path, text in files.items():
        write_whole(path, text)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="perrin-report",
        description="Make one HTML page of figures for a run, a sweep or a validation.",
    )
    add = parser.add_argument
    add(
        "directory", metavar="DIR", type=Path, help="written by `perrin run`, `sweep` or `validate`"
    )
    add("-o", "--output", metavar="FILE", type=Path, help="write here, not to DIR/report.html")
    add("--figures", metavar="FOLDER", type=Path, help="also save each figure there, as SVG")
    options = parser.parse_args(arguments)
    output = options.output or options.directory / "report.html"
    try:
        make_report(options.directory, output, options.figures)
    except (InputError, OSError) as error:
        tell(parser.prog, "error", error)
        return 2 if isinstance(error, InputError) else 1
    sys.stdout.buffer.write(os.fsencode(output) + b"\n")
    return 0
