"""Files that each format version wrote, which every later release must open."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from perrin.report.cli import main as report

from harness import ROOT, Run, assert_refused, contents, go, perrin, succeed
from sweeps import column, results

KEPT = ROOT / "tests/formats"


@pytest.fixture(params=sorted(path.name for path in KEPT.iterdir() if path.is_dir()))
def old(request, tmp_path):
    return shutil.copytree(KEPT / request.param, tmp_path / "old")


def resume(directory):
    longer = ("--resume", "--set", "stages.pull.run.steps=20")
    return perrin("run", directory / "config.yaml", "-o", directory, *longer)


def test_an_old_run_goes_on_from_the_middle_of_its_window(old):
    run = Run(old / "run")
    positions, energies, summary = run.positions, run.observable("potential_energy"), run.summary
    result = resume(run.directory)
    assert result.returncode == 0, result.stderr
    assert "resuming at step 10" in result.stderr

    assert run.read("position/step").tolist() == list(range(0, 25, 2))
    assert np.array_equal(run.positions[:8], positions)
    assert np.abs(np.diff(run.positions, axis=0)).max() < 0.5
    assert run.observable("potential_energy")[:8] == energies
    assert run.summary["stages"]["mix"] == summary["stages"]["mix"]
    rows = run.observable("bond_energy")[3:]
    assert run.summary["averages"]["bond_energy"]["value"] == pytest.approx(np.mean(rows))
    one_step = run.summary["diffusion"]["msd"]["value"][0]
    assert one_step == summary["diffusion"]["msd"]["value"][0]


def test_an_old_run_that_was_killed_in_a_write_goes_on_by_its_journal(old):
    config = old / "killed/config.yaml"
    assert_refused(perrin("export", config.parent, "frames.xyz"), "killed in the middle of a write")
    with h5py.File(config.parent / "checkpoint.h5") as file:
        saved = file["particles/trajectory/position/value"][0]
    run = go(config, config.parent, "run.steps=5")
    assert "resuming at step 2" in run.stderr
    assert run.read("position/step").tolist() == list(range(6))
    assert np.array_equal(run.positions[2], saved)
    assert np.abs(np.diff(run.positions, axis=0)).max() < 0.5


def test_a_newer_journal_is_refused_by_name(old):
    directory = old / "killed"
    with (directory / "trajectory.h5md.journal").open("r+b") as journal:
        journal.write(bytes([99]))
    before = contents(directory)
    result = perrin("run", directory / "config.yaml", "-o", directory, "--resume")
    assert_refused(result, "trajectory.h5md.journal", "format version 99", "newer Perrin")
    assert contents(directory) == before


def test_an_old_run_is_reported_analysed_exported_and_started_from(old, run):
    directory = old / "run"
    assert report([str(directory)]) == report([str(old / "validation")]) == 0
    assert "Structure factor" in (directory / "report.html").read_text()
    before = json.loads((directory / "analysis.json").read_text())
    succeed("analyze", directory)
    after = json.loads((directory / "analysis.json").read_text())
    assert after["msd"]["value"] == pytest.approx(before["msd"]["value"])
    succeed("export", directory, "frames.xyz")
    succeed("run", directory / "config.yaml", "-o", "again")
    for name in ("trajectory.h5md", "checkpoint.h5"):
        started = run(box=None, particles={"file": str(directory / name)})
        assert np.array_equal(started.positions[0], Run(directory).positions[-1])


def test_an_old_sweep_is_found_complete_and_keeps_its_seeds(old):
    sweep, directory = old / "sweep/sweep.yaml", old / "sweep/out"
    table = results(directory)
    assert succeed("sweep", sweep, "-o", directory).stderr == ""
    assert results(directory) == table
    assert report([str(directory)]) == 0
    succeed("sweep", sweep, "-o", "again")
    again = column(Path("again"), "short_time_diffusion")
    assert list(map(float, again)) == pytest.approx(
        [float(row["short_time_diffusion"]) for row in table]
    )

    manifest = directory / "sweep.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 1', '"format_version": 99'))
    assert_refused(perrin("sweep", sweep, "-o", directory), "sweep.json", "format version 99")
    assert report([str(directory)]) == 2


def test_every_file_states_its_version(run):
    done = run()
    succeed("analyze", done.directory, "--frames", 1)
    for name, content in contents(done.directory).items():
        if name.endswith((".h5", ".h5md")):
            with h5py.File(done.directory / name) as file:
                assert file.get("checkpoint", file).attrs["format_version"] == 1
        else:
            assert b"format_version" in content[:400], name
    assert set(done.observable("format_version")) == {1}


@pytest.mark.parametrize(
    ("name", "group"), [("checkpoint.h5", "checkpoint"), ("trajectory.h5md", "/")]
)
def test_a_newer_version_is_refused_by_name(old, name, group):
    directory = old / "run"
    with h5py.File(directory / name, "r+") as file:
        file[group].attrs["format_version"] = 99
    before = contents(directory)
    assert_refused(resume(directory), name, "format version 99", "newer Perrin")
    assert contents(directory) == before


@pytest.mark.parametrize(
    "name", ["summary.json", "analysis.json", "observables.csv", "trajectory.h5md"]
)
def test_the_report_refuses_a_newer_version_too(old, name, capsys):
    path = old / "run" / name
    if name.endswith(".h5md"):
        with h5py.File(path, "r+") as file:
            file.attrs["format_version"] = 99
    else:
        text = path.read_text().replace('"format_version": 1', '"format_version": 99')
        path.write_text(text.replace(",1\n", ",99\n"))
    assert report([str(old / "run")]) == 2
    assert f"{name} has format_version 99" in capsys.readouterr().err


def test_damage_to_a_trajectorys_index_is_told_and_not_waited_on(old, capsys):
    path = old / "run/trajectory.h5md"
    content = bytearray(path.read_bytes())
    content[content.index(b"OHDR") + 20] ^= 4
    path.write_bytes(content)
    assert_refused(perrin("analyze", old / "run"), "trajectory.h5md")
    assert report([str(old / "run")]) == 2
    assert "trajectory.h5md" in capsys.readouterr().err
