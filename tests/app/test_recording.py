import csv
import json
import threading

import numpy as np
import pytest
import soundfile
from support.card import wait_until
from support.sessions import RATE, run_session
from support.sound import lag, level_db, read_recording

from evolve_aec.app import cli
from evolve_aec.app.recording import recorder
from evolve_aec.app.recording.deck import Deck
from evolve_aec.app.recording.wav import HEADER_BYTES, GrowingWav
from evolve_aec.app.session.run import Batch
from evolve_aec.app.session.settings import Design, Settings
from evolve_aec.app.sources.demo import DemoSource
from evolve_aec.app.sources.room import RoomSettings


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Sixteen seconds with every kind of change, stopped while the session goes on."""
    script = {
        0.5: lambda session: session.switch(nonlinear=False),
        1.0: lambda session: session.switch(strength=0.8, frozen=True),
        1.5: lambda session: session.switch(frozen=False, nonlinear=True),
        2.0: lambda session: session.redesign(Design(parameters={"mixer_step": 1.0})),
        2.2: lambda session: session.redesign(Design("classic", parameters={"linear_step": 0.4})),
        14.0: lambda session: session.switch(bypass=True),
        15.0: lambda session: session.reset(),
        16.0: lambda session: session.record(None),
    }
    return run_session(17, script, tmp_path_factory.mktemp("recordings")).deck.recorders[0].folder


def replayed(folder, path, *options):
    assert cli.run(["replay", str(folder), "-o", str(path), *options]) == 0
    return soundfile.read(path, dtype="float32")[0]


def test_a_recording_holds_its_five_files_lined_up(recording):
    assert {path.name for path in recording.iterdir()} == {"mic.wav", "ref.wav", "out.wav", "stats.csv", "session.json"}
    mic, ref, out = read_recording(recording)
    assert len(mic) == len(ref) == len(out) == pytest.approx(16 * RATE, abs=RATE / 5)
    assert lag(mic[-RATE:], out[-RATE:]) == 0
    rows = list(csv.DictReader((recording / "stats.csv").read_text().splitlines()))
    assert len(rows) == pytest.approx(16 * 30, abs=5)
    assert float(rows[400]["erle_db"]) > 10
    assert int(rows[400]["n1"]) > 0


def test_every_change_is_noted_with_its_sample(recording):
    document = json.loads((recording / "session.json").read_text())
    assert (document["format_version"], document["settings"]["design"]["mode"]) == (1, "evolve")
    assert document["changes"][0] == {"action": "set", "values": {"nonlinear": False}, "sample": RATE // 2}
    assert [change["action"] for change in document["changes"]].count("handover") == 2


def test_replay_reproduces_the_output_to_the_last_bit(recording, tmp_path):
    np.testing.assert_array_equal(replayed(recording, tmp_path / "again.wav"), read_recording(recording)[2])


def test_replay_with_another_mode_keeps_the_other_changes(recording, tmp_path):
    mic, _, out = read_recording(recording)
    again = replayed(recording, tmp_path / "again.wav", "--mode", "classic", "--linear")
    assert len(again) == len(out)
    assert not np.array_equal(again[:RATE], out[:RATE])
    assert level_db(again[12 * RATE : 14 * RATE]) < level_db(mic[12 * RATE : 14 * RATE]) - 10
    assert level_db(again[-RATE:]) == pytest.approx(level_db(mic[-RATE:]), abs=0.5)  # bypassed


def test_replay_never_writes_over_the_recording(recording, capsys):
    before = (recording / "out.wav").read_bytes()
    assert cli.run(["replay", str(recording), "-o", str(recording / "out.wav"), "--force"]) == 1
    assert "out.wav" in capsys.readouterr().err
    assert (recording / "out.wav").read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 2', "format version 2"),
        ('"changes"', '"chances"', "'changes' is missing"),
        ('"strength": 0.8', '"strength": "high"', "strength cannot be 'high'"),
        ('"linear_step": 0.4', '"linear_step": 40', "linear_step must be"),
        ('"delay_ms": null', '"delay_ms": 5000', "delay_ms cannot be 5000"),
        ('"has_suppressor": true', '"has_suppressor": "yes"', "has_suppressor cannot be 'yes'"),
        ('"mode": "evolve"', '"mode": "magic"', "magic"),
        ('"action": "handover"', '"action": "explode"', "explode"),
        ('"sample": 8000', '"sample": 0.5', "0.5"),
        ('"rate": 16000', '"rate": 44100', "44100"),
        ("{", "", "damaged"),
    ],
)
def test_a_damaged_recording_gets_one_line_and_no_output(recording, tmp_path, capsys, old, new, message):
    for name in ("mic.wav", "ref.wav"):
        (tmp_path / name).symlink_to(recording / name)
    (tmp_path / "session.json").write_text((recording / "session.json").read_text().replace(old, new))
    assert cli.run(["replay", str(tmp_path), "-o", str(tmp_path / "again.wav")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "again.wav").exists()


def offer_second(deck, start=0):
    signal = np.ones(RATE, np.float32)
    batch = Batch(RATE, start, signal, signal, signal, np.zeros((2, 0), np.float32), [], [])
    deck.take(batch, [], Settings(), DemoSource(RoomSettings()))


def test_recordings_begun_in_the_same_second_get_folders_of_their_own(tmp_path):
    deck = Deck(tmp_path)
    for _ in range(3):
        offer_second(deck)
        deck.end_take()
    deck.finish()
    assert [len(read_recording(folder)[0]) for folder in tmp_path.iterdir()] == [RATE] * 3


def test_a_stuck_disk_holds_nothing_up_and_what_was_waiting_is_kept(tmp_path, monkeypatch):
    disk_is_back, stage = threading.Event(), GrowingWav.stage
    monkeypatch.setattr(GrowingWav, "stage", lambda wav, samples: (disk_is_back.wait(60), stage(wav, samples)))
    monkeypatch.setattr(recorder, "MAX_BACKLOG_SECONDS", 9.5)
    deck = Deck(tmp_path)
    for second in range(5):
        offer_second(deck, second * RATE)
    assert "The disk is slow" in deck.problems[0]
    for second in range(5, 20):
        offer_second(deck, second * RATE)
    assert "cannot keep up" in deck.problems[0]
    disk_is_back.set()
    deck.finish()
    assert [len(signal) for signal in read_recording(next(tmp_path.iterdir()))] == [10 * RATE] * 3


def test_a_folder_that_cannot_be_made_is_reported(tmp_path):
    (tmp_path / "file").touch()
    deck = Deck(tmp_path / "file" / "recordings")
    offer_second(deck)
    assert "Not a directory" in wait_until(lambda: deck.problems)[0]


def test_a_file_stays_valid_past_four_gigabytes(tmp_path):
    path, ramp = tmp_path / "long.wav", np.arange(100, dtype=np.float32)
    wav = GrowingWav(path, 48000)
    assert path.stat().st_size == HEADER_BYTES
    wav.commit(2**30 - 150)  # silence, as a hole in the file
    for expected_format in ("WAV", "RF64"):
        wav.stage(ramp)
        wav.commit(len(ramp))
        info = soundfile.info(path)
        assert (info.format, info.frames) == (expected_format, wav.count)
        np.testing.assert_array_equal(soundfile.read(path, start=-100)[0], ramp)
    wav.close()
