import contextlib
import json
import os
import re
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr
from matplotlib.image import imread
from support.echoes import RATE, delayed, drifting, echo_of, far_end, near_end, removed_db, with_noise

from evolve_aec.app import cli
from evolve_aec.dsp import MODES, cancel_echo

COMMAND = [sys.executable, "-m", "evolve_aec.app", "process"]


@pytest.fixture(autouse=True)
def pair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ref = far_end(5)
    mic = with_noise(echo_of(ref))
    soundfile.write("mic.wav", mic, RATE)
    soundfile.write("ref.wav", ref, RATE)
    return mic, ref


def process(*arguments):
    return cli.run(["process", *arguments, "--no-suppress"])


def read(name):
    with open(name, "rb") as file:  # noqa: PTH123
        return soundfile.read(file)[0]


def refused(capfd, tmp_path, *arguments):
    """The one line of a run that fails and leaves every file as it was."""
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert process(*arguments) == 1
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    (line,) = capfd.readouterr().err.splitlines()
    return line


@pytest.mark.parametrize("mode", MODES)
def test_every_mode_cleans_and_draws(mode, pair, capsys):
    assert process("mic.wav", "ref.wav", "-o", "out.wav", "--mode", mode, "--json", "--plot", "plot.png") == 0
    summary = json.loads(capsys.readouterr().out)
    removed = removed_db(pair[0], read("out.wav"))
    assert removed > (10 if mode == "classic" else 30)
    assert summary["level_change_db"] == pytest.approx(-removed, abs=0.2)
    assert (summary["mode"], summary["seconds"], summary["delay_ms"]) == (mode, 5, pytest.approx(30, abs=4))
    assert imread("plot.png").std() > 0.1


