"""perrin sweep on one machine: its points, its results, and its file."""

import os
import statistics
from pathlib import Path

import pytest
import yaml

from harness import NO_CARD, Run, assert_refused, hasimoto, overrides, perrin, succeed
from sweeps import column, finished, results, run_directories, write_sweep

OUT = Path("out")
FREE = {"hydrodynamics": {"model": "none"}}


def seeds(directory):
    return [[Run(run).summary["seed"] for run in point] for point in run_directories(directory)]


def test_results_are_means_and_standard_errors_across_replicas(tmp_path, placement):
    vary = {"box.size": [12, 24], "hydrodynamics.model": ["rpy", "none"]}
    sweep = write_sweep(tmp_path, vary, {"compute": {"placement": placement}}, replicas=4)
    result = succeed("sweep", sweep, "--set", "run.steps=100")
    assert "16 of 16 complete" in result.stdout
    assert "16/16 runs (100%)" in result.stderr
    rows = results(OUT)
    assert list(rows[0])[:5] == [
        *vary,
        "replicas",
        "short_time_diffusion",
        "short_time_diffusion_error",
    ]
    assert [tuple(row.values())[:3] for row in rows] == [
        (size, model, "4") for size in ("12", "24") for model in ("rpy", "none")
    ]
    for row, runs in zip(rows, run_directories(OUT), strict=True):
        values = [Run(run).diffusion["value"] for run in runs]
        assert float(row["short_time_diffusion"]) == pytest.approx(statistics.mean(values))
        assert float(row["short_time_diffusion_error"]) == pytest.approx(
            statistics.stdev(values) / 2
        )
        coupled = row["hydrodynamics.model"] == "rpy"
        expected = hasimoto(float(row["box.size"])) if coupled else 1
        assert statistics.mean(values) == pytest.approx(expected, abs=0.04)
        assert row["long_time_diffusion"] == ""
        assert not coupled or Run(runs[0]).summary["placement"] == placement
    assert len({seed for point in seeds(OUT) for seed in point}) == 16


def test_a_lone_replica_gives_its_own_error_and_types_have_columns(tmp_path):
    types = {"=big": {"radius": 2, "count": 5}, 'small, "fast"': {"radius": 1, "count": 5}}
    succeed("sweep", write_sweep(tmp_path, sections=FREE | {"particles": {"types": types}}))
    for row, (run,) in zip(results(OUT), run_directories(OUT), strict=True):
        assert float(row["short_time_diffusion_error"]) == Run(run).diffusion["error"]
        for name, own in Run(run).summary["diffusion"]["by_type"].items():
            assert float(row[f"short_time_diffusion.{name}"]) == own["short_time"]["value"]


@pytest.mark.parametrize(
    ("key", "values", "expected"),
    [
        ("fluid.kT", {"from": 0.1, "to": 0.4, "count": 4}, "0.1 0.2 0.3 0.4"),
        ("fluid.kT", {"from": 0.3, "to": 0, "step": 0.1}, "0.3 0.2 0.1 0"),
        ("flow.shear_rate", {"from": -0.3, "to": 0.35, "step": 0.3}, "-0.3 0 0.3"),
        (
            "run.dt",
            {"from": "1e-5", "to": "1e-3", "count": 3, "scale": "Log"},
            "1e-05 0.0001 0.001",
        ),
        ("run.steps", {"from": 1, "to": 10, "count": 3, "scale": "log", "round": True}, "1 3 10"),
        ("run.steps", {"from": 1, "to": 3, "count": 9, "round": True}, "1 2 3"),
        ("box.size", ["1.60e1", [16, 16, 20.0]], "16 [16, 16, 20]"),
        (
            "forces.g",
            [None, {"force": [0, 0, 1], "kind": "constant"}],
            "null {kind: constant, force: [0, 0, 1]}",
        ),
    ],
)
def test_ranges_and_values_of_any_form(tmp_path, key, values, expected):
    succeed("sweep", write_sweep(tmp_path, {key: values}, FREE))
    assert " ".join(column(OUT, key)) == expected


def test_a_range_keeps_its_unit(tmp_path):
    sections = FREE | {
        "fluid": {"viscosity": "1 mPa s", "temperature": "300 K"},
        "box": {"volume_fraction": 0.1},
        "particles": {"types": {"a": {"radius": "1 nm", "count": 200}}},
        "run": {"dt": "1 ps", "steps": 100},
    }
    key = "particles.types.a.radius"
    succeed(
        "sweep", write_sweep(tmp_path, {key: {"from": "1 nm", "to": "4 nm", "count": 2}}, sections)
    )
    assert column(OUT, key) == ["1 nm", "4 nm"]
    small, large = map(float, column(OUT, "short_time_diffusion"))
    assert small / large == pytest.approx(4, rel=0.05)


