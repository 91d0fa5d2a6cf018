import json

import pytest

from harness import assert_refused, first_number, overrides, perrin, rows, succeed


def test_bench_writes_a_runs_keys_less_diffusion(run, tmp_path, placement):
    setting = f"compute.placement={placement}"
    printed = succeed("bench", "--particles", "1e2", "--set", setting, "--json", "bench.json")
    result = json.loads((tmp_path / "bench.json").read_text())
    assert set(result) == set(run(setting).summary) - {"diffusion", "averages"} | {"ms_per_product"}
    assert (result["particles"], result["steps"], result["placement"]) == (100, 200, placement)
    assert 0 < result["mobility_error"] <= 1e-3
    for name in ("step", "product"):
        assert result[f"ms_per_{name}"] > 0
        shown = first_number(rows(printed.stdout)[name])
        assert shown == pytest.approx(result[f"ms_per_{name}"], abs=1e-3)


def test_settings_change_the_case_and_windows_stay_whole(tmp_path, placement):
    settings = overrides(
        f"compute.placement={placement}",
        "forces.contact={kind: repulsion, stiffness: 100}",
        "hydrodynamics={window: 16, tolerance: 1e-5}",
        "run.steps=20",
    )
    succeed("bench", "--particles", 100, *settings, "--json", "bench.json")
    result = json.loads((tmp_path / "bench.json").read_text())
    assert result["steps"] == 32
    assert result["mobility_error"] <= 1e-5
    assert result["plans"]["block"]["wall_ms"] > 0


def test_a_mixture_with_charges_has_its_own_times(tmp_path, placement):
    settings = overrides(
        f"compute.placement={placement}",
        "forces.ions={kind: coulomb, bjerrum_length: 1}",
        "forces.contact={kind: repulsion, stiffness: 100}",
    )
    succeed("bench", "--particles", 100, "--mixture", *settings, "--json", "bench.json")
    result = json.loads((tmp_path / "bench.json").read_text())
    assert result["ms_per_coulomb_product"] > 0
    assert 0 < result["electrostatic_error"] <= 1e-3


def test_an_existing_json_file_is_left_alone(tmp_path):
    (tmp_path / "bench.json").write_text("precious")
    assert_refused(perrin("bench", "--json", "bench.json"), "bench.json", "exists")
    assert (tmp_path / "bench.json").read_text() == "precious"


def test_a_refused_setting_leaves_no_json_file(tmp_path):
    result = perrin("bench", "--set", "hydrodynamics.window=0", "--json", "bench.json")
    assert_refused(result, "hydrodynamics.window")
    assert not (tmp_path / "bench.json").exists()
