"""The suppressor as a stage of the chain. It compiles by itself, and adds one block of latency.

Only the change to the signal goes through the inverse transform, so with all gains at one nothing is touched.
"""

from typing import Annotated

import numpy as np

from ..align.state import SEARCH_PATIENCE
from ..analysis import transform
from ..chain import Chain
from ..far_end import SILENT_REF
from ..fft import MAX_BINS, Spectrum, inverse
from ..history import append, recent
from ..machine.compiler import kernel
from ..machine.pointers import span, viewer
from ..machine.structs import Floats, Struct, address_of, f32
from ..machine.vectors import LANES, cvector, load, maximum, minimum, splat, sqrt, store, total
from ..units import TINY, blocks, from_db, pace
from .comfort import Comfort, follow_background, noise_start, prepare_comfort
from .features import BAND_EDGES, BANDS, SINGLE_BINS, Features, extract
from .gate import Gate, prepare_gate, update_gate
from .network import Activations, Weights, infer, sigmoid

GAIN_OVERSHOOT = 1.03
"""Gains are this times a sigmoid, cut off at one, so that the network can pass a voice exactly."""

_STRENGTH_LOGITS = 4.0
_TRAINED_STRENGTH = 0.4  # the default is a little firmer than the network was trained to be
_FADE_IN_PACE = pace(0.016)
_FADE_OUT_PACE = pace(0.05)
_ECHO_LIFETIME = blocks(1.6)  # the longest delay, and a room's ringing after it
_OFFSET_PACE = pace(4.0)
_COMFORT_IN_TALK = from_db(-7)  # a voice hides the gaps, and noise between its harmonics only roughens it
_HIGH_BAND_EXPONENT = 0.75  # between keeping the power that the band below keeps, and a Wiener gain

_chain_at, _weights_at = viewer(Chain), viewer(Weights)


class Suppressor(Struct):
    weights_address: int
    share: f32
    offset: float
    high_gain: f32
    since_sound: int
    gate: Gate
    error: Spectrum
    change: Spectrum
    gains: Annotated[Floats, BANDS + LANES]
    fill: Annotated[Floats, BANDS + LANES]
    bin_gains: Annotated[Floats, MAX_BINS]
    bin_fill: Annotated[Floats, MAX_BINS]
    bin_positions: Annotated[Floats, MAX_BINS]  # of each bin among the bands' centres
    samples: Annotated[Floats, 2 * MAX_BINS]
    overlap: Annotated[Floats, MAX_BINS]
    features: Features
    activations: Activations
    comfort: Comfort


_suppressor_at = viewer(Suppressor)


def build_suppressor(weights: Weights, block: int) -> Suppressor:
    """The caller keeps the weights alive."""
    suppressor = Suppressor.allocate()
    suppressor.weights_address, suppressor.high_gain, suppressor.since_sound = address_of(weights), 1, _ECHO_LIFETIME
    centres = (np.array(BAND_EDGES[:-1]) + np.array(BAND_EDGES[1:]) - 1) / 2
    suppressor.bin_positions[:] = np.interp(np.arange(MAX_BINS), centres, np.arange(BANDS))
    prepare_gate(suppressor.gate, block)
    prepare_comfort(suppressor.comfort)
    return suppressor


@kernel
def _is_echo_possible(suppressor: Suppressor, chain: Chain) -> bool:
    """Not with nothing playing, nor on headphones: there the voice must pass whatever the network thinks."""
    aligner = chain.aligner
    suppressor.since_sound = 0 if suppressor.features.playing > SILENT_REF else suppressor.since_sound + 1
    has_no_echo = not aligner.is_found and aligner.unconfirmed_blocks > SEARCH_PATIENCE and aligner.late_hold == 0
    return suppressor.since_sound < _ECHO_LIFETIME and not has_no_echo


