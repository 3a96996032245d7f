"""The odd-frequency Fourier transform of two blocks of real samples.

    X[k] = sum_n x[n] exp(-2 pi j (k + 1/2) n / (2 B)),   k = 0 .. B-1,   n = 0 .. 2B-1

The half-bin shift turns 2B real samples into exactly B complex bins, with no special case at DC or Nyquist, and
overlap-save works as with the plain transform (the wrapped part changes sign, and is discarded anyway). It is one
B-point complex Stockham FFT between two twists. The chain runs some twenty transforms a block, and rocket-fft takes
about six times as long for each.
"""

from typing import Annotated

import numpy as np

from .machine.compiler import kernel
from .machine.structs import Floats, Struct
from .machine.vectors import LANES, conj, cvector, evens, imag, interleavers, load, odds, real, reverse, store

MAX_BINS = 128


class Spectrum(Struct):
    re: Annotated[Floats, MAX_BINS]
    im: Annotated[Floats, MAX_BINS]


class Fft(Struct):
    bins: int
    twist: Spectrum
    twiddles: Annotated[list[Spectrum], MAX_BINS.bit_length() - 1]
    work: Annotated[list[Spectrum], 2]


def as_complex(spectra: Spectrum | list[Spectrum] | np.ndarray) -> np.ndarray:
    fields = np.asarray(spectra)
    return fields["re"] + 1j * fields["im"]


def _set(spectrum: Spectrum, values: np.ndarray) -> None:
    spectrum.re[: len(values)], spectrum.im[: len(values)] = np.real(values), np.imag(values)


def plan_fft(fft: Fft, bins: int) -> None:
    """Prepare for blocks of `bins` samples: a power of two, from 16 to the size of the struct's spectra."""
    fft.bins = bins
    _set(fft.twist, np.exp(-0.5j * np.pi * np.arange(bins) / bins))
    for stage in range(bins.bit_length() - 1):
        _set(fft.twiddles[stage], np.exp(-2j * np.pi * (np.arange(bins // 2) >> stage << stage) / bins))


_low1, _high1 = interleavers(1)
_low2, _high2 = interleavers(2)
_low4, _high4 = interleavers(4)


@kernel
def _transform(fft: Fft) -> Spectrum:
    """The complex FFT of work[0]. Each stage interleaves its sums and differences in runs twice as long."""
    half = fft.bins // 2
    source, target = fft.work[0], fft.work[1]
    stage, run = 0, 1
    while run <= half:
        twiddles = fft.twiddles[stage]
        for i in range(0, half, LANES):
            a, b = load(source, i), load(source, half + i)
            upper, lower = a + b, (a - b) * load(twiddles, i)
            if run == 1:
                upper, lower = _low1(upper, lower), _high1(upper, lower)
            elif run == 2:
                upper, lower = _low2(upper, lower), _high2(upper, lower)
            elif run == 4:
                upper, lower = _low4(upper, lower), _high4(upper, lower)
            position = i + (i & -run)
            store(target, position, upper)
            store(target, position + (run if run > LANES else LANES), lower)
        source, target = target, source
        stage, run = stage + 1, 2 * run
    return source


@kernel
def forward(fft: Fft, samples: Floats, spectrum: Spectrum) -> None:
    """Transform 2 * bins samples."""
    bins = fft.bins
    for i in range(0, bins, LANES):
        store(fft.work[0], i, conj(cvector(load(samples, i), load(samples, bins + i))) * load(fft.twist, i))
    result = _transform(fft)
    for i in range(0, bins // 2, LANES):  # the even bins come out ascending, the odd ones mirrored
        even, odd = load(result, i), conj(reverse(load(result, bins - LANES - i)))
        store(spectrum, 2 * i, _low1(even, odd))
        store(spectrum, 2 * i + LANES, _high1(even, odd))


@kernel
def inverse(fft: Fft, spectrum: Spectrum, samples: Floats) -> None:
    """Undo `forward` exactly."""
    bins = fft.bins
    for i in range(0, bins // 2, LANES):
        low, high = load(spectrum, 2 * i), load(spectrum, 2 * i + LANES)
        store(fft.work[0], i, conj(evens(low, high)))
        store(fft.work[0], bins - LANES - i, reverse(odds(low, high)))
    result = _transform(fft)
    scale = 1 / bins
    for i in range(0, bins, LANES):
        pair = load(result, i) * load(fft.twist, i) * scale
        store(samples, i, real(pair))
        store(samples, bins + i, imag(pair))
