"""How far each weight is expected to move. This, against the error, decides how fast the filters learn."""

import numpy as np

from ...machine.compiler import kernel
from ...machine.pointers import span
from ...machine.vectors import LANES, Vector, load, power, splat, total
from ...units import from_db, pace
from .kalman import MAX_COUPLED, MAX_TAPS, Kalman, add_outer_product, loosen
from .levels import coupling, is_opening, sample_power
from .regressors import CROSS_TAPS
from .state import Band, Shared

LOOSENING_PERIOD = 4
"""In frames. Each drift below is the share of a power that is added to the variances that often."""

_OPENING_DRIFT = 0.4  # of the plausible power: enough to allow any echo by the end of the opening
_STEADY_DRIFT = 1e-6  # of the response
_UNEXPLAINED_DRIFT = 3e-4  # of the error that never goes away
_TAIL_DRIFT = 1e-3  # of the last coupled taps
_QUADRATIC_DRIFT = 1e-4
_QUADRATIC_FOLLOWING = 0.1  # of the change that the linear echo shows
_LEAST_LEAK = 1e-4  # a smaller change is not worth a pass over the covariances

_DECAY = from_db(-60) ** pace(0.384)  # of a usual room's power, from one frame to the next
_TAIL_DECAY = from_db(-60) ** pace(0.68)  # in a room whose tail is worth having
_EDGE_TAPS = 4
_CROSSBAND_SHARE = 0.01
_QUADRATIC_SHARE = 0.005  # of the echo's power, for each quadratic weight, at the reference's usual amplitude


def prepare_profiles(shared: Shared) -> None:
    shared.linear_profile[:CROSS_TAPS] = _CROSSBAND_SHARE
    shared.linear_profile[CROSS_TAPS:MAX_COUPLED] = (1 - _DECAY) * _DECAY ** np.arange(MAX_COUPLED - CROSS_TAPS)
    shared.linear_profile[MAX_COUPLED:] = _TAIL_DECAY ** np.arange(1, MAX_TAPS - MAX_COUPLED + 1)
    shared.quadratic_profile[:] = 1


@kernel
def _weight_power(kalman: Kalman, first: int, stop: int) -> Vector:
    summed = splat(0)
    for i in range(first * LANES, stop * LANES, LANES):
        summed += power(load(kalman.weights, i))
    return (summed + total(summed) / LANES) / 2  # a notch in one bin may not stay there


@kernel
def expect_change(band: Band, shared: Shared) -> None:
    levels, leak, linear = shared.levels, shared.change.leak, band.linear
    opening, response = _OPENING_DRIFT * is_opening(levels), _weight_power(linear, CROSS_TAPS, MAX_COUPLED)
    growth = _STEADY_DRIFT * response + _UNEXPLAINED_DRIFT * levels.unexplained + opening * coupling(levels)
    loosen(linear, 0, span(shared.linear_profile, 0, MAX_COUPLED), growth, response + coupling(levels), _STEADY_DRIFT)
    # Taps with no covariances learn slowly and noisily, so they are freed only as far as those before them ring on.
    edge = _weight_power(linear, MAX_COUPLED - _EDGE_TAPS, MAX_COUPLED) / _EDGE_TAPS
    loosen(linear, MAX_COUPLED, span(shared.linear_profile, 0, MAX_TAPS), _TAIL_DRIFT * edge, edge, _STEADY_DRIFT)
    if leak > _LEAST_LEAK:  # a step in volume or a small shift moves all of a bin's weights by one factor
        add_outer_product(linear, linear.weights, splat(leak))
    # Also while the cross-terms are switched off, so that they are ready to learn when switched on.
    plausible = splat(_QUADRATIC_SHARE * coupling(levels) / sample_power(levels))
    profile, growth = span(shared.quadratic_profile, 0, band.quadratic.taps), _QUADRATIC_DRIFT + opening
    loosen(band.quadratic, 0, profile, growth * plausible, plausible, _QUADRATIC_FOLLOWING * leak)
