import numpy as np
import pytest
from support.echoes import delayed, drifting, echo_of, far_end, near_end, removed_db, with_noise
from support.streams import RATE, cleaned, from_second, watched

from evolve_aec.dsp import MODES, EchoCanceller


@pytest.mark.parametrize("delay_ms", [0, 1, 3, 9, 64, 333, 1000])
def test_any_delay_is_found_within_two_seconds(delay_ms):
    ref = far_end(8)
    mic = with_noise(echo_of(ref, delay_seconds=delay_ms / 1000))
    assert watched(mic[: 2 * RATE], ref[: 2 * RATE])[-1].delay_ms == pytest.approx(delay_ms, abs=0.3)
    assert removed_db(mic, cleaned(mic, ref)[0], 6) > 28


def test_a_fixed_delay_is_used_and_never_moved():
    ref = far_end(6)
    mic = with_noise(echo_of(ref, delay_seconds=0.7))
    right, wrong = (cleaned(mic, ref, delay_ms=delay) for delay in (700, 20))
    assert removed_db(mic, right[0], 4) > 25 > 1 > removed_db(mic, wrong[0], 4)
    assert (right[1].stats.delay_ms, wrong[1].stats.delay_ms) == (700, 20)


@pytest.mark.parametrize("jump", [-4000, -300, -40, -7, 5, 40, 160, 1920, 9000])
def test_what_was_learnt_survives_a_jump(jump):
    ref = far_end(14)
    echo = echo_of(ref, delay_seconds=0.3)
    mic = with_noise(from_second(10, echo, delayed(echo, jump)))
    out, canceller = cleaned(mic, ref)
    assert removed_db(mic, out, 10.75, 11.25) > 20 and removed_db(mic, out, 11.5, 12.5) > 27
    assert canceller.stats.delay_ms == pytest.approx(300 + jump / 16, abs=0.3)


@pytest.mark.parametrize(("mode", "delay_ms"), [("evolve", 65), ("evolve", 55), ("subband", 270)])
def test_a_new_room_that_looks_like_a_jump_is_learnt_all_the_same(mode, delay_ms):
    ref = far_end(13)
    before, after = echo_of(ref, delay_seconds=0.06), echo_of(ref, delay_seconds=delay_ms / 1000, seed=1)
    mic = with_noise(from_second(10, before, after))
    assert removed_db(mic, cleaned(mic, ref, mode=mode)[0], 11, 13) > 22


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("ppm", [-500, -60, 0, 130, 500])
def test_drift_is_measured_and_corrected(mode, ppm):
    ref = far_end(20)
    mic = with_noise(drifting(echo_of(ref, delay_seconds=0.06), ppm))
    out, canceller = cleaned(mic[: 19 * RATE], ref[: 19 * RATE], mode=mode)
    assert canceller.stats.drift_ppm == pytest.approx(ppm, abs=5)
    assert removed_db(mic, out, 14, 19) > (12 if mode == "classic" else 28)


@pytest.mark.parametrize(("delay_ms", "ppm"), [(7, -20), (12, -10), (16, -200)])
def test_a_short_delay_may_shrink(delay_ms, ppm):
    """The first placement leaves the reference at its shortest delay, from where it cannot follow."""
    ref = far_end(25)
    mic = with_noise(drifting(echo_of(ref, delay_seconds=delay_ms / 1000), ppm))
    out, canceller = cleaned(mic[: 24 * RATE], ref[: 24 * RATE])
    assert canceller.stats.drift_ppm == pytest.approx(ppm, abs=5)
    assert removed_db(mic, out, 15, 24) > 32


@pytest.mark.parametrize("hertz", [(425,), (440, 480)])
def test_a_ringing_tone_does_not_mislead_it(hertz):
    ringing = sum(0.1 * np.sin(2 * np.pi * f * np.arange(6 * RATE) / RATE) for f in hertz)
    ref = np.r_[ringing, far_end(4)]
    mic = with_noise(echo_of(ref, delay_seconds=0.06))
    assert {round(stats.delay_ms or 60) for stats in watched(mic, ref)} == {60}
    assert removed_db(mic, cleaned(mic, ref)[0], 7.5) > 20


def test_a_long_turn_over_the_hiss_of_the_line_costs_nothing():
    ref = np.r_[far_end(8), with_noise(np.zeros(25 * RATE), 1, 3e-4), far_end(2)]
    mic = with_noise(echo_of(ref) + np.pad(near_end(24), (8 * RATE, 3 * RATE)))
    history = watched(mic, ref)
    assert len({(stats.n1, stats.erle_db, stats.diagnosis) for stats in history[100:330]}) == 1
    assert removed_db(mic, cleaned(mic, ref)[0], 33, 34) > 30


def test_a_long_pause_costs_nothing():
    ref = far_end(12)
    mic, canceller = echo_of(ref), EchoCanceller(RATE, suppress=False)
    canceller.process(with_noise(mic), ref)
    quiet, again = np.zeros(RATE), slice(2 * RATE)
    depths = []
    for pause_s in (1, 600):
        for second in range(pause_s):
            canceller.process(with_noise(quiet, second), quiet)
        depths.append(removed_db(mic[again], canceller.process(with_noise(mic[again], 1), ref[again]), 0, 1))
    assert depths[1] > max(depths[0] - 3, 30)
