"""Speech through simple planted rooms, for the tests of files and of the library."""

from functools import cache

import numpy as np
import soundfile
import soxr
from scipy.signal import oaconvolve

from evolve_aec.app.assets import FAR_END_SPEECH, NEAR_END_SPEECH

RATE = 16000


@cache
def _voice(path, rate):
    samples, native = soundfile.read(path)
    return soxr.resample(samples * 0.08 / samples.std(), native, rate)


def far_end(seconds, rate=RATE):
    return _voice(FAR_END_SPEECH, rate)[: round(seconds * rate)].copy()


def near_end(seconds, rate=RATE):
    return 0.5 * _voice(NEAR_END_SPEECH, rate)[: round(seconds * rate)]


def delayed(signal, samples):
    """Of the same length; earlier if `samples` is negative."""
    return np.pad(signal, (max(samples, 0), max(-samples, 0)))[max(-samples, 0) :][: len(signal)]


def drifting(signal, ppm):
    """As a clock that much faster records it; of the same length."""
    return np.resize(soxr.resample(signal, 1e6, 1e6 + ppm), len(signal))


def response(seed=0, rate=RATE, seconds=0.1):
    taps = round(seconds * rate)
    tail = np.random.default_rng(seed).standard_normal(taps) * 10 ** (-2.5 * np.arange(taps) / taps)
    return np.r_[0.4, 0.3 * tail / np.linalg.norm(tail)]


def echo_of(ref, rate=RATE, delay_seconds=0.03, seed=0, seconds=0.1):
    return delayed(oaconvolve(ref, response(seed, rate, seconds))[: len(ref)], round(delay_seconds * rate))


def with_noise(signal, seed=0, level=2e-4):
    return signal + level * np.random.default_rng(seed).standard_normal(len(signal))


def removed_db(mic, out, start=0.0, stop=None, rate=RATE):
    span = slice(round(start * rate), None if stop is None else round(stop * rate))
    return 10 * np.log10(
        np.sum(np.square(mic[span], dtype=float)) / (np.sum(np.square(out[span], dtype=float)) + 1e-30)
    )
