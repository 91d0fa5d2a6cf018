"""Draws the figures of docs/studies, and prints each study's numbers beside theory.

A study without a finished run in RUNS/NAME is run first, from configs/NAME.yaml. This needs the
Python package, which scripts/demo installs into build/venv.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import cytoplasm
import diffusion_sweep
import gel
import hard_spheres
import settling
import zimm_chain
from study import Comparison, Findings, Run

from perrin._stored import InputError, reading
from perrin.report.drawing import finish, house_style

ROOT = Path(__file__).resolve().parents[2]
STUDIES: dict[str, Callable[[Run], Findings]] = {
    "hard_spheres": hard_spheres.analyse,
    "cytoplasm": cytoplasm.analyse,
    "gel": gel.analyse,
    "settling": settling.analyse,
    "zimm_chain": zimm_chain.analyse,
}

SWEEPS: dict[str, Callable[[Path], Findings]] = {"diffusion_sweep": diffusion_sweep.analyse}
NAMES = [*STUDIES, *SWEEPS]


def simulate(program: Path, name: str, directory: Path, settings: list[str]) -> None:
    verb = "sweep" if name in SWEEPS else "run"
    command = [str(program), verb, str(ROOT / "configs" / f"{name}.yaml"), "-o", str(directory)]
    command += [f"--set={setting}" for setting in settings]
    try:
        status = subprocess.run(command, stdout=subprocess.DEVNULL).returncode
    except OSError as error:
        raise InputError(f"cannot run {program}: {error.strerror}") from error
    if status != 0:
        sys.exit(status)  # the program has said why


def row(comparison: Comparison) -> str:
    name, value, error, expected, source = comparison
    return f"  {name:<32}  {value:#9.4g} +/- {error:<8.2g}  {expected:#9.4g}  {source}"


def present(name: str, directory: Path, figures: Path) -> None:
    with reading(directory), house_style():
        axes, comparisons = (
            SWEEPS[name](directory) if name in SWEEPS else STUDIES[name](Run(directory))
        )
        plot = finish(axes, f"study_{name}", name, ncols=2)
    figures.mkdir(parents=True, exist_ok=True)
    figure = figures / f"{plot.file_stem}.svg"
    figure.write_text(plot.svg, encoding="utf-8")
    print(f"{name}: {figure}", *map(row, comparisons), sep="\n", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/studies", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"{', '.join(NAMES)}. Default: all"
    )
    parser.add_argument("--runs", type=Path, default=Path("out/studies"), help="%(default)s")
    parser.add_argument("-o", type=Path, help="where the figures go; by default into RUNS")
    parser.add_argument("--program", type=Path, default=ROOT / "build/perrin")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="for a new run"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in NAMES]:
        parser.error(f"there is no study '{unknown[0]}'; choose from {', '.join(NAMES)}")

    try:
        for name in options.names or NAMES:
            directory = options.runs / name
            # With settings, an earlier run is not the one asked for, and the program refuses it.
            # A sweep runs only what it lacks.
            if options.set or not (directory / "summary.json").exists():
                simulate(options.program, name, directory, options.set)
            present(name, directory, options.o or options.runs)
    except InputError as error:
        print(f"{parser.prog}: error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
