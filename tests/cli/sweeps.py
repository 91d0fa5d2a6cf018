"""Small sweeps, and what they leave."""

import csv
import json

from harness import write_config

FRACTIONS = {"box.volume_fraction": [0.1, 0.2]}


def write_sweep(folder, vary=FRACTIONS, sections=None, **keys):
    """With its base, a small reproducible run that `sections` may change."""
    compute = {"placement": "cpu", "reproducible": True}
    write_config(folder / "base.yaml", **{"compute": compute} | (sections or {}))
    path = folder / "sweep.yaml"
    path.write_text(json.dumps({"base": "base.yaml", "vary": vary} | keys, indent=1))
    return path


def results(directory):
    with (directory / "results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def column(directory, name):
    return [row[name] for row in results(directory)]


def run_directories(directory):
    """For each point, those of its replicas."""
    manifest = json.loads((directory / "sweep.json").read_text(encoding="utf-8"))
    replicas = range(1, manifest["replicas"] + 1)
    return [
        [directory / point["directory"] / str(n) for n in replicas] for point in manifest["points"]
    ]


def finished(directory):
    """The time at which each complete run was written."""
    return {path: path.stat().st_mtime_ns for path in directory.glob("runs/*/*/summary.json")}
