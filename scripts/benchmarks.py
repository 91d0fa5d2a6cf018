#!/usr/bin/env python3
"""Times the cases of docs/performance.md and keeps one JSON file for each.

Cases that already have a file are skipped. scripts/figures.py draws the results.
"""

import argparse
import fnmatch
import itertools
import json
import math
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ORDERS = (4, 6, 8)
TOLERANCES = ("1e-2", "1e-3", "1e-4", "1e-5", "1e-6")
GPU_SIZES = ("1e4", "1e5", "1e6")
CPU_SIZES = ("2e4", "2e5", "2e6")
THREADS = (1, 4, 8, 16)
REPULSION = "forces.contact={kind: repulsion, stiffness: 100}"
COULOMB = "forces.ions={kind: coulomb, bjerrum_length: 1}"
WINDOWED = ("hydrodynamics.window=16", REPULSION)
# Near the best on a CPU at any size. It spares slow cases their tuning.
CPU_PLAN = "compute.ewald={cutoff: 5, order: 6, interpolation: on_the_fly}"


@dataclass(frozen=True)
class Case:
    placement: str
    particles: str
    settings: tuple[str, ...] = ()

    def count(self) -> int:
        return int(float(self.particles))

    def overrides(self) -> list[str]:
        settings = (f"compute.placement={self.placement}", *self.settings)
        return [word for setting in settings for word in ("--set", setting)]

    def measure(self, program: str, result: Path) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Bench(Case):
    """`perrin bench`."""

    scan: bool = False
    mixture: bool = False

    def measure(self, program: str, result: Path) -> None:
        command = [program, "bench", "--particles", str(self.count()), *self.overrides()]
        flags = ["--scan"] * self.scan + ["--mixture"] * self.mixture
        subprocess.run([*command, "--json", str(result), *flags], check=True)


