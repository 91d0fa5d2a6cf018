import itertools
import resource

import h5py
import numpy as np
import pytest

from harness import assert_refused, hasimoto, overrides, perrin, succeed, write_hdf5

N = 6
RANDOM = np.random.default_rng(3)
SUSPENSION = {
    "positions": RANDOM.uniform(0, 9, (N, 3)),
    "box": np.array([[9.0, 0, 0], [3, 10, 0], [0, -2, 11]]),
    "radii": np.ones(N),
    "forces": RANDOM.normal(size=(N, 3)),
}
UNIT_FORCES = np.eye(3 * N).reshape(3 * N, N, 3)


def with_value(values, index, value):
    changed = np.array(values)
    changed[index] = value
    return changed


@pytest.fixture
def suspension(tmp_path):
    return write_hdf5(tmp_path / "in.h5", **SUSPENSION)


@pytest.fixture
def apply(tmp_path, placement):
    """The datasets and attributes of the output, for the suspension with some datasets replaced."""
    numbers = itertools.count()

    def call(*settings, noise=None, **datasets):
        source = write_hdf5(tmp_path / "in.h5", **(SUSPENSION | datasets))
        target = tmp_path / f"out{next(numbers)}.h5"
        options = overrides(f"compute.placement={placement}", *settings)
        succeed("apply", source, target, *options, *(["--noise", noise] if noise else []))
        with h5py.File(target) as file:
            return {name: file[name][()] for name in file} | dict(file.attrs)

    return call


@pytest.mark.parametrize("tolerance", [1e-2, 1e-4, 1e-8])
def test_one_sphere_has_hasimotos_mobility(apply, tolerance):
    force = np.array([[1.0, -2.0, 0.5]])
    result = apply(
        "fluid.viscosity=3",
        f"hydrodynamics.tolerance={tolerance}",
        positions=[[0.3, 40.1, -7.0]],
        box=25 * np.eye(3),
        radii=[2.5],
        forces=force,
    )
    miss = 6 * np.pi * 3 * 2.5 * result["velocities"] - hasimoto(25, 2.5) * force
    assert np.linalg.norm(miss) <= tolerance * np.linalg.norm(force)
    assert 0 < result["mobility_error"] <= result["tolerance"] == tolerance
    assert (result["format_version"], result["viscosity"]) == (1, 3)


def test_a_block_of_forces_gives_each_column_its_own_velocities(apply):
    block = apply("hydrodynamics.tolerance=1e-6", forces=UNIT_FORCES)["velocities"]
    single = apply("hydrodynamics.tolerance=1e-6")["velocities"]
    assert (block.shape, single.shape) == ((3 * N, N, 3), (N, 3))
    combined = np.tensordot(SUSPENSION["forces"].ravel(), block, 1)
    np.testing.assert_allclose(combined, single, rtol=0, atol=1e-5)


def test_the_rows_of_the_box_are_its_lattice_vectors(apply):
    shifts = np.random.default_rng(4).integers(-3, 4, (N, 3)) @ SUSPENSION["box"]
    moved = apply(positions=SUSPENSION["positions"] + shifts)["velocities"]
    np.testing.assert_allclose(moved, apply()["velocities"], rtol=0, atol=5e-3)


def test_noise_has_the_mobility_as_its_covariance(apply):
    samples = 4000
    result = apply("run.seed=1", "fluid.viscosity=3", forces=UNIT_FORCES, noise=samples)
    assert result["noise"].shape == (samples, N, 3)
    root = np.linalg.cholesky(result["velocities"].reshape(3 * N, 3 * N))
    white = np.linalg.solve(root, result["noise"].reshape(samples, 3 * N).T)
    assert np.abs(white.mean(axis=1)).max() < 5 / np.sqrt(samples)
    assert np.abs(np.cov(white) - np.eye(3 * N)).max() < 6 / np.sqrt(samples)


def test_the_recorded_seed_repeats_the_noise(apply):
    first = apply(forces=None, noise=3)
    assert "velocities" not in first
    again = apply(f"run.seed={first['seed']}", forces=None, noise=3)
    np.testing.assert_allclose(again["noise"], first["noise"], rtol=0, atol=1e-5)
    assert np.std(apply(forces=None, noise=3)["noise"] - first["noise"]) > 0.5


