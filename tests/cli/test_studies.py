"""The studies in configs/, shortened, through the script that draws their figures."""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import PATIENCE_S, PROGRAM, ROOT, overrides

# Steps by stage and other changes; then how far, as a share, a number may be from its theory
# besides five of its errors. The first stages of so short a run leave some bias. Plans are chosen
# by timing, so a seed does not fix the sample. Each length keeps the error, which scatters too,
# well within its bound.
SHORTENED = {
    "hard_spheres": (
        {"equilibrate": 2000, "free_draining": 60000, "hydrodynamic": 40000},
        ["particles.types.colloid.count=200"],
        {"D/D0, RPY": 0.1, "D/D0, no hydrodynamics": 0.1},
    ),
    "cytoplasm": ({"equilibrate": 2000, "measure": 2400}, [], {"D of GFP over a step": 0.1}),
    "gel": (
        {"form": 20000, "shear": 2000},
        ["particles.types.colloid.count=150", "stages.shear.flow.shear_rate=6"],
        {"energy of a bond": 0.03},
    ),
    "settling": ({"equilibrate": 3000, "start": 500, "measure": 3000}, [], {"U/U0, large": 0.05}),
    "diffusion_sweep": (
        {"equilibrate": 300, "measure": 10000},
        ["particles.types.colloid.count=160"],
        {"D/D0 at 0.3, no hydrodynamics": 0.1},
    ),
    "zimm_chain": (
        {"equilibrate": 40000, "rouse": 40000, "zimm": 40000},
        [],
        {"D/D0, RPY": 0.1, "D/D0, no hydrodynamics": 0},
    ),
}


def test_every_study_has_a_page_that_shows_its_figure():
    for name in SHORTENED:
        stem = "sweeps" if name == "diffusion_sweep" else f"studies/{name.replace('_', '-')}"
        page = (ROOT / f"docs/{stem}.md").read_text()
        assert f"configs/{name}.yaml" in page
        assert f"figures/study_{name}.svg" in page
        assert (ROOT / f"docs/figures/study_{name}.svg").exists()


@pytest.mark.parametrize("name", SHORTENED)
def test_a_shortened_study_comes_near_its_theory(name):
    steps, changes, allowances = SHORTENED[name]
    settings = [f"stages.{stage}.run.steps={count}" for stage, count in steps.items()]
    command = [sys.executable, ROOT / "scripts/studies", name, "--program", PROGRAM]
    command += overrides(*settings, *changes)
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert result.returncode == 0, result.stderr
    assert "warning" not in result.stderr

    heading, *rows = result.stdout.splitlines()
    assert ElementTree.parse(Path(heading.split(": ")[1])).findall(".//{*}text")
    for quantity, allowance in allowances.items():
        (row,) = (row for row in rows if quantity in row)
        value, error, expected = map(float, re.search(r"(\S+) \+/- (\S+) +(\S+)", row).groups())
        assert error < 0.1 * abs(value), row
        assert abs(value - expected) < 5 * error + allowance * abs(expected), row
