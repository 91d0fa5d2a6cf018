import re

import pytest

from harness import NO_CARD, assert_refused, perrin, rows, succeed


def test_version_and_info_agree():
    version = succeed("--version").stdout
    assert re.fullmatch(r"perrin \d+\.\d+\.\d+\n", version)
    assert rows(succeed("info").stdout)["version"] == version.split()[1]


def test_info_says_why_there_is_no_card():
    info = rows(succeed("info", environment=NO_CARD).stdout)
    assert re.fullmatch(r"none usable: \S.*", info["GPU"])
    assert info["placements"] == "cpu"
    assert int(info["threads"]) >= 1


@pytest.mark.parametrize(
    ("arguments", "word"),
    [([], "bench"), (["run"], "--set"), (["apply"], "--noise"), (["bench"], "--json")],
)
def test_help_is_a_result(arguments, word):
    result = succeed(*arguments, "--help")
    assert word in result.stdout
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], ["command", "perrin --help"]),
        (["walk"], ["walk"]),
        (["run"], ["CONFIG", "perrin run --help"]),
        (["run", "absent.yaml"], ["absent.yaml"]),
        (["run", "small.yaml", "--fast"], ["--fast"]),
        (["run", "small.yaml", "-o", ""], ["--output", "empty"]),
        (["run", "small.yaml", "--set", "run.steps"], ["run.steps"]),
        (["apply", "in.h5"], ["OUT"]),
        (["apply", "in.h5", "out.h5", "--noise", "0"], ["--noise", "whole number"]),
        (["bench", "--particles", "2.5"], ["--particles", "2.5"]),
        (["bench", "--particles", "nan"], ["--particles", "nan"]),
        (["bench", "--particles", "1e12"], ["--particles", "1e12"]),
        (["bench", "--particles", "many"], ["--particles", "many"]),
    ],
)
@pytest.mark.usefixtures("config")
def test_a_wrong_command_line_gets_one_message(arguments, words):
    assert_refused(perrin(*arguments), *words)


def test_options_may_come_before_the_configuration(config):
    result = succeed("run", "--set", "run.steps=3", "--set", "box.size=[12, 14, 16]", config)
    assert rows(result.stdout)["steps"] == "3"


@pytest.mark.parametrize("wanted", ["gpu", "hybrid"])
def test_without_a_card_its_placements_are_refused(config, tmp_path, wanted):
    result = perrin("run", config, "--set", f"compute.placement={wanted}", environment=NO_CARD)
    assert_refused(result, "compute.placement")
    assert not (tmp_path / "out").exists()


def test_without_a_card_auto_says_so_once(config):
    result = succeed("run", config, "--set", "compute.placement=auto", environment=NO_CARD)
    assert sum("GPU" in line for line in result.stderr.splitlines()) == 1
    assert rows(result.stdout)["placement"] == "cpu"
