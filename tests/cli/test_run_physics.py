from functools import partial

import numpy as np
import pytest

from harness import hasimoto

# Unit values would hide a misplaced factor.
RADIUS, VISCOSITY, KT, EDGE = 2.5, 3.0, 0.7, 30.0
MOBILITY = 1 / (6 * np.pi * VISCOSITY * RADIUS)
D0 = KT * MOBILITY
DT = 0.5


def spheres(**counts):
    return {"types": {name: {"radius": RADIUS, "count": count} for name, count in counts.items()}}


def gravity(strength, **more):
    return {"gravity": {"kind": "constant", "force": [0, 0, -strength], **more}}


def assert_measures(coefficient, expected, precision):
    assert 0 < coefficient["error"] < precision * expected
    assert coefficient["value"] == pytest.approx(expected, abs=4.5 * coefficient["error"])


@pytest.fixture
def simulate(run, placement):
    return partial(
        run,
        fluid={"viscosity": VISCOSITY, "kT": KT},
        box={"size": EDGE},
        particles=spheres(colloid=60),
        compute={"placement": placement},
        run={"dt": DT, "steps": 1, "seed": 5},
    )


def test_free_spheres_obey_stokes_einstein(simulate):
    done = simulate("hydrodynamics.model=none", "run.steps=1000")
    assert_measures(done.diffusion, D0, precision=0.005)
    assert done.diffusion["corrected"] == done.diffusion["value"]


@pytest.mark.parametrize("window", [1, 8])
def test_short_time_diffusion_is_hasimotos(simulate, window):
    diffusion = simulate("run.steps=500", f"hydrodynamics.window={window}").diffusion
    assert_measures(diffusion, D0 * hasimoto(EDGE, RADIUS), precision=0.01)
    correction = diffusion["corrected"] - diffusion["value"]
    assert correction == pytest.approx(D0 * (1 - hasimoto(EDGE, RADIUS)), rel=1e-9)


def test_diffusion_is_that_of_the_trajectory(simulate):
    done = simulate("run.steps=200", "output.trajectory.every=1")
    variance = np.diff(done.positions, axis=0).var(axis=(0, 1)).sum()
    assert done.diffusion["value"] == pytest.approx(variance / (6 * DT), rel=2e-3)


def test_settling_does_not_count_as_diffusion(simulate):
    done = simulate(
        "hydrodynamics.model=none",
        "run.steps=1000",
        particles=spheres(heavy=30, light=30),
        forces=gravity(100, types=["heavy"]),
    )
    assert done.displacements[:30, 2].mean() == pytest.approx(-100 * MOBILITY * DT * 1000, rel=0.01)
    for coefficients in done.summary["diffusion"]["by_type"].values():
        assert_measures(coefficients["short_time"], D0, precision=0.01)
    assert_measures(done.diffusion, D0, precision=0.005)


def test_a_sphere_settles_through_the_box_without_being_wrapped(simulate):
    done = simulate("fluid.kT=0", "run.steps=100", particles=spheres(one=1), forces=gravity(300))
    fall = 300 * MOBILITY * hasimoto(EDGE, RADIUS) * DT * 100
    assert fall > 2 * EDGE
    assert done.displacements[0] == pytest.approx([0, 0, -fall], abs=3e-3 * fall)
    assert done.diffusion["value"] == pytest.approx(0, abs=1e-3 * D0)


def test_one_step_has_no_standard_error(simulate):
    diffusion = simulate("box.size=300", particles=spheres(colloid=300)).diffusion
    assert diffusion["error"] is None
    assert diffusion["value"] == pytest.approx(D0 * hasimoto(300, RADIUS), rel=0.5)


def test_a_step_is_drift_plus_noise_that_grows_as_the_root_of_kt(simulate):
    # The same random numbers give the same noise only under the same plan.
    simulate = partial(simulate, "compute.ewald={cutoff: 12, shape: 11, mesh: 32, order: 6}")
    drift = simulate("fluid.kT=0", forces=gravity(20)).displacements
    noise = simulate().displacements
    both = simulate(forces=gravity(20)).displacements
    hot = simulate(f"fluid.kT={4 * KT}", forces=gravity(20)).displacements
    assert min(np.std(drift), np.std(noise)) > 0.005
    allowed = 5e-3 * np.std(noise)
    np.testing.assert_allclose(both, drift + noise, rtol=0, atol=allowed)
    np.testing.assert_allclose(hot, drift + 2 * noise, rtol=0, atol=2 * allowed)


def test_two_types_of_one_radius_move_like_one_type(simulate):
    repulsion = {"contact": {"kind": "repulsion", "stiffness": 20}}
    one = simulate("run.steps=10", forces=repulsion)
    two = simulate("run.steps=10", forces=repulsion, particles=spheres(a=25, b=35))
    np.testing.assert_allclose(two.positions, one.positions, rtol=0, atol=1e-4)


@pytest.mark.parametrize("window", [1, 8])
def test_the_seed_decides_the_path_and_the_frame_rate_does_not(simulate, window):
    walk = partial(simulate, "run.steps=21", f"hydrodynamics.window={window}")
    first = walk("output.trajectory.every=1")
    same = walk("output.trajectory.every=21")
    other = walk("output.trajectory.every=21", "run.seed=6")
    np.testing.assert_allclose(same.positions[-1], first.positions[-1], rtol=0, atol=1e-4)
    assert np.std(other.displacements - first.displacements) > np.std(first.displacements)
