"""Finds by how much one signal follows another, from whitened cross-spectra kept for every lag of whole blocks.

A lag's score is its cross power over what unrelated signals would give, so it does not depend on level. The best
lag's cross-spectrum, back in the time domain, gives the delay to a few samples. The whitening is a softened
phase transform (Knapp and Carter); the scores by lag are ours.
"""

from typing import Annotated

from ..fft import MAX_BINS, Fft, Spectrum, inverse
from ..machine.compiler import kernel
from ..machine.pointers import clear, span
from ..machine.structs import Floats, Struct
from ..machine.vectors import LANES, conj, largest, load, maximum, power, splat, sqrt, store, total
from ..units import TINY, from_db, pace

FIRST_BIN, BAND_BINS = 6, 48  # 0.4 to 3.4 kHz, where even small loudspeakers play and speech is strong
MAX_LAGS = 160

_FRAMES = 256  # a power of two above MAX_LAGS
_MEMORY_PACE = pace(0.7)
_WHITENING_PACE = pace(0.05)
_DECAY_DISCOUNT = 1.0  # a bin quieter than its recent past is mostly reverberation
_LOUD_PACE = pace(2.0)
_FAINT_SHARE = from_db(-30)  # frames this far below the loud ones are mostly noise
_LASTING_PACE = pace(0.25)
_SOUNDING = from_db(-30)  # of the strongest bin
_LEAST_BREADTH = 10  # sounding bins: a ringing tone has up to eight, and speech hardly ever so few
_MIN_SCORE = 6.0
_MIN_LEAD_OVER_RIVALS = 1.6
_NEIGHBOURS = 6  # lags this close share one echo
_CONFIRMATIONS = 3
_ARRIVAL_SHARE = 0.45  # of the strongest path's amplitude: well above the side lobes of a whitened correlation
_SAME_PATH = 3  # samples
_STILL_THERE = 0.6
_ARRIVAL_LAGS = 4


class Band(Struct):
    re: Annotated[Floats, BAND_BINS]
    im: Annotated[Floats, BAND_BINS]


class Whitened(Struct):
    """The last second of one signal, with every bin brought to a magnitude of at most one."""

    count: int
    loud: float
    average: Annotated[Floats, BAND_BINS]
    lasting: Annotated[Floats, BAND_BINS]  # a slower average, unscaled
    energies: Annotated[Floats, _FRAMES]
    frames: Annotated[list[Band], _FRAMES]


class Finder(Struct):
    lags: int
    best_lag: int
    streak: int
    peak: int  # the strongest path's delay, in samples
    arrival: int  # the first strong path's
    chance: Annotated[Floats, MAX_LAGS]
    scores: Annotated[Floats, MAX_LAGS]
    cross: Annotated[list[Band], MAX_LAGS]
    spectrum: Spectrum
    correlation: Annotated[Floats, 2 * MAX_BINS]


@kernel
def whiten(whitened: Whitened, spectrum: Spectrum) -> None:
    whitened.count += 1
    slot = whitened.count % _FRAMES
    frame, raw, kept = whitened.frames[slot], splat(0), splat(0)
    floor = _FAINT_SHARE * whitened.loud + TINY
    for k in range(0, BAND_BINS, LANES):
        value, average = load(spectrum, FIRST_BIN + k), load(whitened.average, k)
        flat = value / sqrt(power(value) + average * _DECAY_DISCOUNT + floor)
        store(frame, k, flat)
        store(whitened.average, k, average + (power(value) - average) * _WHITENING_PACE)
        store(whitened.lasting, k, load(whitened.lasting, k) * (1 - _LASTING_PACE) + power(value))
        raw, kept = raw + power(value), kept + power(flat)
    whitened.loud += _LOUD_PACE * (total(raw) / BAND_BINS - whitened.loud)
    whitened.energies[slot] = total(kept)


