"""What every mode has to do."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import butter, sosfilt
from support.echoes import RATE, delayed, echo_of, far_end, near_end, removed_db, with_noise
from support.streams import cleaned, from_second, window_powers

from evolve_aec.dsp import MODES, EchoCanceller
from evolve_aec.dsp.models.bare import BareModel
from evolve_aec.dsp.models.link import MAX_BLOCK, Action
from evolve_aec.dsp.modes import build_model

pytestmark = pytest.mark.parametrize("mode", MODES)

DEPTH_DB = {"evolve": 28, "subband": 28, "classic": 12}
RATES = (8000, 11025, 16000, 22050, 24000, 32000, 44100, 47999, 48000, 96000)


@pytest.mark.parametrize("rate", RATES)
def test_echo_goes_at_every_rate(mode, rate):
    ref = sosfilt(butter(8, min(6000, 0.45 * rate), fs=rate, output="sos"), far_end(7, rate))
    mic = with_noise(echo_of(ref, rate))
    assert removed_db(mic, cleaned(mic, ref, rate, mode=mode)[0], 5, rate=rate) > DEPTH_DB[mode]


@pytest.mark.parametrize("suppress", [False, True])
@pytest.mark.parametrize("rate", RATES)
def test_with_nothing_playing_the_whole_band_passes_exactly_at_the_stated_latency(mode, rate, suppress):
    mic = with_noise(np.zeros(rate // 2), level=0.1).astype(np.float32)
    assert np.array_equal(cleaned(mic, 0 * mic, rate, mode=mode, suppress=suppress)[0], mic)


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.sampled_from([8000, 16000, 44100]), st.booleans(), st.lists(st.integers(0, 700), min_size=1).filter(any))
def test_output_does_not_depend_on_the_cuts(mode, rate, suppress, sizes):
    ref = far_end(2.5, rate)
    mic = with_noise(echo_of(np.tanh(8 * ref) / 8, rate))
    cuts = np.cumsum(np.resize(sizes, 3000))
    whole, parts = (EchoCanceller(rate, mode, suppress=suppress) for _ in range(2))
    pieces = [parts.process(m, r) for m, r in zip(np.split(mic, cuts), np.split(ref, cuts), strict=True)]
    assert np.array_equal(np.concatenate(pieces), whole.process(mic, ref))


def test_reset_starts_afresh(mode):
    ref = far_end(2)
    mic, canceller = echo_of(ref), EchoCanceller(RATE, mode)
    first = canceller.process(mic, ref)
    canceller.reset()
    assert canceller.stats.erle_db is None
    assert np.array_equal(canceller.process(mic, ref), first)


def test_an_unrelated_voice_is_not_cancelled(mode):
    voice = near_end(10)
    out, _ = cleaned(voice, far_end(10), mode=mode)
    assert removed_db(voice, out - voice, 2) > 35


def assert_never_louder(out, mic):
    """Within 1 dB, but for the fifth of the preceding output that may get out when the microphone drops abruptly."""
    powers = window_powers(out)
    assert np.max(powers / (window_powers(mic) + 0.2 * np.pad(powers, (100, 0))[:-100] + 1e-12)) <= 10**0.1


TIME = np.arange(RATE) / RATE
TROUBLES = {
    "nan": np.full(RATE, np.nan),
    "infinity": np.where(TIME < 0.5, np.inf, -np.inf),
    "huge": 1e30 * np.sin(9000 * TIME),
    "overload": 3e4 * np.sin(9000 * TIME**2),
    "dc": np.full(RATE, 0.7),
    "tone": 0.8 * np.sin(2 * np.pi * 1000 * TIME),
    "clipping": np.sign(np.sin(2 * np.pi * 217 * TIME)),
    "silence": np.zeros(RATE),
    "faint": 1e-5 * np.sin(9000 * TIME**2),
    "denormal": np.full(RATE, 1e-41),
}


@pytest.mark.parametrize("side", ["mic", "ref", "both"])
@pytest.mark.parametrize("trouble", TROUBLES)
def test_it_stays_quiet_and_recovers(mode, trouble, side):
    ref = far_end(14)
    mic = with_noise(echo_of(ref))
    for name, signal in (("mic", mic), ("ref", ref)):
        if side in (name, "both"):
            signal[4 * RATE : 5 * RATE] = TROUBLES[trouble]
    out, _ = cleaned(mic, ref, mode=mode)
    heard = np.nan_to_num(mic, posinf=0, neginf=0).clip(-8, 8)
    assert np.isfinite(out).all()
    assert_never_louder(out, heard)
    assert removed_db(mic, out, 11) > {"classic": 6}.get(mode, 19)


@pytest.mark.parametrize("seed", range(4))
def test_no_100_ms_is_louder_than_the_microphone_whatever_the_room_does(mode, seed):
    rng, ref = np.random.default_rng(seed), far_end(12)
    gains = np.repeat(rng.choice([1, 1, 1, -1, 0, 0.03, 4], 6), len(ref) // 6)
    mic = with_noise(echo_of(ref, seed=seed) * gains + near_end(12) * rng.choice([0, 1]))
    assert_never_louder(cleaned(mic, ref, mode=mode)[0], mic)


def test_a_microphone_with_an_offset_cancels_as_well_and_keeps_it(mode):
    ref = far_end(8)
    mic = with_noise(echo_of(ref))
    out, _ = cleaned(mic + 0.05, ref, mode=mode)
    assert removed_db(mic, out - 0.05, 6) > DEPTH_DB[mode] - 3


@pytest.mark.parametrize("switch", ["nonlinear", "suppress", "bypass"])
def test_a_switch_makes_no_click(mode, switch):
    ref = sosfilt(butter(8, 1500, fs=RATE, output="sos"), far_end(8))
    mic = echo_of(np.tanh(8 * ref) / 8 + 0.3 * ref**2)
    canceller, pieces = EchoCanceller(RATE, mode, suppress=switch == "suppress"), []
    for start in range(0, len(mic), 3999):
        if start > 5 * RATE:
            setattr(canceller, switch, not getattr(canceller, switch))
        pieces.append(canceller.process(mic[start : start + 3999], ref[start : start + 3999]))
    treble = sosfilt(butter(8, 6000, "highpass", fs=RATE, output="sos"), np.concatenate(pieces))
    assert np.abs(treble[5 * RATE :]).max() < 0.01 * np.abs(mic).max()


def test_the_linear_kernel_survives_the_nonlinear_switch(mode):
    ref = far_end(8)
    mic, canceller, cut = with_noise(echo_of(ref)), EchoCanceller(RATE, mode, suppress=False), 7 * RATE
    canceller.process(mic[:cut], ref[:cut])
    canceller.nonlinear = False
    assert removed_db(mic[cut:], canceller.process(mic[cut:], ref[cut:])) > DEPTH_DB[mode]


def test_frozen_keeps_cancelling_but_learns_nothing(mode):
    ref = far_end(12)
    mic, cut = with_noise(from_second(8, echo_of(ref), echo_of(ref, seed=1))), 6 * RATE
    canceller = EchoCanceller(RATE, mode, suppress=False)
    canceller.process(mic[:cut], ref[:cut])
    canceller.frozen = True
    out = canceller.process(mic[cut:], ref[cut:])
    assert removed_db(mic[cut:], out, 0.1, 1.9) > DEPTH_DB[mode] - 3
    assert removed_db(mic[cut:], out, 4) < 6


@pytest.mark.parametrize("seed", [2, 3])
def test_frozen_in_mid_talk_it_stays_on_the_echo(mode, seed):
    ref = far_end(24)
    echo, cut = with_noise(echo_of(ref, seed=seed, seconds=0.15)), round(12.5 * RATE)
    mic = echo + from_second(10, 0 * ref, np.roll(near_end(24), 20000 * seed))
    _, canceller = cleaned(mic[:cut], ref[:cut], mode=mode)
    canceller.frozen = True
    out = canceller.process(echo, ref)
    assert removed_db(echo, out, 15) > removed_db(echo, out, 1, 10) - 4


def test_frozen_the_suppressor_still_covers_a_change_of_room(mode):
    ref = far_end(20)
    mic, cut = with_noise(from_second(7, echo_of(ref), -echo_of(ref, seed=1))), 6 * RATE
    canceller = EchoCanceller(RATE, mode)
    canceller.process(mic[:cut], ref[:cut])
    canceller.frozen = True
    assert removed_db(mic[cut:], canceller.process(mic[cut:], ref[cut:]), 10) > 15


def test_a_long_mute_costs_nothing(mode):
    ref = far_end(20)
    mic = with_noise(echo_of(ref))
    unmuted = cleaned(mic, ref, mode=mode)[0]
    mic[8 * RATE : 18 * RATE] = 0
    depth = removed_db(mic, cleaned(mic, ref, mode=mode)[0], 18.05, 18.5)
    assert depth > min(removed_db(mic, unmuted, 18.05, 18.5) - 8, DEPTH_DB[mode])


@pytest.mark.parametrize("seconds", [1, 3, 8])
def test_an_echo_is_learnt_again_after_the_loudspeaker_was_muted(mode, seconds):
    ref = far_end(10 + seconds)
    echo = echo_of(ref)
    echo[6 * RATE : (6 + seconds) * RATE] = 0
    mic = with_noise(echo)
    assert removed_db(mic, cleaned(mic, ref, mode=mode)[0], 8 + seconds) > DEPTH_DB[mode] - 8


def test_a_restart_recovers_from_an_overflow(mode):
    ref, model = far_end(4), BareModel(build_model(mode, RATE, MAX_BLOCK, None), MAX_BLOCK)
    mic = with_noise(echo_of(ref, delay_seconds=0.008))
    model.link.onset = MAX_BLOCK
    model.echo(mic, ref)
    assert not np.isfinite(model.echo(np.inf * mic, 1e30 * ref)).all()
    model.link.adapt = False
    model.echo(0 * mic, 0 * ref)
    model.act(Action.RESTART)
    model.link.adapt = True
    error = delayed(mic, model.model.latency_samples) - model.echo(mic, ref)
    assert removed_db(mic, error, 2) > DEPTH_DB[mode] - 5
    assert np.isfinite(model.link.nonlinear_gain_db)


@pytest.mark.parametrize("rate", [16000, 48000])
def test_bypass_passes_the_microphone(mode, rate):
    ref = far_end(3, rate).astype(np.float32)
    mic, canceller = echo_of(ref, rate).astype(np.float32), EchoCanceller(rate, mode)
    canceller.bypass = True
    out = canceller.process(mic, ref)
    assert np.array_equal(out[rate:], mic[rate - canceller.latency_samples : -canceller.latency_samples])
