import numpy as np
import pytest
from support.echoes import RATE, delayed, echo_of, far_end, near_end, removed_db, response, with_noise

from benchmarks.papers.rival import volterra_system
from benchmarks.papers.speech import draw_speech, load_clips
from evolve_aec.dsp.machine.compiler import entry
from evolve_aec.dsp.machine.vectors import LANES, load, splat, store
from evolve_aec.dsp.models.bare import BareModel
from evolve_aec.dsp.models.link import Action
from evolve_aec.dsp.models.subband import SubbandModel, SubbandParameters
from evolve_aec.dsp.models.subband.kalman import Kalman, Taps, correct, predict, uncertainty
from evolve_aec.dsp.models.subband.structure import linear_estimates

ONSET = 160


def bare(nonlinear=True, rate=RATE, **settings):
    block = rate // 125
    model = BareModel(SubbandModel(rate, block, SubbandParameters(**settings)), block, nonlinear)
    model.link.onset = ONSET * rate // RATE
    return model


def error_of(model, mic, ref):
    lag = model.model.latency_samples
    return np.pad(mic[:-lag] - model.echo(mic, ref)[lag:], (0, lag))


def room(ref, seed=0):
    return echo_of(ref, delay_seconds=ONSET / RATE, seed=seed)


@entry
def kalman_step(kalman, gains, corner, estimates, mic):
    doubt, full = uncertainty(kalman, gains), predict(kalman)
    linear_estimates(kalman, gains, full, corner, estimates)
    correct(kalman, gains, load(mic, 0) - full, 1 / (doubt + splat(0.1)))
    store(estimates, 3 * LANES, full)


def test_each_k_gives_the_estimate_of_its_own_least_squares_fit():
    rng, taps = np.random.default_rng(0), 9
    x = rng.standard_normal((30, taps, 2)) @ (1, 1j)
    x += np.roll(x, 1, axis=1)
    y = x @ rng.standard_normal(taps) + 0.3 * rng.standard_normal(len(x))
    kalman, corner, gains, estimates, mic = Kalman.allocate(), Kalman.allocate(), *(Taps.allocate() for _ in range(3))
    kalman.taps = kalman.coupled = taps
    kalman.variances[:] = 1
    for frame in range(len(x)):
        kalman.regressors.re[: taps * LANES] = x[frame].real.repeat(LANES)
        kalman.regressors.im[: taps * LANES] = x[frame].imag.repeat(LANES)
        mic.re[:], mic.im[:] = y[frame].real, y[frame].imag
        kalman_step(kalman, gains, corner, estimates, mic)
        for k in range(3):
            used = np.r_[: 2 * k, 4:taps]
            past = x[:frame, used]
            weights = np.linalg.solve(past.conj().T @ past + 0.1 * np.eye(len(used)), past.conj().T @ y[:frame])
            estimate = complex(estimates.re[k * LANES], estimates.im[k * LANES])
            assert estimate == pytest.approx(x[frame, used] @ weights, abs=0.02)


@pytest.mark.parametrize("level", [1e-3, 1, 1e4])
def test_it_converges_quickly_at_any_level(level):
    ref = far_end(4)
    mic = with_noise(room(ref))
    assert removed_db(mic, error_of(bare(), mic, level * ref), 1.5, 3) > 35


def test_it_learns_the_planted_response():
    ref, model = with_noise(far_end(8), level=0.01), bare()
    model.echo(with_noise(room(ref), seed=1), ref)
    planted = np.r_[np.zeros(ONSET), response()]
    assert removed_db(planted, model.model.learnt(model.link).response[: len(planted)] - planted) > 25


def test_crossbands_are_chosen_where_the_noise_lets_them_help():
    ref = 0.1 * np.random.default_rng(1).standard_normal(6 * RATE)
    for noise, share_range, least_gain_db in ((1e-6, (0.9, 1), 1), (0.03, (0, 0.3), -0.1)):
        mic, model = with_noise(room(ref), level=noise), bare()
        gain = removed_db(error_of(bare(max_crossbands=0), mic, ref), error_of(model, mic, ref), 4)
        assert share_range[0] <= np.mean(model.model.learnt(model.link).crossbands > 0) <= share_range[1]
        assert gain > least_gain_db


