"""EVOLVE's mixers and size rules (Zeller and Kellermann), shared by both of its forms.

Each size has a small candidate A and a larger one B. A mixer learns the convex weight of A's output; a weight that
stays low grows both candidates, and one that stays high shrinks them. A model supplies the evidence and the settings.
"""

import math

from ..machine.compiler import kernel
from ..machine.structs import Struct
from ..units import TINY
from .link import Link

LOGIT_LIMIT = 4.0  # any further and a mixer takes too long to come back
_POWER_SMOOTHING = 0.9


class Mixer(Struct):
    step: float
    smoothing: float
    logit: float
    weight: float
    smoothed: float
    power: float


class Size(Struct):
    value: int  # candidate A, the reported estimate
    distance: int  # B less A
    step: int
    step_share: float  # a step is this share of the value, in whole steps, where that is more
    least: int
    most: int
    grow_threshold: float
    shrink_threshold: float


class Settling(Struct):
    """After a change a kernel waits, in samples, this fixed time plus the factor times its mean tap count."""

    fixed: float
    factor: float
    remaining: float


class Evolution(Struct):
    linear_mixer: Mixer  # m1
    narrow_length_mixer: Mixer  # mA
    wide_length_mixer: Mixer  # mB
    width_mixer: Mixer  # mW
    n1: Size
    n2: Size
    w: Size
    linear_settling: Settling
    quadratic_settling: Settling


def start_mixer(mixer: Mixer, step: float, smoothing: float, logit: float = -LOGIT_LIMIT) -> None:
    mixer.step, mixer.smoothing, mixer.logit = step, smoothing, logit
    mixer.weight = mixer.smoothed = 1 / (1 + math.exp(-logit))


@kernel
def update_mixer(mixer: Mixer, correlation: float, power: float) -> None:
    """With g the output of A less that of B, the evidence is the error times g, and g squared."""
    weight = mixer.weight
    mixer.power = _POWER_SMOOTHING * mixer.power + (1 - _POWER_SMOOTHING) * power
    mixer.smoothed += (1 - mixer.smoothing) * (weight - mixer.smoothed)
    logit = mixer.logit + mixer.step * weight * (1 - weight) * correlation / (mixer.power + TINY)
    logit = min(max(logit, -LOGIT_LIMIT), LOGIT_LIMIT)
    if logit != mixer.logit:
        mixer.logit, mixer.weight = logit, 1 / (1 + math.exp(-logit))


@kernel
def quadratic_taps(length: int, width: int) -> int:
    """Diagonal w holds length - w taps."""
    width = min(width, length)
    return width * length - width * (width - 1) // 2


@kernel
def step_of(size: Size) -> int:
    return size.step * max(1, int(size.step_share * size.value) // size.step)


@kernel
def _resize(size: Size, lowest_weight: float, highest_weight: float, most: int) -> bool:
    before, step = size.value, step_of(size)
    if highest_weight <= size.grow_threshold:
        size.value += step
    elif lowest_weight >= 1 - size.shrink_threshold:
        size.value -= step
    size.value = max(size.least, min(size.value, most))
    return size.value != before


@kernel
def settle_linear(evolution: Evolution) -> None:
    settling, n1 = evolution.linear_settling, evolution.n1
    settling.remaining = settling.fixed + settling.factor * (n1.value + n1.distance / 2)


@kernel
def settle_quadratic(evolution: Evolution) -> None:
    settling, n2, w = evolution.quadratic_settling, evolution.n2, evolution.w
    taps = 0
    for length in (n2.value, n2.value + n2.distance):
        taps += quadratic_taps(length, w.value) + quadratic_taps(length, w.value + w.distance)
    settling.remaining = settling.fixed + settling.factor * taps / 4


@kernel
def resize_linear(evolution: Evolution, elapsed_samples: int) -> bool:
    """Apply the rule for N1 once its waiting time is over. True if it changed."""
    evolution.linear_settling.remaining -= elapsed_samples
    weight = evolution.linear_mixer.smoothed
    if evolution.linear_settling.remaining > 0 or not _resize(evolution.n1, weight, weight, evolution.n1.most):
        return False
    settle_linear(evolution)
    return True


@kernel
def resize_quadratic(evolution: Evolution, elapsed_samples: int) -> bool:
    """Likewise for N2, which needs both of its mixers to agree, and W."""
    evolution.quadratic_settling.remaining -= elapsed_samples
    if evolution.quadratic_settling.remaining > 0:
        return False
    n2, w = evolution.n2, evolution.w
    narrow, wide = evolution.narrow_length_mixer.smoothed, evolution.wide_length_mixer.smoothed
    changed = _resize(n2, min(narrow, wide), max(narrow, wide), n2.most)
    weight = evolution.width_mixer.smoothed
    changed |= _resize(w, weight, weight, min(w.most, n2.value + n2.distance - w.distance))
    if changed:
        settle_quadratic(evolution)
    return changed


@kernel
def publish(evolution: Evolution, link: Link) -> None:
    link.n1, link.n2, link.w = evolution.n1.value, evolution.n2.value, evolution.w.value
    link.mixing[0] = evolution.linear_mixer.smoothed
    link.mixing[1] = evolution.narrow_length_mixer.smoothed
    link.mixing[2] = evolution.wide_length_mixer.smoothed
    link.mixing[3] = evolution.width_mixer.smoothed
