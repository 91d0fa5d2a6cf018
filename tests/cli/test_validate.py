import json

import pytest

from harness import NO_CARD, assert_refused, overrides, perrin, succeed

CASE = "lattice_settling"  # the quickest


def read_results(directory):
    return json.loads((directory / "validation.json").read_text())


def test_a_case_prints_its_checks_and_writes_them(tmp_path, placement):
    settings = overrides(f"compute.placement={placement}", "run.seed=7")
    printed = succeed("validate", CASE, "-o", "new/place", *settings).stdout
    results = read_results(tmp_path / "new" / "place")
    assert (results["suite"], results["placement"], results["seed"]) == ("quick", placement, 7)
    assert results["format_version"] == 1
    assert results["passed"]
    (case,) = results["cases"]
    assert case["name"] == CASE
    assert len(case["checks"]) == 6
    assert case["checks"][0]["expected"] == pytest.approx(1.02 - 1.7601188842 * 0.02 ** (1 / 3))
    for check in case["checks"]:
        (row,) = (line for line in printed.splitlines() if check["name"] in line)
        measured, expected, error, band, verdict, *source = row.split(check["name"])[1].split()
        shown = [float(number) for number in (measured, expected, error, band)]
        exact = [check[key] for key in ("measured", "expected", "error", "band")]
        assert shown == pytest.approx(exact, abs=1e-5)
        assert (verdict, " ".join(source)) == ("pass", check["source"])
    assert "All 6 checks passed" in printed


def test_without_a_directory_nothing_is_written(tmp_path):
    succeed("validate", CASE)
    assert list(tmp_path.iterdir()) == []


def test_earlier_results_are_left_alone(tmp_path):
    (tmp_path / "validation.json").write_text("precious")
    assert_refused(perrin("validate", "-o", "."), "validation.json", "exists")
    assert (tmp_path / "validation.json").read_text() == "precious"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["box_sise"], ["box_sise", "box_size"]),
        (["--set", "run.dt=1"], ["run.dt", "validate"]),
        (["--set", "hydrodynamics.model=none"], ["hydrodynamics.model", "validate"]),
        (["--set", "compute.placment=cpu"], ["placment", "placement"]),
        (["--set", "compute.placement=gpu"], ["compute.placement", "GPU"]),
        ([CASE, "--set", "compute.memory=1 kB"], [CASE, "compute.memory"]),
    ],
)
def test_bad_input_is_refused_and_creates_nothing(tmp_path, arguments, words):
    assert_refused(perrin("validate", *arguments, "-o", "out", environment=NO_CARD), *words)
    assert list(tmp_path.iterdir()) == []


def test_help_names_the_cases():
    assert CASE in succeed("validate", "--help").stdout
