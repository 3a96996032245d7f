"""The cost of streaming through the library, beside AEC3 and Speex: `python -m benchmarks.streaming`.

Systems take turns, and each call counts with its fastest of a few rounds, so that other programs' noise drops out.
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Iterator

import numpy as np

from evolve_aec.app.assets import FAR_END_SPEECH, NEAR_END_SPEECH
from evolve_aec.dsp import EchoCanceller, parameters_type
from training.sounds import read

from .figures import Figure, print_table
from .rooms import through_room
from .systems import SYSTEMS, Process, in_frames, latency_samples

ROUNDS = 3
SECONDS = 20
_FRAME_US = 10_000
_LIMITS = {
    "evolve": ("AEC3", 0.5),
    "evolve-filter": ("Speex", 0.5),
    "subband": ("AEC3", 1),
    "classic-filter": ("AEC3", 1.5),
}


def _call(rate: int) -> tuple[np.ndarray, np.ndarray]:
    """A slightly saturating loudspeaker in a 200 ms room, with a talker in the second half."""
    rng, ref = np.random.default_rng(9), read(FAR_END_SPEECH, rate)[: SECONDS * rate]
    voice = read(NEAR_END_SPEECH, rate)[: len(ref)] * (np.arange(len(ref)) > len(ref) / 2)
    echo = through_room(rng, np.tanh(2 * np.roll(ref, rate // 15)) / 2, rate // 5, 50)
    return 0.5 * (echo + voice) + 5e-4 * rng.standard_normal(len(ref)), ref


def _times_us(process: Process, mic: np.ndarray, ref: np.ndarray, rate: int) -> list[float]:
    times = []
    for heard, played in zip(in_frames(mic, rate), in_frames(ref, rate), strict=True):
        start = time.perf_counter_ns()
        process(heard, played)
        times.append((time.perf_counter_ns() - start) / 1000)
    return times


def _race(systems: list[str], mic: np.ndarray, ref: np.ndarray, rate: int) -> dict[str, np.ndarray]:
    rounds = [[_times_us(SYSTEMS[system](rate), mic, ref, rate) for system in systems] for _ in range(ROUNDS)]
    return dict(zip(systems, np.min(rounds, axis=0), strict=True))


def _against_peers(rate: int) -> Iterator[Figure]:
    times = _race(["AEC3", "Speex", *_LIMITS], *_call(rate), rate)
    for system, (peer, share) in _LIMITS.items():
        ours, theirs, latency_ms = times[system].mean(), times[peer].mean(), 1000 * latency_samples(system, rate) / rate
        name = f"`{system}` at {rate} Hz (latency {latency_ms:.1f} ms), mean"
        yield Figure(name, f"{ours:.0f} us", f"{share} of {peer}'s {theirs:.0f} us", ours <= share * theirs)
    ours, theirs = times["evolve"].max(), times["AEC3"].max()
    yield Figure(f"`evolve` at {rate} Hz, slowest call", f"{ours:.0f} us", f"AEC3's {theirs:.0f} us", ours <= theirs)


def _extremes(rate: int = 16000) -> Iterator[Figure]:
    rng = np.random.default_rng(9)
    ref = 0.1 * rng.standard_normal(60 * rate)
    products = sum(through_room(rng, ref * np.roll(ref, w), 230, 3) for w in range(20))
    growing = parameters_type("evolve")()
    for size in ("n1", "n2", "w"):  # past the checked range, so that each grows whatever its mixer says
        object.__setattr__(growing, f"{size}_grow_threshold", 1)
    canceller = EchoCanceller(rate, parameters=growing)
    mic = np.roll(through_room(rng, ref, 8400, 10) + products, rate // 20)
    cost, stats = np.median(_times_us(canceller.process, mic, ref, rate)[-1000:]), canceller.stats
    name = f"Largest kernels (N1/N2/W forced up to {stats.n1}/{stats.n2}/{stats.w})"
    yield Figure(name, f"{cost / _FRAME_US:.1%} of real time", "5%", cost <= 0.05 * _FRAME_US)
    mic, ref = _call(rate)
    speech = _race(["evolve"], mic, ref, rate)["evolve"].mean()
    for name, gain in (("Silence", 0), ("Denormals", 1e-39)):
        cost = _race(["evolve"], gain * mic, gain * ref, rate)["evolve"].mean()
        yield Figure(name, f"{cost:.0f} us", f"speech's {speech:.0f} us", cost <= speech)


def _small_things(rate: int = 16000) -> Iterator[Figure]:
    canceller, sample = EchoCanceller(rate), np.full(1, 0.1, np.float32)
    cost = min(timeit.repeat(lambda: canceller.process(sample, sample), number=rate)) / rate * 1e6
    yield Figure("A call with one sample", f"{cost:.1f} us", "3 us", cost < 3)
    cost = 1000 * min(timeit.repeat(lambda: EchoCanceller(rate), number=1))
    yield Figure("Building a second canceller", f"{cost:.1f} ms", "10 ms", cost < 10)
    tracemalloc.start()
    EchoCanceller(rate)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    yield Figure("Its memory", f"{megabytes:.1f} MB", "5 MB", megabytes < 5)


def _new_process(program: str, **environment: str) -> str:
    return subprocess.check_output([sys.executable, "-c", program], env=os.environ | environment, text=True)


def _other_builds() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as empty_cache:  # the variable moves the cache on Linux only
        start = time.perf_counter()
        _new_process("from evolve_aec.dsp import EchoCanceller; EchoCanceller(16000)", XDG_CACHE_HOME=empty_cache)
        seconds = time.perf_counter() - start
    yield Figure("First compilation of the default", f"{seconds:.0f} s", "30 s", seconds <= 30)
    race = "from benchmarks.streaming import _call, _race; times = _race(['evolve', 'AEC3'], *_call(16000), 16000)"
    printed = _new_process(
        f"{race}; print(*(t.mean() for t in times.values()))", NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES=""
    )
    ours, theirs = map(float, printed.split())
    yield Figure("`evolve` compiled for AVX2 only", f"{ours:.0f} us", f"AEC3's {theirs:.0f} us", ours < theirs)


def measure() -> Iterator[Figure]:
    for rate in (16000, 48000):
        yield from _against_peers(rate)
    yield from _extremes()
    yield from _small_things()
    yield from _other_builds()


if __name__ == "__main__":
    sys.exit(bool(print_table("Streaming, per 10 ms", measure())))
