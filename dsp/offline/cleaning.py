"""Runs cancellers over whole signals, lined up and already converged at the first sample."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..canceller import EchoCanceller
from ..machine.structs import Floats
from ..stats import Stats
from .cursor import Cursor, Signal
from .drawn import DrawnReference
from .plan import Plan
from .priming import prime

_STRIDE_SECONDS = 1.0  # long, so that little time goes on Python, which holds the GIL
_STRADDLE_SECONDS = 0.05  # a model's frames reach across a seam for this long


@dataclass(frozen=True, eq=False)
class Block:
    """`mic` and `out` are (samples, channels), and lined up."""

    mic: Floats
    out: Floats
    stats: list[Stats]
    drift_ppm: float | None
    """Between the two signals, as the first channel shows it. `stats` has only what the queue has yet to take up."""
    cancellers: list[EchoCanceller]


class _Channel:
    """One canceller, whose reference passes through a queue that takes up clock drift for as long as it lasts."""

    def __init__(self, canceller: EchoCanceller, ref: Signal, plan: Plan | None, index: int) -> None:
        self.canceller = canceller
        self.ref = DrawnReference(canceller, Cursor(ref, prime(canceller, ref, plan, index) if plan else 0))
        self._frozen_samples = round(_STRADDLE_SECONDS * canceller.rate) if canceller.frozen else 0

    def process(self, mic: Floats, ref: Floats) -> Floats:
        if not self._frozen_samples:
            return self.canceller.process(mic, ref)
        count = min(self._frozen_samples, len(mic))
        self._frozen_samples -= count
        opening = self.canceller.process(mic[:count], ref[:count])
        self.canceller.frozen = self._frozen_samples > 0
        return np.concatenate([opening, self.canceller.process(mic[count:], ref[count:])])


def clean(
    mic: Signal, ref: Signal, plan: Plan | None, build: Callable[[], EchoCanceller], block_seconds: float | None = None
) -> Iterator[Block]:
    """Every channel of `mic` with the echo removed, by a canceller from `build` for each.

    Shorter blocks give more readings of the stats, and the same samples.
    """
    mic_cursor = Cursor(mic)
    cancellers = [build() for _ in range(mic_cursor.channels)]
    channels = [_Channel(canceller, ref, plan, index) for index, canceller in enumerate(cancellers)]
    latency, rate = cancellers[0].latency_samples, cancellers[0].rate
    stride, size = round(_STRIDE_SECONDS * rate), round((block_seconds or _STRIDE_SECONDS) * rate)
    waiting = mic_cursor.take_some(latency)
    for channel, opening in zip(channels, np.pad(waiting, ((0, latency - len(waiting)), (0, 0))).T, strict=True):
        channel.process(opening, channel.ref.take(latency))
    while len(waiting := np.concatenate([waiting, fresh := mic_cursor.take_some(stride)])):
        count = min(stride, len(waiting))
        fresh = np.pad(fresh, ((0, count - len(fresh)), (0, 0))) if len(fresh) < count else fresh
        refs = [channel.ref.take(count) for channel in channels]
        for start in range(0, count, size):
            span = slice(start, min(start + size, count))
            outs = [channel.process(fresh[span, i], refs[i][span]) for i, channel in enumerate(channels)]
            stats = [canceller.stats for canceller in cancellers]
            drift_ppm = channels[0].ref.whole_drift_ppm(stats[0])
            yield Block(waiting[span], np.stack(outs, axis=1), stats, drift_ppm, cancellers)
        waiting = waiting[count:]
