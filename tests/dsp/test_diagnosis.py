import numpy as np
import pytest
from support.echoes import delayed, drifting, echo_of, far_end, near_end, removed_db, with_noise
from support.streams import RATE, cleaned, from_second, watched

from evolve_aec.dsp import Diagnosis, EchoCanceller

REF = far_end(20)
ECHO = with_noise(echo_of(REF))


def share(history, diagnosis, start_s, stop_s=None):
    stretch = history[round(10 * start_s) : stop_s and round(10 * stop_s)]
    return np.mean([stats.diagnosis == diagnosis for stats in stretch])


def test_nothing_is_claimed_before_any_sound():
    stats = EchoCanceller(48000).stats
    assert (stats.erle_db, stats.total_erle_db, stats.delay_ms, stats.drift_ppm) == (None,) * 4
    assert (stats.diagnosis, stats.filter_rate) == (Diagnosis.REFERENCE_SILENT, 16000)


def test_a_plain_echo_converges_and_the_erle_is_the_measured_one():
    history = watched(ECHO, REF)
    assert share(history, Diagnosis.CONVERGING, 0.3, 2) > 0.8
    assert share(history, Diagnosis.CONVERGED, 12) > 0.85
    assert history[-1].erle_db == pytest.approx(removed_db(ECHO, cleaned(ECHO, REF)[0], 18.5), abs=3)


def test_double_talk_is_named_and_left_out_of_the_erle():
    history = watched(from_second(12, ECHO, ECHO + near_end(20)), REF)
    assert share(history, Diagnosis.DOUBLE_TALK, 12.5) > 0.7
    assert min(stats.erle_db for stats in history[120:]) > history[119].erle_db - 10 > 25


def test_switching_nonlinear_off_shows_in_the_erle_at_once():
    mic, canceller, cut = with_noise(echo_of(np.tanh(10 * REF) / 10)), EchoCanceller(RATE, suppress=False), 12 * RATE
    before = watched(mic[:cut], REF[:cut], canceller)[-1].erle_db
    canceller.nonlinear = False
    assert watched(mic[cut:], REF[cut:], canceller)[12].erle_db < before - 10


def test_a_change_of_room_shows_in_the_erle_and_is_not_called_double_talk():
    history = watched(from_second(12, ECHO, with_noise(echo_of(REF, seed=1))), REF)
    assert share(history, Diagnosis.DOUBLE_TALK, 12, 16) < 0.2
    assert min(stats.erle_db for stats in history[120:140]) < 20


@pytest.mark.parametrize(
    ("mic", "ref", "diagnosis"),
    [
        (near_end(20), 0 * REF, Diagnosis.REFERENCE_SILENT),
        (near_end(20), REF, Diagnosis.NO_ECHO),
        (from_second(4, ECHO, with_noise(0 * ECHO)), REF, Diagnosis.NO_ECHO),
        (REF, ECHO, Diagnosis.REFERENCE_LATE),
        (ECHO, delayed(REF, RATE // 2), Diagnosis.REFERENCE_LATE),
        ((20 * ECHO).clip(-1, 1), REF, Diagnosis.CLIPPING),
        (drifting(ECHO, 700), REF, Diagnosis.DRIFT_OUT_OF_RANGE),
        (drifting(echo_of(REF, delay_seconds=0.9995), 400), REF, Diagnosis.DELAY_OUT_OF_RANGE),
        (drifting(echo_of(REF, delay_seconds=0.003), -400), REF, Diagnosis.DELAY_OUT_OF_RANGE),
    ],
    ids=["silent", "headphones", "unplugged", "swapped", "late", "clipping", "drift", "past 1 s", "below 0"],
)
def test_each_fault_is_named(mic, ref, diagnosis):
    assert share(watched(mic, ref), diagnosis, 14, 19) > 0.9


def test_a_late_reference_is_forgotten_once_it_is_repaired():
    ref = from_second(5, delayed(REF, RATE // 2), REF)
    history = watched(from_second(12, ECHO, with_noise(0 * ECHO)), ref)
    assert share(history, Diagnosis.REFERENCE_LATE, 3, 5) > 0.9
    assert share(history, Diagnosis.REFERENCE_LATE, 9) == 0


def test_the_suppressor_does_not_flatter_the_filter():
    mic = with_noise(echo_of(np.tanh(15 * REF) / 15))
    alone, whole = (cleaned(mic, REF, nonlinear=False, suppress=suppress)[1].stats for suppress in (False, True))
    assert whole.erle_db == pytest.approx(alone.erle_db, abs=0.5)
    assert whole.total_erle_db > whole.erle_db + 10
    assert alone.total_erle_db == alone.erle_db
