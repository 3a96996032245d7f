"""One frame of one band of eight bins: Y = sum h X + gamma sum c X X (Avargel and Cohen, eq. 10).

The paper fits this offline, for a K and a gamma given beforehand. Here Kalman filters follow it, with the recent error
as their noise, so that a near-end voice slows only the bins that it is in.
"""

from ...machine.compiler import kernel
from ...machine.vectors import LANES, Vector, cvector, load, power, splat, store, total
from ...units import from_db, pace
from .change import corrected, observe
from .kalman import correct, find_gains, predict, uncertainty
from .levels import add_band
from .process_noise import LOOSENING_PERIOD, expect_change
from .regressors import CROSS_TAPS
from .state import Band, Shared
from .structure import MAX_K, choose, linear_estimates

# Learning is most of the cost, and overlapping frames repeat each other. So a band learns from every frame only while
# its own doubt is a large share of the error, and whenever the reference leaps.
_UNSETTLED_SHARE, _IDLE_SHARE = 0.3, 0.04
_SETTLED_PERIOD, _IDLE_PERIOD = 4, 7
_LEAP = from_db(10)

_NOISE_PACE = pace(0.013)
_NOISE_FLOOR = 1e-14
_RESOLVED_SHARE = from_db(-20)  # of the echo: structures gain little credit for errors below this


@kernel
def _learn(band: Band, shared: Shared, linear_error: Vector, quadratic: Vector) -> None:
    """The cross-terms learn whether or not they are in use, so that there is evidence for choosing them."""
    variance, gamma, quadratic_doubt = load(band.noise, 0) + load(band.doubt, 0), band.structure.gamma, splat(0)
    if shared.nonlinear:
        quadratic_doubt = uncertainty(band.quadratic, shared.quadratic_gains)
        correct(band.quadratic, shared.quadratic_gains, linear_error - quadratic, 1 / (variance + quadratic_doubt))
    error = linear_error - quadratic * gamma
    correct(band.linear, shared.linear_gains, error, 1 / (variance + quadratic_doubt * gamma))


@kernel
def cancel_band(band: Band, shared: Shared, index: int, mic: Vector) -> Vector:
    """The echo in this frame, as estimated before learning from it."""
    structure, change, turn = band.structure, shared.change, shared.frame + index
    ref_power = total(power(load(band.linear.regressors, CROSS_TAPS * LANES)))
    is_learning = shared.adapt and (turn % max(band.period, 1) == 0 or ref_power > _LEAP * band.learnt_power)
    if is_learning:
        band.learnt_power = ref_power
        store(band.doubt, 0, uncertainty(band.linear, shared.linear_gains))
    else:
        find_gains(band.linear, shared.linear_gains, CROSS_TAPS)
    linear_estimates(band.linear, shared.linear_gains, predict(band.linear), shared.corner, shared.estimates)
    quadratic = predict(band.quadratic) if shared.nonlinear else cvector(0, 0)
    structure.gamma *= shared.nonlinear
    linear_echo = load(shared.estimates, structure.k * LANES)
    echo = linear_echo + quadratic * structure.gamma
    shared.error_power += total(power(mic - echo))
    shared.linear_error_power += total(power(mic - linear_echo))
    if not shared.adapt:
        return echo

    linear_error, doubt = mic - load(shared.estimates, MAX_K * LANES), load(band.doubt, 0)
    error = linear_error - quadratic * structure.gamma
    noise = (1 - _NOISE_PACE) * load(band.noise, 0) + _NOISE_PACE * power(error) + _NOISE_FLOOR
    store(band.noise, 0, noise)
    share = total(doubt / (doubt + noise)) / LANES
    band.period = 1 if share > _UNSETTLED_SHARE else _SETTLED_PERIOD if share > _IDLE_SHARE else _IDLE_PERIOD
    if is_learning:
        _learn(band, shared, linear_error, quadratic)
    choose(structure, shared.rule, mic, shared.estimates, quadratic, noise + _RESOLVED_SHARE * power(echo))
    best_echo = corrected(change, band.echo_fit, shared.frame, echo)
    ref = load(band.linear.regressors, shared.onset_tap * LANES) * shared.ref_gain
    observe(change.echo, band.echo_fit, shared.frame, error, echo, noise, doubt)
    observe(change.ref, band.ref_fit, shared.frame, error, ref, noise, doubt)
    add_band(shared.levels, ref_power, total(power(mic)), total(power(error)))
    if turn % LOOSENING_PERIOD == 0:
        expect_change(band, shared)
    return best_echo