def test_without_hydrodynamics_the_mobility_is_stokes(apply):
    result = apply("hydrodynamics.model=none", radii=np.full(N, 2.0))
    np.testing.assert_allclose(result["velocities"], SUSPENSION["forces"] / 2, rtol=1e-6)


def test_without_a_box_unequal_spheres_are_in_open_space(apply):
    result = apply(
        box=None, positions=[[0, 0, 0], [5, 0, 0]], radii=[2, 1], forces=[[1, 1, 0], [0, 0, 0]]
    )
    along, across = 1.5 / 5 - 5 / (2 * 5**3), 0.75 / 5 + 5 / (4 * 5**3)
    np.testing.assert_allclose(result["velocities"], [[0.5, 0.5, 0], [along, across, 0]], atol=1e-6)


def test_each_sphere_of_a_mixture_has_hasimotos_mobility(apply):
    radii = np.array([0.3, 3, 1, 1, 0.5, 2])
    result = apply(
        "hydrodynamics.tolerance=1e-6", box=9 * np.eye(3), radii=radii, forces=UNIT_FORCES
    )
    own = np.diag(result["velocities"].reshape(3 * N, -1)).reshape(N, 3)
    assert np.abs(own * radii[:, None] - hasimoto(9, radii)[:, None]).max() < 2e-6


@pytest.mark.parametrize(
    ("periodic", "length"), [(False, None), (False, 2), (True, 2), (True, 0.4)]
)
def test_charges_give_the_plain_sums_potentials_and_fields(apply, periodic, length):
    charges = np.random.default_rng(5).normal(size=(2, N))
    result = apply(
        "electrostatics.tolerance=1e-7",
        f"electrostatics.screening_length={length or 'null'}",
        box=SUSPENSION["box"] if periodic else None,
        charges=charges,
        radii=None,
        forces=None,
    )
    images = np.array(list(itertools.product(range(-5, 6) if periodic else [0], repeat=3)))
    x = SUSPENSION["positions"]
    d = x[:, None] - x + (images @ SUSPENSION["box"])[:, None, None]
    r = np.linalg.norm(d, axis=-1)
    r[r == 0] = 1e20
    kappa = 1 / length if length else 0
    each = np.exp(-kappa * r) / r
    fields = np.einsum("mij,mijc,kj->kic", each * (kappa + 1 / r) / r, d, charges)
    np.testing.assert_allclose(result["potentials"], charges @ each.sum(axis=0), rtol=0, atol=1e-7)
    np.testing.assert_allclose(result["fields"], fields, rtol=0, atol=1e-7)
    energies = np.einsum("ki,mij,kj->k", charges, each, charges) / 2
    np.testing.assert_allclose(result["energies"], energies, rtol=0, atol=2e-7)
    assert result["electrostatic_error"] <= 1e-7
    assert "mobility_error" not in result


def test_a_net_charge_gets_a_background_and_a_note(tmp_path, placement):
    ion = {"positions": [[1, 2, 3]], "box": 4 * np.eye(3), "charges": [2], "radii": [1]}
    write_hdf5(tmp_path / "in.h5", forces=[[1, 0, 0]], **ion)
    settings = overrides(f"compute.placement={placement}", "hydrodynamics.tolerance=1e-6")
    assert "add up to 2" in succeed("apply", "in.h5", "out.h5", *settings).stderr
    with h5py.File(tmp_path / "out.h5") as file:
        assert file["potentials"][()] == pytest.approx([2 * -2.8372974794806 / 4], abs=1e-6)
        assert file["fields"].shape == file["velocities"].shape == (1, 3)


@pytest.mark.parametrize("kind", ["float32", "int16", ">f8"])
def test_any_kind_of_number_is_read(apply, kind):
    whole = {name: np.round(values) for name, values in SUSPENSION.items()}
    converted = apply(**{name: values.astype(kind) for name, values in whole.items()})
    np.testing.assert_allclose(converted["velocities"], apply(**whole)["velocities"], atol=1e-5)


