"""Tells a changed echo path from a near-end voice, since both make the error large.

After a change the error holds a filtered copy of the reference, and of the estimate if there is one. Each bin fits
each of the two probes with one complex gain, and the fit is judged on a frame that shares no samples with those it
was made on. A voice gives it nothing to predict.
"""

import math
from typing import Annotated

from ...machine.compiler import kernel
from ...machine.structs import Floats, Struct
from ...machine.vectors import LANES, Vector, conj, inner, load, power, real, store, total
from ...units import from_db, pace
from .levels import Levels, is_startled, is_tonal
from .transform import FRAME_BLOCKS

_FIT_MEMORY = 1 - pace(0.028)
_FIT_REGULARISATION = 0.3  # in frames of clear echo
_EVIDENCE_PACE = pace(0.1)
_CHANCE_CORRELATION = 0.12  # speech at both ends seldom passes this with the estimate
_FAINT_CORRELATION, _FULL_CORRELATION = 0.04, 0.13  # between which the fitted gain is faded into the estimate
_REF_WEIGHT = 0.6  # the reference is the better witness of a new room, since a voice seldom fits it by chance
_NEW_ROOM_CORRELATION = 0.23
_PLAIN_CORRELATION = 0.5  # a step in volume passes this, and a loud voice does not
_NEW_ROOM_SHARE = from_db(-20)
_DOUBT_PACE = pace(0.5)
_PREDICTABLE_SHARE = 0.3  # of the error that comes from doubt
_LEAST_EVIDENCE = 1e-9  # with less, every verdict is zero


class _Complex(Struct):
    re: Annotated[Floats, FRAME_BLOCKS * LANES]
    im: Annotated[Floats, FRAME_BLOCKS * LANES]


class Fit(Struct):
    """Of one probe in one band."""

    correlation: _Complex
    support: Annotated[Floats, LANES]
    gains: _Complex  # the last few frames', in a ring


class Probe(Struct):
    """Fading sums over all bands."""

    agreement: Annotated[Floats, LANES]
    predicted_power: Annotated[Floats, LANES]
    error_power: Annotated[Floats, LANES]
    probe_power: Annotated[Floats, LANES]
    doubt: Annotated[Floats, LANES]


class Change(Struct):
    leak: float  # the power of the estimate's copy in the error, as a share of the estimate's
    is_new_room: bool
    trust: float  # in the fitted gains, from 0 to 1
    earlier_doubt: float
    echo: Probe
    ref: Probe


@kernel
def _add(moment: Floats, value: Vector) -> None:
    store(moment, 0, load(moment, 0) + value)


@kernel
def observe(sums: Probe, fit: Fit, frame: int, error: Vector, probe: Vector, noise: Vector, doubt: Vector) -> None:
    slot, probe_power = frame % FRAME_BLOCKS * LANES, power(probe)
    weight = 1 / (noise + probe_power)
    predicted = load(fit.gains, slot) * probe
    correlation = _FIT_MEMORY * load(fit.correlation, 0) + error * conj(probe) * weight
    support = _FIT_MEMORY * load(fit.support, 0) + probe_power * weight
    store(fit.correlation, 0, correlation)
    store(fit.support, 0, support)
    store(fit.gains, slot, correlation * (1 / (support + _FIT_REGULARISATION)))
    weight *= probe_power * weight  # bins with no echo to speak of have no say
    _add(sums.agreement, inner(error, predicted) * weight)
    _add(sums.predicted_power, power(predicted) * weight)
    _add(sums.error_power, power(error) * weight)
    _add(sums.probe_power, probe_power * weight)
    _add(sums.doubt, doubt * weight)


@kernel
def corrected(change: Change, fit: Fit, frame: int, echo: Vector) -> Vector:
    """Real devices compress faster than a filter can follow. The latest gain can, and leaves the filter alone.

    Its phase is left out: that would hide clock drift from the chain's timing loop.
    """
    return echo * (1 + real(load(fit.gains, (frame - 1) % FRAME_BLOCKS * LANES)) * change.trust)


@kernel
def _take(moment: Floats) -> float:
    value = load(moment, 0)
    store(moment, 0, value * (1 - _EVIDENCE_PACE))
    return total(value)


@kernel
def _verdict(sums: Probe) -> tuple[float, float, float]:
    """How well the fit predicts the error, and the error and the filter's doubt as shares of the probe's power."""
    error_power, probe_power = _take(sums.error_power), _take(sums.probe_power) + _LEAST_EVIDENCE
    correlation = _take(sums.agreement) / (math.sqrt(_take(sums.predicted_power) * error_power) + _LEAST_EVIDENCE)
    return correlation, error_power / probe_power, _take(sums.doubt) / probe_power


@kernel
def judge_change(change: Change, levels: Levels) -> None:
    """Once a frame, after every band."""
    with_echo, echo_share, _ = _verdict(change.echo)
    with_ref, ref_share, doubt = _verdict(change.ref)
    change.leak = min(max(with_echo - _CHANCE_CORRELATION, 0.0) ** 2 * echo_share, 1.0)
    change.trust = min(max((with_echo - _FAINT_CORRELATION) / (_FULL_CORRELATION - _FAINT_CORRELATION), 0.0), 1.0)
    correlation = with_echo + _REF_WEIGHT * (with_ref - with_echo)
    # Error that the filter already expected is no news. Loosening it for that would feed on itself in double talk.
    change.earlier_doubt += _DOUBT_PACE * (doubt - change.earlier_doubt)
    surprise = correlation**2 * ref_share - _PREDICTABLE_SHARE * change.earlier_doubt
    change.is_new_room = correlation > _NEW_ROOM_CORRELATION and surprise > _NEW_ROOM_SHARE
    if is_startled(levels) and (is_tonal(levels) or with_echo < _PLAIN_CORRELATION):
        change.leak, change.trust, change.is_new_room = 0, 0, False