@kernel
def is_tonal(whitened: Whitened) -> bool:
    """Its power lies in so few bins that it would fit any delay."""
    strongest = splat(0)
    for k in range(0, BAND_BINS, LANES):
        strongest = maximum(strongest, load(whitened.lasting, k))
    least, breadth = _SOUNDING * largest(strongest), 0
    for k in range(BAND_BINS):
        breadth += whitened.lasting[k] >= least
    return breadth < _LEAST_BREADTH


@kernel
def correlate(finder: Finder, follower: Whitened, leader: Whitened) -> None:
    now, keep = follower.count % _FRAMES, 1 - _MEMORY_PACE
    frame, energy = follower.frames[now], follower.energies[now] / BAND_BINS
    for lag in range(finder.lags):
        slot = (leader.count - lag) & (_FRAMES - 1)
        earlier, cross = leader.frames[slot], finder.cross[lag]
        for k in range(0, BAND_BINS, LANES):
            store(cross, k, load(cross, k) * keep + load(frame, k) * conj(load(earlier, k)))
        finder.chance[lag] = finder.chance[lag] * keep * keep + energy * leader.energies[slot]


@kernel
def _correlation_at(finder: Finder, fft: Fft, lag: int) -> None:
    clear(finder.spectrum)
    for k in range(0, BAND_BINS, LANES):
        store(finder.spectrum, FIRST_BIN + k, load(finder.cross[lag], k))
    inverse(fft, finder.spectrum, span(finder.correlation, 0, 2 * fft.bins))


@kernel
def _strongest(finder: Finder, fft: Fft, centre: int, reach: int) -> tuple[int, float]:
    """The delay and the strength of the best path within `reach` of a delay."""
    block, best, strongest = fft.bins, centre, 0.0
    lag = min(max((centre + block // 2) // block, 0), finder.lags - 1)
    _correlation_at(finder, fft, lag)
    for delay in range(centre - reach, centre + reach):
        value = abs(finder.correlation[(delay - lag * block) & (2 * block - 1)])
        if value > strongest:
            best, strongest = delay, value
    return best, strongest


@kernel
def _locate(finder: Finder, fft: Fft, known_peak: int) -> None:
    block = fft.bins
    finder.peak, strongest = _strongest(finder, fft, finder.best_lag * block, block)
    if known_peak >= 0:  # a room may have several paths of like strength, and the known one has not moved
        peak, strength = _strongest(finder, fft, known_peak, _SAME_PATH)
        if strength > _STILL_THERE * strongest:
            finder.peak = peak
    finder.arrival = finder.peak
    for lag in range(max(0, finder.best_lag - _ARRIVAL_LAGS), finder.best_lag + 1):
        _correlation_at(finder, fft, lag)
        for offset in range(-block // 2, block // 2):
            if abs(finder.correlation[offset & (2 * block - 1)]) > _ARRIVAL_SHARE * strongest:
                finder.arrival = min(finder.peak, lag * block + offset)
                return


@kernel
def search(finder: Finder, fft: Fft, known_peak: int) -> bool:
    """True when one lag has stood out for several searches; `peak` and `arrival` are then fresh."""
    best, rival = 0, 0.0
    for lag in range(finder.lags):
        cross, energy = finder.cross[lag], splat(0)
        for k in range(0, BAND_BINS, LANES):
            energy += power(load(cross, k))
        finder.scores[lag] = total(energy) / (finder.chance[lag] + 1)
        if finder.scores[lag] > finder.scores[best]:
            best = lag
    for lag in range(finder.lags):
        if abs(lag - best) > _NEIGHBOURS:
            rival = max(rival, finder.scores[lag])
    stands_out = finder.scores[best] > max(_MIN_SCORE, _MIN_LEAD_OVER_RIVALS * rival)
    finder.streak = finder.streak + 1 if stands_out and abs(best - finder.best_lag) <= 1 else 0
    finder.best_lag = best
    if finder.streak < _CONFIRMATIONS:
        return False
    _locate(finder, fft, known_peak)
    return True


@kernel
def forget(finder: Finder) -> None:
    clear(finder.cross)
    clear(finder.chance)
    finder.streak = 0
