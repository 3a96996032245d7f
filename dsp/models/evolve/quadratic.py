"""The quadratic kernel and its four candidates: narrow or wide, short or long.

Only the largest is stored. The long ones add a tail, which is cut from each channel when it is confined. The wide
ones add one channel, and its surplus is only the part of it that the narrow ones could not have explained.
"""

from typing import Annotated

from ...fft import MAX_BINS, Fft, Spectrum, forward
from ...machine.compiler import kernel
from ...machine.pointers import clear, span
from ...machine.structs import Floats, Struct, f32
from ...machine.vectors import LANES, conj, load, power, real, splat, store, total
from ...units import TINY
from ..evolution import Evolution
from .evidence import Evidence, judge, product, surplus_share, weighed_uncertainty
from .joint import Joint, correct_joint, drop_channel, entry_of, predict_joint, start_channel, tighten
from .kalman import Learner, add_output, confine, prepare_gains
from .products import MAX_CHANNELS, PARTITIONS, Products, frame_of

QUADRATIC_STEP = 2.4
QUADRATIC_CAUTION = 1.0
_PRIOR = 1.0  # the echo's power over that of the squared reference, for each partition of each channel
_LENGTH_PRICE = 0.006  # the share of the error that a surplus has to be worth
_WIDTH_PRICE = 0.0035
_PROBE_DOUBT = 0.1  # and the multiple of its own uncertainty
_TAIL_DOUBT = 0.04
_WIDTH_DOUBT = 0.18


class Quadratic(Struct):
    turn: int
    width: int  # of the wide candidates; 0 until the first block
    lead: int  # taps before the echo's onset
    end: int  # of the long candidates, lead included
    tail_taps: int
    prior: float
    learner: Learner
    live: Spectrum  # the largest candidate's output
    mixed: Spectrum
    narrow_tail: Spectrum
    wide_tail: Spectrum
    added: Spectrum  # by the last channel
    surplus: Spectrum  # the wide mixture less the narrow one
    added_doubt: Annotated[Floats, MAX_BINS]
    taps: Annotated[Floats, 2 * MAX_BINS]
    tails: Annotated[list[Spectrum], MAX_CHANNELS]
    products: Products
    partitions: Annotated[list[Joint], PARTITIONS]


@kernel
def _used_partitions(taps: int, block: int) -> int:
    return (taps + block - 1) // block


@kernel
def predict_quadratic(quadratic: Quadratic, evolution: Evolution, bins: int) -> None:
    q, used, last = quadratic, _used_partitions(quadratic.end, bins), quadratic.width - 1
    for spectrum in (q.live, q.wide_tail, q.added):
        clear(spectrum)
    clear(q.learner.uncertainty)
    clear(q.added_doubt)
    for p in range(used):
        joint = q.partitions[p]
        predict_joint(joint, frame_of(q.products, p), q.width, q.live, q.learner, bins)
        for k in range(0, bins, LANES):
            variance = real(load(entry_of(joint, last, last), k)) + TINY
            novelty = conj(load(joint.gains[last], k)) / variance
            store(q.added, k, load(q.added, k) + novelty * load(joint.weights[last], k))
            store(q.added_doubt, k, load(q.added_doubt, k) + power(novelty) * variance)
            store(q.narrow_tail, k, novelty * load(q.tails[last], k))  # for now, what the last channel adds to it
    is_probing = evolution.n2.value == 0  # then the short candidates are empty, and the whole kernel is the tail
    for w in range(0 if is_probing else q.width):
        add_output(q.tails[w], frame_of(q.products, used - 1).channels[w], q.wide_tail, bins)
    wide = surplus_share(evolution.width_mixer)
    narrow_long, wide_long = surplus_share(evolution.narrow_length_mixer), surplus_share(evolution.wide_length_mixer)
    for k in range(0, bins, LANES):
        live, added = load(q.live, k), load(q.added, k)
        wide_tail = live if is_probing else load(q.wide_tail, k)
        narrow_tail = wide_tail - (added if is_probing else load(q.narrow_tail, k))
        narrow = live - added - narrow_tail * (1 - narrow_long)
        surplus = live - wide_tail * (1 - wide_long) - narrow
        store(q.wide_tail, k, wide_tail)
        store(q.narrow_tail, k, narrow_tail)
        store(q.surplus, k, surplus)
        store(q.mixed, k, narrow + surplus * wide)


