import itertools
import json
import shutil

import h5py
import numpy as np
import pytest

from harness import (
    ENDLESS,
    assert_refused,
    overrides,
    perrin,
    rows,
    succeed,
    wait_for_frames,
    write_hdf5,
)

BOX = np.array([[14.0, 0, 0], [5, 13, 0], [-3, 2, 15]])
RADIUS, VISCOSITY = 1.25, 0.3
MIXTURE = {"types": {"a": {"radius": RADIUS, "count": 12}, "b": {"radius": RADIUS, "count": 20}}}
GROUPS = {"a": slice(0, 12), "b": slice(12, 32), "all": slice(0, 32)}
ONE_TYPE = {"radius": 1, "count": 20}
FREE = "hydrodynamics.model=none"


def analyze(directory, *arguments, **options):
    succeed("analyze", directory, *arguments, **options)
    return json.loads((directory / "analysis.json").read_text(encoding="utf-8"))


def each_curve(result):
    yield GROUPS["all"], GROUPS["all"], result["value"]
    assert [pair["types"] for pair in result["by_pair"]] == [["a", "a"], ["a", "b"], ["b", "b"]]
    for pair in result["by_pair"]:
        yield *(GROUPS[name] for name in pair["types"]), pair["value"]


def lattice(reach):
    return np.array(list(itertools.product(range(-reach, reach + 1), repeat=3)))


def shells(q_max, count):
    """The wave vectors of each shell that has any."""
    q = 2 * np.pi * lattice(5) @ np.linalg.inv(BOX).T
    shell = np.ceil(np.linalg.norm(q, axis=1) / q_max * count)
    return [q[shell == n] for n in range(1, count + 1) if (shell == n).any()]


def pair_sum(q, frame, first, second, matrix=None):
    """The mean over q of the sum of q.M_ij.q exp(i q.r_ij) / q^2, over sqrt(N_a N_b)."""
    phases = np.exp(1j * q @ frame.T)
    unit = q / np.linalg.norm(q, axis=1, keepdims=True)
    weights = 1 if matrix is None else np.einsum("qa,iajb,qb->qij", unit, matrix, unit)
    terms = (weights * phases[:, :, None] * phases[:, None, :].conj()).real[:, first, second]
    return terms.sum(axis=(1, 2)).mean() / np.sqrt(terms[0].size)


@pytest.fixture
def mixture(run):
    return lambda *settings: run(
        "output.trajectory.every=5",
        *settings,
        fluid={"viscosity": VISCOSITY},
        box={"vectors": BOX.tolist()},
        particles=MIXTURE,
        run={"dt": 0.5, "steps": 20, "seed": 2},
    )


def test_g_and_s_are_numpys(mixture):
    done = mixture(FREE)
    result = analyze(done.directory, "--r-max", 7, "--q-max", 1.5)
    frames = done.positions
    assert (result["frames"], result["times"]) == (5, [0, 10])
    assert result["hydrodynamic_function"] is None

    edges = np.arange(113) * RADIUS / 20
    assert result["pair_distribution"]["r"] == pytest.approx((edges[1:] + edges[:-1]) / 2)
    apart = frames[:, :, None, None] - frames[:, None, :, None] + lattice(3) @ BOX
    distances = np.linalg.norm(apart, axis=-1)
    others = ~np.eye(32, dtype=bool)
    share_of_box = 4 * np.pi / 3 * np.diff(edges**3) / np.linalg.det(BOX)
    for first, second, g in each_curve(result["pair_distribution"]):
        pairs = distances[:, first, second][:, others[first, second]]
        expected = np.histogram(pairs, edges)[0] / (pairs[..., 0].size * share_of_box)
        np.testing.assert_allclose(g, expected, atol=1e-9)

    waves = shells(1.5, 100)
    numbers = [np.linalg.norm(q, axis=1).mean() for q in waves]
    assert result["structure_factor"]["q"] == pytest.approx(numbers)
    for first, second, s in each_curve(result["structure_factor"]):
        by_frame = np.array([[pair_sum(q, x, first, second) for q in waves] for x in frames])
        np.testing.assert_allclose(s, by_frame.mean(axis=0), atol=1e-5)
        if first == second == GROUPS["all"]:
            error = by_frame.std(axis=0, ddof=1) / np.sqrt(5)
            np.testing.assert_allclose(result["structure_factor"]["error"], error, atol=1e-5)


