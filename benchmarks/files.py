"""How long `evolve-aec process` keeps people waiting, start to finish: `python -m benchmarks.files`.

Every time is the fastest of a few runs of a new process, with the kernels already compiled. The peer is a plain
script around WebRTC's AEC3, and needs the `benchmark` extra.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from evolve_aec.app.assets import FAR_END_SPEECH, NEAR_END_SPEECH
from training.sounds import read

from .figures import Figure, print_table
from .rooms import through_room

ROUNDS = 3
LONG_SECONDS = 600
FOLDER_PAIRS = 8
COMMAND = [sys.executable, "-m", "evolve_aec.app"]
AEC3_SCRIPT = """
import sys, numpy, soundfile, pywebrtc_audio
(mic, rate), (ref, _) = (soundfile.read(path, dtype="float32") for path in sys.argv[1:3])
aec, step = pywebrtc_audio.EchoCanceller(rate), rate // 100
out = [numpy.array(aec.process(mic[i : i + step], ref[i : i + step])) for i in range(0, len(mic), step)]
soundfile.write(sys.argv[3], numpy.concatenate(out), rate)
"""


def _write_pair(folder: Path, name: str, seconds: int, rate: int) -> tuple[Path, Path]:
    """The demo's far end through a random room, with its near end talking a third of the time."""
    rng = np.random.default_rng(seconds)
    far, near = (read(path, rate) / 2 for path in (FAR_END_SPEECH, NEAR_END_SPEECH))
    echo = through_room(rng, far, rate // 5, 60, delay=rate // 20)
    mic = np.resize(echo, seconds * rate) + np.resize(np.r_[np.zeros(2 * len(near)), near], seconds * rate)
    paths = folder / f"{name}_mic.wav", folder / f"{name}_ref.wav"
    soundfile.write(paths[0], mic + 3e-4 * rng.standard_normal(len(mic)), rate)
    soundfile.write(paths[1], np.resize(far, seconds * rate), rate)
    return paths


def _seconds(*command: object, rounds: int = ROUNDS) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def _ours(*arguments: object, out: Path, rounds: int = ROUNDS) -> float:
    return _seconds(*COMMAND, "process", *arguments, "-o", out, "--force", rounds=rounds)


def _single_files(folder: Path) -> Iterator[Figure]:
    out = folder / "out.wav"
    for rate in (16000, 48000):
        short, tenth, long = (_write_pair(folder, str(s), s, rate) for s in (10, LONG_SECONDS // 10, LONG_SECONDS))
        seconds = _ours(*short, out=out, rounds=ROUNDS + 1)
        yield Figure(f"10 s file at {rate} Hz", f"{seconds:.2f} s", "1.5 s", seconds <= 1.5)
        seconds, name = _ours(*long, out=out), f"{LONG_SECONDS} s file at {rate} Hz"
        if importlib.util.find_spec("pywebrtc_audio"):
            peer = _seconds(sys.executable, "-c", AEC3_SCRIPT, *long, out)
            yield Figure(name, f"{seconds:.1f} s", f"AEC3 script: {peer:.1f} s", seconds <= peer)
        growth = seconds / _ours(*tenth, out=out)
        yield Figure(f"{name}, against a tenth of it", f"{growth:.1f} times", "10 times", growth <= 10)


def _folder(folder: Path) -> Iterator[Figure]:
    if (os.cpu_count() or 1) < 2:
        return
    (pairs := folder / "pairs").mkdir()
    for index in range(FOLDER_PAIRS):
        _write_pair(pairs, str(index), LONG_SECONDS, 16000)
    one, two = (_ours(pairs, "--jobs", jobs, out=folder / "clean", rounds=2) for jobs in (1, 2))
    name = f"{FOLDER_PAIRS} pairs of {LONG_SECONDS} s, two cores against one"
    yield Figure(name, f"{one / two:.2f} times as fast", "1.8 times", one / two >= 1.8)


def measure() -> Iterator[Figure]:
    seconds = _seconds(*COMMAND, "--help")
    yield Figure("`--help`", f"{seconds:.2f} s", "0.2 s", seconds <= 0.2)
    with tempfile.TemporaryDirectory() as folder:
        yield from _single_files(Path(folder))
        yield from _folder(Path(folder))


if __name__ == "__main__":
    sys.exit(bool(print_table("Files", measure())))
