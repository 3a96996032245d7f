"""The compiled entry point: any number of samples at the native rate, in and out."""

import math
from typing import Annotated

from .bands import Bands, join, split
from .chain import Chain, advance
from .diagnosis import count_clipping
from .history import recent, starting_at
from .machine.compiler import kernel
from .machine.pointers import floats_at, flush_denormals, restore_denormals, span, viewer, whole
from .machine.structs import Floats, Struct
from .models.link import MAX_BLOCK

LARGEST_SAMPLE = 8.0  # 18 dB over full scale; anything louder would deafen the level trackers for a long time
_MAX_NATIVE = 8 * MAX_BLOCK


class Stream(Struct):
    is_split: bool
    bypass_share: float
    bypass_step: float
    mic: Annotated[Floats, _MAX_NATIVE]
    ref: Annotated[Floats, _MAX_NATIVE]
    low_mic: Annotated[Floats, MAX_BLOCK]
    low_ref: Annotated[Floats, MAX_BLOCK]
    high_gain: Annotated[Floats, MAX_BLOCK]
    chain: Chain
    bands: Bands


_stream_at = viewer(Stream)


@kernel
def _sanitise(source: Floats, target: Floats) -> None:
    for i in range(len(target)):
        target[i] = min(max(source[i], -LARGEST_SAMPLE), LARGEST_SAMPLE) if abs(source[i]) < math.inf else 0


@kernel
def _emit(stream: Stream, out: Floats) -> None:
    """The chain's output for its newest samples. When the band is split: what `join` needs instead."""
    chain, count = stream.chain, len(out)
    mic, start = recent(chain.mic, count, chain.latency), chain.mic.written - count - (chain.block - 1)
    if chain.is_immediate:
        start += chain.block - 1
    cleaned = starting_at(chain.out if chain.suppressor_address else chain.error, start, count)
    gains = starting_at(chain.high_gain, start, count)
    share, step = stream.bypass_share, stream.bypass_step if chain.port.controls.bypass else -stream.bypass_step
    is_fading = share != chain.port.controls.bypass
    for i in range(count):
        if is_fading:
            share = min(max(share + step, 0), 1)
        value = mic[i] * share + cleaned[i] * (1 - share)
        stream.high_gain[i] = gain = share + gains[i] * (1 - share)
        out[i] = value - gain * mic[i] if stream.is_split else value
    stream.bypass_share = share


def process_stream(stream_address: int, mic_address: int, ref_address: int, out_address: int, count: int) -> None:
    stream, mode = _stream_at(stream_address), flush_denormals()
    chain, bands, done = stream.chain, stream.bands, 0
    all_mic, all_ref = floats_at(mic_address, count), floats_at(ref_address, count)
    while done < count:
        room = chain.block - (chain.mic.written & (chain.block - 1))
        if stream.is_split:  # up to the native sample that completes the block
            room = (bands.low_count + room - 1) * bands.native_step // bands.low_step + 1 - bands.mic.written
        taken = min(room, count - done)
        mic, ref = span(stream.mic, 0, taken), span(stream.ref, 0, taken)
        out = span(floats_at(out_address, count), done, taken)
        _sanitise(span(all_mic, done, taken), mic)
        _sanitise(span(all_ref, done, taken), ref)
        count_clipping(chain.symptoms, mic)
        low_out = out
        if stream.is_split:
            low = split(bands, mic, ref, whole(stream.low_mic), whole(stream.low_ref))
            mic, ref = span(stream.low_mic, 0, low), span(stream.low_ref, 0, low)
            low_out = mic
        if len(mic):
            advance(chain, mic, ref)
            _emit(stream, low_out)
        if stream.is_split:
            join(bands, low_out, span(stream.high_gain, 0, len(low_out)), out)
        done += taken
    restore_denormals(mode)
