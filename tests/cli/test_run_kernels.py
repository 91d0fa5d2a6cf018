"""Runs with unequal radii, with charges, and in open space."""

import json

import h5py
import numpy as np
import pytest

from perrin.report.cli import main as report

from harness import assert_refused, hasimoto, overrides, perrin, rows, succeed, write_config

IONS = {
    "cation": {"radius": 1, "charge": 2, "count": 20},
    "anion": {"radius": 1.5, "charge": -1, "count": 40},
}
FORCES = {
    "contact": {"kind": "repulsion", "stiffness": 20},
    "ions": {"kind": "coulomb", "bjerrum_length": 2},
}


def write_xyz(path, positions, radii):
    lines = (f"A {x} {y} {z} {a}\n" for (x, y, z), a in zip(positions, radii, strict=True))
    path.write_text(f"{len(radii)}\nProperties=species:S:1:pos:R:3:radius:R:1\n{''.join(lines)}")
    return {"file": path.name, "types": {"A": {"radius": "file"}}}


@pytest.mark.parametrize("model", ["rpy", "none"])
def test_each_particle_may_have_its_own_radius(run, tmp_path, placement, model):
    random = np.random.default_rng(1)
    radii = random.uniform(0.3, 2, 80)
    particles = write_xyz(tmp_path / "start.xyz", random.uniform(0, 16, (80, 3)), radii)
    settings = f"compute.placement={placement}", f"hydrodynamics.model={model}", "run.steps=400"
    result = run(*settings, particles=particles)
    np.testing.assert_array_equal(result.read("radius"), radii)
    expected = np.mean((hasimoto(16, radii) if model == "rpy" else 1) / radii)
    assert result.diffusion["value"] == pytest.approx(expected, abs=5 * result.diffusion["error"])
    assert result.diffusion["error"] < 0.01 * expected


def test_two_charges_in_open_space_draw_each_other_through_the_fluid(run, tmp_path, placement):
    (tmp_path / "pair.xyz").write_text("2\n\ncation 0 0 0\nanion 4 0 0\n")
    types = {"cation": {"radius": 1, "charge": 2}, "anion": {"radius": 1, "charge": -3}}
    result = run(
        f"compute.placement={placement}",
        "fluid.kT=0",
        "run.steps=1",
        box="open",
        particles={"file": "pair.xyz", "types": types},
        forces={"ions": {"kind": "coulomb", "permittivity": 1 / (4 * np.pi)}},
    )
    assert result.observable("potential_energy")[0] == pytest.approx(-6 / 4, rel=1e-6)
    speed = 6 / 16 * (1 - (1.5 / 4 - 1 / 4**3))
    np.testing.assert_allclose(result.displacements[:, 0] / 1e-3, [speed, -speed], rtol=1e-5)
    np.testing.assert_array_equal(result.read("charge"), [2, -3])


@pytest.mark.parametrize("box", ["open", {"size": 20}])
@pytest.mark.parametrize("window", [1, 4])
def test_a_charged_mixture_goes_from_run_to_report(run, placement, box, window):
    settings = f"compute.placement={placement}", f"hydrodynamics.window={window}", "run.steps=200"
    result = run(*settings, box=box, particles={"types": IONS}, forces=FORCES)
    assert result.summary["mobility_error"] <= 1e-3
    assert result.summary["electrostatic_error"] <= 1e-3
    assert ("Hasimoto" in rows(result.stdout)) == (box != "open")
    assert (result.summary["plans"]["electrostatics"]["cutoff"] is None) == (box == "open")
    with h5py.File(result.trajectory) as file:
        boundary = file["particles/trajectory/box"].attrs["boundary"]
        assert list(np.array(boundary, str)) == ["none" if box == "open" else "periodic"] * 3

    succeed("run", result.directory / "config.yaml", "--dry-run", "-o", "again")
    succeed("analyze", result.directory)
    analysis = json.loads((result.directory / "analysis.json").read_text())
    assert len(analysis["msd"]["value"]) > 5
    assert (analysis["hydrodynamic_function"] is None) == (box == "open")
    report([str(result.directory)])
    assert "cation" in (result.directory / "report.html").read_text(encoding="utf-8")


def test_a_cluster_alone_in_a_vast_box_runs_or_is_advised_open_space(run, tmp_path):
    def cluster(side):
        sites = 2.5 * np.indices((side,) * 3).reshape(3, -1).T
        return write_xyz(tmp_path / f"cluster{side}.xyz", sites, np.ones(len(sites)))

    assert run(box={"size": 1e5}, particles=cluster(6)).summary["mobility_error"] <= 1e-3
    config = write_config(tmp_path / "vast.yaml", box={"size": 1e6}, particles=cluster(100))
    assert_refused(perrin("run", config), "box: open")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["box=open", "compute.ewald.order=6"], ["compute.ewald", "open space"]),
        (["box=open", "hydrodynamics.sampler=cholesky"], ["sampler", "split"]),
        (["particles.types.colloid.radius=file"], ["radius", "no start file"]),
    ],
)
def test_what_cannot_work_is_refused(config, settings, words):
    assert_refused(perrin("run", config, *overrides(*settings)), *words)
