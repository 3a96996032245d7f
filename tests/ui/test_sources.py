"""Each source, chosen and driven in the real window."""

import signal

import numpy as np
import pytest
import soundfile
from PySide6.QtWidgets import QFileDialog
from support.card import MICROPHONE, MONO, RATE
from support.live import COMMAND
from support.sound import lag, level_db, read_recording, speech


def test_a_distorting_room_is_cancelled_live_and_nonlinear_earns_its_place(card, open_window, tmp_path):
    card.add_room(quadratic=0.6)
    user = open_window(suppress=False)
    for name in ("Test my speaker", "Record", "Start"):
        user.click(name)
    user.hear(5)
    for _ in range(15):  # on a busy machine a stall moves the echo, and learning starts again
        if user.erle_db(3, after=0) > 24:
            break
    toggled = round(user.session.status.seconds * RATE)
    user.click("Nonlinear")
    user.hear(3)
    user.click("Stop")
    user.wait(lambda: user.session is None)
    mic, _, out = read_recording(next((tmp_path / "takes").iterdir()))
    spans = np.s_[toggled - 3 * RATE : toggled], np.s_[-3 * RATE :]
    with_it, without = (level_db(mic[span]) - level_db(out[span]) for span in spans)
    assert with_it > 20
    assert with_it > without + 6


def test_first_launch_opens_no_microphone_and_a_call_takes_two_clicks(card, open_window):
    events = card.folder / "events"
    with events.open("w") as log:
        card.spawn("pactl", "subscribe", stdout=log)
    user = open_window()
    user.wait(lambda: user.window.scanner.devices)
    user.click("Clean up a call")
    user.qtbot.wait(500)
    assert user.session is None
    assert "client" in events.read_text()
    assert "source-output" not in events.read_text()

    user.click("Start")
    user.wait(lambda: '"EVOLVE Microphone"' in user.window.sidebar.call.guidance.text())
    card.play("air", speech(RATE, 20, near_end=True))
    heard = card.record("evolve_aec_microphone")
    user.wait(lambda: np.abs(heard()).max(initial=0) > 0.1)
    user.drop(__file__)
    assert "Stop the call" in user.notice
    card.unplug(MICROPHONE)
    user.wait(lambda: "disconnected" in user.notice)
    card.plug(MICROPHONE)
    user.wait(
        lambda: "disconnected" not in user.notice and user.window.glance.headline.text() == "The far end is silent"
    )
    user.press("Ctrl+Return")
    user.wait(lambda: user.session is None)
    assert "evolve_aec_microphone" not in card.names("sources")


def test_devices_are_chosen_by_name_and_a_missing_one_is_not_replaced(card, open_window):
    for cable in ("First", "Second"):
        card.plug(f"module-null-sink sink_name={cable} {MONO} norewinds=1 sink_properties=device.description={cable}")
    user = open_window()
    user.click("Create virtual devices")
    user.click("Start")
    assert "Choose the device" in user.notice
    choices = {
        "Microphone": "Microphone",
        "Speaker": "Loudspeaker",
        "Far end from": "Monitor of First",
        "Cleaned to": "First",
    }
    for box, text in choices.items():
        user.pick(box, text)
    user.click("Start")
    user.wait(lambda: "feeds back" in user.notice)
    user.pick("Cleaned to", "Second")
    user.click("Start")
    card.play("First", speech(RATE, 20))
    assert level_db(user.hear(1)[1]) > -40
    user.window.close()

    card.unplug(MICROPHONE)
    user = open_window()
    user.wait(lambda: user.window.sidebar.call.microphone.currentText() == "Not connected: microphone (Pulse)")
    user.click("Start")
    user.wait(lambda: 'No input device is called "microphone (Pulse)"' in user.notice)


