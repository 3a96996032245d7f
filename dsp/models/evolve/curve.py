"""The loudspeaker's saturation: a memoryless curve ahead of the linear kernel.

A quadratic kernel cannot model symmetric saturation, the usual fault of small loudspeakers. The curve is

    f(x) = x + a0 x + sum_j aj (x / sqrt(1 + (x / knee_j)^2) - x)

with knees an octave apart around the reference's loud level. The echo is linear in the a's, so they are fitted by
recursive least squares on each term's own echo, taken through the strong early part of the linear kernel.
"""

import math
from typing import Annotated

import numpy as np

from ...fft import MAX_BINS, Fft, Spectrum, forward
from ...machine.compiler import kernel
from ...machine.pointers import clear, span
from ...machine.structs import Doubles, Floats, Struct
from ...machine.vectors import LANES, load, sqrt, store
from ...units import TINY, pace
from ..evolution import Mixer
from .evidence import Evidence, judge, product
from .kalman import EMPHASIS, add_output
from .linear import Linear

KNEES = 4
TERMS = KNEES + 1
_PARTITIONS = 6

_HIGHEST_KNEE = 2.0  # times the loud level, which is the RMS of the loudest recent block
_KNEE_SLACK = 1.7  # the knees move by an octave when the level leaves them by this factor
_MEMORY_PACE = pace(1.5)
_STIFFNESS = 30.0  # the weight of the prior that the loudspeaker is linear
_DAMPING = 1e-5  # neighbouring knees are nearly alike
_GAUGE_PACE = pace(2.0)
_PRICE = 0.004
_SOLVE_EVERY = 4
_LEAST_SHOWN_SLOPE = 0.1


class Term(Struct):
    echo: Spectrum
    regressors: Annotated[list[Spectrum], _PARTITIONS]


class Curve(Struct):
    newest: int
    turn: int
    knee: float  # the highest one
    share: float
    gain: float  # what the curve adds to the gain of a straight line, on average
    mixer: Mixer
    factors: Annotated[Doubles, TERMS]
    gradient: Annotated[Doubles, TERMS]
    covariance: Annotated[Doubles, TERMS, TERMS]
    system: Annotated[Doubles, TERMS, TERMS + 1]
    bent: Annotated[Floats, 2 * MAX_BINS + LANES]
    samples: Annotated[Floats, 2 * MAX_BINS]
    echo: Spectrum  # of the whole curve, less that of the best straight line
    own_error: Spectrum  # that the whole curve would leave
    terms: Annotated[list[Term], TERMS]


@kernel
def place_knees(curve: Curve, loud_level: float) -> None:
    wanted = _HIGHEST_KNEE * math.sqrt(loud_level)
    if not curve.knee / 2**KNEES < wanted < curve.knee * 2**KNEES:  # no knee could be kept
        curve.knee = wanted + TINY
        clear(curve.factors)
        clear(curve.covariance)
    elif wanted > curve.knee * _KNEE_SLACK:
        curve.knee *= 2
        curve.factors[KNEES - 1] += curve.factors[KNEES]
        for j in range(KNEES, 0, -1):
            curve.factors[j] = curve.factors[j - 1] if j > 1 else 0
    elif wanted < curve.knee / _KNEE_SLACK**2:
        curve.knee /= 2
        for j in range(1, TERMS):
            curve.factors[j] = curve.factors[j + 1] if j < KNEES else 0
    else:
        return
    clear(curve.gradient)


@kernel
def bend(curve: Curve, fft: Fft, ref: Floats, terms: int, spectrum: Spectrum) -> None:
    """The spectrum of the emphasised curve's output. `ref` is two blocks with a vector of samples before them."""
    curve.newest = (curve.newest + 1) % _PARTITIONS
    frame = 2 * fft.bins
    for j in range(terms):
        sharpness = (2 ** (j - 1) / curve.knee) ** 2 if j else 0.0
        for i in range(0, frame + LANES, LANES):
            x = load(ref, i)
            store(curve.bent, i, x / sqrt(x * x * sharpness + 1) - x if j else x)
        for i in range(0, frame, LANES):
            store(curve.samples, i, load(curve.bent, LANES + i) - load(curve.bent, LANES + i - 1) * EMPHASIS)
        term = curve.terms[j].regressors[curve.newest]
        forward(fft, span(curve.samples, 0, frame), term)
        factor = curve.share * curve.factors[j]
        for k in range(0, fft.bins, LANES):
            store(spectrum, k, (load(spectrum, k) if j else load(term, k)) + load(term, k) * factor)