@kernel
def _choose_gains(suppressor: Suppressor, echo_energy: float, strength: float) -> None:
    powers, comfort, gains, gate = (
        suppressor.features.error_bands,
        suppressor.comfort,
        suppressor.gains,
        suppressor.gate,
    )
    bias = _STRENGTH_LOGITS * (_TRAINED_STRENGTH - strength)
    for b in range(0, BANDS, LANES):
        gain = minimum(sigmoid(load(suppressor.activations.logits, b) + bias) * GAIN_OVERSHOOT, 1)
        store(gains, b, (maximum(gain, 0) - 1) * suppressor.share + 1)
    follow_background(comfort, powers, gains)
    update_gate(gate, gains, powers, comfort.background, echo_energy, strength)
    gated, comfort_share = 1 + suppressor.share * (gate.gain - 1), _COMFORT_IN_TALK if gate.talk_hold else 1.0
    for b in range(0, BANDS, LANES):
        gain, background = load(gains, b) * gated, minimum(load(comfort.background, b), load(comfort.present, b))
        store(gains, b, gain)
        store(suppressor.fill, b, sqrt(background * comfort_share * (splat(1) - gain * gain)))
    for k in range(0, SINGLE_BINS, LANES):
        store(suppressor.bin_gains, k, load(gains, k))
        store(suppressor.bin_fill, k, load(suppressor.fill, k))
    for k in range(SINGLE_BINS, MAX_BINS):
        band = max(int(suppressor.bin_positions[k]), 0)  # so that numba needs no check for a negative index
        blend = suppressor.bin_positions[k] - band
        suppressor.bin_gains[k] = gains[band] + blend * (gains[band + 1] - gains[band])
        suppressor.bin_fill[k] = suppressor.fill[band] + blend * (suppressor.fill[band + 1] - suppressor.fill[band])


@kernel
def _high_band_gain(suppressor: Suppressor) -> float:
    """No filter works above 8 kHz, so that band loses what filter and suppressor together take from the one below."""
    top, features = BANDS - LANES, suppressor.features
    gain, fill = load(suppressor.gains, top), load(suppressor.fill, top)
    kept = total(gain * gain * load(features.error_bands, top) + fill * fill)
    ratio = min(1.0, (kept + TINY) / (total(load(features.mic_bands, top)) + TINY))
    return 1 + suppressor.share * (ratio**_HIGH_BAND_EXPONENT - 1)


@kernel
def _synthesise(suppressor: Suppressor, chain: Chain) -> None:
    block, comfort, window = chain.block, suppressor.comfort, chain.analysis.window
    re, im = noise_start(comfort), noise_start(comfort)
    for k in range(0, block, LANES):
        noise = cvector(load(comfort.noise, re + k), load(comfort.noise, im + k)) * load(suppressor.bin_fill, k)
        store(suppressor.change, k, (load(suppressor.error, k) * (load(suppressor.bin_gains, k) - 1) + noise) * block)
    samples = span(suppressor.samples, 0, 2 * block)
    inverse(chain.analysis.fft, suppressor.change, samples)
    error, work = recent(chain.error, block, block), span(chain.work, 0, block)
    for i in range(0, block, LANES):
        store(work, i, load(error, i) + (load(suppressor.overlap, i) + load(samples, i) * load(window, i)))
        store(suppressor.overlap, i, load(samples, block + i) * load(window, block + i))
    append(chain.out, work)
    # The block that leaves lies under both frames, and the high band has no finer time than that.
    gain = _high_band_gain(suppressor)
    for i in range(0, block, LANES):
        rising = load(window, i) * load(window, i) * block
        store(work, i, rising * (gain - suppressor.high_gain) + suppressor.high_gain)
    suppressor.high_gain = gain
    append(chain.high_gain, work)


@kernel
def _mean(samples: Floats) -> float:
    summed = splat(0)
    for i in range(0, len(samples), LANES):
        summed += load(samples, i)
    return total(summed) / len(samples)


def suppress_block(suppressor_address: int, chain_address: int) -> None:
    suppressor, chain = _suppressor_at(suppressor_address), _chain_at(chain_address)
    frame, controls = 2 * chain.block, chain.port.controls
    error, samples = recent(chain.error, frame, 0), span(suppressor.samples, 0, frame)
    # The microphone's DC goes round the gains. The chain's own estimate is quicker, and would carry rumble with it.
    suppressor.offset += max(_OFFSET_PACE, 1 / (suppressor.comfort.count + 1)) * (_mean(error) - suppressor.offset)
    for i in range(0, frame, LANES):
        store(samples, i, load(error, i) - suppressor.offset)
    transform(chain.analysis, samples, suppressor.error)
    extract(suppressor.features, chain.analysis, suppressor.error, chain.monitor, chain.aligner)
    infer(_weights_at(suppressor.weights_address), suppressor.activations, suppressor.features.values)
    is_wanted = _is_echo_possible(suppressor, chain) and controls.suppress and not chain.monitor.is_muted
    suppressor.share = min(max(suppressor.share + (_FADE_IN_PACE if is_wanted else -_FADE_OUT_PACE), 0.0), 1.0)
    _choose_gains(suppressor, chain.analysis.echo_energy, controls.strength)
    _synthesise(suppressor, chain)
