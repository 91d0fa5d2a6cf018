"""Shear, and what a run records of stress, energy and chains."""

import csv
import json

import numpy as np
import pytest

from harness import Run, assert_refused, overrides, perrin, succeed

FREE = {"model": "none"}
COLD = {"kT": 0}
HARD = {"contact": {"kind": "hard_spheres"}}


def spheres(count):
    return {"types": {"colloid": {"radius": 1, "count": count}}}


def test_the_flow_carries_particles_and_box_through_stages(run, placement):
    stages = [{"flow": {"shear_rate": rate}} for rate in (0, 131, -23)] + [{"flow": None}]
    result = run(f"compute.placement={placement}", fluid=COLD, stages=stages)
    strain = np.array(result.observable("strain"))
    assert strain[[20, 40, 60, 80]] == pytest.approx([0, 2.62, 2.16, 2.16])

    x = result.positions
    expected = x[0] + strain[:, None, None] * x[0, :, 1, None] * [1, 0, 0]
    np.testing.assert_allclose(x, expected, atol=1e-10)
    edges = result.read("box/edges/value")
    np.testing.assert_allclose(edges[:, 1, 0], 16 * (strain - np.rint(strain)), atol=1e-10)
    edges[:, 1, 0] = 0
    assert (edges == 16 * np.eye(3)).all()


def test_a_run_goes_on_from_a_tilted_frame(run):
    forces = {"contact": {"kind": "repulsion", "stiffness": 50}}
    sheared = {"fluid": COLD, "hydrodynamics": FREE, "flow": {"shear_rate": 20}, "forces": forces}
    whole = run("run.steps=40", **sheared)
    particles = {"file": str(whole.trajectory), "frame": 20, "types": {"colloid": {"radius": 1}}}
    rest = run(box=None, particles=particles, **sheared)
    np.testing.assert_allclose(rest.positions[-1], whole.positions[-1], atol=1e-9)


def test_the_saved_configuration_repeats_a_sheared_run(run, tmp_path):
    first = run(
        fluid={"viscosity": "1 mPa s", "temperature": "300 K"},
        flow={"shear_rate": "2e9 s^-1"},
        box={"size": "16 nm"},
        particles={"types": {"colloid": {"radius": "1 nm", "count": 5}}},
        hydrodynamics=FREE,
        run={"dt": "10 ps", "steps": 20},
    )
    succeed("run", first.directory / "config.yaml", "-o", tmp_path / "again")
    assert first.observable("strain")[-1] == pytest.approx(0.4)
    assert (Run(tmp_path / "again").positions == first.positions).all()


def test_strain_shortens_the_window(run):
    result = run(flow={"shear_rate": -4}, hydrodynamics={"window": 16})
    assert "window is shortened to 5" in result.stderr
    assert "window: 5" in (result.directory / "config.yaml").read_text()
    assert "shortened" not in run(flow={"shear_rate": 4}, hydrodynamics={"window": 5}).stderr


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("box.vectors=[[16, 1, 0.3], [0, 16, 0], [0, 0, 16]]", ["flow.shear_rate", "along x"]),
        ("forces.t={kind: trap, stiffness: 1, center: [0, 0, 0]}", ["forces.t.center", "slide"]),
        ("flow.shear_rate=fast", ["flow.shear_rate", "a number"]),
        ("flow.shear_rate=3 s^-1", ["flow.shear_rate", "fluid.temperature"]),
        ("flow.rate=1", ["flow.rate", "unknown"]),
    ],
)
def test_a_flow_that_cannot_be_is_refused(config, tmp_path, setting, words):
    assert_refused(perrin("run", config, *overrides("flow.shear_rate=1", setting)), *words)
    assert not (tmp_path / "out").exists()


def test_diffusion_is_measured_across_the_flow(run):
    result = run(
        "run={dt: 0.01, steps: 4000, seed: 1}",
        "output.trajectory.every=200",
        particles=spheres(200),
        flow={"shear_rate": 2},
        hydrodynamics=FREE,
    )
    diffusion = result.summary["diffusion"]
    assert diffusion["short_time"]["value"] == pytest.approx(1, rel=0.01)
    assert diffusion["long_time"]["value"] == pytest.approx(1, rel=0.15)
    succeed("analyze", result.directory)
    msd = json.loads((result.directory / "analysis.json").read_text())["msd"]
    assert msd["value"][3] == pytest.approx(6 * msd["time"][3], rel=0.05)


