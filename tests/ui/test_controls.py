"""Each control of the canceller and of the demo room, judged by the audio."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from support.sound import lag, level_db, read_recording

from evolve_aec.app import cli
from evolve_aec.app.sources.room import RATE
from evolve_aec.dsp import MODES

LINEAR_ROOM = {"quadratic": 0, "saturation": 0}
END, HOME = Qt.Key.Key_End, Qt.Key.Key_Home


def test_the_tour_shows_the_sizes_and_the_toggle_within_fifteen_seconds(open_window):
    user = open_window(demo=True)
    user.wait(lambda: user.session)
    user.session.source.speed = 2
    user.wait(lambda: "Nonlinear is now off" in user.window.glance.advice.text())
    user.wait(lambda: user.window.transport.timeline.seconds > 15)
    view = user.window.transport.timeline.view(60)
    numbers, now = view.numbers, view.numbers["time_s"][-1]
    marks = {words: now + age for age, words in view.marks}
    before, without, after = np.interp(
        [marks["linear"], marks["nonlinear"] + 0.2, 15], numbers["time_s"], numbers["erle_db"]
    )
    assert without < min(before, after) - 5
    for size in ("n1", "n2"):
        assert len(np.unique(numbers[size][numbers["time_s"] < 15])) > 1


def test_nonlinear_earns_what_it_claims(open_demo):
    user = open_demo(suppress=False)
    with_it = user.erle_db(4, after=8)
    assert float(user.window.controls.gain.text().split()[1]) > 3
    user.press("Ctrl+L")
    without = user.erle_db(4)
    assert without < with_it - 6
    user.click("Nonlinear")
    assert user.erle_db(4, after=4) > without + 6


def test_the_suppressor_removes_more_and_its_strength_more_again(open_demo, tmp_path):
    """The recording's replay tells what the other strength would have made of the very same audio."""
    user = open_demo(nonlinear=False, suppress=False, room={"quadratic": 1, "noise_db": -90})
    filter_alone = user.erle_db(4, after=4)
    user.press("Ctrl+U")
    assert user.erle_db(4) > filter_alone + 6
    user.click("Stop")
    user.wait(lambda: user.session is None)
    user.slide("Strength", HOME)
    for name in ("Near talker", "Record", "Start"):
        user.click(name)
    user.session.source.speed = 10
    for _ in range(10):
        user.press("Ctrl+Up")
    user.hear(8)
    user.window.close()
    (folder,) = (tmp_path / "takes").iterdir()
    assert cli.run(["replay", str(folder), "-o", str(tmp_path / "gentle.wav"), "--strength", "0"]) == 0
    assert (
        level_db(read_recording(folder)[2][RATE:]) < level_db(soundfile.read(tmp_path / "gentle.wav")[0][RATE:]) - 0.1
    )


def test_bypass_freeze_move_and_reset(open_demo):
    user = open_demo(suppress=False, room=LINEAR_ROOM)
    assert user.erle_db(after=5) > 15
    user.press("Ctrl+B")
    assert user.erle_db() == pytest.approx(0, abs=0.1)
    assert user.window.glance.headline.text() == "Bypassed"
    user.click("Bypass")
    user.press("Ctrl+F")
    assert user.erle_db() > 15
    user.click("Move the microphone")
    assert user.erle_db(after=5) < 3
    user.click("Freeze")
    assert user.erle_db(after=10) > 15
    user.click("Freeze")
    user.press("Ctrl+E")
    user.wait(lambda: "new evolve" in dict(map(reversed, user.window.transport.timeline.view(60).marks)))
    assert user.erle_db() < 1  # it has forgotten the room, and may not learn it again


def test_every_mode_takes_over_and_shows_its_own_plots(open_demo):
    user = open_demo(suppress=False, room=LINEAR_ROOM)
    history = user.window.history
    for mode in (*MODES[1:], MODES[0]):
        user.press("Ctrl+M")
        user.wait(lambda mode=mode: user.session.status.design and user.session.status.design.mode == mode)
        assert user.erle_db(4, after=4) > 6
        assert history.crossbands.isVisible() == history.gamma.isVisible() == (mode == "subband")
        assert history.length.isVisible() == (mode != "subband")
        if mode == "subband":
            assert history.crossbands.strip.drawing.picture[-1].max() <= 2


def test_the_papers_parameters_apply_and_can_be_restored(open_demo):
    user = open_demo(mode="classic", suppress=False, room=LINEAR_ROOM)
    user.window.tabs.setCurrentWidget(user.window.advanced)

    def enter(name, text):
        user.find(name).selectAll()
        QTest.keyClicks(user.find(name), text)
        user.click("Apply")

    for text, complaint in (("0,5", "a number such as"), ("7", "from 0 to 1"), ("nan", "from 0 to 1")):
        enter("linear_step", text)
        assert complaint in user.window.advanced.message.text()
    enter("linear_step", "0")
    user.wait(lambda: user.session.status.design and user.session.status.design.parameters == {"linear_step": 0})
    assert user.erle_db() < 3
    user.click("Restore defaults")
    user.wait(lambda: user.session.status.design.parameters == {})
    assert user.erle_db(4, after=6) > 10


def test_the_demo_rooms_controls_change_the_room(open_demo):
    user = open_demo(suppress=False, nonlinear=False, room=LINEAR_ROOM | {"length_ms": 20})
    clean = user.erle_db(3, after=5)
    for distortion in ("Quadratic", "Saturation"):
        user.slide(distortion, END)
        assert user.erle_db(3) < clean - 10
        user.slide(distortion, HOME)

    user.slide("Delay", END)
    mic, ref, _ = user.hear(4, after=2)
    assert lag(ref, mic) / RATE == pytest.approx(0.91, abs=0.011)
    user.slide("Delay", HOME)
    user.slide("Drift", END)
    early, late = (lag(ref, mic) for mic, ref, _ in (user.hear(2), user.hear(2, after=60)))
    assert (late - early) / RATE == pytest.approx(500e-6 * 62, abs=0.02)


def test_the_demo_rooms_length_noise_and_talker(open_demo):
    user = open_demo(suppress=False, room=LINEAR_ROOM | {"length_ms": 30})
    user.hear(12)
    short = user.session.status.stats.n1
    user.slide("Room length", END)
    user.wait(lambda: user.session.status.stats.n1 > 1.5 * short)
    user.wait(lambda: user.window.history.length.strip.drawing.levels == [(0.4 * RATE, 0)])
    user.slide("Room length", HOME)
    assert level_db(user.hear(3, after=12)[2]) < -45
    user.press("Ctrl+T")
    assert level_db(user.hear(3)[2]) > -35
    user.press("Ctrl+T")
    user.slide("Noise", END)
    assert level_db(user.hear(3)[2]) == pytest.approx(-30, abs=2)
