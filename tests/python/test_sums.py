"""Mobility and Coulomb, on the host's arrays."""

import re
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest
from scipy.sparse.linalg import LinearOperator, cg

from perrin import Coulomb, Mobility

from harness import hasimoto, perrin, succeed, write_hdf5

N = 40
RANDOM = np.random.default_rng(1)
X, F, Q = RANDOM.uniform(0, 15, (N, 3)), RANDOM.normal(size=(5, N, 3)), RANDOM.normal(size=(3, N))
RADII = RANDOM.uniform(0.5, 1, N)
TILTED = [[15, 0, 0], [4, 16, 0], [0, 0, 17]]


def placed(operator, positions=X):
    operator.set_positions(positions)
    return operator


@pytest.fixture(scope="module")
def mobility():
    return placed(Mobility(TILTED, RADII, tolerance=1e-7, placement="cpu"))


def test_a_lone_sphere_has_hasimotos_mobility_or_stokes(placement):
    for box, expected in ((20, hasimoto(20, 2)), ("open", 1), (None, 1)):
        sphere = placed(Mobility(box, 2, 3, 1e-6, placement), [[1, 2, 3]])
        assert sphere.apply([[0, 0, 36 * np.pi]])[0] == pytest.approx([0, 0, expected], abs=2e-6)
        assert sphere.error <= 1e-6
        assert box != 20 or sphere.placement == placement


@pytest.mark.parametrize("columns", [1, 2, 100])
def test_products_and_potentials_are_those_of_the_command(placement, columns):
    write_hdf5("in.h5", positions=X, box=TILTED, radii=RADII, forces=F, charges=Q)
    succeed("apply", "in.h5", "out.h5", "--set", "hydrodynamics.tolerance=1e-7")
    settings = {"tolerance": 1e-6, "placement": placement, "columns": columns}
    spheres = placed(placed(Mobility(TILTED, RADII, **settings), X[::-1]))
    charges = placed(Coulomb(TILTED, **settings))
    with h5py.File("out.h5") as file:
        for part in (slice(None), 1):
            potentials, fields = charges.apply(Q[part])
            np.testing.assert_allclose(spheres.apply(F[part]), file["velocities"][part], atol=2e-5)
            np.testing.assert_allclose(potentials, file["potentials"][part], atol=1e-5)
            np.testing.assert_allclose(fields, file["fields"][part], atol=1e-5)


def test_a_screened_pair_in_open_space():
    pair = placed(Coulomb("open", 1e-7, "cpu", screening_length=4), [[0, 0, 0], [2, 0, 0]])
    assert pair.apply([1, 3]).potentials == pytest.approx(np.exp(-0.5) / 2 * np.array([3, 1]))
    assert pair @ [1, 3] == pytest.approx(pair.apply([1, 3]).potentials)


def test_noise_has_the_mobility_as_its_covariance(placement):
    spheres = placed(
        Mobility(10, RADII[:4], viscosity=2, placement=placement, columns=16), X[:4] / 3
    )
    noise = spheres.noise(4000, seed=1)
    assert noise.shape == (4000, 4, 3)
    white = np.linalg.solve(np.linalg.cholesky(spheres @ np.eye(12)), noise.reshape(-1, 12).T)
    assert np.abs(white @ white.T / 4000 - np.eye(12)).max() < 0.1
    np.testing.assert_allclose(spheres.noise(seed=1), noise[0], atol=1e-3)
    assert np.abs(spheres.noise() - spheres.noise()).max() > 0.01


def test_it_is_a_linear_operator(mobility):
    assert isinstance(mobility, LinearOperator)
    assert mobility.shape == Mobility(TILTED, RADII).shape == (3 * N, 3 * N)
    assert placed(Mobility(TILTED, 1)).shape == (3 * N, 3 * N)
    velocities = mobility.apply(F)
    np.testing.assert_allclose(mobility.T @ F.reshape(5, -1).T, velocities.reshape(5, -1).T)
    np.testing.assert_allclose(mobility @ (1j * F[0].ravel()), 1j * velocities[0].ravel())
    forces, failed = cg(mobility, velocities[0].ravel(), rtol=1e-6)
    assert not failed
    np.testing.assert_allclose(forces, F[0].ravel(), atol=1e-3)


