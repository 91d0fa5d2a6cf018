import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import perrin

from harness import PATIENCE_S, ROOT, hasimoto


def printed_by(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert result.returncode == 0, result.stderr
    return result.stdout


def numbers_from(example):
    output = printed_by(sys.executable, ROOT / "examples/python" / example)
    return list(map(float, re.findall(r"\d+\.\d+", output)))


def test_the_integrator_keeps_the_variance_of_a_trap():
    assert numbers_from("integrator.py") == [pytest.approx(1, abs=0.04)]


def test_mdanalysis_finds_stokes_and_einsteins_diffusion():
    alone = 1.380649e-23 * 298 / (6 * np.pi * 0.89e-3 * 2.5e-9) * 1e12
    expected = alone * hasimoto((500 * 4 * np.pi / 3 / 0.01) ** (1 / 3))
    assert numbers_from("trajectory.py") == pytest.approx([expected] * 2, rel=0.04)


def test_the_package_brings_its_commands_its_types_and_its_docstrings():
    for name in ("perrin", "perrin-report", "perrin-import"):
        assert name in printed_by(Path(sysconfig.get_path("scripts")) / name, "--help")
    folder = Path(perrin.__file__).parent
    assert (folder / "py.typed").exists()
    assert (folder / "_engine.pyi").exists()
    for public in (getattr(perrin, name) for name in perrin.__all__):
        own = [member for name, member in vars(public).items() if not name.startswith("_")]
        assert all(member.__doc__ for member in (public, *own)), public
