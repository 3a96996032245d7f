"""Runs signals through a canceller as a live program would."""

import numpy as np

from evolve_aec.dsp import EchoCanceller

from .echoes import RATE


def cleaned(mic, ref, rate=RATE, **options):
    """The output lined up with the microphone, and the canceller. The filter alone, unless told otherwise."""
    canceller = EchoCanceller(rate, **{"suppress": False, **options})
    lag = canceller.latency_samples
    return canceller.process(np.pad(mic, (0, lag)), np.pad(ref, (0, lag)))[lag:], canceller


def watched(mic, ref, canceller=None):
    """The stats after every 100 ms."""
    canceller, step = canceller or EchoCanceller(RATE, suppress=False), RATE // 10
    history = []
    for start in range(0, len(mic), step):
        canceller.process(mic[start : start + step], ref[start : start + step])
        history.append(canceller.stats)
    return history


def from_second(seconds, before, after, rate=RATE):
    return np.where(np.arange(len(before)) < seconds * rate, before, after)


def window_powers(signal, rate=RATE):
    """Of every 100 ms, a millisecond apart."""
    by_ms = np.square(signal[: len(signal) // (rate // 1000) * (rate // 1000)], dtype=float).reshape(-1, rate // 1000)
    return np.convolve(by_ms.mean(axis=1), np.full(100, 0.01), "valid")
