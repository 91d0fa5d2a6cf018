"""What a run measures as it goes: the MSD, long-time diffusion and the mean velocity."""

from functools import partial

import numpy as np
import pytest

from harness import hasimoto, rows

RADIUS, VISCOSITY, KT = 2.5, 3.0, 0.7
MOBILITY = 1 / (6 * np.pi * VISCOSITY * RADIUS)
D0 = KT * MOBILITY
TIME_UNIT = RADIUS**2 / D0
DT = TIME_UNIT / 40


@pytest.fixture
def simulate(run):
    return partial(
        run,
        fluid={"viscosity": VISCOSITY, "kT": KT},
        box={"size": 100},
        particles={"types": {"colloid": {"radius": RADIUS, "count": 100}}},
        hydrodynamics={"model": "none"},
        run={"dt": DT, "steps": 4000, "seed": 3},
    )


def assert_measures(result, expected, precision):
    assert 0 < result["error"] < precision * expected
    assert result["value"] == pytest.approx(expected, abs=4.5 * result["error"])


def test_long_time_diffusion_is_the_slope_of_the_trajectorys_msd(simulate):
    done = simulate("output.trajectory.every=50")
    diffusion = done.summary["diffusion"]
    x = done.positions

    def msd(frames):
        return np.mean(np.sum((x[frames:] - x[:-frames]) ** 2, axis=2))

    long_time = diffusion["long_time"]
    assert long_time["lags"] == pytest.approx([5 * TIME_UNIT, 10 * TIME_UNIT])
    assert long_time["value"] == pytest.approx((msd(8) - msd(4)) / (6 * 5 * TIME_UNIT), rel=1e-9)
    assert long_time["corrected"] == long_time["value"]
    assert_measures(long_time, D0, precision=0.05)

    time, value = np.array(diffusion["msd"]["time"]), diffusion["msd"]["value"]
    assert (time[0], time[-1]) == pytest.approx((DT, 2000 * DT))
    assert np.interp(150 * DT, time, value) == pytest.approx(msd(3), rel=1e-9)
    np.testing.assert_allclose(value, 6 * D0 * time, rtol=0.25)


@pytest.mark.parametrize("steps", [1, 799])
def test_a_run_that_is_too_short_says_so(simulate, steps):
    done = simulate(f"run.steps={steps}")
    note = "the run is too short; it needs at least 800 steps"
    absent = {"value": None, "error": None, "corrected": None, "note": note}
    assert done.summary["diffusion"]["long_time"] == absent
    assert rows(done.stdout)["long-time diffusion"] == f"none: {note}"


def test_the_steps_that_it_asks_for_are_enough(simulate):
    assert_measures(simulate("run.steps=800").summary["diffusion"]["long_time"], D0, precision=0.2)


def test_particles_that_stay_put_have_no_long_time_value(simulate):
    long_time = simulate("fluid.kT=0").summary["diffusion"]["long_time"]
    assert long_time["value"] is None
    assert "colloid is confined" in long_time["note"]


def test_a_type_that_is_trapped_along_all_axes_has_no_long_time_value(simulate):
    """The trap is so soft that the spheres go as far as free ones must."""
    soft = 0.02 * KT / RADIUS**2
    types = {name: {"radius": RADIUS, "count": 50} for name in ("bead", "slit")}
    forces = {
        "walls": {"kind": "trap", "stiffness": [0, 0, soft]},
        "tube": {"kind": "trap", "stiffness": [soft, soft, 0], "types": ["bead"]},
    }
    diffusion = simulate(particles={"types": types}, forces=forces).summary["diffusion"]
    bead, slit = diffusion["by_type"].values()
    assert bead["long_time"]["note"] == diffusion["long_time"]["note"] == "bead is held in a trap"
    assert slit["long_time"]["value"] > D0 * 2 / 3


def test_each_types_correction_is_printed_beside_its_value(run):
    types = {name: {"radius": 1, "count": 4} for name in "ab"}
    done = run("run.dt=0.1", "run.steps=1000", particles={"types": types})
    found = done.summary["diffusion"]["by_type"]["b"]
    printed = [line for line in done.stdout.splitlines() if line.startswith("  type b")]
    for line, key in zip(printed, ("short_time", "long_time"), strict=True):
        assert line.endswith(f"; {found[key]['corrected']:#.5g} in an infinite box")


def test_each_type_has_its_own_drift_and_lags(simulate):
    types = {"small": {"radius": RADIUS, "count": 150}, "big": {"radius": 2 * RADIUS, "count": 50}}
    gravity = {"kind": "constant", "force": [0, 0, -40], "types": ["big"]}
    done = simulate("run.steps=16000", particles={"types": types}, forces={"gravity": gravity})
    diffusion = done.summary["diffusion"]
    small, big = diffusion["by_type"].values()
    assert_measures(small["long_time"], D0, precision=0.03)
    assert_measures(big["long_time"], D0 / 2, precision=0.15)
    assert_measures(diffusion["long_time"], D0 * 7 / 8, precision=0.06)
    assert big["long_time"]["lags"][0] == pytest.approx(5 * 8 * TIME_UNIT)
    assert small["long_time"]["lags"][0] < big["long_time"]["lags"][0]

    duration = 16000 * DT
    velocity = big["velocity"]
    assert velocity["value"] == pytest.approx(done.displacements[150:].mean(axis=0) / duration)
    assert velocity["error"] == pytest.approx([np.sqrt(D0 / (50 * duration))] * 3, rel=0.6)
    assert diffusion["velocity"]["value"][2] == pytest.approx(-40 * MOBILITY / 2 / 4, rel=0.01)
    assert "mean velocity" in rows(done.stdout)


def test_the_correction_undoes_the_box(simulate, placement):
    done = simulate(
        "hydrodynamics.model=rpy",
        f"compute.placement={placement}",
        "box.size=15",
        "particles.types.colloid.count=4",
        f"run.dt={4 * DT}",
        "run.steps=20000",
    )
    long_time = done.summary["diffusion"]["long_time"]
    assert_measures(long_time, D0 * hasimoto(15, RADIUS), precision=0.12)
    assert long_time["corrected"] == pytest.approx(long_time["value"] / hasimoto(15, RADIUS))
