import math

import numpy as np
import pytest
import soundfile
import soxr
from support.card import wait_until
from support.sessions import RATE
from support.sound import level_db, speech

from evolve_aec.app.session.session import Phase, Session
from evolve_aec.app.session.settings import Design, Switches
from evolve_aec.app.sources.demo import DemoSource
from evolve_aec.app.sources.files import FileSource
from evolve_aec.app.sources.room import RoomSettings


@pytest.mark.parametrize("delay_ms", [12, 52])
def test_drift_between_two_files_does_not_add_up_even_after_a_reset(delay_ms, tmp_path):
    """Left alone, the echo would come before its reference within two minutes."""
    ref = speech(RATE, 150)
    echo = 0.5 * np.pad(soxr.resample(ref, 1e6, 1e6 - 450), (delay_ms * RATE // 1000, 0))
    soundfile.write(tmp_path / "mic.wav", echo, RATE)
    soundfile.write(tmp_path / "ref.wav", ref, RATE)
    source, batches = FileSource(tmp_path / "mic.wav", tmp_path / "ref.wav"), []
    source.speed, source.is_paused = math.inf, True
    session = Session(source, Design(), Switches(suppress=False), observers=[lambda batch, _: batches.append(batch)])
    wait_until(lambda: batches, 180)
    session.reset()
    source.is_paused = False
    assert session.wait(240) and session.failure is None
    assert "handover" in [change.action for batch in batches for change in batch.changes]
    mic, out = np.concatenate([[batch.mic, batch.out] for batch in batches], axis=1)[:, -10 * RATE :]
    assert level_db(mic) - level_db(out) > 25
    assert abs(session.status.stats.drift_ppm) < 50


def test_a_fault_in_the_program_still_closes_the_source_and_finishes_the_recording(tmp_path):
    source, closed = DemoSource(RoomSettings()), []
    source.close = lambda: closed.append(True)
    session = Session(source, Design(), Switches(), tmp_path, observers=[lambda *_: 1 / 0])
    assert session.wait(240)
    assert isinstance(session.failure, ZeroDivisionError)
    assert (closed, session.status.phase) == ([True], Phase.ENDED)
    assert session.deck.recorders[0].wait(0)
