import os
import resource
import signal

import h5py
import numpy as np
import pytest

from harness import (
    ENDLESS,
    NO_CARD,
    PATIENCE_S,
    Run,
    assert_refused,
    contents,
    overrides,
    perrin,
    succeed,
    wait_for_frames,
)

FAST_FRAMES = overrides("hydrodynamics.model=none", "output.trajectory.every=1")


def assert_whole_frames(positions, steps):
    assert list(steps[: len(positions)]) == list(range(len(positions)))
    moves = np.abs(np.diff(positions, axis=0))
    assert moves.min() > 0
    assert moves.max() < 0.5


def test_a_directory_that_holds_a_run_is_left_alone(config, tmp_path):
    succeed("run", config, "-o", "taken")
    before = contents(tmp_path / "taken")
    assert_refused(perrin("run", config, "-o", "taken"), "taken", "-o")
    assert contents(tmp_path / "taken") == before


@pytest.mark.parametrize(
    "name", ["checkpoint.h5", "config.yaml", "trajectory.h5md", "observables.csv", "summary.json"]
)
def test_any_one_file_of_a_run_protects_the_directory(config, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("precious")
    assert_refused(perrin("run", config), name)
    assert contents(tmp_path / "out") == {name: b"precious"}


def test_a_directory_with_other_files_may_be_used(config, tmp_path):
    succeed("run", config, "-o", ".")
    assert Run(tmp_path).summary["steps"] == 20


def test_a_file_cannot_be_the_directory(config):
    assert_refused(perrin("run", config, "-o", config), config.name, "-o")


def test_of_racing_processes_one_gets_the_directory(config, tmp_path, start):
    racers = {
        seed: start("run", config, *overrides(f"run.seed={seed}", "compute.threads=1"))
        for seed in range(1, 7)
    }
    statuses = {seed: racer.wait(PATIENCE_S) for seed, racer in racers.items()}
    assert sorted(statuses.values()) == [0, 2, 2, 2, 2, 2]
    assert statuses[Run(tmp_path / "out").summary["seed"]] == 0


@pytest.mark.parametrize(
    ("setting", "word"),
    [
        ("hydrodynamics.tolerence=1e-4", "tolerance"),
        ("hydrodynamics.tolerance=0", "hydrodynamics.tolerance"),
        ("particles.types.colloid.count=5000", "box.size"),
        ("compute.ewald={cutoff: 3, mesh: [8, 8, 8], order: 4}", "compute.ewald"),
    ],
)
def test_bad_input_leaves_nothing_behind(config, tmp_path, setting, word):
    # Falling back to the CPU earns a note, which must not come with the refusal.
    settings = overrides("compute.placement=auto", setting)
    assert_refused(perrin("run", config, *settings, environment=NO_CARD), word)
    assert not (tmp_path / "out").exists()


def test_a_setting_that_the_engine_refuses_is_traced_to_its_line(config):
    text = config.read_text().replace('"cpu"', '"gpu"')
    config.write_text(text)
    line = text[: text.index('"gpu"')].count("\n") + 1
    assert_refused(perrin("run", config, environment=NO_CARD), f"{config.name}:{line}")


def test_a_failed_write_ends_the_run_and_keeps_its_frames(config, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    settings = [*FAST_FRAMES, *overrides(f"run.steps={ENDLESS}")]
    result = perrin("run", config, *settings, preexec_fn=limit_file_size)
    assert result.returncode == 1
    assert result.stderr.endswith("error: cannot write out/trajectory.h5md: File too large\n")
    assert "HDF5" not in result.stderr
    failed = Run(tmp_path / "out")
    assert len(failed.positions) == len(failed.observable("step")) > 100
    assert_whole_frames(failed.positions, failed.read("position/step"))


def test_a_run_that_blows_up_fails_and_keeps_its_frames(config, tmp_path):
    stiff = overrides(
        "box.size=10", "run.steps=1000", "forces.wall={kind: repulsion, stiffness: 1e9}"
    )
    result = perrin("run", config, *stiff)
    assert result.returncode == 1, result.stderr
    assert "dt" in result.stderr.splitlines()[-1]
    assert np.isfinite(Run(tmp_path / "out").positions[0]).all()
    assert not (tmp_path / "out/summary.json").exists()


def test_an_unstable_trap_fails_before_its_numbers_overflow(config):
    stiff = overrides("hydrodynamics.model=none", "forces.well={kind: trap, stiffness: 5000}")
    result = perrin("run", config, *stiff)
    assert result.returncode == 1, result.stderr
    assert "lower run.dt to 2e-05" in result.stderr
    assert "blown up" in result.stderr


def test_a_stiff_force_on_a_start_with_overlaps_names_the_worst_pair(config, tmp_path):
    (tmp_path / "start.xyz").write_text("4\n\nA 8 8 8\nA 0.25 3 3\nA 9.9 8 8\nA 15.75 3 3\n")
    start = overrides("particles={file: start.xyz, types: {A: {radius: 1}}}")
    soft = perrin("run", config, *start, *overrides("forces.f={kind: repulsion, stiffness: 100}"))
    assert soft.returncode == 0
    assert "warning" not in soft.stderr
    stiff = overrides("forces.f={kind: repulsion, stiffness: 1e6}")
    message = perrin("run", config, "-o", "stiff", *start, *stiff).stderr
    assert "particles 1 and 3 (counting from 0) overlap by 1.5 " in message
    assert "lower run.dt to 1e-07 or less, or use hard_spheres" in message


def test_frames_survive_a_kill(config, tmp_path, start):
    process = start("run", config, *FAST_FRAMES, *overrides(f"run.steps={ENDLESS}"))
    wait_for_frames(process, tmp_path / "out", 200)
    process.send_signal(signal.SIGSTOP)  # which lets a write end; test_cut_writes.py has the rest
    os.waitpid(process.pid, os.WUNTRACED)
    process.kill()
    process.wait()
    with h5py.File(tmp_path / "out/trajectory.h5md", swmr=True) as file:
        position = file["particles/trajectory/position"]
        assert len(position["value"]) >= 200
        assert_whole_frames(position["value"][()], position["step"][()])
