"""A simulated hour with the clocks 100 ppm apart, in which ERLE and memory must stay flat."""

import sys
import tracemalloc
from collections.abc import Iterator

import numpy as np
import soxr

from evolve_aec.app.assets import FAR_END_SPEECH
from evolve_aec.dsp import EchoCanceller
from training.sounds import read

from .figures import Figure, print_table
from .rooms import through_room

RATE = 16000
PPM = 100


def measure() -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    ref = np.resize(read(FAR_END_SPEECH, RATE), 60 * RATE)
    echo = through_room(rng, np.tile(ref, 2), 2000, 60, delay=RATE // 20)[len(ref) :]
    clock = soxr.ResampleStream(1e6, 1e6 + PPM, 1, "float64")
    waiting = clock.resample_chunk(echo)
    canceller, depths_db, memory = EchoCanceller(RATE, suppress=False), [], []
    tracemalloc.start()
    for _ in range(60):
        waiting = np.r_[waiting, clock.resample_chunk(echo)]
        mic, waiting = waiting[: len(ref)] + 3e-4 * rng.standard_normal(len(ref)), waiting[len(ref) :]
        depths_db.append(10 * np.log10(mic.var() / canceller.process(mic, ref).var()))
        memory.append(tracemalloc.get_traced_memory()[0] / 1e6)
    tracemalloc.stop()
    least, most, growth = min(depths_db[1:]), max(depths_db[1:]), memory[-1] - memory[1]
    yield Figure(
        "ERLE by the minute, after the first", f"{least:.1f} to {most:.1f} dB", "within 3 dB", most - least < 3
    )
    yield Figure("Memory gained", f"{growth:.2f} MB", "1 MB", growth < 1)


if __name__ == "__main__":
    sys.exit(bool(print_table(f"An hour at {PPM} ppm", measure())))
