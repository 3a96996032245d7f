"""Devices, servers, disks and processes that fail under a live session."""

import json
import resource
import signal
import time

import numpy as np
import pytest
import scipy.io.wavfile
import soundfile
from support.card import MICROPHONE, RATE, SPEAKER, wait_until
from support.live import Live
from support.sound import read_recording

from evolve_aec.app import cli

PROMPTLY = 1.0


def recordings(folder):
    return sorted(path.parent for path in folder.glob("*/stats.csv"))


def wait_for_audio(folder, take=0, seconds=0.5):
    wait_until(lambda: len(recordings(folder)) > take)
    wait_until(lambda: (recordings(folder)[take] / "out.wav").stat().st_size > 4 * RATE * seconds)
    return recordings(folder)[take]


def is_finished(recording):
    return json.loads((recording / "session.json").read_text())["ahead"] is not None


def assert_whole(recording):
    assert is_finished(recording)
    assert len({len(signal) for signal in read_recording(recording)}) == 1


def test_every_device_fault_is_told_and_work_resumes(card, tmp_path):
    faults = [
        ("disconnected", lambda: card.unplug(MICROPHONE), lambda: card.plug(MICROPHONE)),
        ("disconnected", lambda: card.unplug(SPEAKER), lambda: card.plug(SPEAKER)),
        ("stopped responding", card.freeze, card.thaw),
        ("Waiting for it to come back", card.server.kill, card.start),
    ]
    live = Live(card, "--call", "--record", tmp_path)
    for take, (words, fail, mend) in enumerate(faults):
        recording = wait_for_audio(tmp_path, take)
        live.says('Running with microphone "microphone (Pulse)", speaker "speaker (Pulse)"')
        failed_at = time.monotonic()
        fail()
        assert live.says(words) - failed_at < PROMPTLY
        wait_until(lambda recording=recording: is_finished(recording))
        assert_whole(recording)
        time.sleep(1)  # long enough to try again, and to fall onto another device
        assert len(recordings(tmp_path)) == take + 1
        mend()
    wait_for_audio(tmp_path, len(faults))
    assert "evolve_aec_microphone" in card.names("sources")
    card.freeze()
    assert live.finish(signal.SIGTERM) == 0
    assert_whole(recordings(tmp_path)[-1])


def test_a_lost_microphone_is_not_replaced_even_under_alsas_name_for_it(card, tmp_path):
    live = Live(card, "--input", "default", "--record", tmp_path)
    wait_for_audio(tmp_path)
    card.unplug(MICROPHONE)
    live.says('The microphone "Microphone" was disconnected')
    time.sleep(1.5)
    assert card.pactl("list", "short", "source-outputs").count("\n") == 0
    assert len(recordings(tmp_path)) == 1


def test_a_killed_process_leaves_readable_files_and_a_mute_microphone_is_reported(card, tmp_path):
    live = Live(card, "--record", tmp_path)
    started = live.says("Recording into")
    live.says("only zeros")
    live.finish(signal.SIGKILL)
    elapsed = time.monotonic() - started
    (recording,) = recordings(tmp_path)
    for name in ("mic", "ref", "out"):
        assert soundfile.info(recording / f"{name}.wav").duration > elapsed - 1
        assert len(scipy.io.wavfile.read(recording / f"{name}.wav")[1]) > RATE
    assert cli.run(["replay", str(recording), "-o", str(tmp_path / "again.wav")]) == 0


def test_a_full_disk_stops_the_recording_and_not_the_audio(card, tmp_path):
    live = Live(card, "--input", "speaker.monitor", "--record", tmp_path, "--seconds", 3)
    live.says("Recording into")
    resource.prlimit(live.process.pid, resource.RLIMIT_FSIZE, (300_001, 300_001))
    live.says("What was written is kept")
    assert live.finish() == 1
    assert "Stopped after 3 s" in live.text
    mic, ref, out = read_recording(recordings(tmp_path)[0])
    assert len(mic) == len(ref) == len(out) > RATE
    assert np.abs(ref).max() > 0.1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_finishes_the_files_and_they_replay_exactly(card, tmp_path, number):
    live = Live(card, "--input", "speaker.monitor", "--record", tmp_path)
    recording = wait_for_audio(tmp_path, seconds=1)
    assert live.finish(number) == 0
    assert_whole(recording)
    assert cli.run(["replay", str(recording), "-o", str(tmp_path / "again.wav")]) == 0
    np.testing.assert_array_equal(soundfile.read(tmp_path / "again.wav")[0], read_recording(recording)[2])
