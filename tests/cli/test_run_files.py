import h5py
import numpy as np
import pytest
from scipy.spatial import KDTree

from harness import ROOT, Run, first_number, rows, succeed

PLAN_KEYS = {"cutoff", "shape", "mesh", "order", "interpolation", "columns_at_once", "skin"}
PLAN_KEYS |= {"near_ms", "wave_ms", "wall_ms", "setup_ms", "trials"}


def test_the_summary_describes_the_run(run, placement):
    done = run(f"compute.placement={placement}", "run.seed=77")
    summary = done.summary
    assert summary["format_version"] == 1
    assert (summary["particles"], summary["steps"], summary["seed"]) == (50, 20, 77)
    assert (summary["placement"], summary["precision"]) == (placement, "single")
    assert summary["ms_per_step"] > 0
    assert 0 < summary["mobility_error"] <= 1e-3
    assert (summary["gpu_memory_mib"] > 0) == (placement != "cpu")
    assert set(summary["plans"]["product"]) == PLAN_KEYS
    if placement == "hybrid":
        assert set(summary["plans"]["block"]) == PLAN_KEYS
    assert summary["diffusion"].pop("by_type") == {"colloid": summary["diffusion"]}


def test_without_hydrodynamics_there_is_no_plan(run):
    summary = run("hydrodynamics.model=none").summary
    assert summary["plans"] == {}
    assert summary["mobility_error"] is None


def test_the_trajectory_follows_h5md(run):
    vectors = [[16, 0, 0], [5, 17, 0], [-3, 2, 18]]
    done = run("output.trajectory.every=8", box={"vectors": vectors})
    with h5py.File(done.trajectory) as file:
        assert file.attrs["format_version"] == 1
        assert list(file["h5md"].attrs["version"]) == [1, 1]
        assert file["h5md/creator"].attrs["name"] == b"perrin"
        assert file["h5md/creator"].attrs["version"]
        assert file["h5md/author"].attrs["name"]

        box, position = file["particles/trajectory/box"], file["particles/trajectory/position"]
        assert box.attrs["dimension"] == 3
        assert list(box.attrs["boundary"]) == [b"periodic"] * 3
        assert box["edges/value"][()].tolist() == [vectors] * 3
        assert box["edges/step"] == position["step"]
        assert box["edges/time"] == position["time"]

        assert position["step"].dtype == np.int64
        assert list(position["step"]) == [0, 8, 16]
        assert list(position["time"]) == pytest.approx([0, 0.008, 0.016])
        assert (position["value"].shape, position["value"].dtype) == ((3, 50, 3), np.float64)
        assert file.visititems(lambda name, item: name if "unit" in item.attrs else None) is None


def test_species_keep_their_names_and_radii(run):
    types = {"große": {"radius": 1.5, "count": 2}, "b": {"radius": 0.5, "count": 3}}
    done = run("hydrodynamics.model=none", particles={"types": types})
    with h5py.File(done.trajectory) as file:
        assert list(file["parameters/species_names"].asstr()) == ["große", "b"]
    assert list(done.read("species")) == [0, 0, 1, 1, 1]
    assert list(done.read("radius")) == [1.5, 1.5, 0.5, 0.5, 0.5]
    assert list(done.summary["diffusion"]["by_type"]) == ["große", "b"]


def test_step_zero_is_the_start_file_in_its_own_order(run, tmp_path, placement):
    start = np.random.default_rng(1).uniform(-40, 40, (30, 3))
    lines = [f"A {x} {y} {z}" for x, y, z in start.tolist()]
    (tmp_path / "start.xyz").write_text("\n".join(["30", "", *lines, ""]))
    done = run(
        f"compute.placement={placement}",
        particles={"file": "start.xyz", "types": {"A": {"radius": 1}}},
    )
    np.testing.assert_array_equal(done.positions[0], start)
    assert np.abs(done.displacements).max() < 1.5


def test_observables_are_those_of_the_frames(run, placement):
    done = run(
        f"compute.placement={placement}",
        "box.size=10",
        "run.steps=60",
        "output.trajectory.every=20",
        forces={"contact": {"kind": "repulsion", "stiffness": 100}},
    )
    trees = [KDTree(frame % 10, boxsize=10) for frame in done.positions]
    distances = [tree.sparse_distance_matrix(tree, 2.0, output_type="ndarray") for tree in trees]
    energies = [50 * np.sum((2 - pairs["v"][pairs["i"] < pairs["j"]]) ** 2) for pairs in distances]
    assert energies[-1] > 0
    assert done.observable("step") == [0, 20, 40, 60]
    assert done.observable("time") == [0, 0.02, 0.04, 0.06]
    assert done.observable("potential_energy") == pytest.approx(energies, rel=1e-3, abs=1e-6)


def test_without_a_trajectory_there_are_still_observables(run):
    done = run("hydrodynamics.model=none", "run.steps=1000", "output.trajectory.every=0")
    assert not done.trajectory.exists()
    assert done.observable("step") == list(range(0, 1001, 10))


def test_the_saved_configuration_repeats_the_run_with_its_drawn_seed(run, tmp_path):
    first = run("run.seed=null")
    succeed("run", first.directory / "config.yaml", "-o", "again")
    again = Run(tmp_path / "again")
    assert again.summary["seed"] == first.summary["seed"]
    np.testing.assert_allclose(again.positions, first.positions, rtol=0, atol=1e-5)


def test_the_directory_is_relative_to_the_working_directory(config, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    succeed("run", config, "--set", "output.directory=a/b", cwd=tmp_path / "elsewhere")
    written = {path.name for path in (tmp_path / "elsewhere/a/b").iterdir()}
    assert written == {
        "checkpoint.h5",
        "config.yaml",
        "observables.csv",
        "summary.json",
        "trajectory.h5md",
    }


def test_the_quickstart_prints_diffusion_beside_hasimoto():
    result = succeed("run", ROOT / "configs/quickstart.yaml", "--set", "run.steps=50")
    report = rows(result.stdout)
    assert first_number(report["Hasimoto"]) == pytest.approx(0.91837, abs=1e-4)
    assert first_number(report["short-time diffusion"]) == pytest.approx(0.918, abs=0.02)
