import contextlib
import os
import pty
import re
import termios

import pytest

from harness import PATIENCE_S


@pytest.fixture
def on_terminal(config, start):
    """What a run shows on a terminal of some kind and width."""

    def watch(kind, columns):
        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (24, columns))
        process = start("run", config, stderr=terminal, env=os.environ | {"TERM": kind})
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux reports that the other end has closed
            while piece := os.read(screen, 4096):
                shown += piece
        os.close(screen)
        assert process.wait(PATIENCE_S) == 0
        return shown.decode()

    return watch


def test_a_terminal_gets_a_bar_with_the_time_left(on_terminal):
    drawn = on_terminal("xterm", 80).split("\r\x1b[K")[1:]
    assert re.fullmatch(r"\[#*\.+\] step 1/20 \(5%\), [\d.]+ ms/step, \d+ s left", drawn[0])
    assert re.fullmatch(r"\[#+\] step 20/20 \(100%\), .*\r\n", drawn[-1])


def test_the_bar_does_not_wrap_on_a_narrow_terminal(on_terminal):
    drawn = on_terminal("xterm", 30).split("\r\x1b[K")[1:]
    assert max(len(line.rstrip("\r\n")) for line in drawn) == 29


def test_a_terminal_that_cannot_redraw_gets_plain_lines(on_terminal):
    shown = on_terminal("dumb", 80)
    assert "\x1b" not in shown
    assert "perrin: step 20/20" in shown


def test_a_log_gets_a_few_plain_lines_and_no_results(run):
    done = run("hydrodynamics.model=none", "run.steps=5000")
    lines = done.stderr.splitlines()
    assert all(line.startswith("perrin: ") and line.isprintable() for line in lines)
    assert lines[-1].startswith("perrin: step 5000/5000 (100%)")
    assert len(lines) < 12
    assert "diffusion" in done.stdout
    assert "diffusion" not in done.stderr
