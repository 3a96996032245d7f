import numpy as np
import pytest
from support.echoes import RATE, delayed, drifting, echo_of, far_end, near_end, removed_db, with_noise

from evolve_aec.dsp import cancel_echo
from evolve_aec.dsp.offline.survey import find_echo


def filtered(mic, ref, rate=RATE, **settings):
    return cancel_echo(mic, ref, rate, suppress=False, **settings)


def found(mic, ref, rate=RATE):
    return find_echo(*(lambda s=s: iter([s.astype(np.float32)[:, None]]) for s in (mic, ref)), rate)


@pytest.mark.parametrize("offset_seconds", [-30, -2.5, -0.076, 0, 0.95, 30])
def test_the_reference_may_start_early_or_late(offset_seconds):
    ref, padding = far_end(10), with_noise(np.zeros(round(abs(offset_seconds) * RATE)))
    mic, start = with_noise(echo_of(ref)), max(offset_seconds, 0)
    mic, ref = (np.r_[padding, mic], ref) if offset_seconds > 0 else (mic, np.r_[padding, ref])
    assert removed_db(mic, filtered(mic, ref), start) > 33


@pytest.mark.parametrize("mode", ["evolve", "subband"])
@pytest.mark.parametrize("start_seconds", [0, 20])
def test_the_first_second_is_as_clean_as_the_rest(mode, start_seconds):
    ref = far_end(start_seconds + 12)
    mic = with_noise(echo_of(ref), level=5e-4)[start_seconds * RATE :]
    out = filtered(mic, ref, mode=mode)
    assert removed_db(mic, out, 0, 1) > removed_db(mic, out, 1) - 3 > 30


def test_a_far_end_that_first_talks_after_minutes_is_found():
    ref = np.r_[np.zeros(130 * RATE), far_end(20)]
    mic = with_noise(delayed(echo_of(ref), 3 * RATE))
    assert removed_db(mic, filtered(mic, ref), 133, 135) > 30


def test_an_early_click_does_not_decide_the_lag():
    ref = np.r_[np.zeros(RATE), 0.5, np.zeros(40 * RATE), far_end(8)]
    mic = echo_of(ref)
    mic[5 * RATE] = 0.9
    assert found(mic, ref).lag / RATE == pytest.approx(0.03, abs=0.005)


def test_the_voice_stays_where_it_was():
    ref, voice = far_end(12), np.r_[np.zeros(6 * RATE), near_end(6)]
    out = filtered(with_noise(echo_of(ref) + voice), ref)
    assert removed_db(voice, out - voice) > 20


def test_drift_is_taken_up_past_the_range_of_the_delay():
    """At this drift the echo would overtake its reference after seven minutes."""
    ref = np.resize(far_end(47, 8000), 600 * 8000)
    mic = with_noise(drifting(echo_of(ref, 8000), -450))
    assert removed_db(mic, filtered(mic, ref, 8000), 560, 595, 8000) > 25


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 96000])
@pytest.mark.parametrize("level", [1e-4, 1, 3e4])
def test_the_lag_is_found_under_a_voice_at_any_rate_and_level(rate, level):
    ref = far_end(8, rate)
    echo = found(level * (echo_of(ref, rate, 1.5) + near_end(8, rate)), ref, rate)
    assert echo.lag / rate == pytest.approx(1.5, abs=0.005)


def test_a_looped_reference_is_matched_to_its_nearest_round():
    ref = np.tile(far_end(4), 10)
    assert found(with_noise(echo_of(ref))[8 * RATE :], ref).lag / RATE == pytest.approx(0.03, abs=0.005)


@pytest.mark.parametrize("ref", [far_end(24), np.zeros(RATE), np.ones(RATE), np.zeros(0)], ids=len)
def test_unrelated_signals_show_no_echo(ref):
    assert found(near_end(24), ref) is None


def test_swapped_inputs_get_a_warning():
    ref = far_end(8)
    with pytest.warns(UserWarning, match="swapped"):
        filtered(ref, with_noise(echo_of(ref, seconds=0.4), level=1e-3))


def test_types_and_channels_are_kept_and_nan_is_silence():
    ref = far_end(6)
    mic = (32768 * np.stack([echo_of(ref, seed=1), np.zeros(len(ref)), echo_of(ref, seed=2)], 1)).astype(np.int16)
    ref[100] = np.nan
    out = filtered(mic, ref)
    assert (out.dtype, out.shape) == (mic.dtype, mic.shape)
    assert removed_db(mic, out) > 30 and np.isnan(ref[100])


@pytest.mark.parametrize("samples", [0, 1, 300])
def test_tiny_signals_pass(samples):
    mic = near_end(2)[RATE : RATE + samples].astype(np.float32)
    assert np.array_equal(filtered(mic, np.zeros(0)), mic)


@pytest.mark.parametrize(
    ("mic", "ref", "words"),
    [(np.zeros((2, 99)), np.zeros(99), "reverse"), (np.zeros(9), np.zeros((9, 2)), "ref"), ([0.0], np.zeros(1), "mic")],
)
def test_wrong_arguments_are_named(mic, ref, words):
    with pytest.raises((TypeError, ValueError), match=words):
        filtered(mic, ref)
