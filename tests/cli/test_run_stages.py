"""Runs in stages, and starts from a lattice."""

import h5py
import numpy as np
import pytest

from harness import Run, assert_refused, hasimoto, overrides, perrin, rows, succeed, write_config

FREE = {"model": "none"}
GRAVITY = {"gravity": {"kind": "constant", "force": [0, 0, -1]}}


def test_stages_continue_one_trajectory_with_their_own_settings(run):
    result = run(
        fluid={"kT": 0},
        hydrodynamics=FREE,
        forces=GRAVITY,
        run={"dt": 0.5, "steps": 5},
        output={"trajectory": {"every": 2}},
        stages=[
            {"name": "fall"},
            {"name": "rest", "forces": {"gravity": None}, "run": {"steps": 4}},
            {"forces": {"wind": {"kind": "constant", "force": [3, 0, 0]}}, "run": {"dt": 0.25}},
        ],
    )
    assert list(result.read("position/step")) == [0, 2, 4, 5, 7, 9, 11, 13]
    assert list(result.read("position/time")) == [0, 1, 2, 2.5, 3.5, 4.5, 5, 5.5]
    assert result.observable("time") == list(result.read("position/time"))
    moved = (result.positions - result.positions[0]).mean(axis=1)
    assert moved[:, 2] == pytest.approx([0, -1, -2, -2.5, -2.5, -2.5, -2.5, -2.5])
    assert moved[:, 0] == pytest.approx([0, 0, 0, 0, 0, 0, 1.5, 3])
    with h5py.File(result.trajectory) as file:
        stages = file["parameters/stages"]
        assert list(stages["name"].asstr()) == ["fall", "rest", "stage3"]
        assert list(stages["first_step"]) == [0, 5, 9]
        assert list(stages["steps"]) == [5, 4, 4]


def test_each_stage_has_its_own_summary_and_the_top_level_is_the_last(run):
    summary = run(
        stages=[
            {"name": "settle", "hydrodynamics": FREE, "fluid": {"kT": 4}, "run": {"steps": 300}},
            {"name": "measure", "hydrodynamics": None, "fluid": None, "run": {"steps": 200}},
        ]
    ).summary
    stages = summary.pop("stages")
    assert list(stages) == ["settle", "measure"]
    assert summary == stages["measure"]
    for name, steps, expected in ("settle", 300, 4), ("measure", 200, hasimoto(16)):
        assert stages[name]["steps"] == steps
        assert stages[name]["diffusion"]["short_time"]["value"] == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("hydrodynamics", [FREE, {"window": 1}, {"window": 4}])
def test_no_stage_repeats_the_noise_of_another(run, hydrodynamics):
    result = run(
        hydrodynamics=hydrodynamics,
        run={"dt": 1e-6, "steps": 6, "seed": 1},
        stages=[{}, {}, {}],
    )
    steps = np.diff(result.positions, axis=0).reshape(18, -1)
    assert np.abs(np.corrcoef(steps) - np.eye(18)).max() < 0.5


def test_the_written_configuration_repeats_a_run_in_stages(run, tmp_path):
    first = run(
        hydrodynamics=FREE,
        forces=GRAVITY,
        run={"dt": 1e-3},
        stages=[
            {"run": {"steps": 7}, "output": {"trajectory": {"every": 0}}},
            {"run": {"steps": 3}, "output": None, "forces": None, "fluid": {"kT": 2}},
        ],
    )
    succeed("run", first.directory / "config.yaml", "-o", "again")
    assert list(first.read("position/step")) == [7, 8, 9, 10]
    assert np.array_equal(Run(tmp_path / "again").positions, first.positions)


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_last_stage_that_cannot_run_is_refused_before_the_first_begins(tmp_path, flags):
    stages = [{"hydrodynamics": FREE}, {"name": "late", "hydrodynamics": {"model": "rpy"}}]
    config = write_config(tmp_path / "run.yaml", stages=stages)
    result = perrin("run", config, *flags, *overrides("stages.late.compute.memory=1 kB"))
    assert_refused(result, "compute.memory", "in stage 'late'")
    assert not (tmp_path / "out").exists()


def test_a_dry_run_covers_every_stage(tmp_path):
    stages = [
        {"name": "settle", "hydrodynamics": FREE, "run": {"steps": 25}},
        {"name": "measure", "hydrodynamics": {"model": "rpy"}, "run": {"steps": 40}},
    ]
    output = {"trajectory": {"every": 10}}
    config = write_config(tmp_path / "run.yaml", stages=stages, output=output)
    whole, settle, measure, total = map(
        rows, succeed("run", config, "--dry-run").stdout.split("\n\n")
    )
    assert whole["disk"].endswith("for 8 frames")
    assert (settle["stage"], settle["steps"]) == ("settle", "25")
    assert (measure["stage"], measure["steps"]) == ("measure", "40")
    assert "mobility error" in measure
    assert "mobility error" not in settle
    assert "all stages" in total


@pytest.mark.parametrize("model", ["none", "rpy"])
def test_a_dry_run_does_not_blame_a_stage_for_what_an_earlier_one_clears(run, model):
    """The bonds begin longer than FENE's can be."""
    springs = {"kind": "harmonic_bond", "stiffness": 100, "length": 1}
    fene = {"kind": "fene_bond", "stiffness": 30, "max_length": 1.8}
    done = run(
        particles={"types": {"a": {"radius": 1}}, "chains": {"c": {"beads": "a", "repeat": 5}}},
        fluid={"kT": 0.01},
        hydrodynamics={"model": model},
        stages=[
            {"forces": {"springs": springs}, "run": {"steps": 500}},
            {"forces": {"springs": None, "fene": fene}},
        ],
    )
    printed = succeed("run", done.directory / "config.yaml", "-o", "dry", "--dry-run").stdout
    _, first, second, total = map(rows, printed.split("\n\n"))
    assert "ms a step" in first["expected time"]
    assert second["expected time"].startswith("unknown")
    assert total["all stages"].startswith("at least")


@pytest.mark.parametrize(
    ("lattice", "count", "slope"),
    [("sc", 27, 1.7601188842), ("bcc", 16, 1.7918585114), ("fcc", 32, 1.7917472304)],
)
def test_a_lattice_settles_at_its_known_speed(run, lattice, count, slope):
    result = run(
        fluid={"kT": 0},
        box={"volume_fraction": 0.125},
        particles={"lattice": lattice, "types": {"colloid": {"radius": 1, "count": count}}},
        forces=GRAVITY,
        hydrodynamics={"tolerance": 1e-6},
        run={"dt": 1, "steps": 1},
    )
    assert np.abs(result.displacements - [0, 0, -(1 - slope / 2 + 0.125)]).max() < 1e-5