@kernel
def _solve(curve: Curve) -> None:
    """Gauss-Jordan elimination; the prior keeps the system positive definite."""
    system = curve.system
    for i in range(TERMS):
        for j in range(TERMS):
            system[i, j] = curve.covariance[max(i, j), min(i, j)]
        system[i, i] += _STIFFNESS + _DAMPING * curve.covariance[0, 0]
        system[i, TERMS] = curve.gradient[i] - _STIFFNESS * _SOLVE_EVERY * _MEMORY_PACE * curve.factors[i]
    for i in range(TERMS):
        for row in range(TERMS):
            ratio = system[row, i] / system[i, i] if row != i else 0.0
            for j in range(i, TERMS + 1):
                system[row, j] -= ratio * system[i, j]
    for i in range(TERMS):
        curve.factors[i] += system[i, TERMS] / system[i, i]
    clear(curve.gradient)


@kernel
def _hand_over_gain(curve: Curve) -> float:
    """Curve and kernel share one gain. Slowly moving it to the kernel keeps the curve neutral when switched off."""
    curve.gain = 0
    for j in range(TERMS):
        curve.gain += curve.factors[j] * curve.covariance[j, 0] / (curve.covariance[0, 0] + TINY)
    moved = _GAUGE_PACE * min(max(curve.gain, -1.0), 1.0)
    for j in range(TERMS):
        curve.factors[j] = (curve.factors[j] - (moved if j == 0 else 0.0)) / (1 + moved)
    return 1 + curve.share * moved


@kernel
def adapt_curve(curve: Curve, linear: Linear, evidence: Evidence, error: Spectrum) -> float:
    """Gives the factor by which the linear kernel's weights have to be scaled."""
    bins, keep, line = evidence.bins, 1 - _MEMORY_PACE, curve.terms[0].echo
    clear(curve.echo)
    for j in range(TERMS):
        term = curve.terms[j]
        clear(term.echo)
        for p in range(min(_PARTITIONS, linear.count)):
            x = term.regressors[(curve.newest - p) % _PARTITIONS]
            add_output(linear.steady.partitions[p].weights, x, term.echo, bins)
        for k in range(0, bins, LANES):
            store(curve.echo, k, load(curve.echo, k) + load(term.echo, k) * curve.factors[j])
    for k in range(0, bins, LANES):
        store(curve.own_error, k, load(error, k) - load(curve.echo, k) * ((1 - curve.share) / 2))
        store(curve.echo, k, load(curve.echo, k) - load(line, k) * curve.gain)
    for i in range(TERMS):
        echo = curve.terms[i].echo
        curve.gradient[i] += product(evidence, curve.own_error, echo)
        for j in range(i + 1):
            curve.covariance[i, j] = keep * curve.covariance[i, j] + product(evidence, echo, curve.terms[j].echo) / 2
    bend_power = product(evidence, curve.echo, curve.echo) / 2
    judge(curve.mixer, product(evidence, error, curve.echo), bend_power, _PRICE * evidence.error_energy)
    curve.turn += 1
    if curve.turn % _SOLVE_EVERY == 0:
        _solve(curve)
    return _hand_over_gain(curve)


def curve_points(curve: Curve) -> tuple[np.ndarray, np.ndarray]:
    """The curve in use over the range of the reference, with a slope of one at the origin."""
    x = np.linspace(-1, 1, 201) * min(1.0, 2 * curve.knee)
    factors, knees = curve.share * curve.factors, curve.knee / 2.0 ** np.arange(KNEES)[:, None]
    return x, x + factors[1:] @ (x / np.sqrt(1 + (x / knees) ** 2) - x) / max(1 + factors[0], _LEAST_SHOWN_SLOPE)
