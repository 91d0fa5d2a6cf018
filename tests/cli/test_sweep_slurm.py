"""perrin sweep --slurm, through a real slurmctld and slurmd."""

import tempfile
from pathlib import Path

import pytest
import yaml

from harness import ENDLESS, Run, assert_refused, perrin, rows_of, succeed, wait_until
from slurm_cluster import DAEMONS, cluster, slurm
from sweeps import column, finished, results, run_directories, write_sweep

pytestmark = pytest.mark.skipif(not all(DAEMONS.values()), reason="Slurm's daemons are missing")

OUT = Path("it's $(a) sweep, 100%")
SLURM = {"partition": "short", "time": "1.5 h", "account": "my lab"}


@pytest.fixture(autouse=True, scope="module")
def _cluster():
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", f"{folder}/slurm.conf")
        with cluster(Path(folder)):
            yield


def queue(form="%i", *options):
    return slurm("squeue", "--noheader", "--array", f"--format={form}", *options).splitlines()


def submit(sweep):
    return succeed("sweep", sweep, "-o", OUT, "--slurm")


def wait_for_an_empty_queue():
    wait_until(lambda: not queue())


def test_a_sweep_that_is_cancelled_halfway_ends_as_the_local_one(tmp_path):
    sections = {"run": {"dt": 1e-3, "steps": 3000, "seed": 1}}
    vary = {"box.volume_fraction": [0.1, 0.2], "hydrodynamics.model": ["rpy", "none"]}
    sweep = write_sweep(tmp_path, vary, sections, slurm=SLURM)
    succeed("sweep", sweep, "-o", "local")

    submitted = submit(sweep).stderr
    assert "an array of 3\n" in submitted
    assert "an array of 1\n" in submitted
    victim = run_directories(OUT)[0][0]
    wait_until(lambda: rows_of(victim) > 2)
    slurm("scancel", submitted.split("submitted job ")[1].split(",")[0] + "_0")
    wait_for_an_empty_queue()
    assert 2 < rows_of(victim) < 102
    assert column(OUT, "replicas") == ["0", "1", "1", "1"]
    status = perrin("collect", OUT)
    assert (status.returncode, "3 of 4 complete" in status.stdout) == (3, True)

    before = finished(OUT)
    assert "an array of 1\n" in submit(sweep).stderr
    wait_for_an_empty_queue()
    assert "resuming at step" in Path(f"{victim}.log").read_text()
    assert finished(OUT).items() > before.items()
    assert results(OUT) == results(Path("local"))
    assert submit(sweep).stderr == ""


def test_a_run_outlasts_time_limits_and_requeueing_and_is_not_submitted_twice(tmp_path):
    sections = {"output": {"trajectory": {"every": 100}}, "compute": {"placement": "auto"}}
    sweep = write_sweep(
        tmp_path, {"run.steps": [ENDLESS]}, sections, slurm=SLURM | {"cpus": 2, "gpus": 1}
    )
    submit(sweep)
    (job,) = (job for job in queue() if "_" in job)
    (asked,) = queue("%P|%l|%a|%c|%b", f"--jobs={job}")
    assert asked.startswith("short|1:30:00|my lab|2|")
    assert asked.endswith("gpu:1")
    ((run,),) = run_directories(OUT)
    log = Path(f"{run}.log")

    wait_until(lambda: rows_of(run) > 2)
    assert yaml.safe_load((run / "config.yaml").read_text())["compute"]["threads"] == 2
    again = submit(sweep)
    assert "submitted" not in again.stderr
    assert "1 RUNNING" in again.stdout
    assert_refused(perrin("sweep", sweep, "-o", OUT), "in Slurm's queue")
    assert_refused(perrin("sweep", sweep, "-o", OUT, "--dry-run"), "in Slurm's queue")

    sweep.write_text("an edit that the jobs must not see")
    warn_of_the_limit = ("scancel", "--batch", "--signal=USR1", job)
    for count, command in enumerate([warn_of_the_limit, ("scontrol", "requeue", job)], 1):
        slurm(*command)
        wait_until(lambda count=count: log.read_text().count("resuming at step") == count)
        rows = rows_of(run)
        wait_until(lambda rows=rows: rows_of(run) > rows)
    slurm("scancel", job)
    wait_for_an_empty_queue()
    steps = Run(run).observable("step")
    assert steps == [100 * row for row in range(len(steps))]
    assert log.read_text().count("stopped at step") == 3


def test_failures_are_told_and_a_refused_job_creates_nothing(tmp_path):
    pull = {"forces": {"pull": {"kind": "trap", "stiffness": 0.15}}}
    vary = {"run.dt": [10, 1e-3]}
    sweep = write_sweep(tmp_path, vary, pull, slurm={"partition": "absent"})
    assert_refused(perrin("sweep", sweep, "-o", OUT, "--slurm"), "invalid partition")
    dry_run = ("sweep", sweep, "-o", OUT, "--slurm", "--dry-run")
    assert_refused(perrin(*dry_run), "invalid partition")
    write_sweep(tmp_path, vary, pull, slurm=SLURM)
    assert "2 of 2 missing" in perrin(*dry_run).stdout
    assert not OUT.exists()
    assert not queue()

    submit(write_sweep(tmp_path, vary, pull, slurm=SLURM))
    wait_for_an_empty_queue()
    status = perrin("collect", OUT)
    assert status.returncode == 1
    assert "run.dt=10: the run has blown up" in status.stdout
    assert column(OUT, "replicas") == ["0", "1"]

    (run,) = run_directories(OUT)[1]
    succeed("run", run / "config.yaml", "-o", run, "--resume", "--set", "run.steps=30")
    again = submit(sweep)
    wait_for_an_empty_queue()
    assert "run.dt=10 is tried again. It failed: the run has blown up" in again.stderr
    assert again.stderr.count("tried again") == 1
    assert "run.dt=0.001: it was resumed to 30 steps" in again.stdout
