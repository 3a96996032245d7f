"""The whole-signal function."""

import warnings
from functools import partial

import numpy as np

from ..canceller import EchoCanceller
from ..models.parameters import Parameters
from ..samples import as_floats, like
from .cleaning import clean
from .plan import look_ahead


def cancel_echo(
    mic: np.ndarray,
    ref: np.ndarray,
    rate: int,
    mode: str = "evolve",
    nonlinear: bool = True,
    suppress: bool = True,
    strength: float = 0.5,
    parameters: Parameters | None = None,
) -> np.ndarray:
    """`mic` with the echo of `ref` removed: lined up with it, and of its type and shape.

    `mic` is (n,) or (n, channels). `ref` is one channel at the same rate, of any length, and may start up to 30 s
    early or late. The canceller learns before it starts, so the first second is as clean as the rest.
    """
    build = partial(EchoCanceller, rate, mode, nonlinear, suppress, None, strength, parameters)
    rate, ref_column = build().rate, as_floats(ref, "ref")[:, None]
    if isinstance(mic, np.ndarray) and mic.ndim == 2 and mic.shape[1] > 1:
        if mic.shape[1] > len(mic) > 0:
            raise ValueError(f"mic must be of shape (samples, channels), and {mic.shape} looks like the reverse")
        mic_columns = np.stack([as_floats(channel, "mic") for channel in mic.T], axis=1)
    else:
        mic_columns = as_floats(mic, "mic")[:, None]
    signals = partial(iter, [mic_columns]), partial(iter, [ref_column])
    plan = look_ahead(*signals, rate)
    if plan and plan.seems_swapped:
        warnings.warn("mic and ref seem to be swapped: ref sounds like the echo of mic", stacklevel=2)
    out, done = np.empty_like(mic_columns), 0
    for block in clean(*signals, plan, build):
        out[done : done + len(block.out)] = block.out
        done += len(block.out)
    return like(out, mic)
