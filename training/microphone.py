"""What many devices do to their microphone before any canceller sees it: denoising, gating and gain control.

The gains follow the whole signal, so a talker lets more echo through, and the echo path never stands still.
"""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d
from scipy.signal import istft, lfilter, stft

from .corpus import RATE

_FRAME = 512
_HOP_SECONDS = _FRAME / 2 / RATE


def _smoothed(powers: np.ndarray, seconds: float) -> np.ndarray:
    keep = np.exp(-_HOP_SECONDS / seconds)
    return np.asarray(lfilter([1 - keep], [1, -keep], powers), np.float32)


def _expander(rng: Generator, powers: np.ndarray) -> np.ndarray:
    """Turns down whatever is weak: by bin, as a denoiser does, by band, or all at once, as a gate does."""
    width = rng.choice([1, 3, 9, 31, len(powers)])
    level = _smoothed(uniform_filter1d(powers, width, axis=0).clip(0), rng.uniform(0.005, 0.08))
    typical = uniform_filter1d(level.mean(axis=1, keepdims=True), 31, axis=0)
    threshold = typical * 10 ** (rng.uniform(-25, -2) / 10) + 1e-20
    return np.maximum((level / (level + threshold)) ** rng.uniform(0.5, 2), 10 ** (rng.uniform(-45, -10) / 20))


def _gain_control(rng: Generator, powers: np.ndarray) -> np.ndarray:
    level = _smoothed(powers.sum(axis=0), np.exp(rng.uniform(np.log(0.02), np.log(1.5))))
    return (1 + level / (level.mean() * rng.uniform(0.2, 2) + 1e-20)) ** -rng.uniform(0.1, 0.5)


def processed(rng: Generator, parts: np.ndarray) -> np.ndarray:
    """The parts of a microphone's signal, by row, each under the gains that the device chooses for their sum."""
    spectra = stft(parts, nperseg=_FRAME)[2]
    powers = np.abs(spectra.sum(axis=0)) ** 2
    gains = (_expander if rng.random() < 0.75 else _gain_control)(rng, powers)
    return istft(spectra * gains.astype(np.float32), nperseg=_FRAME)[1][:, : parts.shape[1]]
