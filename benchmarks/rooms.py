"""Random rooms for the timings."""

import numpy as np
from scipy.signal import oaconvolve


def through_room(rng: np.random.Generator, ref: np.ndarray, taps: int, decay_db: float, delay: int = 0) -> np.ndarray:
    """The echo, 6 dB down and as long as `ref`."""
    response = np.r_[np.zeros(delay), rng.standard_normal(taps) * 10 ** np.linspace(0, -decay_db / 20, taps)]
    return oaconvolve(ref, 0.5 * response / np.linalg.norm(response))[: len(ref)]
