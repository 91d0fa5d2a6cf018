#!/usr/bin/env python3
"""Runs `perrin bench` on the cases of docs/performance.md and keeps one JSON file for each.

Cases that already have a file are skipped. scripts/figures.py draws the results.
"""

import argparse
import fnmatch
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ORDERS = (4, 6, 8)
TOLERANCES = ("1e-2", "1e-3", "1e-4", "1e-5", "1e-6")
WINDOWED = ("hydrodynamics.window=16", "forces.contact={kind: repulsion, stiffness: 100}")


@dataclass(frozen=True)
class Case:
    placement: str
    particles: str
    settings: tuple[str, ...] = ()
    scan: bool = False

    def arguments(self) -> list[str]:
        words = ["--particles", str(int(float(self.particles)))]
        for setting in (f"compute.placement={self.placement}", *self.settings):
            words += ["--set", setting]
        return [*words, "--scan"] if self.scan else words


def cases() -> dict[str, Case]:
    found = {f"gpu-{n}": Case("gpu", n, scan=True) for n in ("1e4", "1e5", "1e6")}
    found["gpu-1e7-capped"] = Case("gpu", "1e7", ("compute.memory=8 GiB",))
    for n in ("1e5", "1e6"):
        found[f"hybrid-{n}"] = Case("hybrid", n, WINDOWED, scan=True)
        found[f"hybrid-{n}-4-threads"] = Case(
            "hybrid", n, (*WINDOWED, "compute.threads=4"), scan=True
        )
    found["cpu-1e5"] = Case("cpu", "1e5", WINDOWED, scan=True)
    found["cpu-1e6"] = Case("cpu", "1e6", (*WINDOWED, "run.steps=32"))
    found["cpu-1e4-1-thread"] = Case("cpu", "1e4", ("compute.threads=1",))
    found["cpu-1e4-columns"] = Case(
        "cpu",
        "1e4",
        (
            *WINDOWED,
            "compute.threads=1",
            "compute.ewald.cutoff=6",
            "compute.ewald.order=6",
            "run.steps=16",
        ),
        scan=True,
    )
    for order in ORDERS:
        for tolerance in TOLERANCES:
            settings = (f"compute.ewald.order={order}", f"hydrodynamics.tolerance={tolerance}")
            found[f"order-{order}-{tolerance}"] = Case("gpu", "1e5", settings)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="where the results go")
    parser.add_argument("patterns", nargs="*", default=["*"], help="cases to run, as in 'gpu-*'")
    parser.add_argument("--program", default="build/perrin")
    options = parser.parse_args()

    options.directory.mkdir(parents=True, exist_ok=True)
    known = cases()
    for pattern in options.patterns:
        names = fnmatch.filter(known, pattern)
        if not names:
            parser.error(f"no case matches {pattern}; there are {', '.join(known)}")
        for name in names:
            result = options.directory / f"{name}.json"
            if result.exists():
                continue
            print(f"== {name}", flush=True)
            command = [options.program, "bench", *known[name].arguments(), "--json", str(result)]
            if status := subprocess.run(command, check=False).returncode:
                sys.exit(status)


if __name__ == "__main__":
    main()