def test_any_array_of_numbers_gives_the_same(mobility):
    whole = np.round(10 * np.abs(F))
    expected = mobility.apply(whole)
    packed = np.zeros(whole.shape, dtype=[("pad", "u1"), ("value", "f8")])
    packed["value"] = whole
    for forces in (
        whole.tolist(),
        *(whole.astype(kind) for kind in ("f4", "f2", ">f8", "i8", "i4", "u1", np.longdouble)),
        np.asfortranarray(whole),
        np.repeat(whole, 2, axis=2)[..., ::2],
        whole[::-1, ::-1].copy()[::-1, ::-1],
        packed["value"],
    ):
        found = mobility.apply(forces)
        assert found.dtype == np.float64
        np.testing.assert_allclose(found, expected, atol=1e-12)
    gravity = np.broadcast_to([0.0, 0, -1], (N, 3))
    np.testing.assert_allclose(mobility.apply(gravity), mobility.apply(gravity.copy()))


def test_results_are_their_owners_and_outlive_the_mobility():
    spheres = placed(Mobility(TILTED, RADII), positions := X.copy())
    positions[:] = 0
    kept = [spheres.apply(n * F[0]) for n in range(10)]
    del spheres
    kept[0] += 1
    np.testing.assert_allclose(kept[9], 9 * kept[1], atol=1e-4)


def test_threads_may_share_one(mobility):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(mobility.apply, list(F) * 10))
    np.testing.assert_allclose(found, list(mobility.apply(F)) * 10, atol=1e-12)


def with_nan(values, index):
    values = values.copy()
    values[index] = np.nan
    return values


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda m: m.apply(F[0, :3]),
            ValueError,
            "forces has shape [3,3]. It must be [40,3] or [K,40,3]",
        ),
        (lambda m: m.apply(F[:0]), ValueError, "forces has shape [0,40,3]"),
        (lambda m: m.apply(1.0), ValueError, "forces is not an array"),
        (lambda m: m.apply([[1, 2, 3], [1]]), ValueError, "rows differ"),
        (lambda m: m.apply(with_nan(F, (3, 7, 1))), ValueError, "forces[3,7] is not finite"),
        (lambda m: m.apply(1j * F), TypeError, "neither integers nor floating-point"),
        (lambda m: m.apply(None), TypeError, "neither integers nor floating-point"),
        (lambda m: m.set_positions(X[:, :2]), ValueError, "positions has shape [40,2]"),
        (lambda m: m.set_positions(with_nan(X + 1, 39)), ValueError, "positions[39] is not finite"),
        (lambda m: m.noise(0), ValueError, "count"),
        (lambda m: m.noise(1.5), TypeError, "count"),
        (lambda m: m.noise(1, seed=-1), ValueError, "seed"),
        (lambda m: Mobility(10, [1, -1]), ValueError, "radii[1] is -1. A radius must be positive"),
        (lambda m: Mobility(10, [1, np.inf]), ValueError, "radii[1] is not finite"),
        (lambda m: Mobility(10, []), ValueError, "radii has shape [0]"),
        (lambda m: Mobility([10, 10], 1), ValueError, "box.size"),
        (lambda m: Mobility(np.ones((3, 3)), 1), ValueError, "box.vectors"),
        (lambda m: Mobility(10, 1, viscosity=0), ValueError, "fluid.viscosity"),
        (lambda m: Mobility(10, 1, placement="gpuu"), ValueError, "did you mean 'gpu'"),
        (lambda m: Mobility(10, 1, compute={"thread": 1}), ValueError, "did you mean 'threads'"),
        (lambda m: Mobility(10, 1).set_positions(X + 1e40), ValueError, "1e+39 boxes from"),
        (lambda m: Mobility(10, 1).apply(F), RuntimeError, "call set_positions first"),
        (lambda m: placed(Coulomb(20)).apply(F[0]), ValueError, "It must be [40] or [K,40]"),
        (lambda m: placed(Coulomb(20)).apply(with_nan(Q[0], 5)), ValueError, "charges[5] is not"),
    ],
)
def test_bad_input_raises_the_usual_exception_and_changes_nothing(mobility, call, error, message):
    before = mobility.apply(F[0])
    with pytest.raises(error, match=re.escape(message)):
        call(mobility)
    np.testing.assert_allclose(mobility.apply(F[0]), before, atol=1e-12)


def test_a_bad_setting_gets_the_commands_message():
    with pytest.raises(ValueError, match="tolerance") as refusal:
        Mobility(10, 1, tolerance=0.5)
    command = perrin("apply", "in.h5", "out.h5", "--set", "hydrodynamics.tolerance=0.5")
    assert command.stderr.endswith(f": {refusal.value}\n")
