"""How much louder the error would be without the nonlinear terms, once the linear kernel had absorbed their gain."""

import math

from ...fft import Spectrum
from ...machine.compiler import kernel
from ...machine.structs import Struct
from ...machine.vectors import LANES, inner, load, power, splat, total
from ...units import TINY, pace
from .curve import Curve

_PACE = pace(0.7)


class Meter(Struct):
    error_energy: float
    added_energy: float  # that leaving the terms out would add to it
    along_line: float  # the product of the terms' echo and the linear one
    line_energy: float


@kernel
def nonlinear_gain_db(meter: Meter, error: Spectrum, quadratic: Spectrum, curve: Curve, bins: int) -> float:
    """Takes one more block into account. The halves are those of `evidence`."""
    line = curve.terms[0].echo
    error_energy = added_energy = along_line = line_energy = splat(0)
    for k in range(0, bins, LANES):
        terms = load(quadratic, k) + load(curve.echo, k) * curve.share
        error_energy += power(load(error, k))
        added_energy += power(terms) * 0.5 + inner(load(error, k), terms) * 2
        along_line += inner(terms, load(line, k))
        line_energy += power(load(line, k))
    meter.error_energy += _PACE * (total(error_energy) - meter.error_energy)
    meter.added_energy += _PACE * (total(added_energy) - meter.added_energy)
    meter.along_line += _PACE * (total(along_line) - meter.along_line)
    meter.line_energy += _PACE * (total(line_energy) - meter.line_energy)
    gained = meter.added_energy - meter.along_line**2 / (2 * meter.line_energy + TINY)
    return 10 * math.log10(1 + max(gained, 0.0) / (meter.error_energy + TINY))
