"""Traps, hard spheres and the traditional sampler, as a user runs them."""

import numpy as np
import pytest

from harness import Run, assert_refused, hasimoto, overrides, perrin, rows, succeed

FREE = {"model": "none"}


def spheres(count):
    return {"types": {"colloid": {"radius": 1, "count": count}}}


def test_a_trap_holds_each_axis_at_its_boltzmann_variance(run, placement):
    stiffness = np.array([10, 20, 40])
    result = run(
        f"compute.placement={placement}",
        fluid={"kT": 0.7},
        hydrodynamics=FREE,
        forces={"well": {"kind": "trap", "stiffness": stiffness.tolist()}},
        run={"dt": 2e-3, "steps": 20000, "seed": 1},
    )
    squares = (result.positions[1:] - result.positions[0]) ** 2
    with_euler_steps = 0.7 / stiffness / (1 - stiffness * 2e-3 / 2)
    assert squares.mean(axis=(0, 1)) == pytest.approx(with_euler_steps, rel=0.09)  # 4.5 errors
    energies = (squares @ stiffness).sum(axis=1) / 2
    assert result.observable("potential_energy")[1:] == pytest.approx(energies)


def test_a_trap_keeps_its_anchors_until_it_is_switched_off(run, tmp_path):
    trap = {"kind": "trap", "stiffness": 1}
    wind = {"kind": "constant", "force": [3, 0, 0]}
    result = run(
        fluid={"kT": 0},
        hydrodynamics=FREE,
        run={"dt": 1, "steps": 1, "max_move": 20},
        stages=[
            {"forces": {"wind": wind}},
            {"forces": {"well": trap}},
            {"forces": {"wind": None}},
            {"forces": {"wind": wind, "well": None}},
            {"forces": {"wind": None, "well": trap}},
            {"forces": {"well": {"center": [1, 2, 3]}}},
        ],
    )
    moved = (result.positions - result.positions[0]).mean(axis=1)
    assert moved[:-1, 0] == pytest.approx([0, 3, 6, 3, 6, 6])
    assert (result.positions[-1] + 0.5) % 16 == pytest.approx(np.tile([1.5, 2.5, 3.5], (50, 1)))
    succeed("run", result.directory / "config.yaml", "-o", "again")
    assert np.array_equal(Run(tmp_path / "again").positions, result.positions)


def test_hard_spheres_exclude_the_volume_that_the_dry_run_foretells(run):
    """Two spheres fill the box evenly, less a ball whose radius is their effective diameter."""
    edge = 4.4
    result = run(
        box={"size": edge},
        particles=spheres(2),
        hydrodynamics=FREE,
        forces={"hard": {"kind": "hard_spheres"}},
        run={"dt": 4e-3, "steps": 2000000, "seed": 1},
        output={"trajectory": {"every": 100}},
    )
    apart = (result.positions[:, 0] - result.positions[:, 1] + edge / 2) % edge - edge / 2
    share_beyond = np.mean(np.linalg.norm(apart, axis=1) > edge / 2)
    ball = 4 * np.pi / 3
    open_volume = (edge**3 - ball * (edge / 2) ** 3) / share_beyond
    diameter = np.cbrt((edge**3 - open_volume) / ball)
    assert diameter == pytest.approx(2 * (1 - 0.037), abs=0.04)
    advice = succeed("run", result.directory / "config.yaml", "-o", "dry", "--dry-run").stdout
    assert "too long: hard spheres act 3.7% too small in diameter" in rows(advice)["dt"]


@pytest.mark.parametrize("window", [1, 4])
def test_the_cholesky_sampler_gives_the_diffusion_of_the_box(run, placement, window):
    result = run(
        f"compute.placement={placement}",
        fluid={"viscosity": 3, "kT": 0.7},
        particles={"types": {"colloid": {"radius": 2.5, "count": 10}}},
        hydrodynamics={"sampler": "cholesky", "window": window},
        run={"dt": 1e-2, "steps": 4000, "seed": 1},
    )
    expected = 0.7 / (6 * np.pi * 3 * 2.5) * hasimoto(16, 2.5)
    assert result.diffusion["value"] == pytest.approx(expected, rel=0.025)
    assert result.summary["placement"] == placement
    assert result.summary["plans"] == {}
    assert 0 < result.summary["mobility_error"] < 1e-4


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["forces.f={kind: trap}"], ["forces.f.stiffness", "missing"]),
        (["forces.f={kind: trap, stiffness: [1, -1, 1]}"], ["stiffness[1]", "0 or more"]),
        (["forces.f={kind: trap, stiffness: 1, centre: start}"], ["did you mean 'center'"]),
        (["forces.f={kind: trap, stiffness: 1, center: 0}"], ["[x, y, z], or start"]),
        (["forces.f={kind: hard_spheres, stiffness: 1}"], ["unknown key 'stiffness'"]),
        (
            ["hydrodynamics.sampler=cholesky", "box.size=99", "particles.types.colloid.count=1001"],
            ["hydrodynamics.sampler", "up to 1000", "use split"],
        ),
    ],
)
def test_bad_settings_are_refused(config, tmp_path, settings, words):
    assert_refused(perrin("run", config, *overrides(*settings)), *words)
    assert not (tmp_path / "out").exists()
