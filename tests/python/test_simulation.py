"""Simulation, and reading what runs and sweeps wrote."""

import copy
import logging
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import h5py
import numpy as np
import pytest

from perrin import Mobility, Simulation, load_run, load_sweep

from harness import ENDLESS, PATIENCE_S, Run, hasimoto, succeed, write_config
from sweeps import results, write_sweep

SMALL = {
    "box": {"size": 16},
    "particles": {"types": {"colloid": {"radius": 1, "count": 50}}},
    "compute": {"placement": "cpu", "reproducible": True},
    "run": {"dt": 1e-3, "steps": 20, "seed": 1},
}
CONTACT = {"contact": {"kind": "repulsion", "stiffness": 100}}
STAGED = SMALL | {
    "forces": CONTACT,
    "stages": [
        {"name": "mix", "hydrodynamics": {"model": "none"}, "run": {"steps": 7}},
        {
            "name": "shear",
            "hydrodynamics": {"model": "rpy", "window": 4},
            "flow": {"shear_rate": 2},
        },
    ],
}


def test_it_takes_the_steps_of_the_command_and_writes_the_same_files(placement, tmp_path):
    config = STAGED | {"compute": {"placement": placement, "reproducible": True}}
    file = write_config(tmp_path / "run.yaml", **config)
    succeed("run", file, "-o", "command")
    command = Run(Path("command"))

    silent = Simulation(config)
    assert (silent.step, silent.stage, silent.summary) == (0, "mix", None)
    assert np.array_equal(silent.positions, command.positions[0])
    silent.run()
    assert np.array_equal(silent.positions, command.positions[-1])
    assert (silent.step, silent.time, silent.stage) == (14, pytest.approx(0.014), "shear")
    assert np.array_equal(silent.box, command.read("box/edges/value")[-1])
    assert silent.observables["stress_xy"] == command.observable("stress_xy")[-1]
    assert silent.summary["diffusion"] == command.summary["diffusion"]
    assert silent.summary["averages"] == command.summary["averages"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["command", "run.yaml"]

    for steps in (3, 6, 5):
        with Simulation(file, directory="script", resume=True) as piece:
            piece.run(steps)
    assert np.array_equal(Run(Path("script")).positions, command.positions)
    assert Run(Path("script")).summary["averages"] == command.summary["averages"]


def test_it_goes_on_beyond_its_steps_unless_it_has_files():
    simulation = Simulation(SMALL)
    simulation.run(1e2)
    longer = Simulation(SMALL, {"run.steps": np.int64(100)}, directory="out")
    with pytest.raises(ValueError, match="files end at step 100"):
        longer.run(101)
    longer.run()
    assert np.array_equal(simulation.positions, longer.positions)
    assert (simulation.summary["steps"], load_run("out").summary["steps"]) == (20, 100)
    with pytest.raises(ValueError, match="already holds a run"):
        Simulation(SMALL, directory="out")


def test_its_state_is_arrays_that_cannot_be_changed_by_mistake():
    types = {"a": {"radius": 1, "count": 1}, "é": {"radius": 0.5, "charge": -2}}
    particles = {"types": types, "chains": {"c": {"beads": "é", "repeat": 3}}}
    simulation = Simulation(SMALL | {"box": "open", "particles": particles})
    assert simulation.box is None
    assert simulation.radii.tolist() == [1, 0.5, 0.5, 0.5]
    assert simulation.charges.tolist() == [0, -2, -2, -2]
    assert [simulation.type_names[i] for i in simulation.types] == list("aééé")
    assert simulation.bonds.tolist() == [[1, 2], [2, 3]]
    assert Simulation(SMALL).bonds.shape == (0, 2)
    with pytest.raises(ValueError, match="read-only"):
        simulation.positions[0] = 0
    with pytest.raises(AttributeError):
        simulation.position = 0
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(simulation)
    Simulation(SMALL | {"box": "open", "particles": particles}, directory="out").run()
    assert np.array_equal(load_run("out").charges, simulation.charges)
    assert np.array_equal(load_run("out").bonds, simulation.bonds)


@pytest.mark.parametrize("model", ["rpy", "none"])
def test_a_force_in_python_acts_as_a_built_in_one(placement, model):
    settings = {
        "compute": {"placement": placement},
        "fluid.kT": 0,
        "hydrodynamics": {"model": model, "tolerance": 1e-7},
    }
    forces = CONTACT | {"gravity": {"kind": "constant", "force": [0, 0, -30]}}
    stages = {"stages": [{"run": {"steps": 3}}, {}]}
    trap = {"trap": {"kind": "trap", "stiffness": 50}}
    built_in = Simulation(SMALL | stages | {"forces": forces | trap}, settings)
    scripted = Simulation(SMALL | stages | {"forces": forces}, settings)
    start = scripted.positions
    built_in.run(10)
    scripted.run(1)  # in which the trap does not yet pull
    scripted.add_force(lambda x: -20 * (x - start))
    scripted.add_force(lambda x: (-30 * (x - start)).tolist())
    scripted.run(9)
    np.testing.assert_allclose(scripted.positions, built_in.positions, atol=1e-6, rtol=0)


def test_diffusion_is_measured_about_the_drift_of_a_python_force_across_a_resume():
    config = SMALL | {
        "hydrodynamics": {"model": "none"},
        "run": {"dt": 0.01, "steps": 2100, "seed": 1},
    }
    built_in = Simulation(config, {"forces.g": {"kind": "constant", "force": [0, 0, -2]}})
    built_in.run()
    with Simulation(config, directory="out") as scripted:
        scripted.add_force(lambda x: np.tile([0, 0, -2], (50, 1)))
        scripted.run(2099)
    last = Simulation(config, directory="out", resume=True)
    last.run()
    found, expected = (each.summary["diffusion"]["long_time"]["value"] for each in (last, built_in))
    assert found == pytest.approx(expected, rel=0.01)


def test_a_python_force_that_blows_up_ends_the_run():
    simulation = Simulation(SMALL)
    simulation.add_force(lambda x: -1e4 * x)
    with pytest.raises(RuntimeError, match="blown up in step 1:"):
        simulation.run()
    with pytest.raises(RuntimeError, match="cannot go on"):
        simulation.run()
    assert simulation.step == 1


def test_a_lone_force_moves_a_sphere_by_its_mobility_with_noise_beside_it(placement):
    settings = {
        "compute": {"placement": placement},
        "particles.types.colloid.count": 1,
        "fluid.kT": 1e-12,
    }
    simulation = Simulation(SMALL, settings)
    simulation.positions = [[0, 0, 0]]
    simulation.add_force(lambda x: [[2 * simulation.step, 0, 0]])
    simulation.run(500)
    assert simulation.positions[0, 0] == pytest.approx(1e-3 * 500 * 499 * hasimoto(16), rel=2e-3)


def test_positions_can_be_set_at_the_start_and_between_windows():
    simulation = Simulation(STAGED, directory="out")
    simulation.positions = start = simulation.positions + 100
    simulation.run(7)
    with pytest.raises(ValueError, match="boxes from the origin"):
        simulation.positions = start + 1e40
    simulation.positions = simulation.positions + 100
    simulation.run(1)
    with pytest.raises(ValueError, match="between windows"):
        simulation.positions = start
    simulation.run()
    frames = load_run("out").positions
    assert np.array_equal(frames[0], start)
    assert np.mean(frames[-1, :, 2] - start[:, 2]) == pytest.approx(100, abs=1)


@pytest.mark.parametrize("step", [0, 7])
def test_positions_that_were_set_are_resumed(step):
    simulation = Simulation(STAGED, directory="out")
    simulation.add_force(np.sin)
    simulation.run(step)
    simulation.positions = moved = simulation.positions + 100
    if step > 0:
        simulation.close()
    del simulation
    assert np.array_equal(Simulation(STAGED, directory="out", resume=True).positions, moved)


def test_it_needs_neither_its_start_file_nor_its_working_directory(tmp_path):
    Path("start.xyz").write_text("1\n\na 1 2 3\n")
    config = SMALL | {"particles": {"file": "start.xyz", "types": {"a": {"radius": 1}}}}
    Simulation(config, directory="out").close()
    Path("start.xyz").unlink()
    simulation, loaded = Simulation(config, directory="out", resume=True), load_run("out")
    os.chdir(tmp_path / "out")
    simulation.run()
    assert loaded.steps[-1] == 20


def test_a_callback_may_close_the_run_but_not_run_it():
    simulation = Simulation(SMALL, directory="out")
    with pytest.raises(RuntimeError, match="running already"):
        simulation.run(callback=Simulation.run, every=2)
    simulation.run(callback=Simulation.close, every=5)
    assert simulation.step == 5
    with pytest.raises(ValueError, match="closed"):
        simulation.positions = simulation.positions
    assert Simulation(SMALL, directory="out", resume=True).step == 5


@pytest.mark.parametrize(
    "use",
    [
        "multiprocessing.get_context('fork').Pool(1).map_async(job, [3]).get(100)",
        "threading.Thread(target=job, args=[10**12], daemon=True).start(); time.sleep(0.3)",
    ],
)
def test_it_survives_a_fork_and_an_exit_beside_its_threads(use):
    script = f"""import multiprocessing, threading, time, perrin
def job(steps): perrin.Simulation({SMALL}, {{"compute.threads": 2}}).run(steps)
job(3)
{use}"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=PATIENCE_S)


def test_a_callback_comes_every_n_steps_across_calls_and_stages():
    simulation, seen = Simulation(STAGED), []
    for steps in (4, 0, 12):
        simulation.run(steps, callback=lambda s: seen.append((s.step, s.stage)), every=3)
    assert seen == [(3, "mix"), (6, "mix"), (9, "shear"), (12, "shear"), (15, "shear")]


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (lambda x: 1 / 0, ZeroDivisionError, "zero"),
        (lambda x: x[:2], ValueError, r"the force has shape \[2,3\]"),
        (lambda x: None, TypeError, "the force holds neither"),
        (lambda x: x * np.nan, ValueError, r"the force\[0\] is not finite"),
    ],
)
def test_a_fault_in_a_force_takes_no_step_and_loses_nothing(fault, error, message):
    sound, faulty, faults = Simulation(SMALL), Simulation(SMALL), {5: fault}
    sound.add_force(np.sin)
    faulty.add_force(lambda x: faults.pop(faulty.step, np.sin)(x))
    with pytest.raises(error, match=message):
        faulty.run()
    assert faulty.step == 5
    sound.run()
    faulty.run()
    assert np.array_equal(faulty.positions, sound.positions)


@pytest.fixture
def ctrl_c_from_a_thread():
    """The thread can run only while the engine lets go of the interpreter."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    yield timer.start
    timer.cancel()
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_a_run_which_can_then_go_on(ctrl_c_from_a_thread):
    simulation = Simulation(SMALL)
    ctrl_c_from_a_thread()
    with pytest.raises(KeyboardInterrupt):
        simulation.run(ENDLESS)
    simulation.run(5)
    unbroken = Simulation(SMALL)
    unbroken.run(simulation.step)
    assert np.array_equal(simulation.positions, unbroken.positions)


def test_ctrl_c_loses_no_callback(ctrl_c_from_a_thread):
    simulation, seen = (
        Simulation(SMALL, {"box.size": 100, "particles.types.colloid.count": 10000}),
        [],
    )
    ctrl_c_from_a_thread()
    with pytest.raises(KeyboardInterrupt):
        simulation.run(ENDLESS, callback=seen.append)
    simulation.run(1, callback=seen.append)
    assert len(seen) == simulation.step


def test_ctrl_c_stops_a_block_that_would_take_minutes(ctrl_c_from_a_thread):
    cloud = Mobility("open", 1, placement="cpu")
    cloud.set_positions(np.random.default_rng(1).uniform(0, 60, (3000, 3)))
    ctrl_c_from_a_thread()
    with pytest.raises(KeyboardInterrupt):
        cloud.noise(10000)


def test_errors_and_warnings_are_the_commands(caplog):
    with pytest.raises(FileNotFoundError):
        Simulation("absent.yaml")
    with pytest.raises(
        ValueError, match=r"run\.stepps: unknown key 'stepps'; did you mean 'steps'"
    ):
        Simulation(SMALL | {"run": {"dt": 1, "stepps": 1}})
    with pytest.raises(TypeError, match="cannot be a set"):
        Simulation(SMALL | {"forces": {1}})
    with pytest.raises(TypeError, match="overrides must be a dict"):
        Simulation(SMALL, "out")
    with pytest.raises(TypeError, match="callback must be"):
        Simulation(SMALL).run(callback=10)
    with pytest.raises(ValueError, match="three edges"):
        Mobility("", 1, viscosity=np.longdouble(1))
    with caplog.at_level(logging.WARNING, "perrin"):
        unstable = Simulation(SMALL | {"forces": CONTACT}, {"run.dt": 1}, directory="out")
    assert "run.dt" in caplog.text
    with pytest.raises(RuntimeError, match="blown up"), unstable:
        unstable.run()
    assert (
        Simulation(SMALL | {"forces": CONTACT}, {"run.dt": 1}, directory="out", resume=True).step
        == 0
    )
    with pytest.raises(ValueError, match="closed"):
        unstable.run()


def test_a_run_loads_as_arrays(run):
    done = run("output.trajectory.every=5", forces=CONTACT)
    loaded = load_run(done.directory)
    for swmr in (False, True):
        with h5py.File(done.trajectory, swmr=swmr):
            positions = load_run(done.directory).positions
        assert np.array_equal(positions, done.positions)
    assert loaded.steps.tolist() == loaded.observables["step"].tolist() == [0, 5, 10, 15, 20]
    assert loaded.times == pytest.approx(loaded.steps * 1e-3)
    assert np.array_equal(loaded.boxes, [16 * np.eye(3)] * 5)
    assert (loaded.type_names, set(loaded.types), set(loaded.radii)) == (["colloid"], {0}, {1})
    assert loaded.observables["pair_energy"].tolist() == done.observable("pair_energy")
    assert loaded.summary == done.summary
    with pytest.raises(FileNotFoundError, match=r"analysis\.json"):
        _ = loaded.analysis
    with pytest.raises(FileNotFoundError):
        load_run("absent")


def test_a_sweep_loads_as_a_table(tmp_path):
    vary = {"box.volume_fraction": [0.1, 0.2], "hydrodynamics.model": ["none"]}
    vary["run.seed"] = [2**64 - 1]
    succeed("sweep", write_sweep(tmp_path, vary))
    table = load_sweep("out")
    assert table["box.volume_fraction"].tolist() == [0.1, 0.2]
    assert table["run.seed"].tolist() == [2**64 - 1] * 2
    assert table["hydrodynamics.model"].tolist() == ["none", "none"]
    assert table["short_time_diffusion"][1] == float(
        results(Path("out"))[1]["short_time_diffusion"]
    )
    assert np.isnan(table["long_time_diffusion"]).all()
