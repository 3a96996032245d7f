"""Kalman filters for y = x.h + noise, eight at a time: one to a lane, and a lane to a bin.

Overlapping frames make a bin's regressors strongly correlated, and it is the full covariance that makes convergence
quick all the same. It costs taps squared, so only the first `coupled` taps have it; the rest have variances alone.
"""

from typing import Annotated

from ...machine.compiler import kernel
from ...machine.pointers import clear, copy
from ...machine.structs import Floats, Struct
from ...machine.vectors import LANES, Vector, conj, cvector, inner, load, maximum, minimum, power, splat, store, total

MAX_TAPS = 52
MAX_COUPLED = 26
_ROUNDING = 1e-5  # the terms of a variance nearly cancel, so float32 knows it only to this share of their size
_VARIANCE_CEILING = 4.0  # times a weight's plausible power


class Taps(Struct):
    re: Annotated[Floats, MAX_TAPS * LANES]
    im: Annotated[Floats, MAX_TAPS * LANES]


class Triangle(Struct):
    """Above the diagonal of a Hermitian matrix, row by row."""

    re: Annotated[Floats, MAX_COUPLED * (MAX_COUPLED - 1) // 2 * LANES]
    im: Annotated[Floats, MAX_COUPLED * (MAX_COUPLED - 1) // 2 * LANES]


class Kalman(Struct):
    taps: int
    coupled: int
    regressors: Taps
    weights: Taps
    variances: Annotated[Floats, MAX_TAPS * LANES]
    covariances: Triangle


@kernel
def entry_at(kalman: Kalman, row: int, column: int) -> int:
    return (row * (2 * kalman.coupled - row - 3) // 2 + column - 1) * LANES


@kernel
def predict(kalman: Kalman) -> Vector:
    estimate = cvector(0, 0)
    for i in range(0, kalman.taps * LANES, LANES):
        estimate += load(kalman.regressors, i) * load(kalman.weights, i)
    return estimate


@kernel
def find_gains(kalman: Kalman, gains: Taps, taps: int) -> None:
    """The covariance of each of the first `taps` weights with the prediction."""
    coupled = min(kalman.coupled, kalman.taps) * LANES
    for i in range(0, max(taps * LANES, coupled), LANES):
        store(gains, i, conj(load(kalman.regressors, i)) * load(kalman.variances, i))
    for row in range(min(taps, kalman.coupled)):
        i, start = row * LANES, entry_at(kalman, row, 0)
        x, gain = load(kalman.regressors, i), load(gains, i)
        for j in range(i + LANES, coupled, LANES):
            covariance = load(kalman.covariances, start + j)
            gain += covariance * conj(load(kalman.regressors, j))
            store(gains, j, load(gains, j) + conj(covariance * x))
        store(gains, i, gain)


@kernel
def uncertainty(kalman: Kalman, gains: Taps) -> Vector:
    """Finds all gains, and gives the variance of the prediction."""
    find_gains(kalman, gains, kalman.taps)
    variance = uncoupled = splat(0)
    for i in range(0, kalman.taps * LANES, LANES):
        x = load(kalman.regressors, i)
        variance += inner(load(gains, i), conj(x))
        uncoupled += load(kalman.variances, i) * power(x)
    if total(minimum(variance, 0)) < 0:  # rounding has left the covariance indefinite, and that would grow
        clear(kalman.covariances)
        find_gains(kalman, gains, kalman.taps)
        return uncoupled
    return variance + _ROUNDING * uncoupled


@kernel
def add_outer_product(kalman: Kalman, direction: Taps, scale: Vector) -> None:
    for row in range(kalman.taps):
        i, start = row * LANES, entry_at(kalman, row, 0)
        scaled = load(direction, i) * scale
        store(kalman.variances, i, maximum(load(kalman.variances, i) + inner(scaled, load(direction, i)), 0))
        for j in range(i + LANES, min(kalman.coupled, kalman.taps) * LANES, LANES):
            store(
                kalman.covariances, start + j, load(kalman.covariances, start + j) + scaled * conj(load(direction, j))
            )


@kernel
def correct(kalman: Kalman, gains: Taps, error: Vector, precision: Vector) -> None:
    """Learn from the error of the last prediction, whose variance with the noise is 1 / precision."""
    step = error * precision
    for i in range(0, kalman.taps * LANES, LANES):
        store(kalman.weights, i, load(kalman.weights, i) + load(gains, i) * step)
    add_outer_product(kalman, gains, -1 * precision)


@kernel
def loosen(kalman: Kalman, first: int, profile: Floats, growth: Vector, plausible: Vector, own_growth: float) -> None:
    """Process noise: `growth` spread by the profile, and a share of each weight's own power. It cannot wind up."""
    for tap in range(first, len(profile)):
        variance, own = load(kalman.variances, tap * LANES), power(load(kalman.weights, tap * LANES))
        room = maximum(_VARIANCE_CEILING * (plausible * profile[tap] + own) - variance, 0)
        store(kalman.variances, tap * LANES, variance + minimum(growth * profile[tap] + own_growth * own, room))


@kernel
def forget(kalman: Kalman) -> None:
    clear(kalman.weights)
    clear(kalman.variances)
    clear(kalman.covariances)


@kernel
def resize(kalman: Kalman, taps: int) -> None:
    """Taps that join start at zero, as doubtful as the first."""
    for i in range(kalman.taps * LANES, taps * LANES, LANES):
        store(kalman.weights, i, cvector(0, 0))
        store(kalman.regressors, i, cvector(0, 0))
        store(kalman.variances, i, load(kalman.variances, 0))
    kalman.taps = taps
    clear(kalman.covariances)


@kernel
def move_taps(taps: Taps, source: int, target: int, count: int) -> None:
    copy(taps.re, source * LANES, taps.re, target * LANES, count * LANES)
    copy(taps.im, source * LANES, taps.im, target * LANES, count * LANES)
