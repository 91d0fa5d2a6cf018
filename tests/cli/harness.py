"""Drives the real program, as a user would."""

import csv
import json
import os
import subprocess
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("PERRIN", ROOT / "build" / "perrin")).resolve()
PATIENCE_S = 300  # only turns a hang into a failure
NO_CARD = {"CUDA_VISIBLE_DEVICES": ""}
ENDLESS = 10**12  # steps


def command(*arguments):
    return [str(PROGRAM), *map(str, arguments)]


def perrin(*arguments, environment=None, **options):
    return subprocess.run(
        command(*arguments),
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        env=os.environ | (environment or {}),
        **options,
    )


def succeed(*arguments, **options):
    result = perrin(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result


def assert_refused(result, *words):
    """Bad input gives status 2, no results, and one message that has these words."""
    assert result.returncode == 2, result.stderr
    assert result.stdout == ""
    assert result.stderr.startswith("perrin: error: ")
    assert result.stderr.count("\n") == 1, result.stderr
    for word in words:
        assert str(word) in result.stderr


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def rows_of(run):
    path = run / "observables.csv"
    return path.read_text().count("\n") if path.exists() else 0


def wait_for_frames(process, directory, frames):
    """A row of observables is written after its frame."""

    def written():
        if rows_of(directory) > frames:
            return True
        assert process.poll() is None, process.stderr.read()
        return False

    wait_until(written)


def overrides(*settings):
    return [argument for setting in settings for argument in ("--set", setting)]


def rows(text):
    """A table that the program printed, as a dict."""
    return {line[:21].strip(): line[22:] for line in text.splitlines()}


@cache
def why_no_card():
    return rows(succeed("info").stdout).get("GPU")


def first_number(text):
    return float(text.split()[0])


def hasimoto(edge, radius=1.0):
    return 1 - 2.8372974794806 * radius / edge + 4 * np.pi / 3 * (radius / edge) ** 3


def write_config(path, **sections):
    """A small run on the CPU, with some of its sections replaced. JSON is YAML too."""
    config = {
        "box": {"size": 16},
        "particles": {"types": {"colloid": {"radius": 1, "count": 50}}},
        "compute": {"placement": "cpu"},
        "run": {"dt": 1e-3, "steps": 20, "seed": 1},
    }
    path.write_text(json.dumps(config | sections, indent=1, ensure_ascii=False), encoding="utf-8")
    return path


def write_hdf5(path, **datasets):
    with h5py.File(path, "w") as file:
        for name, values in datasets.items():
            if values is not None:
                file[name] = values
    return path


@dataclass
class Run:
    """A run's directory."""

    directory: Path
    stdout: str = ""
    stderr: str = ""

    @property
    def trajectory(self):
        return self.directory / "trajectory.h5md"

    @property
    def summary(self):
        return json.loads((self.directory / "summary.json").read_text(encoding="utf-8"))

    @property
    def diffusion(self):
        return self.summary["diffusion"]["short_time"]

    @property
    def positions(self):
        return self.read("position/value")

    @property
    def displacements(self):
        return self.positions[-1] - self.positions[0]

    def read(self, name):
        with h5py.File(self.trajectory) as file:
            return file["particles/trajectory"][name][()]

    def observable(self, name):
        with (self.directory / "observables.csv").open() as file:
            return [float(row[name]) for row in csv.DictReader(file)]


def go(config, directory, *settings):
    result = succeed("run", config, "-o", directory, "--resume", *overrides(*settings))
    return Run(config.parent / directory, result.stdout, result.stderr)


def assert_same_records(run, other):
    for name in ("position/value", "position/step", "position/time"):
        assert np.array_equal(run.read(name), other.read(name)), name
    assert (
        contents(run.directory)["observables.csv"] == (contents(other.directory)["observables.csv"])
    )