def test_keys_move_together_and_multiply_with_the_others(tmp_path):
    together = {"fluid.kT": [1, 2], "run.dt": {"from": 2e-3, "to": 1e-3, "count": 2}}
    succeed("sweep", write_sweep(tmp_path, {"together": together, "box.size": [16, 20]}, FREE))
    configs = [yaml.safe_load((run / "config.yaml").read_text()) for (run,) in run_directories(OUT)]
    assert [(c["fluid"]["kT"], float(c["run"]["dt"]), c["box"]["size"]) for c in configs] == [
        (1, 2e-3, 16),
        (1, 2e-3, 20),
        (2, 1e-3, 16),
        (2, 1e-3, 20),
    ]


def test_seeds_follow_the_values_and_not_their_order_or_spelling(tmp_path):
    vary = {"box.volume_fraction": [0.1, 0.2], "hydrodynamics.model": ["none"]}
    succeed("sweep", write_sweep(tmp_path, vary, replicas=2), "-o", "first")
    vary = {"hydrodynamics.model": ["None"], "box.volume_fraction": [0.3, "2.0e-1", 0.1]}
    succeed("sweep", write_sweep(tmp_path, vary, replicas=2), "-o", "second")
    assert seeds(Path("second"))[:0:-1] == seeds(Path("first"))
    name = "short_time_diffusion"
    assert column(Path("second"), name)[:0:-1] == column(Path("first"), name)
    succeed("sweep", "sweep.yaml", "-o", "third", "--set", "run.seed=2")
    assert not set(column(Path("third"), name)) & set(column(Path("second"), name))


def test_replicas_differ_in_a_stage_with_its_own_seed_and_a_varied_seed_is_kept(tmp_path):
    stages = {"stages": [{"name": "a"}, {"name": "b", "run": {"seed": 7}}]}
    succeed("sweep", write_sweep(tmp_path, {}, FREE | stages, replicas=3), "-o", "staged")
    assert len(set(seeds(Path("staged"))[0])) == 3
    succeed("sweep", write_sweep(tmp_path, {"run.seed": [5, 6]}, FREE))
    assert seeds(OUT) == [[5], [6]]


def test_the_same_command_runs_only_what_is_missing(tmp_path):
    unseeded = FREE | {"run": {"dt": 1e-3, "steps": 20}}
    succeed("sweep", write_sweep(tmp_path, sections=unseeded))
    before, table = finished(OUT), results(OUT)
    assert succeed("sweep", "sweep.yaml", "--set", "compute.threads=1").stderr == ""
    assert (finished(OUT), results(OUT)) == (before, table)

    more = {"box.volume_fraction": [0.1, 0.15, 0.2]}
    assert "1 run to do" in succeed("sweep", write_sweep(tmp_path, more, unseeded)).stderr
    assert results(OUT)[::2] == table
    assert (
        "3 runs to do" in succeed("sweep", write_sweep(tmp_path, more, unseeded, replicas=2)).stderr
    )
    assert finished(OUT).items() > before.items()


def test_a_changed_configuration_or_start_file_is_never_mixed_with_old_results(tmp_path):
    def diffusion(*settings):
        succeed("sweep", "sweep.yaml", *overrides(*settings))
        return list(map(float, column(OUT, "short_time_diffusion")))

    start = tmp_path / "start.xyz"
    start.write_text("2\n\na 0 0 0\na 5 0 0\n")
    particles = {"file": "start.xyz", "types": {"a": {"radius": 1}}}
    write_sweep(tmp_path, sections=FREE | {"particles": particles})
    first = diffusion()
    assert diffusion("fluid.kT=4") == pytest.approx([4 * value for value in first])
    assert diffusion() == first
    assert len(finished(OUT)) == 4
    start.write_text("3\n\na 0 0 0\na 5 0 0\na 0 5 0\n")
    assert diffusion() != first
    assert len(finished(OUT)) == 6


def test_a_replica_that_was_lengthened_by_hand_is_left_out(tmp_path):
    sweep = write_sweep(tmp_path, sections=FREE, replicas=2)
    succeed("sweep", sweep)
    table, run = results(OUT), run_directories(OUT)[0][1]
    succeed("run", run / "config.yaml", "-o", run, "--resume", "--set", "run.steps=30")
    for result in (perrin("collect", OUT), perrin("sweep", sweep)):
        assert result.returncode == 1
        assert "replica 2: it was resumed to 30 steps, not the point's 20" in result.stdout
        assert column(OUT, "replicas") == ["1", "2"]
    run.rename("longer")
    succeed("sweep", sweep)
    assert results(OUT) == table


