"""Checkpoints, --resume, and runs that repeat bit for bit."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest

from harness import (
    ENDLESS,
    PATIENCE_S,
    Run,
    assert_refused,
    assert_same_records,
    command,
    contents,
    go,
    overrides,
    perrin,
    succeed,
    wait_for_frames,
    write_config,
)

KILLS = int(os.environ.get("PERRIN_TEST_KILLS", 12))
EXACT = "compute.reproducible=true"
FREE = "hydrodynamics.model=none"
HARD = "forces.contact={kind: hard_spheres}"
CHARGED_CHAINS = (
    "particles={types: {a: {radius: 1, count: 20, polydispersity: 0.1, charge: 1},"
    " b: {radius: 0.7, charge: -2}, giant: {radius: 4, count: 1}},"
    " chains: {c: {beads: b, repeat: 5, count: 2}}}",
    "forces={hard: {kind: hard_spheres}, ions: {kind: coulomb, bjerrum_length: 1},"
    " springs: {kind: harmonic_bond, stiffness: 9, length: 1.5},"
    " trap: {kind: trap, stiffness: 2, types: giant}}",
    "box.size=22",
)


def stop_by_time(config, directory, *settings):
    """Takes one step, or a few."""
    limit = overrides(*settings, "run.wall_time=1e-3 s")
    result = perrin("run", config, "-o", directory, "--resume", *limit)
    assert result.returncode == 3, result.stderr
    assert "at run.wall_time; --resume goes on" in result.stderr


@pytest.mark.parametrize(
    "settings",
    [
        (HARD,),
        (HARD, "hydrodynamics.window=16"),
        (HARD, "hydrodynamics={window: 4, sampler: lanczos}"),
        (HARD, "hydrodynamics={window: 16, sampler: cholesky}"),
        (HARD, "hydrodynamics.window=4", "flow.shear_rate=4"),
        (*CHARGED_CHAINS, "hydrodynamics.window=3"),
        (*CHARGED_CHAINS, "hydrodynamics.window=3", "box=open"),
        (*CHARGED_CHAINS, FREE, "flow.shear_rate=-9"),
    ],
    ids=["plain", "window", "lanczos", "cholesky", "shear", "mixture", "open", "free"],
)
def test_fifty_steps_and_fifty_more_are_a_hundred(config, placement, settings):
    settings = (EXACT, f"compute.placement={placement}", "output.trajectory.every=1", *settings)
    whole = go(config, "whole", *settings, "run.steps=100")
    go(config, "halves", *settings, "run.steps=50")
    halves = go(config, "halves", *settings, "run.steps=100")
    assert "resuming at step 50" in halves.stderr
    assert_same_records(halves, whole)
    assert halves.diffusion["value"] == pytest.approx(whole.diffusion["value"], rel=1e-3)
    for name, mean in whole.summary["averages"].items():
        assert halves.summary["averages"][name]["value"] == pytest.approx(mean["value"], abs=1e-9)


def test_plans_that_are_renewed_in_a_run_are_the_same_after_a_restart(config, placement):
    gathering = "forces.well={kind: trap, stiffness: 2, center: [20, 20, 20]}"
    settings = (EXACT, f"compute.placement={placement}", "box.size=40", HARD, gathering)
    settings += ("hydrodynamics.window=10", "compute.threads=1", "output.trajectory.every=20")
    whole = go(config, "whole", *settings, "run.steps=1100")
    first_plans = go(config, "parts", *settings, "run.steps=1020").summary["mobility_error"]
    for steps in (1025, 1055, 1100):
        parts = go(config, "parts", *settings, f"run.steps={steps}")
    assert whole.summary["mobility_error"] != first_plans
    assert_same_records(parts, whole)


def test_a_longer_run_has_the_analysis_of_an_unbroken_one(config):
    settings = (FREE, "run.dt=0.01", "forces.g={kind: constant, force: [0, 0, 1]}")
    whole = go(config, "whole", *settings, "run.steps=16000").summary["diffusion"]
    for steps in (3, 700, 16000):
        parts = go(config, "parts", *settings, "output.trajectory.every=0", f"run.steps={steps}")
    found = parts.summary["diffusion"]
    assert found["msd"]["time"] == whole["msd"]["time"]
    assert found["msd"]["value"] == pytest.approx(whole["msd"]["value"], rel=1e-2)
    assert found["long_time"]["value"] == pytest.approx(whole["long_time"]["value"], rel=1e-3)
    assert found["velocity"]["value"] == pytest.approx(whole["velocity"]["value"])
    assert found["velocity"]["error"] == pytest.approx(whole["velocity"]["error"], rel=0.1)


def test_kills_at_random_moments_change_nothing(tmp_path, start, placement):
    """Some strike in a step, and some while a file is cut, written or replaced."""
    steps = 60 * KILLS
    stages = [
        {"name": "mix", "hydrodynamics": {"model": "none"}, "run": {"steps": steps}},
        {
            "name": "shear",
            "hydrodynamics": {"model": "rpy", "window": 4},
            "flow": {"shear_rate": 1},
        },
        {"name": "rest", "flow": None},
    ]
    config = write_config(
        tmp_path / "kills.yaml",
        stages=stages,
        forces={"hard": {"kind": "hard_spheres"}, "trap": {"kind": "trap", "stiffness": 0.1}},
        compute={"placement": placement, "reproducible": True, "threads": 1},
        output={"trajectory": {"every": 1}, "checkpoint": {"every": 7}},
    )
    whole = go(config, "whole")

    dice, lock = random.Random(1), tmp_path / "out/.perrin-lock"
    for _ in range(KILLS):
        lock.unlink(missing_ok=True)
        process = start("run", config, "--resume")
        while not lock.exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.001)
        if dice.random() < 0.8:  # most wait for the run to be about to open its files
            while not (tmp_path / "out/checkpoint.h5.part").exists() and process.poll() is None:
                pass
        time.sleep(dice.random() ** 2 * 0.12)
        process.kill()
        message = process.communicate()[1]
        assert process.returncode in (-signal.SIGKILL, 0), message
        if process.returncode == 0:  # on a machine that is too fast, the kills go on in a new run
            assert_same_records(Run(tmp_path / "out"), whole)
            shutil.rmtree(tmp_path / "out")

    killed = go(config, "out")
    assert_same_records(killed, whole)
    assert set(contents(killed.directory)) == set(contents(whole.directory))
    for name, stage in whole.summary["stages"].items():
        for key in ("diffusion", "averages"):
            assert killed.summary["stages"][name][key] == stage[key]


def test_threads_do_not_change_a_run_without_plans(config):
    settings = (EXACT, FREE, HARD, "box.size=60", "particles.types.colloid.count=5000")
    one, three = (go(config, f"on{n}", *settings, f"compute.threads={n}") for n in (1, 3))
    assert_same_records(one, three)


def test_resuming_a_complete_run_does_nothing(config):
    first = go(config, "out", "run.seed=null")
    stamps = {path: path.stat().st_mtime_ns for path in first.directory.iterdir()}
    again = go(config, "out", "run.seed=null")
    assert (again.stdout, again.stderr) == ("", "perrin: the run in out is complete\n")
    assert {path: path.stat().st_mtime_ns for path in first.directory.iterdir()} == stamps


def test_a_longer_run_keeps_its_seed_and_intervals(config):
    seed = go(config, "out", FREE, "run.seed=null", "run.steps=200").summary["seed"]
    longer = go(config, "out", FREE, "run.seed=null", "run.steps=1000")
    assert (longer.summary["seed"], longer.summary["steps"]) == (seed, 1000)
    assert longer.read("position/step").tolist() == list(range(0, 1001, 2))
    succeed("run", longer.directory / "config.yaml", "-o", "again")
    assert_same_records(longer, Run(config.parent / "again"))


def test_the_present_stage_may_grow_and_later_ones_may_change(tmp_path):
    config = write_config(tmp_path / "c.yaml", stages=[{"name": "a"}, {"name": "b"}])
    settings = (FREE, "output.trajectory.every=1")
    stop_by_time(config, "out", *settings)
    changed = (*settings, "stages.a.run.steps=30", "stages.b.fluid.kT=2", "stages.b.run.steps=5")
    parts = go(config, "out", *changed)
    assert_same_records(parts, go(config, "whole", *changed))
    with h5py.File(parts.trajectory) as file:
        assert file["parameters/stages/first_step"][()].tolist() == [0, 30]
        assert file["parameters/stages/steps"][()].tolist() == [30, 5]
    late = overrides(*changed, "stages.a.run.steps=31")
    assert_refused(perrin("run", config, "--resume", *late), "run.steps", "'31'", "'30'", "'a'")


@pytest.mark.parametrize(
    "change",
    [
        "run.dt=2e-3",
        "run.seed=2",
        "run.steps=19",
        "fluid.kT=2",
        "flow.shear_rate=1",
        "box.size=17",
        "particles.types.colloid.radius=1.1",
        "forces.soft.stiffness=6",
        "forces.soft=null",
        "forces.more={kind: hard_spheres}",
        "hydrodynamics.window=2",
        "output.trajectory.every=7",
        "stages=[{name: a}]",
    ],
)
def test_changed_physics_is_refused_by_its_key(config, change):
    soft = (FREE, "forces.soft={kind: repulsion, stiffness: 5}")
    before = contents(go(config, "out", *soft).directory)
    assert_refused(
        perrin("run", config, "--resume", *overrides(*soft, change)), change.split("=")[0]
    )
    assert contents(config.parent / "out") == before


def test_a_changed_table_or_order_of_types_is_refused(config, tmp_path):
    table = tmp_path / "u.csv"
    table.write_text("0,2\n1,1\n2,0\n")
    a, b = "a: {radius: 1, count: 2}", "b: {radius: 1, count: 2}"
    settings = (FREE, "forces.u={kind: table, file: u.csv}", f"particles.types={{{a}, {b}}}")
    go(config, "out", *settings)
    swapped = overrides(*settings, f"particles.types={{{b}, {a}}}")
    assert_refused(perrin("run", config, "--resume", *swapped), "particles.types")
    table.write_text("0,3\n1,1\n2,0\n")
    assert_refused(perrin("run", config, "--resume", *overrides(*settings)), "forces.u.file")


def test_a_run_moves_to_another_place_and_placement_without_its_start(config, tmp_path, placement):
    (tmp_path / "start.xyz").write_text("2\n\nA 8 8 8\nA 3 3 3\n")
    start = "particles={file: start.xyz, types: {A: {radius: 1}}}"
    first = go(config, "out", start, EXACT, "hydrodynamics.window=8").positions
    (tmp_path / "start.xyz").unlink()
    moved = (tmp_path / "out").rename(tmp_path / "über")
    compute = f"compute={{placement: {placement}, threads: 1}}"
    rest = go(moved / "config.yaml", moved, "run.steps=40", compute)
    assert np.array_equal(rest.positions[:21], first)
    assert 0 < np.abs(np.diff(rest.positions, axis=0)).min() < 0.5
    assert (rest.summary["placement"], len(rest.positions)) == (placement, 41)
    assert rest.summary["mobility_error"] <= 1e-3


def test_a_checkpoint_alone_is_enough_and_serves_as_a_start(config, tmp_path):
    whole = go(config, "whole", FREE, "run.steps=40", "output.trajectory.every=1")
    go(config, "first", FREE)
    (tmp_path / "out").mkdir()
    shutil.copy(tmp_path / "first/checkpoint.h5", tmp_path / "out")
    rest = go(config, "out", FREE, "run.steps=40")
    assert "trajectory.h5md is gone" in rest.stderr
    assert np.array_equal(rest.positions, whole.positions[21:])
    assert rest.observable("step") == list(range(21, 41))

    new = go(config, "new", "particles={file: out/checkpoint.h5}", "run.dt=1e-4")
    assert np.array_equal(new.positions[0], whole.positions[-1])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_loses_no_step(config, tmp_path, start, stop):
    settings = (FREE, "output.trajectory.every=1")
    process = start(
        "run",
        config,
        *overrides(*settings, f"run.steps={ENDLESS}"),
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    )
    wait_for_frames(process, tmp_path / "out", 20)
    process.send_signal(stop)
    process.send_signal(stop)  # as `timeout` and schedulers do
    assert process.wait(PATIENCE_S) == 128 + stop
    step = len(Run(tmp_path / "out").positions) - 1
    assert f"stopped at step {step};" in process.stderr.read()

    rest = go(config, "out", *settings, f"run.steps={step + 9}")
    assert f"resuming at step {step}:" in rest.stderr
    assert_same_records(rest, go(config, "whole", *settings, f"run.steps={step + 9}"))


def test_checkpoints_come_by_the_clock(config, tmp_path, start):
    settings = (FREE, f"run.steps={ENDLESS}", "output.checkpoint.wall_time=20 ms")
    process = start("run", config, *overrides(*settings, "output.trajectory.every=100"))
    wait_for_frames(process, tmp_path / "out", 1)
    first = (tmp_path / "out/checkpoint.h5").read_bytes()
    while (tmp_path / "out/checkpoint.h5").read_bytes() == first:
        assert process.poll() is None
    process.kill()
    process.wait()
    with h5py.File(tmp_path / "out/checkpoint.h5") as file:
        assert file["particles/trajectory/position/step"][0] > 0


def test_a_second_process_is_turned_away(config, tmp_path, start):
    settings = overrides(FREE, f"run.steps={ENDLESS}", "output.trajectory.every=1000")
    process = start("run", config, *settings)
    wait_for_frames(process, tmp_path / "out", 1)
    assert_refused(perrin("run", config, "--resume", *settings), "another process", "out")
    assert_refused(perrin("run", config, *settings), "already holds a run", "--resume")
    wait_for_frames(process, tmp_path / "out", 3)


def test_a_run_without_a_checkpoint_is_not_overwritten(config):
    directory = go(config, "out", FREE).directory
    (directory / "checkpoint.h5").unlink()
    before = contents(directory)
    assert_refused(perrin("run", config, "--resume"), "no checkpoint")
    assert contents(directory) == before


@pytest.mark.parametrize("saved_at", [100, 200])
def test_damage_to_the_index_of_the_last_frames_is_refused_before_any_change(config, saved_at):
    settings = (FREE, "output.trajectory.every=1")
    out = go(config, "out", *settings, f"run.steps={saved_at}").directory
    checkpoint = (out / "checkpoint.h5").read_bytes()
    go(config, "out", *settings, "run.steps=201")
    (out / "checkpoint.h5").write_bytes(checkpoint)
    content = bytearray((out / "trajectory.h5md").read_bytes())
    content[content.rindex(b"EADB") + 20] ^= 4  # the block that locates frames 180 to 243
    (out / "trajectory.h5md").write_bytes(content)
    before = contents(out)
    longer = overrides(*settings, "run.steps=300")
    assert_refused(perrin("run", config, "--resume", *longer), "trajectory.h5md", "checksum")
    assert contents(out) == before
    (out / "trajectory.h5md").unlink()
    assert go(config, "out", *settings, "run.steps=300").read("position/step")[-1] == 300


def test_damage_to_a_checkpoint_is_found_or_does_not_matter(config, tmp_path):
    whole = go(config, "whole", FREE, "run.steps=30")
    go(config, "saved", FREE)
    sound = (tmp_path / "saved/checkpoint.h5").read_bytes()
    dice = random.Random(1)
    flips = [dice.randrange(len(sound)) for _ in range(30)]
    damaged = [sound[:n] + bytes([sound[n] ^ 4]) + sound[n + 1 :] for n in flips]
    refusals = 0
    for content in [b"", b"text", sound[: len(sound) // 2], sound[:-1], *damaged]:
        out = shutil.copytree(tmp_path / "saved", tmp_path / "out")
        (out / "checkpoint.h5").write_bytes(content)
        before = contents(out)
        result = perrin("run", config, "--resume", *overrides(FREE, "run.steps=30"))
        if result.returncode == 0:
            assert_same_records(Run(out), whole)
        else:
            assert_refused(result, "out/checkpoint.h5 is damaged")
            assert contents(out) == before
            refusals += 1
        shutil.rmtree(out)
    assert refusals > 20


@pytest.mark.parametrize("name", ["trajectory.h5md", "observables.csv"])
def test_a_file_that_was_cut_short_is_left_alone(config, name):
    directory = go(config, "out", FREE).directory
    os.truncate(directory / name, (directory / name).stat().st_size // 2)
    before = contents(directory)
    assert_refused(perrin("run", config, "--resume", *overrides(FREE, "run.steps=30")), name)
    assert contents(directory) == before


@pytest.mark.parametrize("limit", [1_000, 320_000, 600_000])
def test_a_full_disk_costs_only_the_steps_since_the_checkpoint(config, tmp_path, limit):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    settings = (FREE, "output={trajectory: {every: 1}, checkpoint: {every: 10}}", "run.steps=400")
    go(config, "out", *settings, "run.steps=15")
    full = perrin("run", config, "--resume", *overrides(*settings), preexec_fn=limit_file_size)
    assert full.returncode == 1
    assert full.stderr.endswith(": File too large\n")
    assert full.stderr.count("error") == 1
    assert not list((tmp_path / "out").glob("*.part"))
    assert_same_records(go(config, "out", *settings), go(config, "whole", *settings))


def test_a_directory_that_cannot_be_written_is_left_alone(config):
    directory = go(config, "out", FREE).directory
    before = contents(directory)
    directory.chmod(0o555)
    # Root may write anywhere, unless it gives that up.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    arguments = command("run", config, "--resume", "--set=run.steps=30")
    result = subprocess.run([*as_user, *arguments], capture_output=True, text=True)
    directory.chmod(0o755)
    assert_refused(result, "cannot write in out", "Permission denied")
    assert contents(directory) == before


def test_a_checkpoint_that_does_not_fit_the_memory_is_left_alone(config, placement):
    before = contents(go(config, "out").directory)
    tight = overrides("run.steps=30", f"compute={{placement: {placement}, memory: 1 kB}}")
    assert_refused(perrin("run", config, "--resume", *tight), "compute.memory", "MiB")
    assert contents(config.parent / "out") == before