@dataclass(frozen=True)
class Run(Case):
    """`perrin run`, with its analysis and its default output."""

    steps: int = 10000
    droplet: bool = False

    def measure(self, program: str, result: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            config, out = Path(scratch) / "run.yaml", Path(scratch) / "out"
            config.write_text(json.dumps(self.configuration(Path(scratch))), encoding="utf-8")
            start = time.monotonic()
            command = [program, "run", str(config), "-o", str(out), *self.overrides()]
            subprocess.run(command, check=True)
            seconds = time.monotonic() - start
            summary = json.loads((out / "summary.json").read_text(encoding="utf-8"))
        summary["seconds_outside_steps"] = seconds - self.steps * summary["ms_per_step"] / 1e3
        result.write_text(json.dumps(summary), encoding="utf-8")

    def configuration(self, scratch: Path) -> dict[str, object]:
        run = {"dt": 1e-3, "steps": self.steps, "seed": 1}
        if not self.droplet:
            types = {"sphere": {"radius": 1, "count": self.count()}}
            return {"box": {"volume_fraction": 0.2}, "particles": {"types": types}, "run": run}
        write_droplet(scratch / "droplet.xyz", self.count())
        particles = {"file": "droplet.xyz", "types": {"sphere": {"radius": 1}}}
        return {"box": {"volume_fraction": 0.01}, "particles": particles, "run": run}


@dataclass(frozen=True)
class Sweep(Case):
    """`perrin sweep` over volume fractions, from its launch to its end."""

    points: int = 16
    steps: int = 10000
    at_once: int | str = "auto"

    def measure(self, program: str, result: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            base = Run(self.placement, self.particles, steps=self.steps).configuration(
                Path(scratch)
            )
            vary = {"box.volume_fraction": {"from": 0.1, "to": 0.25, "count": self.points}}
            file = Path(scratch) / "sweep.yaml"
            file.write_text(json.dumps({"base": base, "vary": vary, "at_once": self.at_once}))
            start = time.monotonic()
            command = [program, "sweep", str(file), "-o", f"{scratch}/out", *self.overrides()]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            result.write_text(json.dumps({"seconds": time.monotonic() - start}), encoding="utf-8")


def write_droplet(path: Path, count: int) -> None:
    """A ball of unit spheres on a cubic lattice, at a volume fraction of 0.5."""
    spacing = (4 / 3 * math.pi / 0.5) ** (1 / 3)
    reach = math.ceil(0.63 * count ** (1 / 3)) + 1
    points = itertools.product(range(-reach, reach + 1), repeat=3)
    nearest = sorted(points, key=lambda point: math.hypot(*point))[:count]
    rows = (f"sphere {x * spacing} {y * spacing} {z * spacing}\n" for x, y, z in nearest)
    path.write_text(f"{count}\n\n{''.join(rows)}", encoding="utf-8")


def gpu_cases() -> dict[str, Case]:
    found: dict[str, Case] = {}
    for n in GPU_SIZES:
        found[f"gpu-{n}"] = Bench("gpu", n, scan=True)
        found[f"tight-{n}"] = Bench("gpu", n, ("hydrodynamics.tolerance=1e-4",))
        found[f"contact-{n}"] = Bench("gpu", n, (REPULSION,))
        found[f"reproducible-{n}"] = Bench("gpu", n, (REPULSION, "compute.reproducible=true"))
        found[f"run-{n}"] = Run("gpu", n, (REPULSION,))
    found["gpu-1e7-capped"] = Bench("gpu", "1e7", ("compute.memory=8 GiB",))
    for fraction in ("0.01", "0.45"):
        settings = (REPULSION, f"box.volume_fraction={fraction}")
        found[f"other-{fraction}"] = Bench("gpu", "1e5", settings)
    found["other-droplet"] = Run("gpu", "1e5", (REPULSION,), steps=2000, droplet=True)
    found["other-short-steps"] = Bench("gpu", "1e5", (REPULSION, "run.dt=1e-5"))
    for order, tolerance in itertools.product(ORDERS, TOLERANCES):
        settings = (f"compute.ewald.order={order}", f"hydrodynamics.tolerance={tolerance}")
        found[f"order-{order}-{tolerance}"] = Bench("gpu", "1e5", settings)
    return found


def hybrid_cases() -> dict[str, Case]:
    found: dict[str, Case] = {}
    for n in ("1e5", "1e6"):
        found[f"hybrid-{n}"] = Bench("hybrid", n, WINDOWED, scan=True)
        settings = (*WINDOWED, "compute.threads=4")
        found[f"hybrid-{n}-4-threads"] = Bench("hybrid", n, settings, scan=True)
    for order in ORDERS:
        settings = (*WINDOWED, f"compute.ewald.order={order}")
        found[f"order-{order}-hybrid"] = Bench("hybrid", "1e5", settings)
    return found


def cpu_cases() -> dict[str, Case]:
    alone = "compute.threads=1"
    long_cutoff = "compute.ewald={cutoff: 6, order: 6}"
    found: dict[str, Case] = {
        "cpu-1e5": Bench("cpu", "1e5", WINDOWED, scan=True),
        "cpu-1e6": Bench("cpu", "1e6", (*WINDOWED, CPU_PLAN, "run.steps=32")),
        "cpu-1e4-1-thread": Bench("cpu", "1e4", (alone, "hydrodynamics.window=20")),
        "cpu-1e4-columns": Bench("cpu", "1e4", (*WINDOWED, alone, long_cutoff), scan=True),
    }
    for n in CPU_SIZES:
        steps = f"run.steps={min(200, round(2e7 / float(n)))}"
        found[f"size-{n}"] = Bench("cpu", n, (CPU_PLAN, steps))
    for threads in THREADS:
        settings = (CPU_PLAN, f"compute.threads={threads}", f"run.steps={2 + threads}")
        found[f"threads-{threads}"] = Bench("cpu", "1e6", settings)
    return found


def kernel_cases() -> dict[str, Case]:
    found: dict[str, Case] = {}
    for placement, n, in_open_space in (("gpu", "1e6", "3e4"), ("cpu", "1e5", "3e3")):
        found[f"kernel-{placement}-equal"] = Bench(placement, n)
        found[f"kernel-{placement}-mixture"] = Bench(placement, n, mixture=True)
        found[f"kernel-{placement}-coulomb"] = Bench(placement, n, (COULOMB, REPULSION))
        for size in ("1e3", in_open_space):
            settings = ("box=open", "run.steps=20")
            found[f"kernel-{placement}-open-{size}"] = Bench(placement, size, settings)
    return found


def force_cases() -> dict[str, Case]:
    variants = {
        "none": (),
        "repulsion": (REPULSION,),
        "wca": ("forces.core={kind: wca, epsilon: 1}",),
        "lennard-jones": ("forces.core={kind: lennard_jones, epsilon: 0.5}",),
        "morse": ("forces.core={kind: morse, epsilon: 2, alpha: 8}",),
        "shear": (REPULSION, "flow.shear_rate=1"),
    }
    return {
        f"forces-{placement}-{name}": Bench(placement, "1e5", ("run.dt=1e-4", *settings))
        for placement in ("gpu", "cpu")
        for name, settings in variants.items()
    }


def sweep_cases() -> dict[str, Case]:
    return {
        "sweep-together": Sweep("gpu", "2000", (REPULSION,)),
        "sweep-in-turn": Sweep("gpu", "2000", (REPULSION,), at_once=1),
        "sweep-tiny": Sweep("cpu", "10", points=1000, steps=10),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="where the results go")
    parser.add_argument("patterns", nargs="*", default=["*"], help="cases to run, as in 'gpu-*'")
    parser.add_argument("--program", default="build/perrin")
    options = parser.parse_args()

    options.directory.mkdir(parents=True, exist_ok=True)
    known = gpu_cases() | hybrid_cases() | cpu_cases() | kernel_cases() | force_cases()
    known |= sweep_cases()
    for pattern in options.patterns:
        names = fnmatch.filter(known, pattern)
        if not names:
            parser.error(f"no case matches {pattern}; there are {', '.join(known)}")
        for name in names:
            result = options.directory / f"{name}.json"
            if result.exists():
                continue
            print(f"== {name}", flush=True)
            try:
                known[name].measure(options.program, result)
            except subprocess.CalledProcessError as failure:
                sys.exit(failure.returncode)


if __name__ == "__main__":
    main()