def test_a_dry_run_checks_every_point_and_lists_what_is_missing(tmp_path):
    def missing(**keys):
        printed = succeed("sweep", write_sweep(tmp_path, sections=FREE, **keys), "--dry-run").stdout
        table, total = printed.split("\n\n")
        return [row.split()[:2] for row in table.splitlines()[1:]], " ".join(total.split())

    assert missing() == ([["0.1", "1"], ["0.2", "1"]], "runs 2 of 2 missing in out")
    too_dense = write_sweep(tmp_path, {"box.volume_fraction": [0.1, 0.7]}, FREE)
    assert_refused(perrin("sweep", too_dense, "--dry-run"), "box.volume_fraction=0.7")
    assert not OUT.exists()

    succeed("sweep", write_sweep(tmp_path, sections=FREE))
    before = {path: path.read_bytes() for path in OUT.rglob("*") if path.is_file()}
    assert missing()[1] == "runs 0 of 2 missing in out"
    more = {"box.volume_fraction": [0.1, 0.3]}
    assert missing(vary=more, replicas=2)[0] == [["0.1", "1"], ["0.3", "2"]]
    assert {path: path.read_bytes() for path in OUT.rglob("*") if path.is_file()} == before


def test_points_that_are_left_out_and_keys_that_a_stage_overrides_are_told(tmp_path):
    stages = {"stages": [{"name": "a"}, {"name": "b", "fluid": {"kT": 3}, "run": {"dt": 1e-4}}]}
    sweep = write_sweep(tmp_path, {"fluid.kT": [1, 2]}, FREE | stages)
    assert "stage 'b' overrides the sweep's fluid.kT;" in succeed("sweep", sweep).stderr
    notes = succeed("sweep", sweep, "--set", "run.dt=2e-3").stderr
    assert "overrides the sweep's run.dt" in notes
    assert "this one lacks 2" in notes


def test_no_more_threads_are_given_out_than_are_allowed(tmp_path):
    def threads(name, sections, **keys):
        compute = {"placement": "cpu"} | sections
        particles = {"types": {"a": {"radius": 1, "count": 5000}}}
        write_sweep(tmp_path, sections=FREE | {"compute": compute, "particles": particles}, **keys)
        succeed("sweep", "sweep.yaml", "-o", name)
        configs = [run / "config.yaml" for (run,) in run_directories(Path(name))]
        return [yaml.safe_load(config.read_text())["compute"]["threads"] for config in configs]

    cores = len(os.sched_getaffinity(0))
    assert threads("shared", {"threads": 2}) == [1, 1]
    assert threads("in turn", {"threads": 2}, at_once=1) == [min(2, cores)] * 2
    assert threads("too many", {"threads": 4000}, at_once=1) == [min(20, cores)] * 2


def test_varying_compute_compares_times(tmp_path):
    succeed("sweep", write_sweep(tmp_path, {"compute.precision": ["single", "double"]}))
    for row, (run,) in zip(results(OUT), run_directories(OUT), strict=True):
        assert Run(run).summary["precision"] == row["compute.precision"]
        assert Run(run).summary["ms_per_step"] == float(row["ms_per_step"])
    assert "2 runs to do" in succeed("sweep", "sweep.yaml", "--set", "compute.threads=1").stderr
    staged = write_sweep(
        tmp_path, {"stages.a.compute.precision": ["double"]}, {"stages": [{"name": "a"}]}
    )
    succeed("sweep", staged)
    assert float(column(OUT, "ms_per_step")[0]) > 0