@pytest.mark.parametrize(
    ("datasets", "words"),
    [
        ({"positions": None}, ["/positions", "missing"]),
        ({"positions": np.zeros((N, 2))}, ["/positions", "[6,2]", "[N,3]"]),
        ({"positions": np.zeros((0, 3))}, ["/positions", "[0,3]"]),
        ({"positions": np.full((N, 3), b"x")}, ["/positions", "numbers"]),
        ({"positions": None, "positions/value": np.zeros((N, 3))}, ["/positions", "not a dataset"]),
        ({"positions": with_value(SUSPENSION["positions"], (4, 1), np.nan)}, ["/positions[4]"]),
        ({"box": [9, 9, 9]}, ["/box", "[3]", "[3,3]"]),
        ({"box": np.ones((3, 3))}, ["/box", "volume"]),
        ({"positions": with_value(np.ones((N, 3)), (4, 1), 1e40)}, ["particle 4", "boxes from"]),
        ({"radii": None}, ["/radii", "missing"]),
        ({"radii": 1.0}, ["/radii", "not an array", "[6]"]),
        ({"radii": np.zeros(N)}, ["/radii[0]", "positive"]),
        ({"forces": None}, ["/forces", "--noise"]),
        ({"forces": np.zeros((N + 1, 3))}, ["/forces", "[7,3]", "[K,6,3]"]),
        ({"forces": np.zeros((0, N, 3))}, ["/forces", "[0,6,3]"]),
        ({"forces": np.zeros((N, 3), complex)}, ["/forces", "numbers"]),
        ({"forces": with_value(UNIT_FORCES, (7, 2, 0), np.inf)}, ["/forces[7,2]", "finite"]),
        ({"charges": np.ones((N, 1))}, ["/charges", "[6,1]", "[K,6]"]),
        ({"charges": with_value(np.ones(N), 3, np.nan)}, ["/charges[3]", "finite"]),
    ],
)
def test_a_bad_dataset_is_refused_by_name(tmp_path, datasets, words):
    write_hdf5(tmp_path / "in.h5", **(SUSPENSION | datasets))
    assert_refused(perrin("apply", "in.h5", "out.h5"), "in.h5", *words)
    assert not (tmp_path / "out.h5").exists()


def test_an_input_that_is_not_hdf5_is_refused(config):
    assert_refused(perrin("apply", config, "out.h5"), config.name, "HDF5")
    assert_refused(perrin("apply", "absent.h5", "out.h5"), "absent.h5", "No such file")


def test_an_existing_output_is_left_alone(suspension):
    before = suspension.read_bytes()
    assert_refused(perrin("apply", suspension, suspension), suspension.name, "exists")
    assert suspension.read_bytes() == before


def test_an_output_without_a_directory_is_refused(suspension):
    assert_refused(perrin("apply", suspension, "absent/out.h5"), "absent/out.h5")


def test_a_setting_that_does_not_apply_is_refused(suspension):
    assert_refused(perrin("apply", suspension, "out.h5", "--set", "box.size=9"), "box")


def test_a_failed_write_leaves_no_output(suspension, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 14, 1 << 14))

    arguments = ["--noise", 1000, "--set", "compute.placement=cpu"]
    result = perrin("apply", suspension, "out.h5", *arguments, preexec_fn=limit_file_size)
    assert result.returncode == 1
    assert result.stderr == "perrin: error: cannot write out.h5: File too large\n"
    assert not (tmp_path / "out.h5").exists()


def test_the_cholesky_sampler_gives_the_same_matrix_and_noise_of_that_covariance(apply):
    mesh = apply("hydrodynamics.tolerance=1e-6", forces=UNIT_FORCES)["velocities"].reshape(
        3 * N, -1
    )
    dense = apply("hydrodynamics.sampler=cholesky", "run.seed=1", noise=4000, forces=UNIT_FORCES)
    assert np.abs(dense["velocities"].reshape(3 * N, -1) - mesh).max() < 1e-5
    noise = dense["noise"].reshape(4000, -1)
    assert np.abs(noise.T @ noise / 4000 - mesh).max() < 4.5 * np.sqrt(2 / 4000) * mesh.max()
