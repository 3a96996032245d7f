"""What the network sees of a block. Nothing in it depends on the absolute level of either signal.

The scales and offsets only bring each value near the range from -1 to 2. The weights were trained on exactly these.
"""

import math
from typing import Annotated

from ..align.state import SEARCH_PATIENCE, Aligner
from ..analysis import Analysis
from ..fft import MAX_BINS, Spectrum
from ..machine.compiler import kernel
from ..machine.structs import Floats, Struct
from ..machine.vectors import (
    LANES,
    cvector,
    evens,
    load,
    maximum,
    minimum,
    odds,
    power,
    rough_log2,
    splat,
    store,
    total,
)
from ..monitor import Monitor
from ..units import from_db, pace

SINGLE_BINS = 32  # up to 2 kHz every bin is a band, which resolves the harmonics of most voices
BAND_EDGES = (*range(SINGLE_BINS), *range(SINGLE_BINS, 64, 4), *range(64, MAX_BINS + 1, 8))
BANDS = len(BAND_EDGES) - 1
BAND_FEATURES = 6
FEATURES = BAND_FEATURES * BANDS + LANES

_LEVEL_PACE = pace(3.0)
_QUIETEST_LEVEL = from_db(-85)
_FLOOR = from_db(-75)  # below the level; it hides the difference between faint noise and digital silence
_LOG_SCALE, _LOG_OFFSET = 0.15, 1.5


class Features(Struct):
    playing: float  # the power of the reference before alignment
    mic_level: float
    ref_level: float
    bins: Annotated[Floats, MAX_BINS]
    error_bands: Annotated[Floats, BANDS]
    mic_bands: Annotated[Floats, BANDS]
    other_bands: Annotated[Floats, BANDS]
    values: Annotated[Floats, FEATURES]


@kernel
def pool(bins: Floats, bands: Floats) -> None:
    """The mean over each band. Bins above the rate's last stay zero."""
    for k in range(0, SINGLE_BINS, LANES):
        store(bands, k, load(bins, k))
    for band, start in ((SINGLE_BINS, SINGLE_BINS), (SINGLE_BINS + LANES, 64)):
        first = second = splat(0)
        for k in range(start, 2 * start, 4 * LANES):
            a, b, c, d = load(bins, k), load(bins, k + LANES), load(bins, k + 2 * LANES), load(bins, k + 3 * LANES)
            low, high = evens(a, b) + odds(a, b), evens(c, d) + odds(c, d)
            first, second = second, (evens(low, high) + odds(low, high)) * 0.25
        store(bands, band, second if start == SINGLE_BINS else (evens(first, second) + odds(first, second)) * 0.5)


@kernel
def band_powers(features: Features, spectrum: Spectrum, bands: Floats) -> None:
    for k in range(0, MAX_BINS, LANES):
        store(features.bins, k, power(load(spectrum, k)))
    pool(features.bins, bands)


@kernel
def _put_levels(features: Features, row: int, bands: Floats, level: float) -> None:
    scale = 1 / level
    for b in range(0, BANDS, LANES):
        store(features.values, row * BANDS + b, rough_log2(load(bands, b) * scale + _FLOOR) * _LOG_SCALE + _LOG_OFFSET)


@kernel
def _put_coherence(features: Features, row: int, analysis: Analysis, is_error: bool) -> None:
    """Of the echo estimate with the microphone, or with the error."""
    scale = 1 / features.mic_level
    for k in range(0, MAX_BINS, LANES):
        echo, cross = load(analysis.echo_power, k) * scale, load(analysis.cross, k) * scale
        other = load(analysis.error_power if is_error else analysis.mic_power, k) * scale
        if is_error:
            cross -= cvector(echo, 0)
        store(features.bins, k, minimum(power(cross) / (maximum(echo, _FLOOR) * maximum(other, _FLOOR)), 1))
    pool(features.bins, features.other_bands)
    for b in range(0, BANDS, LANES):
        store(features.values, row * BANDS + b, load(features.other_bands, b) * 3 - 1)


@kernel
def extract(features: Features, analysis: Analysis, error: Spectrum, monitor: Monitor, aligner: Aligner) -> None:
    unaligned = splat(0)
    for k in range(0, MAX_BINS, LANES):
        unaligned += power(load(analysis.ref, k)) * load(analysis.above_rumble, k)
    features.playing = playing = total(unaligned) / analysis.fft.bins
    features.mic_level = max(analysis.mic_energy, features.mic_level * (1 - _LEVEL_PACE), _QUIETEST_LEVEL)
    features.ref_level = max(playing, analysis.ref_energy, features.ref_level * (1 - _LEVEL_PACE), _QUIETEST_LEVEL)
    band_powers(features, error, features.error_bands)
    _put_levels(features, 0, features.error_bands, features.mic_level)
    band_powers(features, analysis.mic, features.mic_bands)
    _put_levels(features, 1, features.mic_bands, features.mic_level)
    band_powers(features, analysis.echo, features.other_bands)
    _put_levels(features, 2, features.other_bands, features.mic_level)
    band_powers(features, analysis.aligned_ref, features.other_bands)
    _put_levels(features, 3, features.other_bands, features.ref_level)
    _put_coherence(features, 4, analysis, False)
    _put_coherence(features, 5, analysis, True)
    for i, value in enumerate(
        (
            math.log2(playing / features.ref_level + _FLOOR) * _LOG_SCALE + _LOG_OFFSET,
            math.log2(monitor.leak + _FLOOR) * _LOG_SCALE + _LOG_OFFSET,
            monitor.benefit_db / 5,
            min(aligner.unconfirmed_blocks / SEARCH_PATIENCE, 1.0),
            2.0 * aligner.is_located,
            2.0 * monitor.is_trusted,
            2.0 * (aligner.late_hold > 0),
            2.0 * monitor.far_end.is_active,
        )
    ):
        features.values[BAND_FEATURES * BANDS + i] = value
