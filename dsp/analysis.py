"""Short-time spectra and energies of the chain's signals, computed once a block for every stage that reads them."""

from typing import Annotated

import numpy as np

from .fft import MAX_BINS, Fft, Spectrum, forward, plan_fft
from .machine.compiler import kernel
from .machine.pointers import span
from .machine.structs import Floats, Struct
from .machine.vectors import LANES, conj, load, maximum, power, splat, store, total
from .units import TINY, pace

_AVERAGE_PACE = pace(0.04)
_RUMBLE_BINS = 4


class Analysis(Struct):
    fft: Fft
    window: Annotated[Floats, 2 * MAX_BINS]
    above_rumble: Annotated[Floats, MAX_BINS]
    frame: Annotated[Floats, 2 * MAX_BINS]
    mic: Spectrum
    echo: Spectrum  # the model's estimate, before the guard
    ref: Spectrum  # as it arrived
    aligned_ref: Spectrum
    # Averages over a few blocks.
    cross: Spectrum  # mic times the conjugate of echo
    mic_power: Annotated[Floats, MAX_BINS]
    echo_power: Annotated[Floats, MAX_BINS]
    error_power: Annotated[Floats, MAX_BINS]
    overestimate: float  # the mean over bins of how far the estimate exceeds the microphone, from 0 to 1
    # This frame's power per sample, without the rumble that loudspeakers do not play.
    mic_energy: float
    echo_energy: float
    error_energy: float
    ref_energy: float


def prepare_analysis(analysis: Analysis, block: int) -> None:
    plan_fft(analysis.fft, block)
    analysis.above_rumble[:] = (np.arange(MAX_BINS) / _RUMBLE_BINS).clip(max=1) ** 4
    # Its square overlaps to one, and the scale makes a bin's power that of a white signal's samples.
    analysis.window[: 2 * block] = np.sin(np.pi * (np.arange(2 * block) + 0.5) / (2 * block)) / np.sqrt(block)


@kernel
def transform(analysis: Analysis, samples: Floats, spectrum: Spectrum) -> None:
    """The windowed spectrum of two blocks."""
    for i in range(0, len(samples), LANES):
        store(analysis.frame, i, load(samples, i) * load(analysis.window, i))
    forward(analysis.fft, span(analysis.frame, 0, len(samples)), spectrum)


@kernel
def analyse(analysis: Analysis, mic: Floats, echo: Floats, ref: Floats, aligned_ref: Floats) -> None:
    transform(analysis, mic, analysis.mic)
    transform(analysis, echo, analysis.echo)
    transform(analysis, ref, analysis.ref)
    transform(analysis, aligned_ref, analysis.aligned_ref)
    bins, keep = analysis.fft.bins, 1 - _AVERAGE_PACE
    mic_sum = echo_sum = error_sum = ref_sum = excess = splat(0)
    for k in range(0, bins, LANES):
        mic_bins, echo_bins = load(analysis.mic, k), load(analysis.echo, k)
        mic_now, echo_now, error_now = power(mic_bins), power(echo_bins), power(mic_bins - echo_bins)
        store(analysis.cross, k, load(analysis.cross, k) * keep + mic_bins * conj(echo_bins) * _AVERAGE_PACE)
        store(analysis.mic_power, k, load(analysis.mic_power, k) * keep + mic_now * _AVERAGE_PACE)
        store(analysis.echo_power, k, load(analysis.echo_power, k) * keep + echo_now * _AVERAGE_PACE)
        store(analysis.error_power, k, load(analysis.error_power, k) * keep + error_now * _AVERAGE_PACE)
        mic_power, echo_power = load(analysis.mic_power, k), load(analysis.echo_power, k)
        excess += maximum(echo_power - mic_power, 0) / (echo_power + TINY)
        weight = load(analysis.above_rumble, k)
        mic_sum, echo_sum = mic_sum + mic_now * weight, echo_sum + echo_now * weight
        error_sum, ref_sum = error_sum + error_now * weight, ref_sum + power(load(analysis.aligned_ref, k)) * weight
    analysis.overestimate = total(excess) / bins
    analysis.mic_energy = total(mic_sum) / bins + TINY
    analysis.echo_energy = total(echo_sum) / bins + TINY
    analysis.error_energy = total(error_sum) / bins + TINY
    analysis.ref_energy = total(ref_sum) / bins + TINY
