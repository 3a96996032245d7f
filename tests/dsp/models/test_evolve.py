import numpy as np
import pytest
from scipy.signal import oaconvolve
from support.echoes import delayed, echo_of, far_end, near_end, removed_db, response, with_noise
from support.streams import RATE, cleaned, from_second, watched

from evolve_aec.dsp import EchoCanceller, parameters_type

REF = far_end(24)
ECHO = echo_of(REF)


def planted_room(taps, ref=REF):
    """It ends abruptly, 20 dB down, so that its length can be told."""
    kernel = np.random.default_rng(taps).standard_normal(taps) * 10 ** (-np.arange(taps) / taps)
    return delayed(oaconvolve(ref, 0.5 * kernel / np.linalg.norm(kernel))[: len(ref)], 480)


def planted_kernel(length, width):
    return np.random.default_rng(length).standard_normal((width, length)) * 10 ** (-0.5 * np.arange(length) / length)


def distortion(kernel, ref=REF):
    echo = sum(oaconvolve(ref * delayed(ref, w), taps)[: len(ref)] for w, taps in enumerate(kernel))
    return delayed(echo, 480) * 0.3 * ECHO.std() / echo.std()


def settled(history, size):
    return np.median([getattr(stats, size) for stats in history[-60:]])


@pytest.mark.parametrize("taps", [480, 1600, 4000, 8000])
def test_n1_finds_the_room_on_speech(taps):
    ref = far_end(45)
    history = watched(with_noise(planted_room(taps, ref), level=8e-4), ref)
    assert settled(history, "n1") == pytest.approx(taps, rel=0.25, abs=256)  # two steps, in a short room


@pytest.mark.parametrize(("length", "width"), [(32, 1), (64, 4), (128, 6)])
def test_n2_and_w_find_the_kernel_on_speech(length, width):
    history = watched(with_noise(ECHO + distortion(planted_kernel(length, width))), REF)
    assert settled(history, "n2") == pytest.approx(length, abs=32)
    assert settled(history, "w") == pytest.approx(width, abs=3)
    assert history[-1].nonlinear_gain_db > 10


def test_the_quadratic_kernel_goes_when_the_distortion_does():
    history = watched(with_noise(from_second(12, ECHO + distortion(planted_kernel(64, 3)), ECHO)), REF)
    assert history[118].n2 > 0
    assert {stats.n2 for stats in history[220:]} == {0}


def test_silence_and_double_talk_leave_the_sizes_alone():
    mic, canceller = with_noise(ECHO + distortion(planted_kernel(64, 3))), EchoCanceller(RATE, suppress=False)
    before = watched(mic, REF, canceller)[-1]
    paused = watched(with_noise(near_end(20)), np.zeros(20 * RATE), canceller)
    assert {(s.n1, s.n2, s.w) for s in paused[3:]} == {(paused[3].n1, paused[3].n2, paused[3].w)}
    after = watched(mic[: 10 * RATE] + near_end(10), REF[: 10 * RATE], canceller)[-1]
    assert (after.n1, after.n2, after.w) == (
        pytest.approx(before.n1, abs=256),
        pytest.approx(before.n2, abs=32),
        pytest.approx(before.w, abs=1),
    )


@pytest.mark.parametrize(
    ("mic", "least_gain_db"),
    [(ECHO, -0.5), (ECHO + distortion(planted_kernel(64, 4)), 12), (echo_of(np.tanh(10 * REF) / 10), 15)],
    ids=["linear", "quadratic", "saturating"],
)
def test_nonlinear_gains_where_it_can_and_costs_nothing_elsewhere(mic, least_gain_db):
    mic = with_noise(mic)
    on, off = (cleaned(mic, REF, nonlinear=nonlinear)[0] for nonlinear in (True, False))
    assert removed_db(off, on, 12) > least_gain_db


