#!/usr/bin/env python3
"""Times a product of 1e5 spheres from Python and from C++, in turns, with the same plan and arrays.

It needs the package and the C++ program, which scripts/test leaves in build/.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import perrin

COUNT, TURNS = 100_000, 15
PLANS: dict[str, dict[str, object]] = {
    "cpu": {"cutoff": 5, "order": 6, "mesh": 100},
    "gpu": {"cutoff": 3.6, "order": 6, "mesh": 120},
}


def send(array: Any, library: str) -> Any:
    on_card = {"device": "cuda"} if library == "torch" else {}
    return import_module(library).asarray(array, **on_card)


def compare(program: str, placement: str, library: str, scratch: Path) -> tuple[float, float]:
    """The median milliseconds in Python and in C++."""
    config = {
        "box": {"volume_fraction": 0.2},
        "particles": {"types": {"sphere": {"radius": 1, "count": COUNT}}},
        "hydrodynamics": {"model": "none"},
        "run": {"dt": 1, "steps": 1, "seed": 1},
    }
    start = perrin.Simulation(config)
    forces = np.random.default_rng(1).normal(size=(COUNT, 3))
    with h5py.File(scratch / "in.h5", "w") as file:
        file.update(positions=start.positions, box=start.box, radii=start.radii, forces=forces)
    pins = {"product": PLANS[placement] | {"interpolation": "on_the_fly"}}
    mobility = perrin.Mobility(start.box, 1, compute={"placement": placement, "ewald": pins})
    x, f = send(start.positions.copy(), library), send(forces, library)

    repeats = 5 if placement == "cpu" else 200
    command = [program, str(scratch / "in.h5"), "host" if library == "numpy" else "card"]
    command += [str(repeats), f"compute.placement={placement}", f"compute.ewald={pins}"]
    in_python, in_cpp = [], []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as cpp:
        assert cpp.stdin is not None
        assert cpp.stdout is not None
        for _ in range(TURNS):
            time.sleep(0.05)  # for the other's threads to stop spinning
            began = time.perf_counter()
            for _ in range(repeats):
                mobility.set_positions(x)
                velocities = mobility.apply(f)
            float(velocities[0, 0])  # waits for the card
            in_python.append(1e3 * (time.perf_counter() - began) / repeats)
            time.sleep(0.05)
            cpp.stdin.write(b"\n")
            in_cpp.append(float(cpp.stdout.readline()))
    return statistics.median(in_python), statistics.median(in_cpp)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", metavar="CASE", help="as in cpu:numpy or gpu:cupy")
    parser.add_argument("--program", default="build/perrin_product_benchmark")
    options = parser.parse_args()
    for case in options.cases:
        placement, _, library = case.partition(":")
        with tempfile.TemporaryDirectory() as scratch:
            python, cpp = compare(options.program, placement, library, Path(scratch))
        print(f"{case}: Python {python:.4g} ms, C++ {cpp:.4g} ms, ratio {python / cpp:.3f}")


if __name__ == "__main__":
    main()
