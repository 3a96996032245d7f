"""One block of the `evolve` model: predict the echo, learn from the error, and let the sizes evolve."""

from ...fft import inverse
from ...history import recent
from ...machine.compiler import kernel
from ...machine.pointers import clear, span, whole
from ...machine.structs import Floats
from ...machine.vectors import LANES, load, splat, store, total
from ...units import TINY, blocks, pace
from ..evolution import publish
from ..link import Link
from .curve import TERMS, adapt_curve, bend, place_knees
from .evidence import surplus_share, weigh
from .kalman import EMPHASIS, prepare_gains
from .levels import follow_levels, track_gain
from .linear import REGRESSORS, adapt_linear, exchange, predict_linear, regressor
from .meter import nonlinear_gain_db
from .products import PAST_SAMPLES, take_products
from .quadratic import adapt_quadratic, follow_level, judge_quadratic, predict_quadratic, reshape
from .rehearsal import rehearse
from .sizing import evolve_length, evolve_quadratic
from .state import Evolve

_FADE_PACE = pace(0.04)
_SETTLED = 0.17  # the mean share of the microphone's power that is removed
_SETTLE_PACE = pace(0.2)
_BLEND_PACE = pace(0.045)
_BLEND_DOUBT = 0.1  # the two filters must differ by this share of the error before the fast one is heard
_BLEND_DOUBT_IN_TALK = 0.6
_BLEND_THRESHOLD = 0.3
_RECENT_PACE = pace(0.5)
_TALK_HOLD = blocks(1.0)  # no size shrinks so soon after a talker, whose quiet moments make any surplus look cheap
_TALK_GAP = blocks(0.5)  # for which a talker may go unnoticed


