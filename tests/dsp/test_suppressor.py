from importlib.resources import files

import numba
import numpy as np
import pytest
from scipy.signal import butter, sosfilt
from scipy.special import expit
from support.echoes import echo_of, far_end, near_end, removed_db, with_noise
from support.streams import RATE, cleaned, from_second, window_powers

from evolve_aec.dsp import MODES, EchoCanceller
from evolve_aec.dsp.suppressor.features import BAND_EDGES, BAND_FEATURES, BANDS, FEATURES, pool
from evolve_aec.dsp.suppressor.network import MEMORY, WEIGHTS_FILE, Activations, infer, shipped_weights

NOISE = 2e-4
REF = far_end(16)
HARSH_ECHO = echo_of(np.tanh(12 * sosfilt(butter(2, 400, "highpass", fs=RATE, output="sos"), REF)) / 12, seconds=0.3)


def plain_network(weights, frames):
    w = {name: weights[name].astype(float) for name in weights}
    memory = np.zeros(MEMORY)
    for features in frames:
        given = np.split(
            w["input_gates"] @ (w["embed"] @ features + w["embed_bias"]).clip(0) + w["input_gates_bias"], 3
        )
        kept = np.split(w["memory_gates"] @ memory + w["memory_gates_bias"], 3)
        reset, hold = expit(given[0] + kept[0]), expit(given[1] + kept[1])
        memory = hold * memory + (1 - hold) * np.tanh(given[2] + reset * kept[2])
        context = (w["context"] @ memory + w["context_bias"]).reshape(-1, BANDS)
        rows = np.vstack([features[: BAND_FEATURES * BANDS].reshape(-1, BANDS), context])
        yield context[0] + w["output"] @ (w["local"] @ rows + w["local_bias"][:, None]).clip(0)


def test_inference_agrees_with_plain_numpy():
    path = files("evolve_aec.dsp.suppressor") / WEIGHTS_FILE
    assert len(path.read_bytes()) < 1e6
    frames = np.random.default_rng(0).normal(0, 0.5, (50, FEATURES)).astype(np.float32)
    state, step = Activations.allocate(), numba.njit(lambda weights, state, features: infer(weights, state, features))
    logits = []
    for features in frames:
        step(shipped_weights(), state, features)
        logits.append(state.logits.copy())
    expected = np.array(list(plain_network(np.load(path), frames)))
    assert np.std(logits - expected) < 0.02 * expected.std()  # each weight is one byte
    assert np.abs(logits - expected).max() < 0.04 * np.abs(expected).max()


def test_bands_are_the_means_of_their_bins():
    bins, bands = np.random.default_rng(0).random(128, np.float32), np.zeros(BANDS, np.float32)
    numba.njit(lambda bins, bands: pool(bins, bands))(bins, bands)
    assert bands == pytest.approx(np.add.reduceat(bins, BAND_EDGES[:-1]) / np.diff(BAND_EDGES))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("gain", [0.03, 3])
def test_echo_that_no_filter_models_sinks_to_the_noise(mode, gain):
    mic = gain * with_noise(HARSH_ECHO)
    assert removed_db(mic, cleaned(mic, REF, mode=mode, suppress=True)[0], 2) > 32


@pytest.mark.parametrize("rate", [44100, 48000])
def test_echo_above_the_filters_band_goes_too(rate):
    ref = far_end(8, rate) * (1 + with_noise(np.zeros(8 * rate), level=0.3))
    mic = with_noise(echo_of(ref, rate))
    assert removed_db(mic, cleaned(mic, ref, rate, suppress=True)[0], 3, rate=rate) > 38


@pytest.mark.parametrize(("rate", "delay_ms"), [(16000, None), (48000, None), (16000, 50)])
def test_on_headphones_a_voice_and_a_tune_pass(rate, delay_ms):
    seconds = np.arange(10 * rate) / rate
    tune = sum(
        0.02 / n * np.sin(2 * np.pi * n * np.cumsum(220 * 2 ** (seconds // 0.4 % 5 / 6)) / rate) for n in (1, 2, 3)
    )
    for sound in (near_end(10, rate), tune):
        out, _ = cleaned(sound, far_end(10, rate), rate, suppress=True, delay_ms=delay_ms)
        assert removed_db(sound, out - sound, 3, rate=rate) > 40


@pytest.mark.parametrize("seed", range(4))
def test_hiss_before_the_first_word_is_not_taken_for_headphones(seed):
    ref = np.r_[with_noise(np.zeros(6 * RATE), 1, 3e-4), far_end(2)]
    mic = with_noise(echo_of(ref, seed=seed) + np.pad(near_end(5), (0, 3 * RATE)), level=1e-3)
    assert removed_db(mic, cleaned(mic, ref, suppress=True)[0], 6, 7) > 15


def test_the_background_does_not_pump():
    is_playing = np.arange(len(REF)) // (2 * RATE) % 2 == 0
    ref = REF * is_playing
    out, _ = cleaned(with_noise(echo_of(np.tanh(12 * ref) / 12), level=3e-3), ref, suppress=True)
    turns = out.reshape(-1, 2 * RATE)[2:, RATE:]
    assert abs(removed_db(turns[::2].ravel(), turns[1::2].ravel())) < 6


@pytest.mark.parametrize("start_s", [6.3, 8.1, 11.7])
def test_the_first_syllable_of_an_interruption_survives(start_s):
    speech = near_end(5)
    speech = speech[np.argmax(np.abs(speech) > 0.02) :]
    voice = np.pad(speech, (round(start_s * RATE), len(REF)))[: len(REF)]
    out, _ = cleaned(with_noise(echo_of(REF)) + voice, REF, suppress=True)
    assert removed_db(voice, out - voice, start_s, start_s + 0.15) > 10


def test_a_voice_agent_never_hears_its_own_turns():
    rng, speech, turns = np.random.default_rng(0), far_end(45), []
    for _ in range(50):
        start, length = rng.integers(40 * RATE), rng.integers(RATE // 3, 2 * RATE)
        turns += [speech[start : start + length], np.zeros(rng.integers(RATE // 5, 2 * RATE))]
    ref = np.concatenate(turns)
    out, _ = cleaned(with_noise(echo_of(np.tanh(4 * ref) / 4, seconds=0.2), level=NOISE), ref, suppress=True)
    assert window_powers(out[3 * RATE :]).max() < 4 * NOISE**2


def test_strength_trades_echo_against_voice():
    voice = from_second(10, 0 * REF, near_end(16))
    mic = with_noise(HARSH_ECHO + voice)
    gentle, firm = (cleaned(mic, REF, suppress=True, strength=strength)[0] for strength in (0, 1))
    assert removed_db(gentle, firm, 0, 10) > 0.3
    kept_gentle, kept_firm = (out @ voice / (voice @ voice) for out in (gentle, firm))
    assert kept_gentle > kept_firm + 0.005


def test_switched_off_it_gives_the_filters_output():
    mic, canceller = with_noise(HARSH_ECHO), EchoCanceller(RATE)
    canceller.suppress, lag = False, canceller.latency_samples
    assert np.array_equal(canceller.process(mic, REF)[lag:], cleaned(mic, REF)[0][:-lag])


def test_a_canceller_built_without_it_refuses_it():
    with pytest.raises(ValueError, match="built with suppress=False"):
        EchoCanceller(RATE, suppress=False).suppress = True
