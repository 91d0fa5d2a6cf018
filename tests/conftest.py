import itertools
import subprocess

import pytest

pytest.register_assert_rewrite("harness")

from harness import Run, command, overrides, succeed, why_no_card, write_config  # noqa: E402


@pytest.fixture(autouse=True)
def _work_in_a_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def _leave_the_users_cache_alone(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(params=["cpu", "hybrid", "gpu"])
def placement(request):
    if request.param != "cpu" and why_no_card():
        pytest.skip(f"GPU: {why_no_card()}")
    return request.param


@pytest.fixture
def config(tmp_path):
    return write_config(tmp_path / "small.yaml")


@pytest.fixture
def run(tmp_path):
    """Completes a small run, changed by KEY=VALUE settings and by whole sections."""
    numbers = itertools.count()

    def complete(*settings, **sections):
        directory = tmp_path / f"run{next(numbers)}"
        config = write_config(directory.with_suffix(".yaml"), **sections)
        result = succeed("run", config, "-o", directory, *overrides(*settings))
        return Run(directory, result.stdout, result.stderr)

    return complete


@pytest.fixture
def start():
    """Starts the program without waiting for it, and ends it with the test."""
    processes = []

    def launch(*arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command(*arguments), **(pipes | options)))
        return processes[-1]

    yield launch
    for process in processes:
        with process:
            process.kill()