@kernel
def _predict(state: Evolve, link: Link, ref: Floats, is_nonlinear: bool) -> None:
    fft, linear, quadratic, curve = state.fft, state.linear, state.quadratic, state.curve
    block, frame = fft.bins, 2 * fft.bins
    linear.newest = (linear.newest + 1) % REGRESSORS
    if is_nonlinear:
        place_knees(curve, state.levels.loud_block)
    curve.share = state.nonlinear_share * surplus_share(curve.mixer) if is_nonlinear else 0.0
    bend(curve, fft, ref, TERMS if is_nonlinear else 1, regressor(linear, 0))
    predict_linear(linear, state.evolution.n1.value // block, block)
    inverse(fft, linear.core, span(state.core, 0, frame))
    inverse(fft, linear.surplus, span(state.surplus, 0, frame))
    inverse(fft, linear.fast_output, span(state.fast, 0, frame))
    if is_nonlinear:
        source = recent(link.ref, frame + PAST_SAMPLES, state.onset - quadratic.lead)
        take_products(quadratic.products, fft, source, state.evolution.w.value + state.evolution.w.distance)
        follow_level(quadratic, state.levels.loud_mic, block)
        if quadratic.width == 0:  # only now is the level known
            reshape(quadratic, state.evolution, fft)
        predict_quadratic(quadratic, state.evolution, block)
        inverse(fft, quadratic.mixed, span(state.mixed, 0, frame))
        inverse(fft, quadratic.live, span(state.live, 0, frame))
    else:
        clear(state.mixed)


@kernel
def _subtract(state: Evolve, link: Link, mic: Floats) -> float:
    """Form each learner's error, and the echo from a blend of both linear filters. Gives the share removed."""
    block, linear = state.fft.bins, state.linear
    # The mixer stands still in double talk, perhaps wrongly, and a surplus does little harm.
    unused = 0.0 if link.double_talk else 1 - surplus_share(state.evolution.linear_mixer)
    doubt = _BLEND_DOUBT_IN_TALK if link.double_talk else _BLEND_DOUBT
    agreement = difference = left = mic_energy = splat(0)
    for i in range(block, 2 * block, LANES):
        wanted = load(mic, i - block + 1) - load(mic, i - block) * EMPHASIS
        distortion = load(state.mixed, i) * state.nonlinear_share
        steady = load(state.core, i) + load(state.surplus, i)
        target = wanted - distortion
        store(state.linear_target, i - block, target)
        store(linear.steady.learner.samples, i, target - steady)
        store(linear.fast.learner.samples, i, target - load(state.fast, i))
        store(state.quadratic.learner.samples, i, wanted - steady - load(state.live, i))
        steady -= load(state.surplus, i) * unused
        error, gap = target - steady, load(state.fast, i) - steady
        store(state.steady_echo, i - block, steady + distortion)
        store(state.gap, i - block, gap)
        agreement, difference = agreement + error * gap, difference + gap * gap
        left, mic_energy = left + error * error, mic_energy + wanted * wanted
    state.fast_agreement += _BLEND_PACE * (total(agreement) - state.fast_agreement)
    state.fast_difference += _BLEND_PACE * (total(difference) + doubt * total(left) - state.fast_difference)
    blend = (state.fast_agreement / (state.fast_difference + TINY) - _BLEND_THRESHOLD) / (1 - _BLEND_THRESHOLD)
    blend, echo = min(max(blend, 0.0), 1.0), state.last_echo
    for i in range(block):
        echo = EMPHASIS * echo + (state.steady_echo[i] + blend * state.gap[i])
        link.echo[i] = echo
    state.last_echo = echo
    levels = state.levels
    if not link.double_talk:
        levels.recent_error += _RECENT_PACE * (total(left) / block - levels.recent_error)
        levels.recent_ref += _RECENT_PACE * (levels.ref - levels.recent_ref)
    return max(-1.0, 1 - total(left) / (total(mic_energy) + TINY))


@kernel
def _learn(state: Evolve, link: Link, is_playing: bool, removed: float, is_nonlinear: bool) -> None:
    fft, linear, quadratic, levels = state.fft, state.linear, state.quadratic, state.levels
    steady = linear.steady.learner
    prepare_gains(steady, fft)
    prepare_gains(linear.fast.learner, fft)
    weigh(state.evidence, steady)
    state.talk_hold = _TALK_HOLD if link.double_talk else max(state.talk_hold - is_playing, 0)
    is_judging = is_playing and levels.is_settled
    scale = track_gain(state) if is_judging else 1.0
    if is_judging and is_nonlinear and link.nonlinear:
        judge_quadratic(quadratic, state.evolution, state.evidence, steady.error, 0.0 if link.double_talk else 1.0)
        adapt_quadratic(quadratic, fft, steady, scale)
        scale *= adapt_curve(state.curve, linear, state.evidence, steady.error)
        if not link.double_talk:
            link.nonlinear_gain_db = nonlinear_gain_db(
                state.meter, steady.error, quadratic.mixed, state.curve, fft.bins
            )
            evolve_quadratic(state)
    adapt_linear(linear, fft, scale, levels.room_gain, is_playing, removed > _SETTLED)
    # A new room can pass for a talker, but the steady filter then removes nothing and has nothing to lose.
    is_changing = exchange(linear, fft.bins, _TALK_HOLD - state.talk_hold < _TALK_GAP and levels.benefit > _SETTLED)
    if is_judging and not link.double_talk:
        evolve_length(state, is_changing)
    rehearse(state.rehearsal, linear, fft, whole(state.linear_target), is_playing)


@kernel
def run_block(state: Evolve, link: Link) -> None:
    block, levels = state.fft.bins, state.levels
    mic, ref = recent(link.mic, block + 1, 0), recent(link.ref, 2 * block + LANES, 0)
    is_playing = follow_levels(state, mic, ref, link.is_hiss)
    share = state.nonlinear_share + (_FADE_PACE if link.nonlinear else -_FADE_PACE)
    state.nonlinear_share = min(max(share, 0.0), 1.0)
    is_nonlinear = state.nonlinear_share > 0 and levels.is_settled
    _predict(state, link, ref, is_nonlinear)
    removed = _subtract(state, link, mic)
    if link.adapt:
        if is_playing:
            levels.benefit += _SETTLE_PACE * (removed - levels.benefit)
            levels.is_settled |= levels.benefit > _SETTLED
        _learn(state, link, is_playing, removed, is_nonlinear)
    else:
        state.rehearsal.blocks = 0
    publish(state.evolution, link)
    link.n1 -= state.onset
    link.curve_share = state.curve.share
    if not link.nonlinear:
        link.n2, link.nonlinear_gain_db = 0, 0.0
