"""Play a file on the loudspeaker, and save what the microphone hears without its echo.

python examples/sounddevice_loop.py far_end.wav cleaned.wav [DEVICE]
"""

import sys

import numpy as np
import sounddevice
import soundfile

from evolve_aec.dsp import EchoCanceller


def main(source: str, target: str, device: str | None = None) -> None:
    sound, rate = soundfile.read(source, dtype="float32", always_2d=True)
    far_end = sound.mean(axis=1, keepdims=True, dtype=np.float32)
    aec = EchoCanceller(rate)  # before the stream opens: a first run compiles
    block = rate // 100
    with (
        sounddevice.Stream(rate, block, device, channels=1, dtype="float32", latency=0.1) as stream,
        soundfile.SoundFile(target, "x", rate, channels=1) as file,
    ):
        for start in range(0, len(far_end), block):
            ref = far_end[start : start + block]
            stream.write(ref)
            mic, _ = stream.read(len(ref))
            file.write(aec.process(mic, ref))
    print(f"{aec.stats.diagnosis}; ERLE {aec.stats.total_erle_db or 0:.0f} dB")


if __name__ == "__main__":
    main(*sys.argv[1:])
