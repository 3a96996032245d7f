"""The first run. A real one takes half a minute, so a tiny function that numba has never seen stands in for it."""

import io
import signal
import subprocess
import sys
import threading

import numba
import pytest
import soundfile
from numba.core.compiler_lock import global_compiler_lock
from support.card import wait_until
from support.sessions import RATE, run_session
from support.sound import speech

from evolve_aec.app import cli
from evolve_aec.app.session.session import Session
from evolve_aec.app.session.settings import Design, Switches
from evolve_aec.app.sources.demo import DemoSource
from evolve_aec.app.sources.room import RoomSettings
from evolve_aec.dsp import MODES, EchoCanceller


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("arguments", [["process", "mic.wav", "ref.wav"], ["replay", "."]], ids=lambda words: words[0])
def test_a_terminal_sees_the_compiler_at_work_and_need_not_wait_for_it(arguments, tmp_path, monkeypatch):
    folder = run_session(1, record_into=tmp_path).deck.recorders[0].folder
    before, terminal, may_end = set(folder.iterdir()), Terminal(), threading.Event()

    def compile_for_long(*_, **__):
        with global_compiler_lock:
            numba.njit(lambda: 0)()
            wait_until(lambda: "Compiling, once only (" in terminal.getvalue())
            signal.raise_signal(signal.SIGTERM)
            assert may_end.wait(60)

    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(EchoCanceller, "__init__", compile_for_long)
    try:
        assert cli.run([*arguments, "-o", "again.wav"]) == 130
    finally:
        may_end.set()
    assert set(folder.iterdir()) == before


def test_the_default_mode_loads_no_other(tmp_path):
    for name in ("mic.wav", "ref.wav"):
        soundfile.write(tmp_path / name, speech(RATE, 0.1), RATE)
    program = "import sys; from evolve_aec.app import cli; assert cli.run(sys.argv[1:]) == 0; print(*sys.modules)"
    command = [sys.executable, "-c", program, "process", "mic.wav", "ref.wav", "-o", "out.wav"]
    loaded = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
    assert [mode for mode in MODES if f"evolve_aec.dsp.models.{mode}" in loaded] == ["evolve"]


def test_the_mode_in_use_goes_on_while_another_compiles(monkeypatch):
    source, build = DemoSource(RoomSettings()), Design.build
    source.speed = 10
    session = Session(source, Design(), Switches())
    try:
        wait_until(lambda: session.status.stats, 180)
        monkeypatch.setattr(Design, "build", global_compiler_lock(build))
        with global_compiler_lock:
            session.redesign(Design("classic"))
            asked_at = session.status.seconds
            wait_until(lambda: session.status.seconds > asked_at + 2)
            assert (session.status.design, session.status.successor) == (Design(), Design("classic"))
        source.speed = float("inf")
        wait_until(lambda: session.status.design == Design("classic"), 180)
    finally:
        session.stop()
        session.wait()