@pytest.mark.parametrize(
    ("extension", "container", "subtype", "least_db"),
    [
        ("wav", "WAV", "PCM_U8", 18),
        *(("wav", "WAV", subtype, 30) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        ("wav", "WAV", "ULAW", 25),
        ("WAV", "WAVEX", "PCM_24", 30),
        ("wav", "RF64", "PCM_16", 30),
        ("aif", "AIFF", "PCM_24", 30),
        ("flac", "FLAC", "PCM_24", 30),
        ("ogg", "OGG", "VORBIS", 10),
        ("opus", "OGG", "OPUS", 10),
        ("mp3", "MP3", "MPEG_LAYER_III", 10),
    ],
)
def test_the_output_keeps_the_format(extension, container, subtype, least_db, pair):
    soundfile.write(f"in.{extension}", pair[0], RATE, subtype, format=container)
    assert process(f"in.{extension}", "ref.wav", "-o", f"out.{extension}") == 0
    info = soundfile.info(f"out.{extension}")
    assert (info.format, info.subtype, info.frames, info.samplerate) == (container, subtype, len(pair[0]), RATE)
    assert removed_db(pair[0], read(f"out.{extension}")) > least_db


@pytest.mark.parametrize(("subtype", "nearest"), [("FLOAT", "PCM_24"), ("PCM_U8", "PCM_S8"), ("ALAW", "PCM_16")])
def test_another_container_gets_the_nearest_format(subtype, nearest, pair):
    soundfile.write("in.wav", pair[0], RATE, subtype)
    assert process("in.wav", "ref.wav", "-o", "out.flac") == 0
    assert soundfile.info("out.flac").subtype == nearest


@pytest.mark.parametrize("name", ["микрофон 麦克风 🎤.wav", os.fsdecode(b"caf\xe9 $(x) 100%.wav")])
def test_any_name_will_do(name, tmp_path, pair):
    (tmp_path / "mic.wav").rename(name)
    assert process(name, "ref.wav", "-o", f"clean {name}") == 0
    assert removed_db(pair[0], read(f"clean {name}")) > 30


def test_rates_lengths_and_channels_may_differ(pair, capsys):
    ref = pair[1]
    mic = soxr.resample(
        np.stack([echo_of(ref, seed=seed, delay_seconds=0.05 * seed) for seed in (1, 2)], 1), RATE, 48000
    )
    soundfile.write("in.wav", mic[:-4321], 48000, "PCM_24")
    soundfile.write("stereo.flac", soxr.resample(np.stack([ref, 0.5 * ref], 1), RATE, 44100), 44100)
    assert process("in.wav", "stereo.flac", "-o", "out.wav") == 0
    assert "2 channels were mixed down" in capsys.readouterr().err
    out = read("out.wav")
    assert out.shape == mic[:-4321].shape
    assert min(removed_db(mic[:, channel], out[:, channel]) for channel in (0, 1)) > 20


@pytest.mark.parametrize("options", [["--mic-channels", "2", "--ref-channels", "1"], ["--ref-channels", "1"]])
def test_one_file_may_hold_both(options, pair):
    soundfile.write("both.wav", np.stack(pair[::-1], 1), RATE)
    assert process("both.wav", "-o", "out.wav", *options) == process("mic.wav", "ref.wav", "-o", "plain.wav") == 0
    assert np.array_equal(read("out.wav"), read("plain.wav"))


@pytest.mark.parametrize("samples", [1, 100, 3 * RATE])
def test_a_voice_with_no_echo_comes_through_bit_for_bit(samples, capsys):
    soundfile.write("voice.wav", near_end(4)[RATE : RATE + samples], RATE)
    soundfile.write("silence.wav", np.zeros(50), 8000)
    assert process("voice.wav", "silence.wav", "-o", "out.wav") == 0
    assert np.array_equal(read("out.wav"), read("voice.wav"))
    assert "no echo" in capsys.readouterr().err


def test_a_wav_that_was_written_to_a_pipe_is_not_truncated(tmp_path, pair):
    data = bytearray((tmp_path / "mic.wav").read_bytes())
    data[4:8] = data[40:44] = b"\xff\xff\xff\xff"
    (tmp_path / "mic.wav").write_bytes(data)
    assert process("mic.wav", "ref.wav", "-o", "out.wav") == 0
    assert len(read("out.wav")) == len(pair[0])


def test_swapped_inputs_are_named(pair, capfd, tmp_path):
    soundfile.write("mic.wav", with_noise(echo_of(pair[1], seconds=0.4), level=1e-3), RATE)
    assert "swapped" in refused(capfd, tmp_path, "ref.wav", "mic.wav", "-o", "out.wav")
    assert process("ref.wav", "mic.wav", "-o", "out.wav", "--keep-order") == 0
    assert "swapped" in capfd.readouterr().err


def test_a_late_reference_is_moved_and_not_refused(pair, capsys):
    soundfile.write("late.wav", np.r_[np.zeros(2000), pair[1]], RATE)
    assert process("mic.wav", "late.wav", "-o", "out.wav") == 0
    assert "after its echo" in capsys.readouterr().err
    assert removed_db(pair[0], read("out.wav")) > 30


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "CAF", "FLAC", "OGG"])
@pytest.mark.parametrize("arguments", [("cut", "ref.wav"), ("mic.wav", "cut")])
def test_a_truncated_file_is_refused(container, arguments, pair, capfd, tmp_path):
    soundfile.write("cut", pair[0], RATE, format=container)
    os.truncate("cut", (tmp_path / "cut").stat().st_size * 2 // 3)
    line = refused(capfd, tmp_path, *arguments, "-o", "out.wav")
    assert "cut:" in line and "truncated" in line


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("absent.wav ref.wav -o out.wav", "absent.wav: No such file"),
        ("mic.wav empty.wav -o out.wav", "empty.wav: the file is empty"),
        ("header.wav ref.wav -o out.wav", "header.wav: the file holds no samples"),
        ("text.wav ref.wav -o out.wav", "text.wav: it is not audio"),
        ("mic.wav . -o out.wav", ".: it is a folder"),
        ("fast.wav ref.wav -o out.wav", "fast.wav: its rate of 192000 Hz is outside"),
        ("mic.wav -o out.wav", "mic.wav: the reference needs a file or a channel"),
        ("mic.wav ref.wav -o out.wav --mic-channels 2", "mic.wav: it has no channel 2"),
        ("mic.wav ref.wav -o nowhere/out.wav", "nowhere/out.wav: it cannot be written: its folder does not exist"),
        ("mic.wav ref.wav -o mic.wav/out.wav", "mic.wav/out.wav: it cannot be written"),
        (f"mic.wav ref.wav -o {'n' * 300}.wav", "nn.wav: it cannot be written"),
        ("mic.wav ref.wav -o out.txt", "out.txt: the extension names no audio format"),
        ("odd.wav ref.wav -o out.mp3", "out.mp3: MP3 (MPEG_LAYER_III) cannot hold"),
        ("mic.wav ref.wav -o text.wav", "text.wav: it exists already; --force"),
        ("mic.wav ref.wav -o ref.wav --force", "ref.wav: it is an input"),
        ("mic.wav ref.wav -o link.wav --force", "link.wav: it is an input"),
        ("mic.wav ref.wav -o out.wav --plot nowhere/plot.png", "nowhere/plot.png: it cannot be written"),
        ("mic.wav ref.wav -o out.wav --plot out.wav", "must end in .png"),
        ("mic.wav ref.wav -o out.wav --strength 2", "--strength must be from 0 to 1"),
    ],
)
def test_bad_input_gets_one_line(arguments, words, capfd, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("These are notes, and not a recording.\n" * 9)
    (tmp_path / "link.wav").symlink_to("mic.wav")
    for name, samples, rate in (("header.wav", 0, RATE), ("fast.wav", 99, 192000), ("odd.wav", 99, 12345)):
        soundfile.write(name, np.zeros(samples), rate)
    assert words in refused(capfd, tmp_path, *arguments.split())


def test_a_failure_is_in_the_json_too(capsys):
    assert process("absent.wav", "ref.wav", "-o", "out.wav", "--json") == 1
    assert json.loads(capsys.readouterr().out) == {
        "mic": "absent.wav",
        "error": "absent.wav: No such file or directory",
    }


def test_a_terminal_gets_a_progress_bar(pair):
    termios = pytest.importorskip("termios")
    for name, samples in zip(("mic.wav", "ref.wav"), pair, strict=True):
        soundfile.write(name, np.tile(samples, 40), RATE)
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    with subprocess.Popen([*COMMAND, "mic.wav", "ref.wav", "-o", "out.wav"], stderr=terminal) as child:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert child.returncode == 0 and len(set(re.findall(rb"(\d+) of 200 s of audio", shown))) > 1


def test_the_command_gives_what_the_function_gives():
    mic, ref = with_noise(drifting(echo_of(far_end(9)), 200)).astype(np.float32), far_end(9)
    soundfile.write("mic.wav", mic, RATE, "FLOAT")
    soundfile.write("ref.wav", ref, RATE, "FLOAT")
    assert cli.run(["process", "mic.wav", "ref.wav", "-o", "out.wav"]) == 0
    assert np.array_equal(read("out.wav"), cancel_echo(mic, ref, RATE))


def test_force_overwrites(tmp_path, pair):
    (tmp_path / "out.wav").write_text("old")
    assert process("mic.wav", "ref.wav", "-o", "out.wav", "--force") == 0
    assert len(read("out.wav")) == len(pair[0])


def test_a_folder_goes_on_past_bad_pairs(tmp_path, pair, capsys):
    (folder := tmp_path / "pairs").mkdir()
    for name in ("a_mic.wav", "b c_MIC.flac", "bad_mic.wav", "alone_mic.wav"):
        soundfile.write(folder / name, pair[0], RATE)
    for name in ("a_ref.wav", "b c_lpb.wav", "lost_lpb.wav"):
        soundfile.write(folder / name, pair[1], RATE)
    for name in ("bad_ref.wav", "a_mic.txt", "._a_mic.wav"):
        (folder / name).write_text("not audio")
    assert process("pairs", "-o", "clean", "--json") == 1
    output = capsys.readouterr()
    assert len(output.err.splitlines()) == sum("error" in entry for entry in json.loads(output.out)) == 3
    results = sorted((tmp_path / "clean").iterdir())
    assert [path.name for path in results] == ["a_out.wav", "b c_out.flac"]
    assert all(removed_db(pair[0], read(path)) > 30 for path in results)


def test_memory_does_not_grow_with_the_file():
    def peak(seconds):
        ref = np.resize(far_end(40), seconds * RATE)
        soundfile.write("long_ref.wav", ref, RATE)
        soundfile.write("long_mic.wav", with_noise(0.5 * delayed(ref, 500)), RATE)
        tracemalloc.start()
        assert process("long_mic.wav", "long_ref.wav", "-o", "out.wav", "--force") == 0
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    peak(5)
    assert peak(300) < peak(60) + 1e6


def test_the_decoders_add_nothing_to_the_one_line(pair, tmp_path):
    soundfile.write("cut.mp3", pair[0], RATE)
    os.truncate("cut.mp3", (tmp_path / "cut.mp3").stat().st_size // 2)
    run = subprocess.run([*COMMAND, "cut.mp3", "ref.wav", "-o", "out.wav"], capture_output=True, text=True)
    (line,) = run.stderr.splitlines()
    assert run.returncode == 1 and "cut.mp3: the file is truncated" in line
    assert not (tmp_path / "out.wav").exists()


@pytest.mark.parametrize("name", ["out.wav", "out.flac"])
def test_a_failing_write_leaves_nothing(name, capfd, tmp_path):
    resource = pytest.importorskip("resource")
    assert process("mic.wav", "ref.wav", "-o", "first.wav") == 0
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10000, limits[1]))
    try:
        line = refused(capfd, tmp_path, "mic.wav", "ref.wav", "-o", name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"{name}: it cannot be written: File too large" in line


def test_termination_leaves_nothing(tmp_path, pair):
    for name, samples in zip(("mic.wav", "ref.wav"), pair, strict=True):
        soundfile.write(name, np.tile(samples, 200), RATE)
    arguments = ["mic.wav", "ref.wav", "-o", "out.wav", "--no-suppress"]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as child:
        while not list(tmp_path.glob(".*.part")):
            assert child.poll() is None
            time.sleep(0.01)
        child.terminate()
        assert "stopped" in child.communicate()[1] and child.returncode
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mic.wav", "ref.wav"]
