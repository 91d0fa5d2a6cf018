import json

import pytest

from harness import ROOT, assert_refused, first_number, overrides, perrin, rows, succeed


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_dry_run_plans_and_writes_nothing(tmp_path, config, cache, placement):
    setting = f"compute.placement={placement}"
    table = rows(succeed("run", config, "--dry-run", "--set", setting).stdout)
    assert table["placement"].startswith(placement)
    assert 0 < first_number(table["mobility error"]) <= 1e-3
    assert "21 frames" in table["disk"]
    assert "ms a step" in table["expected time"]
    assert list(tmp_path.iterdir()) == [config]


def test_a_dry_run_advises_on_dt_and_window(config):
    def advice(dt):
        contact = "forces.contact={kind: repulsion, stiffness: 100}"
        settings = overrides(contact, f"run.dt={dt}", "hydrodynamics.window=16")
        return rows(succeed("run", config, "--dry-run", *settings).stdout)

    for key in ("dt", "window"):
        assert "is sound" in advice(1e-4)[key]
        assert "is too long" in advice(0.1)[key]


def test_calibration_is_cached_and_a_damaged_cache_is_replaced(run, cache):
    run()
    (file,) = (cache / "perrin").iterdir()
    measured = file.read_text()
    run()
    assert file.read_text() == measured
    file.write_text(measured[: len(measured) // 2])
    run()
    assert json.loads(file.read_text()).keys() == json.loads(measured).keys()


def test_a_scan_times_every_stage_of_accurate_plans(tmp_path, placement):
    settings = overrides(f"compute.placement={placement}", "hydrodynamics.window=4", "run.steps=4")
    succeed("bench", "--particles", 100, "--scan", *settings, "--json", "scan.json")
    scan = json.loads((tmp_path / "scan.json").read_text())["scan"]
    for points in (scan["product"], scan["block"]):
        assert {point["order"] for point in points} == {4, 6, 8}
        assert {point["interpolation"] for point in points} == {"stored", "on_the_fly"}
        assert len({point["cutoff"] for point in points}) > 6
        for point in points:
            assert 0 < point["mobility_error"] <= 1e-3
            for stage in ("search", "near_product", "binning", "fft", "multiplier", "gather"):
                assert point["stages_ms"][stage] > 0


def test_pins_that_miss_are_refused_with_their_error(tmp_path, config):
    pins = "compute.ewald={cutoff: 3, mesh: [8, 8, 8], order: 4}"
    result = perrin("run", config, "-o", "out", "--set", pins)
    assert_refused(result, "compute.ewald", "an error of", "the tolerance is 0.001")
    assert not (tmp_path / "out").exists()


def test_a_cap_that_nothing_fits_is_refused_with_what_would(tmp_path, config):
    settings = overrides(
        "particles.types.colloid.count=20000", "box={volume_fraction: 0.2}", "compute.memory=2 MiB"
    )
    assert_refused(perrin("run", config, "-o", "out", *settings), "compute.memory", "would fit")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("placement", ["hybrid"], indirect=True)
def test_the_hybrid_example_prints_its_split_converging(placement):
    printed = succeed("run", ROOT / "configs" / "hybrid.yaml", "-o", "out").stderr
    for phase in ("product", "block"):
        assert f"{phase}: tried" in printed
        assert f"{phase}: settled on" in printed