def test_what_it_shows_is_what_was_planted():
    learnt = cleaned(with_noise(echo_of(np.tanh(10 * REF) / 10)), REF)[1].learnt()
    played, bent = learnt.curve
    usual = np.abs(played) < 0.3
    assert np.corrcoef(bent[usual], np.tanh(10 * played[usual]))[0, 1] > 0.999
    room = learnt.response[np.argmax(learnt.response) :][:1000]
    assert np.corrcoef(room, response()[:1000])[0, 1] > 0.9


def test_the_quadratic_kernel_that_it_shows_is_the_planted_one():
    noise, kernel = with_noise(0 * REF, 5, 0.08), planted_kernel(64, 3)
    shown = cleaned(with_noise(echo_of(noise) + distortion(kernel, noise)), noise)[1].learnt().quadratic
    fits = [np.corrcoef(shown[:3, lag : lag + 24].ravel(), kernel[:, :24].ravel())[0, 1] for lag in range(8)]
    assert max(fits) > 0.98


@pytest.mark.parametrize(("mic_gain", "ref_gain"), [(0.03, 1), (1, 0.03), (3, 0.03), (0.03, 3)])
def test_level_does_not_matter(mic_gain, ref_gain):
    mic, ref = with_noise(ECHO[: 6 * RATE]), REF[: 6 * RATE]
    usual = removed_db(mic, cleaned(mic, ref)[0], 2)
    assert removed_db(mic_gain * mic, cleaned(mic_gain * mic, ref_gain * ref)[0], 2) == pytest.approx(usual, abs=2)


def test_held_vowels_do_not_draw_it_off_the_room():
    seconds, depths = np.arange(len(REF)) / RATE, []
    for seed, pitch in enumerate(range(110, 260, 25)):
        vowels = sum(0.04 / k * np.sin(2 * np.pi * k * pitch * seconds) for k in range(1, 20)) * (seconds % 1 < 0.6)
        echo, voice = echo_of(REF, seed=seed, seconds=0.15), from_second(10, 0 * REF, vowels)
        depths.append(removed_db(echo, cleaned(with_noise(echo) + voice, REF)[0] - voice, 10))
    assert np.mean(depths) > 31.4


def test_it_learns_under_a_talker_who_never_stops():
    ref, depths = far_end(10), []
    for seed in range(6):
        echo = echo_of(ref, seed=seed, seconds=0.15)
        mic = with_noise(echo + near_end(10))
        depths.append(removed_db(echo, cleaned(mic, ref)[0] - (mic - echo), 5))
    assert np.mean(depths) > 26.5


def test_it_holds_through_double_talk():
    voice = from_second(12, 0 * REF, near_end(24))
    out, _ = cleaned(with_noise(ECHO) + voice, REF)
    assert removed_db(ECHO, out - voice, 12) > 25


@pytest.mark.parametrize("after", [echo_of(REF, seed=1), 2 * ECHO, ECHO / 3], ids=["room", "louder", "quieter"])
def test_it_follows_a_change(after):
    mic = with_noise(from_second(12, ECHO, after))
    assert removed_db(mic, cleaned(mic, REF)[0], 13, 15) > 29


def test_it_learns_an_echo_that_starts_late():
    mic = with_noise(from_second(15, 0 * ECHO, ECHO))
    assert removed_db(mic, cleaned(mic, REF)[0], 19) > 22


def test_it_learns_a_loudspeaker_after_the_faint_leak_of_headphones():
    leak = 0.005 * echo_of(REF, delay_seconds=0.025, seed=1, seconds=0.005)
    mic = with_noise(from_second(10, leak, ECHO), level=5e-5)
    assert removed_db(mic, cleaned(mic, REF)[0], 11, 13) > 8.5


def test_the_parameters_reach_the_size_rules():
    still = parameters_type("evolve")(n1_shrink_threshold=0, n1_grow_threshold=0)
    history = watched(with_noise(planted_room(480)), REF, EchoCanceller(RATE, suppress=False, parameters=still))
    assert history[-1].n1 > 2000