def test_h_is_that_of_the_dense_mobility(mixture, placement, tmp_path):
    done = mixture(f"compute.placement={placement}")
    result = analyze(done.directory, "--q-max", 1, "--frames", 2)["hydrodynamic_function"]

    matrices = []
    frames = done.positions[[1, 4]]
    for number, frame in enumerate(frames):
        given = write_hdf5(
            tmp_path / f"in{number}.h5",
            positions=frame / RADIUS,
            box=BOX / RADIUS,
            radii=np.ones(32),
            forces=np.eye(96).reshape(96, 32, 3),
        )
        succeed("apply", given, f"out{number}.h5", *overrides("hydrodynamics.tolerance=1e-6"))
        with h5py.File(f"out{number}.h5") as file:
            matrices.append(file["velocities"][()].reshape(32, 3, 32, 3))

    for first, second, h in each_curve(result):
        expected = [
            [pair_sum(q, x, first, second, matrix) for q in shells(1, 40)]
            for x, matrix in zip(frames, matrices, strict=True)
        ]
        np.testing.assert_allclose(h, np.mean(expected, axis=0), atol=3e-3)


def test_the_msd_is_the_runs_own(run):
    gravity = {"gravity": {"kind": "constant", "force": [0, 0, -3], "types": ["b"]}}
    settings = FREE, "run.dt=0.025", "run.steps=1600", "output.trajectory.every=50"
    done = run(*settings, particles={"types": dict.fromkeys("ab", ONE_TYPE)}, forces=gravity)
    result = analyze(done.directory, "--frames", 1, "--q-max", 1)["msd"]
    for name, found in result["by_type"].items():
        during = done.summary["diffusion"]["by_type"][name]["msd"]
        assert len(found["time"]) == 12
        for column in "time", "value", "error":
            assert found[column] == pytest.approx(during[column][-12:], rel=1e-9)


STAGES = [
    {"name": "mix", "hydrodynamics": {"model": "none"}, "run": {"steps": 25}},
    {"name": "measure", "hydrodynamics": {"model": "rpy"}, "run": {"steps": 40, "dt": 0.01}},
]


def test_each_stage_is_analysed_alone(run):
    done = run("output.trajectory.every=10", stages=STAGES)
    result = analyze(done.directory, "--q-max", 1)
    mix, measure = result["stages"].values()
    assert (mix["frames"], measure["frames"]) == (4, 5)
    assert measure["times"] == pytest.approx([0.025, 0.425])
    assert mix["msd"]["time"] == pytest.approx([0.01])
    assert measure["msd"]["time"] == pytest.approx([0.1, 0.2])
    steps = np.diff(done.positions[3:], axis=0)
    assert measure["msd"]["value"][0] == pytest.approx(np.mean(np.sum(steps**2, axis=2)))
    assert mix["hydrodynamic_function"] is None
    assert {key: result[key] for key in measure} == measure

    coupled = overrides("stages.mix.hydrodynamics.model=rpy")
    again = analyze(done.directory, "--q-max", 1, *coupled)
    assert len(again["stages"]["mix"]["hydrodynamic_function"]["q"]) > 3

    hidden = succeed("analyze", done.directory, "--q-max", 1, *overrides(FREE))
    assert "stages.measure.hydrodynamics.model" in hidden.stderr


def test_threads_do_not_change_the_result(run):
    done = run(FREE, "particles.types.colloid.count=1500", "box.size=40", "run.steps=1")
    one, two = (
        analyze(done.directory, "--q-max", 2, environment={"OMP_NUM_THREADS": n}) for n in "12"
    )
    assert one == two


def test_one_particle_in_one_frame(run):
    done = run("particles.types.colloid.count=1", "output.trajectory.every=100")
    result = analyze(done.directory, "--q-max", 0.5)
    assert result["msd"]["time"] == result["pair_distribution"]["r"] == []
    assert result["structure_factor"]["value"] == pytest.approx([1])
    assert result["hydrodynamic_function"]["value"] == pytest.approx([0.8237], abs=2e-3)


