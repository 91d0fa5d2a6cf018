"""Sweeps that fail, crash and are stopped."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from harness import ENDLESS, PATIENCE_S, Run, assert_refused, perrin, succeed, wait_until
from sweeps import column, finished, results, run_directories, write_sweep

OUT = Path("out")
LONG = {
    "hydrodynamics": {"model": "none"},
    "run": {"dt": 1e-3, "steps": 15000, "seed": 1},
    "output": {"checkpoint": {"every": 1000}},
}


def crash_until_it_fails(run, process):
    """Kills the sweep's worker whenever it has this run going."""
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while process.poll() is None and not Path(f"{run}.failed").exists():
        with suppress(OSError):  # a worker, or any of its files, can go at any moment
            for worker in children.read_text().split():
                files = [link.readlink() for link in Path(f"/proc/{worker}/fd").iterdir()]
                if run.resolve() / "observables.csv" in files:
                    os.kill(int(worker), signal.SIGKILL)
    assert Path(f"{run}.failed").exists()


def test_a_failed_point_is_listed_stops_no_other_and_is_tried_again(tmp_path):
    pull = {"forces": {"pull": {"kind": "trap", "stiffness": 0.15}}}
    sweep = write_sweep(tmp_path, {"run.dt": [10, 1e-3]}, pull, replicas=2)
    for command in (("sweep", sweep), ("collect", OUT)):
        result = perrin(*command)
        assert result.returncode == 1
        assert "run.dt=10, replica 2: the run has blown up" in result.stdout
        assert "2 of 4 complete" in result.stdout
    assert column(OUT, "replicas") == ["0", "2"]
    assert column(OUT, "short_time_diffusion")[0] == ""

    before = finished(OUT)
    assert "2 runs to do" in succeed("sweep", sweep, "--set", "run.max_move=1000").stderr
    assert finished(OUT).items() > before.items()
    assert not list(OUT.glob("runs/*/*.failed"))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_stopped_sweep_goes_on_to_the_unbroken_results(tmp_path, start, stop):
    sweep = write_sweep(tmp_path, sections=LONG, replicas=2, at_once=1)
    succeed("sweep", sweep, "-o", "unbroken")
    process = start("sweep", sweep, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    before = wait_until(lambda: finished(OUT))
    process.send_signal(stop)
    process.communicate(timeout=PATIENCE_S)
    assert process.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
    assert perrin("collect", OUT).returncode == 3
    succeed("sweep", sweep)
    assert finished(OUT).items() > before.items()
    assert results(OUT) == results(Path("unbroken"))


def test_a_time_limit_holds_for_the_whole_sweep_and_each_start_gets_somewhere(tmp_path):
    short = {"run": {"dt": 1e-3, "steps": 3, "seed": 1, "wall_time": "1 ns"}}
    sweep = write_sweep(tmp_path, sections=short, at_once=1)
    assert [perrin("sweep", sweep).returncode for _ in range(6)] == [3] * 5 + [0]


def test_a_run_that_crashes_is_found_out_and_takes_no_other_with_it(tmp_path, start):
    process = start("sweep", write_sweep(tmp_path, {"run.steps": [ENDLESS, 15000, 14000]}, LONG))
    wait_until((OUT / "sweep.json").exists)
    ((culprit,), *_) = run_directories(OUT)
    crash_until_it_fails(culprit, process)
    output, _ = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == 1
    assert f"run.steps={ENDLESS}: it was ended by signal 9" in output
    assert column(OUT, "replicas") == ["0", "1", "1"]


def test_an_edit_meanwhile_reaches_no_run_and_the_old_table_is_gone(tmp_path, start):
    file = tmp_path / "start.xyz"
    file.write_text("1\n\na 0 0 0\n")
    sections = LONG | {"particles": {"file": "start.xyz", "types": {"a": {"radius": 1}}}}
    succeed("sweep", write_sweep(tmp_path, {"run.steps": [1, 2]}, sections))
    process = start(
        "sweep", write_sweep(tmp_path, {"run.steps": [ENDLESS, 3]}, sections, at_once=1)
    )
    (endless,), (short,) = wait_until(
        lambda: len(list(OUT.glob("runs/*/1/config.yaml"))) == 3 and run_directories(OUT)
    )
    assert column(OUT, "replicas") == ["0", "0"]
    file.write_text("2\n\na 0 0 0\na 5 0 0\n")
    crash_until_it_fails(endless, process)
    process.communicate(timeout=PATIENCE_S)
    assert Run(short).summary["particles"] == 1


def test_a_second_sweep_is_kept_out(tmp_path, start):
    sweep = write_sweep(tmp_path, {"run.steps": [ENDLESS]})
    start("sweep", sweep)
    wait_until((OUT / "sweep.json").exists)
    assert_refused(perrin("sweep", sweep), "another process is running")