def test_the_speaker_test_plays_noise_or_the_users_file(card, open_window, tmp_path, monkeypatch):
    soundfile.write(tmp_path / "tone.flac", 0.3 * np.sin(2 * np.pi * 440 * np.arange(8000) / 8000), 8000)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "tone.flac"), ""))
    user = open_window()
    user.press("Ctrl+2")
    user.pick("Microphone", "Monitor of Loudspeaker")
    for sound, is_tone in (("Noise", False), ("A file…", True)):
        user.pick("Sound", sound)
        user.click("Start")
        spectrum = np.abs(np.fft.rfft(user.hear(1)[0])) ** 2
        assert (spectrum[430:450].sum() > 0.9 * spectrum.sum()) == is_tone
        user.click("Stop")


@pytest.fixture
def pair(tmp_path):
    ref = speech(16000, 20)
    soundfile.write(tmp_path / "a_mic.wav", 0.5 * np.roll(ref, 800), 16000)
    soundfile.write(tmp_path / "a_lpb.flac", speech(22050, 20), 22050)
    return tmp_path / "a_mic.wav", tmp_path / "a_lpb.flac"


def test_dropped_files_play_pause_and_hurry_and_so_does_their_recording(open_window, pair, tmp_path, monkeypatch):
    user = open_window(source="files")
    user.click("Record")
    user.drop(*reversed(pair))
    user.hear(0.5)
    user.click("Pause")
    user.qtbot.wait(300)
    paused_at = user.session.status.seconds
    user.qtbot.wait(300)
    assert user.session.status.seconds == paused_at < 10
    user.pick("Speed", "Flat out")
    user.press("Ctrl+K")
    user.wait(lambda: user.session is None)
    (folder,) = (tmp_path / "takes").iterdir()
    mic, _, out = read_recording(folder)
    np.testing.assert_array_equal(mic, soundfile.read(pair[0])[0])
    assert level_db(mic[80000:]) - level_db(out[80000:]) > 20

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    user.pick("Speed", "8 times as fast")
    user.click("Open a recording…")
    assert user.erle_db(4, after=5) > 20
    user.drop(*sorted(folder.glob("*.wav")))
    assert (user.notice, user.window.sidebar.files.paths) == ("", [folder / "mic.wav", folder / "ref.wav"])
    user.click("Swap")
    user.wait(lambda: user.window.glance.headline.text() == "The echo comes before its reference")


def test_files_can_be_chosen_in_dialogs_and_a_bad_one_is_named(open_window, pair, monkeypatch):
    user = open_window(source="files")
    for button, path in (("Reference", pair[1]), ("Microphone", __file__)):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, path=path: (str(path), ""))
        user.window.sidebar.files.choosers[button == "Reference"].click()
    user.wait(lambda: "test_sources.py" in user.notice)
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (list(map(str, pair)), ""))
    user.menu("Open files")
    mic, ref, _ = user.hear(1)
    assert 0 <= lag(ref, mic) < 8000
    assert not user.notice


def test_listening_switches_between_the_microphone_and_the_cleaned_signal(card, open_demo):
    user = open_demo(room={"quadratic": 0})
    user.hear(6)
    user.session.source.speed = 1
    assert card.pactl("list", "short", "sink-inputs") == ""

    def loudness():
        user.hear(0.1, after=1)
        heard = card.record("speaker.monitor")
        user.wait(lambda: len(heard()) > 1.5 * RATE)
        return level_db(heard())

    user.pick("Listen to", "Microphone")
    before = loudness()
    user.press("Ctrl+I")
    assert -150 < loudness() < before - 12
    user.pick("Listen to", "Nothing")
    user.wait(lambda: card.pactl("list", "short", "sink-inputs") == "")


def test_the_command_opens_the_window_and_a_signal_closes_it(card, qapp, qtbot, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    events = card.folder / "events"
    with events.open("w") as log:
        card.spawn("pactl", "subscribe", stdout=log)
    process = card.spawn(*COMMAND)
    qtbot.waitUntil(lambda: "client" in events.read_text(), timeout=60_000)  # it is looking for devices
    qtbot.wait(500)
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0
    assert (tmp_path / "evolve-aec" / "settings.json").exists()
