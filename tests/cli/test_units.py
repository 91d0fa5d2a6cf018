import MDAnalysis
import numpy as np
import pytest

from harness import Run, assert_refused, overrides, perrin, succeed, write_config

KT = 1.380649e-23 * 298.15  # J
PER_MOLE = 1e3 / 6.02214076e23  # J in a kJ/mol
PHYSICAL = {
    "fluid": {"viscosity": "0.89 cP", "temperature": "25 degC"},
    "box": {"size": "0.05 µm"},
    "particles": {"types": {"protein": {"radius": "25 Angstrom", "count": 50}}},
    "hydrodynamics": {"model": "none"},
    "run": {"dt": "0.02 ns", "steps": 400, "seed": 1},
}
PAIR = {
    "file": "pair.xyz",
    "length_unit": "Å",
    "types": {"A": {"radius": "2.5 nm", "charge": 2}},
}


@pytest.mark.filterwarnings("ignore")
def test_diffusion_is_stokes_einsteins_and_mdanalysis_reads_the_units(run):
    result = run(**PHYSICAL)
    expected = KT / (6 * np.pi * 0.89e-3 * 2.5e-9) * 1e6
    assert result.diffusion["value"] == pytest.approx(expected, rel=0.03)
    assert result.summary["units"] == {"length": "nm", "time": "ps", "energy": "kJ/mol"}
    frame = MDAnalysis.Universe(str(result.trajectory), n_atoms=50).trajectory[-1]
    assert frame.time == pytest.approx(8000)
    assert frame.dimensions[0] == pytest.approx(500)
    np.testing.assert_allclose(frame.positions, 10 * result.positions[-1], rtol=1e-5)

    start = {"file": str(result.trajectory)}
    again = run(**PHYSICAL | {"box": None, "particles": start})
    np.testing.assert_array_equal(again.positions[0], result.positions[-1])
    succeed("analyze", again.directory)


@pytest.mark.parametrize(
    ("force", "joules"),
    [
        ({"kind": "repulsion", "stiffness": "20 kT/nm^2"}, 10 * KT),
        ({"kind": "repulsion", "stiffness": "6 pN/nm"}, 3e-21),
        ({"kind": "repulsion", "stiffness": "2 kJ/mol/Angstrom^2"}, 100 * PER_MOLE),
        ({"kind": "morse", "epsilon": "3 kT", "alpha": "9 nm^-1", "sigma": "4 nm"}, -3 * KT),
        ({"kind": "wca", "epsilon": "0.1 eV", "sigma": "4 nm"}, 1.602177e-20),
        ({"kind": "wca", "epsilon": "1 kcal/mol", "sigma": "4 nm"}, 4.184 * PER_MOLE),
        ({"kind": "coulomb", "bjerrum_length": "0.7 nm"}, 0.7 * KT),
        (
            {"kind": "coulomb", "permittivity": "7e-10 F/m"},
            1.602177e-19**2 / (4e-9 * np.pi * 7e-10),
        ),
        ({"kind": "table", "file": "u.csv", "length_unit": "2 nm", "energy_unit": "kT"}, 5 * KT),
    ],
)
def test_an_energy_may_have_any_unit_and_is_saved_exactly(run, tmp_path, force, joules):
    (tmp_path / "pair.xyz").write_text("2\n\nA 0 0 0\nA 40 0 0\n")
    (tmp_path / "u.csv").write_text("1,9\n2,5\n3,0\n")
    sections = PHYSICAL | {"box": "open", "particles": PAIR, "forces": {"f": force}}
    result = run("run.steps=1", "run.dt=1 fs", **sections)
    energy = result.observable("potential_energy")[0]
    assert energy * PER_MOLE / joules == pytest.approx(1, rel=2e-4)
    succeed("run", result.directory / "config.yaml", "-o", "again")
    assert Run(tmp_path / "again").observable("potential_energy")[0] == energy


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("run.dt=10", ["run.dt", "a time with its unit", "10 ps"]),
        ("run.dt=10 nm", ["run.dt", "a time"]),
        ("run.dt=10 Hz", ["run.dt", "a time"]),
        ("run.dt=10 jifs", ["run.dt", "'jifs' is not a unit"]),
        ("box.size=[9 nm, 9, 9 nm]", ["box.size[1]", "a length"]),
        ("box.size=-9 nm", ["box.size", "above 0"]),
        ("hydrodynamics.tolerance=1e-3 nm", ["tolerance", "without a unit"]),
        ("fluid.viscosity=null", ["fluid.viscosity", "missing", "mPa s"]),
        ("fluid.kT=1", ["fluid.kT", "keep one"]),
        ("fluid.temperature=298", ["fluid.temperature", "298 K"]),
        ("fluid.temperature=null", ["fluid.viscosity", "fluid.temperature turns units on"]),
        ("particles={file: a.xyz, types: {A: {radius: 1 nm}}}", ["length_unit", "missing"]),
    ],
)
def test_a_bare_number_or_a_wrong_dimension_is_refused_by_key(tmp_path, setting, words):
    (tmp_path / "a.xyz").write_text("1\n\nA 0 0 0\n")
    config = write_config(tmp_path / "run.yaml", **PHYSICAL)
    assert_refused(perrin("run", config, *overrides(setting)), *words)