def test_a_moved_run_needs_no_start_file(run, tmp_path):
    start = tmp_path / "start.xyz"
    start.write_text("2\n\ncolloid 0 0 0\ncolloid 3.01 0 0\n")
    particles = {"file": str(start), "types": {"colloid": {"radius": 1}}}
    done = run(FREE, "fluid.kT=0", particles=particles)
    start.unlink()
    moved = shutil.move(done.directory, tmp_path / "else where")
    printed = rows(succeed("analyze", moved, "--q-max", 1).stdout)
    assert printed["highest g(r)"].endswith("at r = 3.025")


def test_a_run_can_be_analysed_while_it_goes_on_and_once_killed(config, start, tmp_path):
    settings = overrides(FREE, f"run.steps={ENDLESS}", "output.trajectory.every=20000")
    process = start("run", config, "-o", "out", *settings)
    wait_for_frames(process, tmp_path / "out", 3)
    during = analyze(tmp_path / "out", "--q-max", 1)["frames"]
    process.kill()
    process.wait()
    assert 3 <= during <= analyze(tmp_path / "out", "--q-max", 1)["frames"]


def test_only_an_earlier_analysis_is_replaced(run):
    done = run(FREE)
    assert analyze(done.directory, "--q-max", 1) != analyze(done.directory, "--q-max", 2)
    before = {path: path.read_bytes() for path in done.directory.iterdir()}
    assert len(before) == 6
    summary = done.directory / "summary.json"
    assert_refused(perrin("analyze", done.directory, "-o", summary), summary, "exists")
    assert_refused(perrin("analyze", done.directory, "-o", "no/where.json"), "no/where.json")
    assert {path: path.read_bytes() for path in done.directory.iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--r-max", 8.5], "Choose 8 or less"),
        (["--r-max", "nan"], "positive number"),
        (["--q-max", 0], "positive number"),
        (["--frames", 0], "whole number"),
        (["--set", "hydrodynamics.modle=rpy"], "modle"),
    ],
)
def test_bad_options_are_refused(run, arguments, cause):
    done = run(FREE)
    assert_refused(perrin("analyze", done.directory, *arguments), cause)
    assert not (done.directory / "analysis.json").exists()


def test_a_directory_without_frames_is_refused(run):
    assert_refused(perrin("analyze", "missing"), "missing holds no run")
    assert_refused(perrin("analyze", "a\x1b[2J\nb"), r"a\x1b[2J\nb holds no run")
    done = run(FREE, "output.trajectory.every=0")
    assert_refused(perrin("analyze", done.directory), "output.trajectory.every")


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("position/value", np.full((21, 50, 3), np.nan), "not finite"),
        ("position/value", np.zeros((21, 50)), "shape"),
        ("position/step", np.zeros(21), "do not increase"),
        ("position/time", np.zeros(3), "position/time"),
        ("species", np.ones(50), "no name"),
        ("box/edges/value", np.zeros((21, 3, 3)), "no volume"),
        ("radius", None, "radius"),
    ],
)
def test_a_damaged_trajectory_is_refused(run, name, values, cause):
    done = run(FREE)
    with h5py.File(done.trajectory, "r+") as file:
        del file["particles/trajectory"][name]
        if values is not None:
            file["particles/trajectory"][name] = values
    assert_refused(perrin("analyze", done.directory), done.trajectory, cause)


def test_a_stage_name_that_is_not_utf8_is_refused(run):
    done = run(FREE, "output.trajectory.every=10", stages=STAGES)
    with h5py.File(done.trajectory, "r+") as file:
        file["parameters/stages/name"][0] = b"caf\xe9"
    assert_refused(perrin("analyze", done.directory), done.trajectory, "stages/name", "UTF-8")


def test_a_cut_off_trajectory_is_refused(run):
    done = run(FREE)
    done.trajectory.write_bytes(done.trajectory.read_bytes()[:-3000])
    assert_refused(perrin("analyze", done.directory), done.trajectory)
