"""Kills in the middle of a write, which chance finds only once in thousands."""

import itertools
import shutil
import signal
from contextlib import suppress

import numpy as np
import pytest

from perrin import load_run

from harness import ROOT, assert_refused, assert_same_records, contents, go, overrides, perrin

CUTTER = ROOT / "build/libperrin_cut_write.so"
# At frame 8180 the index gains a branch, whose blocks are larger than a page.
SAVED, END = 8178, 8182
SETTINGS = (
    "hydrodynamics.model=none",
    "particles.types.colloid.count=1",
    "output={trajectory: {every: 1}, observables: {every: 1000}}",
)


def resume_until_write(config, number, *settings):
    """Whether the run was killed, rather than ending before that write."""
    cutter = {"LD_PRELOAD": str(CUTTER), "PERRIN_CUT_WRITE": str(number)}
    result = perrin("run", config, "--resume", *overrides(*settings), environment=cutter)
    assert result.returncode in (0, -signal.SIGKILL), result.stderr
    return result.returncode != 0


def positions_if_readable(directory):
    with suppress(ValueError):
        return load_run(directory).positions
    return None


def assert_none_lost_or_wrong(found, right):
    """A frame that was being dropped may be NaN."""
    assert np.array_equal(found[: SAVED + 1], right[: SAVED + 1])
    assert np.all((found == right[: len(found)]) | np.isnan(found))


def assert_readers_name_the_cause(directory):
    cause = "killed in the middle of a write"
    with pytest.raises(ValueError, match=cause):
        _ = load_run(directory).positions
    assert_refused(perrin("export", directory, "frames.xyz"), cause)


def test_a_kill_in_any_write_of_cutting_appending_and_closing_loses_nothing(config, tmp_path):
    settings = (*SETTINGS, f"run.steps={END}")
    whole = go(config, "whole", *settings)
    # The start is itself a killed run, which is ahead of its checkpoint.
    out = go(config, "out", *SETTINGS, f"run.steps={SAVED}").directory
    assert resume_until_write(config, 22, *settings)
    saved = out.rename(tmp_path / "saved")
    assert SAVED < load_run(saved).steps[-1] < END

    right, tears = whole.positions, 0
    for write in itertools.count(1):
        shutil.copytree(saved, out)
        if not resume_until_write(config, write, *settings):
            break
        if (found := positions_if_readable(out)) is None:
            tears += 1
            assert_readers_name_the_cause(out)
        else:
            assert_none_lost_or_wrong(found, right)
        resumed = go(config, "out", *settings)
        assert_same_records(resumed, whole)
        assert resumed.read("position/step").tolist() == list(range(END + 1))
        assert set(contents(out)) == set(contents(whole.directory))
        shutil.rmtree(out)
    assert tears >= 2


def test_a_kill_in_any_write_of_a_new_trajectory_loses_nothing(config, tmp_path):
    settings = ("hydrodynamics.model=none", "run.steps=1", "output.trajectory.every=1")
    whole = go(config, "whole", *settings)
    for write in itertools.count(1):
        if not resume_until_write(config, write, *settings):
            break
        assert_same_records(go(config, "out", *settings), whole)
        shutil.rmtree(tmp_path / "out")
    assert write > 20


def test_a_journal_that_cannot_be_made_ends_the_run_and_harms_no_frame(config):
    out = go(config, "out", *SETTINGS).directory
    frames = (out / "trajectory.h5md").read_bytes()
    (out / "trajectory.h5md.journal").mkdir()
    result = perrin("run", config, "--resume", *overrides(*SETTINGS, "run.steps=30"))
    assert result.returncode == 1
    assert result.stderr.endswith("cannot write out/trajectory.h5md: its journal: File exists\n")
    assert (out / "trajectory.h5md").read_bytes() == frames