@kernel
def judge_quadratic(
    quadratic: Quadratic, evolution: Evolution, evidence: Evidence, error: Spectrum, thrift: float
) -> None:
    """Each length mixer sees the error that its own width would leave (the paper's e2A and e2B)."""
    q, wide, error_energy = quadratic, surplus_share(evolution.width_mixer), thrift * evidence.error_energy
    doubt = weighed_uncertainty(evidence, q.learner) * (_TAIL_DOUBT if evolution.n2.value else _PROBE_DOUBT)
    for mixer, tail, share in (
        (evolution.narrow_length_mixer, q.narrow_tail, wide),
        (evolution.wide_length_mixer, q.wide_tail, wide - 1),
    ):
        agreement = product(evidence, error, tail) + share * product(evidence, q.surplus, tail) / 2
        judge(mixer, agreement, product(evidence, tail, tail) / 2, _LENGTH_PRICE * error_energy + doubt)
    added_doubt = splat(0)
    for k in range(0, evidence.bins, LANES):
        added_doubt += load(q.added_doubt, k) * load(evidence.weights, k)
    price = _WIDTH_PRICE * error_energy + _WIDTH_DOUBT * total(added_doubt) / 2
    judge(
        evolution.width_mixer, product(evidence, error, q.surplus), product(evidence, q.surplus, q.surplus) / 2, price
    )


@kernel
def _confine_channel(quadratic: Quadratic, channel: int, fft: Fft) -> None:
    block, taps = fft.bins, span(quadratic.taps, 0, 2 * fft.bins)
    used = _used_partitions(quadratic.end, block)
    for p in range(used):
        confine(quadratic.partitions[p].weights[channel], fft, taps, min(block, quadratic.end - p * block))
    clear(span(taps, 0, quadratic.end - quadratic.tail_taps - (used - 1) * block))
    forward(fft, taps, quadratic.tails[channel])


@kernel
def follow_level(quadratic: Quadratic, mic_level: float, bins: int) -> None:
    """Louder products show that the weights must be smaller than was assumed."""
    prior = _PRIOR * mic_level / (quadratic.products.level + TINY) + TINY
    if prior < quadratic.prior / 2:
        for p in range(_used_partitions(quadratic.end, bins)):
            tighten(quadratic.partitions[p], quadratic.width, 1 / prior - 1 / quadratic.prior, bins)
    if not quadratic.prior / 2 <= prior <= quadratic.prior * 2:
        quadratic.prior = prior


@kernel
def adapt_quadratic(quadratic: Quadratic, fft: Fft, linear: Learner, scale: f32) -> None:
    learner = quadratic.learner
    for k in range(LANES, fft.bins + LANES, LANES):
        store(learner.uncertainty, k, load(learner.uncertainty, k) + load(linear.uncertainty, k))
    prepare_gains(learner, fft)
    for p in range(_used_partitions(quadratic.end, fft.bins)):
        correct_joint(quadratic.partitions[p], quadratic.width, learner, scale, quadratic.prior, fft.bins)
    quadratic.turn += 1
    _confine_channel(quadratic, quadratic.turn % quadratic.width, fft)


@kernel
def reshape(quadratic: Quadratic, evolution: Evolution, fft: Fft) -> None:
    """Follow the sizes. Whatever comes into use starts empty."""
    q, width, block = quadratic, evolution.w.value + evolution.w.distance, fft.bins
    end = q.lead + evolution.n2.value + evolution.n2.distance
    for p in range(_used_partitions(end, block)):
        kept = q.width if p < _used_partitions(q.end, block) else 0
        for w in range(kept - 1, width - 1, -1):
            drop_channel(q.partitions[p], w, block)
        for w in range(kept, width):
            start_channel(q.partitions[p], w, q.prior, block)
    for age in range(PARTITIONS):
        for w in range(q.width, width if q.width else 0):
            clear(frame_of(q.products, age).channels[w])
    q.width, q.end, q.tail_taps = width, end, evolution.n2.distance
    for w in range(width):
        _confine_channel(q, w, fft)
