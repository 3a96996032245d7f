"""Weighs which of two lined-up signals is the echo of the other.

Their order in time cannot settle it, since a reference file may start late. But a room adds reverberation only after
a sound, and a microphone adds noise. Neither sign is sure alone: microphones are gated, and rooms can be dry.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..units import from_db
from .coarse import SPEECH_BINS, spectra

_FRAMES_BEHIND, _FRAMES_AHEAD = 8, 2
_LEAST_SPREAD = 0.003  # so that two near copies, with nothing to tell them apart, give no verdict
_UNEXPLAINABLE = 0.02
_DB_PER_POINT, _MOST_NOISE_POINTS = 3.0, 4.0
_RIDGE = 1e-8  # keeps an empty bin solvable
_DEEPEST_PAUSE = from_db(-80)  # digital silence counts for no more


def _unexplained(target: np.ndarray, source: np.ndarray) -> np.ndarray:
    """By bin, the logarithm of the share that the best filter over the source's recent frames leaves."""
    padded = np.pad(source, ((0, 0), (_FRAMES_BEHIND, _FRAMES_AHEAD)))
    regressors = sliding_window_view(padded, _FRAMES_BEHIND + _FRAMES_AHEAD + 1, axis=1).copy()
    adjoint = regressors.conj().swapaxes(1, 2)
    gram = adjoint @ regressors + _RIDGE * np.eye(regressors.shape[2])
    residual = target - (regressors @ np.linalg.solve(gram, adjoint @ target[..., None]))[..., 0]
    left, whole = (np.sum(np.abs(part) ** 2, axis=1) for part in (residual, target))
    return np.log(left / (whole + _RIDGE) + _UNEXPLAINABLE)


def _past_over_future(target: np.ndarray, source: np.ndarray) -> np.ndarray:
    return _unexplained(target[:, ::-1], source[:, ::-1]) - _unexplained(target, source)


def _pause_db(spectrum: np.ndarray) -> float:
    quiet, loud = np.percentile(np.sum(np.abs(spectrum) ** 2, axis=0), (5, 95))
    return 10 * np.log10(quiet / (loud + _RIDGE) + _DEEPEST_PAUSE)


def evidence_of_order(mic: np.ndarray, ref: np.ndarray) -> float:
    """From coarse signals, in about standard errors: positive if `mic` is the echo, negative if `ref` is."""
    mic_bins, ref_bins = (spectra(signal[None])[0, :, SPEECH_BINS].T.astype(complex) for signal in (mic, ref))
    leads = _past_over_future(mic_bins, ref_bins) - _past_over_future(ref_bins, mic_bins)
    reverberation = leads.mean() / max(leads.std() / np.sqrt(len(leads)), _LEAST_SPREAD)
    noise = (_pause_db(mic_bins) - _pause_db(ref_bins)) / _DB_PER_POINT
    return float(reverberation + np.clip(noise, -_MOST_NOISE_POINTS, _MOST_NOISE_POINTS))
