import threading

import numpy as np
import pytest
import soxr
from support.echoes import RATE, echo_of, far_end, removed_db, with_noise

from evolve_aec.dsp import DuplexCanceller, EchoCanceller
from evolve_aec.dsp.duplex import MAX_PLAYBACK_SAMPLES

SECONDS, STALL_AT = 16, 7


def duplex(playback_rate=None):
    return DuplexCanceller(EchoCanceller(RATE, suppress=False), playback_rate)


def on_time(seconds):
    return seconds


def held_back(stall):
    return lambda seconds: STALL_AT + stall if STALL_AT <= seconds < STALL_AT + stall else seconds


def lost(stall):
    return lambda seconds: None if STALL_AT <= seconds < STALL_AT + stall else seconds


def call(sizes=(1024, 160), playing=on_time, capturing=on_time, rate=RATE, ref=None):
    """Each chunk arrives when its side's function says, or never. Gives the microphone, the output and the duplex."""
    ref = far_end(SECONDS) if ref is None else ref
    mic, aec = with_noise(echo_of(ref, delay_seconds=0.09)), duplex(rate)
    played, (play_size, capture_size) = soxr.resample(ref, RATE, rate), sizes
    events = [(playing(i / rate), 0, i) for i in range(0, len(played), play_size)]
    events += [(capturing((i + capture_size) / RATE), 1, i) for i in range(0, len(mic), capture_size)]
    out = np.zeros(len(mic))
    for _, is_capture, i in sorted(event for event in events if event[0] is not None):
        if is_capture:
            out[i : i + capture_size] = aec.capture(mic[i : i + capture_size])
        else:
            aec.playback(played[i : i + play_size])
    return mic, out, aec


@pytest.mark.parametrize(
    ("sizes", "rate"), [((160, 160), RATE), ((1024, 160), RATE), ((99, 1000), RATE), ((4800, 320), 24000)]
)
def test_sizes_and_rates_may_differ(sizes, rate):
    mic, out, aec = call(sizes, rate=rate)
    assert removed_db(mic, out, 6) > 30 and aec.resyncs == 0


def test_jitter_is_not_mistaken_for_a_stall():
    rng = np.random.default_rng(0)
    mic, out, aec = call((480, 320), lambda t: t + 0.025 * rng.random(), lambda t: t + 0.019 * rng.random())
    assert removed_db(mic, out, 8) > 25 and aec.resyncs == 0


def test_one_late_chunk_costs_less_than_a_second():
    mic, out, aec = call((1600, 320), playing=held_back(0.025))
    assert removed_db(mic, out, STALL_AT + 0.75, STALL_AT + 1.25) > 25 and aec.resyncs == 0


def test_a_capture_that_catches_up_loses_nothing():
    mic, out, aec = call(capturing=held_back(2))
    assert removed_db(mic, out, STALL_AT, STALL_AT + 3) > 30 and aec.resyncs == 0


def test_playback_may_be_handed_over_early():
    mic, out, aec = call((2 * RATE, 160), playing=lambda seconds: seconds / 2)
    assert removed_db(mic, out, 6) > 30 and aec.resyncs == 0


@pytest.mark.parametrize("sizes", [(160, 160), (1024, 320)])
@pytest.mark.parametrize("stall", [0.05, 0.3, 2])
@pytest.mark.parametrize(("side", "fault"), [("capturing", lost), ("playing", held_back), ("playing", lost)])
def test_the_sides_are_paired_again_after_a_stall(sizes, stall, side, fault):
    mic, out, _ = call(sizes, **{side: fault(stall)})
    assert removed_db(mic, out, STALL_AT + stall + 4) > 25


def test_the_buffer_is_bounded_and_recovers_when_capture_starts_late():
    mic, out, aec = call(capturing=lambda seconds: seconds if seconds > 25 else None, ref=far_end(40))
    assert aec.overflows > 0 and removed_db(mic, out, 33) > 30


def test_two_threads_give_what_one_does():
    """The player runs just ahead of the capture, and past the point where the queue wraps."""
    ref = far_end(20).astype(np.float32)
    mic, alone, shared = echo_of(ref), duplex(), duplex()
    ref_chunks, mic_chunks = np.split(ref, 2000), np.split(mic, 2000)[:-1]
    alone.playback(ref_chunks[0])
    expected = [(alone.playback(r), alone.capture(m))[1] for r, m in zip(ref_chunks[1:], mic_chunks, strict=True)]
    may_play, may_capture = threading.Semaphore(3), threading.Semaphore(0)

    def play():
        for chunk in ref_chunks:
            may_play.acquire()
            shared.playback(chunk)
            may_capture.release()

    threading.Thread(target=play, daemon=True).start()
    out = []
    may_capture.acquire()
    for chunk in mic_chunks:
        may_capture.acquire()
        out.append(shared.capture(chunk))
        may_play.release()
    assert np.array_equal(out, expected)


def test_wrong_arguments_are_named():
    with pytest.raises(ValueError, match="playback_rate"):
        duplex(16000.5)
    with pytest.raises(TypeError, match="canceller"):
        DuplexCanceller(RATE)
    with pytest.raises(ValueError, match="at most"):
        duplex().playback(np.zeros(MAX_PLAYBACK_SAMPLES + 1))
    with pytest.raises(ValueError, match="mic"):
        duplex().capture(np.zeros((10, 2)))