def test_structure_is_found_in_each_frames_own_box(run):
    result = run(
        "run={dt: 1.0e-3, steps: 3000, seed: 1}",
        "output.trajectory.every=100",
        box={"volume_fraction": 0.3},
        particles=spheres(100),
        forces=HARD,
        flow={"shear_rate": 0.5},
        hydrodynamics={"tolerance": 1e-2},
    )
    succeed("analyze", result.directory)
    analysis = json.loads((result.directory / "analysis.json").read_text())
    pairs = analysis["pair_distribution"]
    assert max(g for r, g in zip(pairs["r"], pairs["value"], strict=True) if r < 1.7) == 0
    # Waves that did not fit the box would see an ideal gas, with S and H near 1.
    assert max(analysis["structure_factor"]["value"][:3]) < 0.3
    settling = 0.7**3 / 1.6 + 0.3**2 / 5  # H(0), from Percus and Yevick's g(r)
    assert analysis["hydrodynamic_function"]["value"][0] == pytest.approx(settling, abs=0.04)


def test_hard_spheres_have_carnahan_and_starlings_pressure(run, placement):
    dt = 2.5e-4
    result = run(
        f"compute.placement={placement}",
        box={"volume_fraction": 0.3},
        particles=spheres(300),
        forces=HARD,
        hydrodynamics=FREE,
        run={"dt": dt, "seed": 1},
        output={"observables": {"every": 10}},
        stages=[{"run": {"steps": 4000}}, {"run": {"steps": 56000}}],
    )
    averages = result.summary["averages"]
    pressure = -np.mean([averages[f"stress_{axis}{axis}"]["value"] for axis in "xyz"])
    phi = 0.3 * (1 - 0.5826 * np.sqrt(4 * dt) / 2) ** 3  # the spheres act a little too small
    expected = (1 + phi + phi**2 - phi**3) / (1 - phi) ** 3
    assert pressure / (0.3 / (4 * np.pi / 3)) == pytest.approx(expected, rel=0.03)
    shear = averages["stress_xy"]
    assert abs(shear["value"]) < 5 * shear["error"] < 0.05 * pressure


def test_averages_are_those_of_a_stages_own_rows(run):
    forces = {"trap": {"kind": "trap", "stiffness": 10}}
    output = {"trajectory": {"every": 0}, "observables": {"every": 5}}
    result = run(forces=forces, output=output, stages=[{"name": "a"}, {"name": "b"}])
    assert result.observable("step") == list(range(0, 41, 5))
    energy = result.observable("external_energy")
    assert energy == result.observable("potential_energy")
    for stage, rows in (("a", energy[1:5]), ("b", energy[5:])):
        mean = result.summary["stages"][stage]["averages"]["external_energy"]
        assert mean == pytest.approx({"value": np.mean(rows), "error": np.std(rows, ddof=1) / 2})
    assert "averages" not in run("output.observables.every=0").summary


@pytest.mark.parametrize("box", ["open", {"size": 12}])
def test_chain_sizes_are_given_for_each_kind_of_chain(run, box):
    odd = '=long, "soft"'
    chains = {odd: {"beads": "b", "repeat": 20, "count": 2}, "pair": {"beads": "b", "repeat": 2}}
    result = run(
        box=box,
        particles={"types": {"b": {"radius": 0.5, "count": 3}}, "chains": chains},
        forces={"springs": {"kind": "harmonic_bond", "stiffness": 20, "length": 1}},
        flow={"shear_rate": 40},
    )
    x = result.positions
    long = x[:, 3:43].reshape(-1, 2, 20, 3)
    gyration = np.concatenate([long.var(axis=2), x[:, None, 43:].var(axis=2)], axis=1).sum(-1)
    ends = np.sum((x[:, [22, 42, 44]] - x[:, [3, 23, 43]]) ** 2, axis=-1)
    for name, squares in (("radius_of_gyration", gyration), ("end_to_end", ends)):
        for suffix, chosen in (("", [0, 1, 2]), (f".{odd}", [0, 1]), (".pair", [2])):
            expected = np.sqrt(squares[:, chosen].mean(axis=1))
            assert result.observable(name + suffix) == pytest.approx(expected)
    with (result.directory / "observables.csv").open() as file:
        header = next(csv.reader(file))
    assert all(name[0].isalpha() for name in header)
    assert ("virial_xy" if box == "open" else "stress_xy") in header