@pytest.mark.parametrize(
    ("signal", "nlr_db", "snr_db", "floor_db"),
    [
        ("white", -10, 30, 14.8),
        ("speech", -10, 30, 14.1),
        ("white", -200, 30, 36.4),
        ("speech", -200, 30, 32.5),
        ("white", -10, 0, 7),
    ],
)
def test_it_beats_normalised_lms_on_the_papers_volterra_system(signal, nlr_db, snr_db, floor_db):
    """The floors are those of per-bin NLMS filters with the paper's own transform and all of its cross-terms."""
    rng, rate = np.random.default_rng(0), 8000
    x = draw_speech(load_clips(None), 24, rng) if signal == "speech" else rng.standard_normal(24 * rate)
    linear, quadratic = (0.05 * part / part.std() for part in volterra_system(rng).echoes(x))
    echo = delayed(linear + 10 ** (nlr_db / 20) * quadratic, ONSET // 2)
    mic, model = with_noise(echo, 1, echo.std() * 10 ** (-snr_db / 20)), bare(rate=rate)
    both, plain = (
        removed_db(echo, error_of(m, mic, 0.05 * x) - mic + echo, 14, 23, rate) for m in (model, bare(False, rate))
    )
    assert both >= floor_db
    if nlr_db < -100:
        assert both > plain - 0.5 and model.model.learnt(model.link).quadratic_bands.mean() <= 0.05
    elif snr_db > 0:
        assert both > plain + 3


def test_switching_nonlinear_off_forces_gamma_to_zero():
    ref, model = far_end(6), bare()
    mic = with_noise(room(ref) + delayed(ref**2, ONSET))
    model.echo(mic, ref)
    assert model.model.learnt(model.link).quadratic_bands.mean() > 0.5 and model.link.nonlinear_gain_db > 10
    model.link.nonlinear = False
    model.echo(mic[:128], ref[:128])
    assert not model.model.learnt(model.link).quadratic_bands.any()


def test_cross_terms_that_are_switched_on_late_learn_quickly():
    ref, model = far_end(10), bare(nonlinear=False)
    mic = with_noise(room(ref) + delayed(ref**2, ONSET))
    model.echo(mic[: 6 * RATE], ref[: 6 * RATE])
    model.link.nonlinear = True
    assert removed_db(mic[6 * RATE :], error_of(model, mic[6 * RATE :], ref[6 * RATE :]), 2) > 20


def test_a_voice_does_not_unsettle_it():
    ref, voice = far_end(12), np.r_[np.zeros(6 * RATE), near_end(6)]
    echo = room(ref)
    assert removed_db(echo, error_of(bare(), with_noise(echo + voice), ref) - voice, 6, 11.9) > 28


@pytest.mark.parametrize("change", ["room", "volume", "echo returns"])
def test_it_follows_a_change(change):
    ref = far_end(16)
    before = room(ref) * (np.arange(len(ref)) < (3 if change == "echo returns" else 12) * RATE)
    after = room(ref, seed=1) if change == "room" else 2 * room(ref)
    mic = with_noise(np.r_[before[: 12 * RATE], after[12 * RATE :]])
    assert removed_db(mic, error_of(bare(), mic, ref), 14) > 25


def test_tones_and_silence_leave_it_able_to_learn():
    tone = 0.5 * np.sin(2 * np.pi * 440 * np.arange(10 * RATE) / RATE)
    ref = np.r_[tone, np.zeros(2 * RATE), np.full(2 * RATE, 0.3), far_end(6)]
    mic = room(ref)
    error = error_of(bare(), mic, ref)
    assert np.isfinite(error).all() and removed_db(mic, error, 17) > 30


def test_a_saved_response_comes_back():
    ref, model = far_end(6), bare()
    mic = with_noise(room(ref))
    model.echo(mic, ref)
    model.act(Action.SAVE)
    model.act(Action.RESTART)
    model.link.adapt = False
    assert not model.echo(mic, ref)[RATE:].any()
    model.act(Action.RESTORE)
    assert removed_db(mic, error_of(model, mic, ref), 1) > 30
