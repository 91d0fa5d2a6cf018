"""perrin-report, on directories that the real program wrote."""

import base64
import json
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from perrin.report import diffusion, drawing, page, snapshot, structure
from perrin.report.cli import main
from perrin.report.trajectory import read_sample

from harness import ENDLESS, PATIENCE_S, overrides, perrin, succeed, wait_for_frames
from sweeps import write_sweep

FREE = {"model": "none"}
HOSTILE = ['<script>alert("&amp;")', r"_$\nope$ {{ 1 }} 胶体"]


class Report(HTMLParser):
    """A page's tags, its text, and the labels in each of its figures."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.figures = set(), [], {}
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        attributes = dict(attrs)
        assert attributes.get("href", "#").startswith("#")
        if "src" in attributes:
            encoded = attributes["src"].removeprefix("data:image/svg+xml;base64,")
            svg = ElementTree.fromstring(base64.b64decode(encoded, validate=True))
            labels = [text.text for text in svg.findall(".//{*}text")]
            self.figures.setdefault(attributes["alt"], " | ".join(labels))

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data.strip())


def report(directory, *arguments):
    assert main([str(directory), *map(str, arguments)]) == 0
    return Report(Path(directory, "report.html"))


@pytest.fixture
def refused(capsys):
    def check(*arguments, cause):
        before = set(Path().rglob("*"))
        capsys.readouterr()
        assert main(list(map(str, arguments))) == 2
        out, error = capsys.readouterr()
        assert out == ""
        assert re.fullmatch(f"perrin-report: error: .*{re.escape(cause)}.*\n", error)
        assert set(Path().rglob("*")) == before

    return check


@pytest.fixture
def validation():
    """The results of a suite with a check that passed, one that failed and a case that broke."""
    good = {"name": "D / D0", "measured": 0.99512, "error": 0.0041, "expected": 1.0}
    good |= {"expected_error": 0, "band": 0.0163, "source": "Stokes-Einstein", "passed": True}
    checks = [good, good | {"measured": None, "error": None, "band": None, "passed": False}]
    series = [
        {"label": style, "style": style, "colour": 0, "x": [1, 4], "y": [1, None], "error": [1, 1]}
        for style in ("points", "reference", "line")
    ]
    figure = {"name": "../box", "title": "Box size", "x_label": "$a/L$", "y_label": "D"}
    figures = [figure | {"x_scale": "log", "series": series}]
    case = {"name": "box", "title": "A box", "description": "", "passed": False, "failure": None}
    broken = {"name": "trap", "failure": "it blew <b>up", "checks": [], "figures": []}
    suite = {"version": "1", "suite": "quick", "seed": 7, "overrides": HOSTILE, "hardware": "2"}
    suite |= {"placement": "cpu", "seconds": 3, "passed": False, "false_alarm_rate": 2e-4}
    suite["cases"] = [case | {"checks": checks, "figures": figures}, case | broken]
    Path("suite").mkdir()
    Path("suite/validation.json").write_text(json.dumps(suite))
    return Path("suite")


def test_the_installed_command_shows_a_run(run):
    done = run(forces={"contact": {"kind": "repulsion", "stiffness": 100}})
    succeed("analyze", done.directory, "--frames", 2)
    command = [Path(sys.executable).with_name("perrin-report"), done.directory]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == f"{done.directory / 'report.html'}\n"

    shown = Report(Path(result.stdout.strip()))
    assert list(shown.figures)[:9] == [
        "Snapshot",
        "Pair distribution",
        "Structure factor",
        "Hydrodynamic function",
        "Mean-square displacement",
        "From short to long times",
        "Energy",
        "Stress",
        "Time on each device",
    ]
    assert page.with_error(done.diffusion["value"], done.diffusion["error"]) in shown.texts
    assert "the run is too short; it needs at least 20000 steps" in shown.texts
    assert (done.directory / "config.yaml").read_text().strip() in shown.texts


def test_users_text_stays_text(run):
    types = {name: {"radius": 1, "count": 5} for name in HOSTILE}
    directory = run(particles={"types": types}, hydrodynamics=FREE).directory.rename("<i>&lt;")
    shown = report(directory)
    assert not shown.tags & {"script", "i"}
    assert "<i>&lt;" in shown.texts
    for name in HOSTILE:
        assert name in shown.texts
        assert name in shown.figures["Snapshot"]
        assert name in shown.figures["Mean-square displacement"]


def test_each_stage_has_its_own_frames_and_figures(run):
    stages = [{"name": "melt"}, {"name": "rest", "output": {"trajectory": {"every": 0}}}]
    stages.append({"name": "cool", "fluid": {"kT": 0}, "run": {"steps": 1}})
    shown = report(run(stages=stages, hydrodynamics=FREE).directory, "--figures", "figures")
    assert re.findall(r"at time ([\d.]+);", shown.text) == ["0.02"]
    assert shown.text.count("There are no frames") == 2
    saved = {path.stem for path in Path("figures").iterdir()}
    assert {"melt-snapshot", "melt-pair_distribution", "rest-msd", "cool-msd"} <= saved
    assert "rest-snapshot" not in saved


def test_the_balancers_path_names_devices_and_marks_the_plan_in_use(run):
    done = run("output.trajectory.every=0")
    summary = done.summary | {"placement": "hybrid"}
    plan = summary["plans"]["product"]
    plan["trials"] = [plan | {"cutoff": 7.25}, dict(plan)]
    (done.directory / "summary.json").write_text(json.dumps(summary))
    figures = report(done.directory).figures
    for label in ("near half, CPU", "wave half, GPU", f"{plan['wave_ms']:.3g}"):
        assert label in figures["Time on each device"]
    for label in ("7.25", "wave half, GPU", "the plan in use"):
        assert label in figures["The balancer's path: product plan"]


def test_a_run_is_shown_while_it_goes_on(config, start):
    settings = f"run.steps={ENDLESS}", "output.trajectory.every=20000", "hydrodynamics.model=none"
    process = start("run", config, "-o", "live", *overrides(*settings))
    wait_for_frames(process, Path("live"), 1)
    shown = report("live")
    assert "has not finished" in shown.text
    assert list(shown.figures) == ["Snapshot", "Pair distribution"]


def test_the_fit_passes_through_the_msd_at_both_lags(run):
    found = run("run.dt=0.02", "run.steps=2000", hydrodynamics=FREE).summary["diffusion"]
    axes = drawing.new_axes()
    diffusion.draw_fit(axes, found, 20, "k")
    lags, values = axes.lines[-1].get_data()
    assert list(lags) == found["long_time"]["lags"]
    assert values == pytest.approx(np.interp(lags, found["msd"]["time"], found["msd"]["value"]))


@pytest.mark.parametrize(
    "box", [{"vectors": [[14, 0, 0], [5, 13, 0], [-3, 2, 15]]}, {"size": [30, 30, 3]}]
)
def test_the_first_look_at_g_is_that_of_analyze(run, box):
    done = run("run.dt=0.1", "output.trajectory.every=20", box=box, hydrodynamics=FREE)
    succeed("analyze", done.directory, "--frames", 1)
    expected = json.loads((done.directory / "analysis.json").read_bytes())["pair_distribution"]
    edges, values = structure.sampled_pair_distribution(read_sample(done.trajectory, 0))
    assert edges[-1] > 6
    shells = np.diff((edges[1] / 2 * np.arange(2 * len(values) + 1)) ** 3)  # its bins are half
    pairs = (expected["value"][: len(shells)] * shells).reshape(-1, 2).sum(axis=1)
    assert values == pytest.approx(pairs / np.diff(edges**3))


def test_a_large_system_is_drawn_by_a_whole_part_of_it():
    fractions = np.random.default_rng(1).random((8 * snapshot.MOST_SPHERES, 3))
    shown, places, share = snapshot.choose_part(fractions)
    assert len(set(shown)) == snapshot.MOST_SPHERES
    assert share == pytest.approx(0.5, rel=0.03)
    assert np.abs(places).max() == share / 2


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.919237, 0.000774, "0.91924 ± 0.00077"),
        (-0.00001, 0.013, "0.000 ± 0.013"),
        (12345.6, 270, "12350 ± 270"),
        (2.18734e-12, 3.1e-15, "2.1873e-12 ± 3.1e-15"),
        (1.5, None, "1.5"),
        (0, 0, "0"),
        (None, None, page.ABSENT),
    ],
)
def test_a_value_has_the_digits_that_its_error_allows(value, error, text):
    assert page.with_error(value, error) == text


def test_a_validation_shows_each_check_and_verdict(validation):
    shown = report(validation, "--figures", "figures")
    assert "D / D0 0.9951 ± 0.0041 1.0000 0.016 pass Stokes-Einstein" in shown.text
    assert "The quick suite FAIL" in shown.text
    assert "Checks passed 1 of 2" in shown.text
    assert "it blew <b>up" in shown.text
    assert HOSTILE[0] in shown.text
    assert not shown.tags & {"script", "b"}
    for label in ("$a/L$", "points", "reference", "line"):
        assert label in shown.figures["Box size"]
    assert [path.name for path in Path().rglob("*.svg")] == ["___box.svg"]
    assert ElementTree.parse("figures/___box.svg").getroot().tag.endswith("svg")


def test_only_an_earlier_report_is_replaced(validation, refused):
    report(validation)
    first = (validation / "report.html").read_bytes()
    report(validation)
    assert (validation / "report.html").read_bytes() == first

    Path("notes.html").write_text("mine")
    refused(validation, "-o", "notes.html", "--figures", "new", cause="notes.html exists")
    refused(validation, "-o", validation, cause="suite exists")
    refused(validation, "--figures", "notes.html", cause="notes.html is not a directory")
    assert Path("notes.html").read_text() == "mine"


def test_a_wrong_directory_is_refused(validation, refused):
    refused("nowhere", cause="nowhere does not exist")
    refused("a\x1b[2J", cause=r"a\x1b[2J does not exist")
    refused(validation / "validation.json", cause="validation.json is not a directory")
    refused(".", cause="Did you mean suite?")
    Path("empty").mkdir()
    refused("empty", cause="empty holds no run: it has none of")


def test_a_damaged_file_is_named(run, refused):
    done = run(hydrodynamics=FREE)
    of_bench = {key: value for key, value in done.summary.items() if key != "diffusion"}
    for name, content, cause in [
        ("summary.json", "{", "summary.json: it is not as Perrin wrote it"),
        ("summary.json", json.dumps(of_bench), "summary.json: an entry is missing (diffusion)"),
        ("summary.json", '{"format_version": 2}', "has format_version 2"),
        ("analysis.json", "[]", "analysis.json: it is not as Perrin wrote it"),
        ("trajectory.h5md", "text", "cannot read copy/trajectory.h5md"),
    ]:
        shutil.copytree(done.directory, "copy")
        Path("copy", name).write_text(content)
        refused("copy", cause=cause)
        shutil.rmtree("copy")


def test_damage_to_a_trajectory_that_was_never_closed_is_named(config, start, refused):
    settings = f"run.steps={ENDLESS}", "output.trajectory.every=2000", "hydrodynamics.model=none"
    process = start("run", config, *overrides(*settings))
    wait_for_frames(process, Path("out"), 3)
    process.kill()
    process.wait()
    trajectory = Path("out/trajectory.h5md")
    sound = trajectory.read_bytes()
    # The headers of the root, of every other object, and of the indices of the frames.
    for mark, spared in ((b"OHDR", 0), (b"OHDR", 1), (b"EAHD", 0)):
        damaged = bytearray(sound)
        for found in list(re.finditer(mark, sound))[spared:]:
            damaged[found.start() + 12] ^= 4
        trajectory.write_bytes(damaged)
        refused("out", cause="cannot read out/trajectory.h5md")


def test_physical_units_are_on_every_axis_and_table(run, tmp_path):
    sections = {
        "fluid": {"viscosity": "1 mPa s", "temperature": "300 K"},
        "box": {"size": "20 nm"},
        "particles": {
            "types": {"a": {"radius": "1 nm"}},
            "chains": {"c": {"beads": "a", "repeat": 4}},
        },
        "forces": {"f": {"kind": "harmonic_bond", "stiffness": "1 kT/nm^2", "length": "2 nm"}},
        "run": {"dt": "1 ps", "steps": 20, "seed": 1},
    }
    directory = run(**sections).directory
    assert "r (nm)" in report(directory).figures["Pair distribution"]
    succeed("analyze", directory, "--frames", 1, "--q-max", 1)
    shown = report(directory)
    for title, labels in {
        "Pair distribution": {"r (nm)", "g(r)"},
        "Structure factor": {"q (nm⁻¹)", "S(q)"},
        "Mean-square displacement": {"lag time t (ps)", "MSD (nm²)"},
        "From short to long times": {"MSD / 6t (nm²/ps)"},
        "Energy": {"time (ps)", "energy (kJ/mol)"},
        "Stress": {"stress (kJ/mol/nm³)"},
        "Chain size": {"chain size (nm)"},
    }.items():
        assert labels <= set(shown.figures[title].split(" | "))
    assert {"Short-time diffusion (nm²/ps)", "end_to_end (nm)"} <= set(shown.texts)
    assert "20 nm at time 20 ps;" in shown.text

    succeed("sweep", write_sweep(tmp_path, {"box.size": ["20 nm", "30 nm"]}, sections))
    figures = report("out").figures
    assert "box.size (nm)" in figures["velocity_z"]
    assert "velocity_z (nm/ps)" in figures["velocity_z"]
    assert "(nm²/ps)" in figures["short_time_diffusion_corrected"]
    assert "(nm" not in report(run().directory).text


def test_a_sheared_stage_shows_its_observables_against_strain(run):
    chains = {HOSTILE[0]: {"beads": "a", "repeat": 3}, "b": {"beads": "a", "repeat": 2}}
    done = run(
        particles={"types": {"a": {"radius": 1}}, "chains": chains},
        forces={"springs": {"kind": "harmonic_bond", "stiffness": 5, "length": 2}},
        stages=[{"name": "rest"}, {"name": "shear", "flow": {"shear_rate": 3}}],
    )
    shown = report(done.directory)
    assert "strain" in shown.figures["Stress"].split(" | ")
    assert "bond_energy" in shown.figures["Energy"]
    assert "pair_energy" not in shown.figures["Energy"]
    assert "end_to_end.b" in shown.figures["Chain size"]
    assert page.with_error(**done.summary["averages"]["stress_xy"]) in shown.texts
    assert f"end_to_end.{HOSTILE[0]}" in shown.texts
    assert "script" not in shown.tags


def test_a_sweep_shows_each_result_against_each_key_and_its_failures(tmp_path):
    sections = {"hydrodynamics": FREE}
    trap = {"kind": "trap", "stiffness": 500}
    vary = {"run.dt": [1e-4, 1e-3, 1e-2], "forces.<b>": [None, trap]}
    assert perrin("sweep", write_sweep(tmp_path, vary, sections, replicas=2)).returncode == 1
    assert main(["out", "--figures", "figures"]) == 0
    report = Report(Path("out/report.html"))
    assert not report.tags & {"script", "b"}
    assert "Against forces.<b>" in report.text
    assert "10 of 12" in report.text
    assert "forces.<b> (2) is {kind: trap, stiffness: 500}." in report.text
    assert report.text.count("the run has blown up") == 2
    drawn = {path.stem for path in Path("figures").iterdir()}
    for name in ("short_time_diffusion", "external_energy"):
        assert {f"{name} by run_dt", f"{name} by forces__b_"} <= drawn
    assert not any(name.startswith("pair_energy") for name in drawn)
