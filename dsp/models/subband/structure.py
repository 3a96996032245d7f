"""The choice of K and gamma in one band, by the error of each structure on frames that it has not yet learnt from.

Only the largest linear filter runs. Conditioning its weights on a crossband weight being zero gives exactly the
estimate of a Kalman filter that never had that tap, so the smaller structures lose nothing by sharing.
"""

from typing import Annotated

from ...machine.compiler import kernel
from ...machine.structs import Floats, Struct
from ...machine.vectors import LANES, Vector, conj, load, maximum, power, sqrt, store, total
from .kalman import Kalman, Taps, entry_at
from .regressors import CROSS_TAPS

MAX_K = CROSS_TAPS // 2
_PIVOT_FLOOR = 1e-4  # of a variance, below which elimination leaves only rounding
_TINY = 1e-30


class Rule(Struct):
    max_k: int
    max_gamma: int
    pace: float
    k_margin: float
    gamma_margin: float


class Structure(Struct):
    k: int
    gamma: int
    errors: Annotated[Floats, 2, MAX_K + 1]


@kernel
def _eliminate(corner: Kalman, tap: int) -> Vector:
    """Hold the last remaining weight at zero, and give what that takes from the estimate."""
    gains = corner.regressors
    precision = 1 / (load(corner.variances, tap * LANES) + _TINY)
    weight, gain = load(corner.weights, tap * LANES), load(gains, tap * LANES)
    for row in range(tap):
        i, covariance = row * LANES, load(corner.covariances, entry_at(corner, row, tap))
        slope, variance = covariance * precision, load(corner.variances, i)
        store(corner.weights, i, load(corner.weights, i) - slope * weight)
        store(gains, i, load(gains, i) - slope * gain)
        store(corner.variances, i, maximum(variance - power(covariance) * precision, _PIVOT_FLOOR * variance))
        for column in range(row + 1, tap):
            at, shared = entry_at(corner, row, column), load(corner.covariances, entry_at(corner, column, tap))
            store(corner.covariances, at, load(corner.covariances, at) - slope * conj(shared))
    return conj(gain) * precision * weight


@kernel
def linear_estimates(linear: Kalman, gains: Taps, full: Vector, corner: Kalman, estimates: Taps) -> None:
    """The estimate for each K, from the `full` one. `corner` is room to work in."""
    corner.coupled = CROSS_TAPS
    for row in range(CROSS_TAPS):
        i = row * LANES
        store(corner.weights, i, load(linear.weights, i))
        store(corner.regressors, i, load(gains, i))
        store(corner.variances, i, load(linear.variances, i))
        for column in range(row + 1, CROSS_TAPS):
            store(
                corner.covariances,
                entry_at(corner, row, column),
                load(linear.covariances, entry_at(linear, row, column)),
            )
    store(estimates, MAX_K * LANES, full)
    for tap in range(CROSS_TAPS - 1, -1, -1):
        full -= _eliminate(corner, tap)
        store(estimates, tap // 2 * LANES, full)


@kernel
def choose(structure: Structure, rule: Rule, mic: Vector, estimates: Taps, quadratic: Vector, usual: Vector) -> None:
    """Errors count against the root of the `usual` one: loud frames matter most, but a voice must not rule."""
    errors, weight = structure.errors, 1 / sqrt(usual)
    structure.k = structure.gamma = 0
    for gamma in range(2):
        for k in range(rule.max_k + 1):
            error = total(power(mic - load(estimates, k * LANES) - quadratic * gamma) * weight)
            handicap = 1 + rule.k_margin * k + rule.gamma_margin * gamma
            errors[gamma, k] += rule.pace * (error * handicap - errors[gamma, k])
            if gamma <= rule.max_gamma and errors[gamma, k] < errors[structure.gamma, structure.k]:
                structure.k, structure.gamma = k, gamma
