"""Inputs of the kinds that have broken other simulators, and the limits on size."""

import itertools
import resource

import h5py
import numpy as np
import pytest

from harness import assert_refused, hasimoto, overrides, perrin, succeed, write_hdf5

RANDOM = np.random.default_rng(1)
POINTS, FORCES = RANDOM.random((40, 3)), RANDOM.normal(size=(40, 3))
TOLERANCE = 1e-5


@pytest.fixture
def velocities(tmp_path, placement):
    numbers = itertools.count()

    def apply(box, positions, forces=FORCES):
        given, found = (tmp_path / f"{next(numbers)}.h5" for _ in range(2))
        radii = np.ones(len(positions))
        write_hdf5(given, box=box, positions=positions, forces=forces, radii=radii)
        settings = (f"compute.placement={placement}", f"hydrodynamics.tolerance={TOLERANCE}")
        succeed("apply", given, found, *overrides(*settings))
        with h5py.File(found) as file:
            return file["velocities"][()]

    return apply


def assert_alike(a, b):
    assert np.sqrt(np.mean((a - b) ** 2)) < 2 * TOLERANCE


def test_velocities_permute_with_the_axes_of_an_oblong_box(velocities):
    edges, turn = np.array([9.0, 14, 40]), [2, 0, 1]
    turned = velocities(np.diag(edges[turn]), (POINTS * edges)[:, turn], FORCES[:, turn])
    assert_alike(turned, velocities(np.diag(edges), POINTS * edges)[:, turn])


def test_a_coordinate_on_or_far_beyond_a_face_is_its_image(velocities):
    inside, outside = 16 * POINTS, 16 * POINTS
    inside[:4, 0], outside[:4, 0] = 0, [-1e-25, 0, 16, 16e4]
    assert_alike(velocities(16 * np.eye(3), outside), velocities(16 * np.eye(3), inside))


def test_two_tilts_of_one_lattice_give_one_result(velocities):
    a, b = ([[16, 0, 0], [16 * tilt, 16, 0], [0, 0, 16]] for tilt in (0.6, -0.4))
    assert_alike(velocities(a, 16 * POINTS), velocities(b, 16 * POINTS))


def test_two_spheres_at_one_point_move_as_one(velocities):
    found = velocities(16 * np.eye(3), np.full((2, 3), 5.0), np.array([[1.0, 0, 0], [0, 0, 0]]))
    assert_alike(found, np.array([[hasimoto(16), 0, 0]] * 2))


def test_a_heap_in_one_corner_of_a_large_box_is_one_in_open_space(velocities):
    drift = (hasimoto(2000) - 1) * FORCES.sum(axis=0)  # all that its images add
    assert_alike(velocities(2000 * np.eye(3), 3 * POINTS), velocities(None, 3 * POINTS) + drift)


def test_ten_spheres_in_a_vast_box_need_little_memory(run, placement):
    settings = ("box.size=1e5", "particles.types.colloid.count=10", "compute.memory=100 MB")
    assert run(*settings, f"compute.placement={placement}").summary["mobility_error"] <= 1e-3


@pytest.mark.parametrize("tolerance", [0, 1, -1e-3])
def test_a_tolerance_out_of_range_is_refused_with_the_range(config, tolerance):
    result = perrin("run", config, "--set", f"hydrodynamics.tolerance={tolerance}")
    assert_refused(result, "from 1e-8 to 1e-2")


def test_a_type_without_a_radius_is_refused_by_name(config):
    assert_refused(perrin("run", config, "--set", "particles.types.b.count=1"), "types.b.radius")


LAUGHS = "a0: &a0 [x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 20)
)
RUN = "box: open\nrun: {dt: 1, steps: 1}\ncompute: {placement: cpu, threads: 1}\nparticles: "
FROM_FILE = RUN + "{file: start.xyz, types: {a: {radius: 1}}}"


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("#" * 300_000, "256 KiB"),
        ("a: " + "[" * 100_000, "nest"),
        (LAUGHS, "32 MiB"),
        ("a: &a [*a]", "alias"),
        (RUN + "{types: {a: {radius: 1, count: 2e9}}}", "GiB"),
        (RUN + "{types: {a: {radius: 1}}, chains: {c: {beads: a, repeat: 2e9}}}", "GiB"),
        (RUN + "{types: {a: {radius: 1, count: 1e15}}}", "count"),
        (FROM_FILE, "start.xyz"),
    ],
    ids=["long", "deep", "aliases", "recursion", "count", "chain", "beyond int", "claimed count"],
)
def test_past_a_limit_the_refusal_takes_no_large_allocation(tmp_path, text, word):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))

    (tmp_path / "start.xyz").write_text("2000000000\n\na 0 0 0\n")
    (tmp_path / "big.yaml").write_text(text)
    assert_refused(perrin("run", "big.yaml", preexec_fn=limit_memory), word)