def test_values_stay_text_in_the_table_and_out_of_paths(tmp_path):
    names = ["=cmd(1).xyz", '../$(é), "x".xyz']
    folder = tmp_path / "inputs"
    folder.mkdir()
    for name in names:
        (folder / name).write_text("1\n\na 0 0 0\n")
    particles = {"types": {"a": {"radius": 1}}}
    succeed(
        "sweep", write_sweep(folder, {"particles.file": names}, FREE | {"particles": particles})
    )
    assert column(OUT, "particles.file") == ["'" + names[0], names[1]]
    assert len(finished(OUT)) == 2


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"vary": {"box.volume_fraction": [0.1, 1.5]}},
            ["sweep.yaml:", "1.5", "(at box.volume_fraction=1.5)"],
        ),
        ({"vary": {"box.volume_fraction": [0.1, 0.7]}}, ["(at box.volume_fraction=0.7)"]),
        ({"vary": {"compute.ewald.cutoff": [5, 0.1]}}, ["(at compute.ewald.cutoff=0.1)"]),
        ({"vary": {"compute.placement": ["cpu", "gpu"]}}, ["needs a GPU"]),
        ({"vary": {"run.stepps": [1]}}, ["did you mean 'steps'"]),
        ({"vary": {"run.steps": []}}, ["vary.run.steps", "a list of values"]),
        ({"vary": {"run.steps": 5}}, ["vary.run.steps", "a list of values"]),
        ({"vary": {"run": {"steps": [1]}}}, ["run.steps: [...]"]),
        ({"vary": {"fluid.kT": [1, "1.0"]}}, ["same configuration"]),
        (
            {"vary": {"fluid.kT": [1, 2]}, "set": {"stages": [{"fluid": {"kT": 3}}]}},
            ["stages.NAME.KEY"],
        ),
        ({"vary": {"fluid.kT": [1], "fluid": [None]}}, ["would replace fluid.kT"]),
        ({"vary": {"output.directory": ["a", "b"]}}, ["cannot be varied"]),
        ({"vary": {"together": {"fluid.kT": [1, 2], "run.dt": [1]}}}, ["equally many"]),
        ({"vary": {"fluid.kT": {"from": 0, "to": 1, "count": 3, "scale": "log"}}}, ["cross 0"]),
        ({"vary": {"fluid.kT": {"from": 0, "to": 1}}}, ["count", "missing"]),
        ({"vary": {"fluid.kT": {"from": 0, "to": 1, "step": 0}}}, ["step", "raise it"]),
        ({"vary": {"run.dt": {"from": "1 ps", "to": "1 ns", "count": 2}}}, ["in ps"]),
        ({"vary": {"run.dt": {"from": -1e308, "to": 1e308, "count": 3}}}, ["too wide"]),
        (
            {"vary": {f"key{n}": {"from": 1, "to": 2, "count": 100000} for n in range(1000)}},
            ["vary.key2:", "too many values"],
        ),
        ({"vary": {"run.dt": {"start": 1, "stop": 2}}}, ["a range has from"]),
        ({"vary": {"compute.threads": [1, 4000]}}, ["4000 threads cannot be timed"]),
        ({"set": {"fluid": {"kT": 2}}}, ["as in fluid.kT"]),
        ({"set": {"particles.types.coloid": None}}, ["did you mean 'colloid'"]),
        ({"slurm": {"options": ["--gres=gpu:1"]}}, ["give slurm.cpus, gpus"]),
        ({"replicas": 0}, ["replicas"]),
        ({"replicas": 100000}, ["200000 runs"]),
        ({"replica": 2}, ["did you mean 'replicas'"]),
        ({"base": "absent.yaml"}, ["absent.yaml"]),
        ({"slurm": {"partion": "a"}}, ["did you mean 'partition'"]),
        ({"format_version": 2}, ["format version 2"]),
    ],
)
def test_every_point_is_checked_before_any_runs(tmp_path, keys, words):
    assert_refused(perrin("sweep", write_sweep(tmp_path, **keys), environment=NO_CARD), *words)
    assert not OUT.exists()


def test_mistaken_commands_are_told_what_to_do(tmp_path):
    sweep = write_sweep(tmp_path)
    assert_refused(perrin("sweep", "base.yaml"), "perrin run")
    assert_refused(perrin("run", sweep), "perrin sweep")
    assert_refused(perrin("sweep", sweep, "--set", "box.volume_fraction=0.3"), "the sweep varies")
    assert_refused(perrin("sweep", sweep, "--set", "box.size=30"), "the sweep varies")
    assert_refused(perrin("sweep", sweep, "--slurm", environment={"PATH": ""}), "not on the PATH")
    assert_refused(perrin("collect", "."), "holds no sweep")
    OUT.mkdir()
    (OUT / "results.csv").write_text("mine")
    assert_refused(perrin("sweep", sweep), "results.csv exists")
    assert [path.read_text() for path in OUT.iterdir()] == ["mine"]


def test_a_damaged_summary_is_named_and_made_again_once_it_is_moved(tmp_path):
    succeed("sweep", write_sweep(tmp_path, sections=FREE))
    table, summary = results(OUT), run_directories(OUT)[0][0] / "summary.json"
    summary.write_text(summary.read_text()[:50])
    assert_refused(perrin("sweep", "sweep.yaml"), summary, "move it away")
    summary.unlink()
    succeed("sweep", "sweep.yaml")
    assert results(OUT) == table
