#!/usr/bin/env python3
"""Checks the error bars of diffusion coefficients against the scatter of independent runs.

One standard error should cover the mean in 68 runs of 100. With right errors the count itself
scatters, and is from 59 to 77 nineteen times in twenty. The exit status is 1 if that of long-time
diffusion is not.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

RUNS = 100
ACCEPTED = range(59, 78)
CONFIG = """
box: {volume_fraction: 0.3}
particles: {types: {colloid: {radius: 1, count: 32}}}
forces: {contact: {kind: repulsion, stiffness: 25}}
hydrodynamics: {model: rpy}
compute: {placement: cpu, threads: 1}
run: {dt: 0.005}
stages:
  - {name: settle, run: {steps: 1000}}
  - {name: measure, run: {steps: 20000}}
output: {trajectory: {every: 0}}
"""


class Estimate(NamedTuple):
    value: float
    error: float


def measure(program: Path, seed: int, overrides: list[str]) -> dict[str, Estimate]:
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "run.yaml")
        config.write_text(CONFIG)
        settings = [f"--set={setting}" for setting in (*overrides, f"run.seed={seed}")]
        command = [str(program), "run", str(config), "-o", scratch, *settings]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
        diffusion = json.loads(Path(scratch, "summary.json").read_bytes())["diffusion"]
    if diffusion["long_time"]["value"] is None:
        sys.exit(f"seed {seed} has no long-time value: {diffusion['long_time']['note']}")
    return {
        name: Estimate(diffusion[name]["value"], diffusion[name]["error"])
        for name in ("short_time", "long_time")
    }


def report(name: str, estimates: list[Estimate]) -> int:
    """Prints how the errors compare with the scatter, and returns how many cover the mean."""
    values = [estimate.value for estimate in estimates]
    mean, scatter = statistics.fmean(values), statistics.stdev(values)
    stated = math.sqrt(statistics.fmean(estimate.error**2 for estimate in estimates))
    covered = sum(abs(value - mean) <= error for value, error in estimates)
    print(
        f"{name:<10}  mean {mean:.5f}  scatter {scatter:.5f}  rms stated error {stated:.5f}  "
        f"covers the mean in {covered} of {len(estimates)}"
    )
    return covered


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path(__file__).parents[1] / "build/perrin")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()

    seeds = range(options.first_seed, options.first_seed + RUNS)
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = list(pool.map(lambda seed: measure(options.program, seed, options.set), seeds))
    report("short_time", [run["short_time"] for run in runs])
    return 0 if report("long_time", [run["long_time"] for run in runs]) in ACCEPTED else 1


if __name__ == "__main__":
    sys.exit(main())
