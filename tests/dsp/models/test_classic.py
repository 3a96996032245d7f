import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.echoes import drifting, echo_of, far_end, removed_db, with_noise

from benchmarks.papers.speech import draw_speech, load_clips
from benchmarks.papers.volterra import BLOCK, ONE_STEP, RATE, Sizes, fixed, planted, run
from evolve_aec.dsp import EchoCanceller
from evolve_aec.dsp.models.bare import BareModel
from evolve_aec.dsp.models.classic import ClassicModel, ClassicParameters
from evolve_aec.dsp.models.evolution import quadratic_taps
from evolve_aec.dsp.models.link import Action

SMALL = Sizes(100, 20, 4)


def bare(parameters, nonlinear=True):
    return BareModel(ClassicModel(RATE, BLOCK, parameters), BLOCK, nonlinear)


def scene(stages, seconds, seed=0):
    rng = np.random.default_rng(seed)
    return planted(stages, rng.standard_normal(round(seconds * RATE)), rng)


def erle_db(mic, echo):
    return removed_db(mic, mic - echo)


def equations(mic, ref, p):
    """The algorithm as the paper writes it, in float64, with every candidate formed in full."""
    h1, h2 = np.zeros(256), np.zeros((16, 64))
    rows, columns = np.ogrid[:16, :64]
    n1, n2, w = p.n1_start, p.n2_start, p.w_start
    a, q = np.full(4, -4.0), np.zeros(4)
    m = s = 1 / (1 + np.exp(-a))
    padded, echo, sizes = np.pad(ref, (256, 0)), [], []

    def quadratic_masks():
        return [(rows < c) & (rows + columns < n) for c in (w, w + p.w_distance) for n in (n2, n2 + p.n2_distance)]

    def move(size, weights):
        grow, shrink, step = (getattr(p, f"{size}_{f}") for f in ("grow_threshold", "shrink_threshold", "increment"))
        return step * (int(max(weights) <= grow) - int(min(weights) >= 1 - shrink))

    wait1 = p.linear_settling * (n1 + p.n1_distance / 2)
    wait2 = p.quadratic_settling * np.sum(quadratic_masks()) / 4
    power_sum = power_weight = 0
    for k, d in enumerate(mic):
        x = padded[k + 1 : k + 257][::-1]
        x1, masks = x * (np.arange(256) < n1 + p.n1_distance), quadratic_masks()
        x2 = x[columns] * x[columns + rows] * masks[3]
        y1a, y1b = h1[:n1] @ x1[:n1], h1 @ x1
        y2aa, y2ab, y2ba, y2bb = (np.sum(h2 * x2 * mask) for mask in masks)
        y1 = m[0] * y1a + (1 - m[0]) * y1b
        y2a, y2b = m[1] * y2aa + (1 - m[1]) * y2ab, m[2] * y2ba + (1 - m[2]) * y2bb
        y2 = m[3] * y2a + (1 - m[3]) * y2b
        echo.append(y1 + y2)
        power_sum, power_weight = power_sum + 1e-4 * (x[0] ** 2 - power_sum), power_weight + 1e-4 * (1 - power_weight)
        v = max(1e-3, power_sum / power_weight)
        delta1 = p.fixed_regularisation or 0.1 * (n1 + p.n1_distance) * v
        delta2 = p.fixed_regularisation or masks[3].sum() * v**2
        h1 += p.linear_step * (d - y1b - y2) * x1 / (x1 @ x1 + delta1)
        h2 += p.quadratic_step * (d - y1 - y2bb) * x2 / (np.sum(x2**2) + delta2)
        if p.fixed_regularisation or x1 @ x1 >= 1e-4 * (n1 + p.n1_distance) * v:
            g, r = np.array([y1a - y1b, y2aa - y2ab, y2ba - y2bb, y2a - y2b]), d - y1 - np.array([y2, y2a, y2b, y2])
            q, s = 0.9 * q + 0.1 * g**2, p.smoothing * s + (1 - p.smoothing) * m
            a = np.clip(a + p.mixer_step * m * (1 - m) * r * g / (q + 1e-20), -4, 4)
            m = 1 / (1 + np.exp(-a))
            wait1 -= 1
            if wait1 <= 0 and (moved := np.clip(n1 + move("n1", s[:1]), 20, p.n1_max)) != n1:
                n1, wait1 = moved, p.linear_settling * (moved + p.n1_distance / 2)
            elif (wait2 := wait2 - 1) <= 0:
                before, n2 = (n2, w), np.clip(n2 + move("n2", s[1:3]), 0, p.n2_max)
                w = np.clip(w + move("w", s[3:]), 1, min(p.w_max, n2 + p.n2_distance - p.w_distance))
                wait2 = wait2 if (n2, w) == before else p.quadratic_settling * np.sum(quadratic_masks()) / 4
            h1[n1 + p.n1_distance :], h2 = 0, h2 * quadratic_masks()[3]
        sizes.append((n1, n2, w))
    return np.array(echo), np.array(sizes)


@pytest.mark.parametrize("profile", [ClassicParameters.robust, ClassicParameters.paper])
def test_the_kernel_follows_the_equations(profile):
    parameters = profile(smoothing=0.99, n1_start=120, n2_start=13, n1_max=200, n2_max=40, w_max=10, linear_settling=4)
    mic, ref = (signal.astype(np.float32).astype(float) for signal in scene([Sizes(60, 20, 4)], 0.8))
    expected, expected_sizes = equations(mic, ref, parameters)
    model = bare(parameters)
    assert erle_db(expected, model.echo(mic, ref)) > 80
    assert (model.link.n1, model.link.n2, model.link.w) == tuple(expected_sizes[-1])
    moves = np.diff(expected_sizes, axis=0)
    assert (moves > 0).any(axis=0).all() and (moves < 0).any(), "the run must exercise the size rules"


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 4000), max_size=40), st.integers(1, 128))
def test_cutting_the_input_changes_no_bit(cuts, block):
    mic, ref = scene([SMALL], 0.5)
    whole, pieces = bare(ClassicParameters.robust()), bare(ClassicParameters.robust())
    pieces.block = block
    chunks = zip(np.split(mic, sorted(cuts)), np.split(ref, sorted(cuts)), strict=True)
    assert np.array_equal(np.concatenate([pieces.echo(*chunk) for chunk in chunks]), whole.echo(mic, ref))


@pytest.mark.parametrize("parameters", [ClassicParameters.robust(), ClassicParameters.paper(quadratic_settling=20)])
def test_experiment_1_finds_all_three_sizes(parameters):
    truth = Sizes(480, 60, 15)
    mic, ref = scene([truth], 30)
    result = run(mic, ref, parameters)
    assert (np.abs(result.settled(5) - truth) <= ONE_STEP).all()
    assert (result.arrival_s(truth, ONE_STEP) <= 20).all()
    assert result.erle_db(5) >= max(29, run(mic, ref, fixed(truth)).erle_db(5) - 0.5)


def test_experiment_2_finds_the_sizes_on_speech():
    rng, truth = np.random.default_rng(0), Sizes(300, 50, 25)
    result = run(*planted([truth], draw_speech(load_clips(None), 120, rng), rng), ClassicParameters.robust())
    assert (np.abs(result.settled() - truth) <= (60, 10, 5)).all()
    assert result.erle_db(30) >= 25


def test_experiment_3_follows_a_shrinking_system():
    result = run(*scene([Sizes(200, 30, 8), Sizes(200, 30, 2), Sizes(100, 2, 2)], 60), ClassicParameters.robust())
    assert (np.abs(result.settled(5, until=20) - (200, 30, 8)) <= ONE_STEP).all()
    assert (np.abs(result.settled(5, until=40) - (200, 30, 2)) <= ONE_STEP).all()
    assert abs(result.settled(5)[0] - 100) <= 20 and result.settled(5)[1] <= 10


def test_the_quadratic_kernel_leaves_a_linear_system():
    result = run(*scene([Sizes(480, 0, 1)], 25), ClassicParameters.robust(n2_start=60, w_start=15))
    assert result.settled(5)[1] == 0


def test_silence_leaves_the_sizes_alone():
    mic, ref = scene([SMALL], 12)
    model = bare(ClassicParameters.robust())
    model.echo(mic[:-RATE], ref[:-RATE])
    model.echo(np.zeros(RATE // 10), np.zeros(RATE // 10))
    before = (model.link.n1, model.link.n2, model.link.w)
    assert not model.echo(np.zeros(30 * RATE), np.zeros(30 * RATE)).any()
    assert (model.link.n1, model.link.n2, model.link.w) == before
    assert erle_db(mic[-RATE // 2 :], model.echo(mic[-RATE:], ref[-RATE:])[RATE // 2 :]) > 24


def test_the_learnt_kernels_are_the_planted_ones():
    ref = 0.1 * np.random.default_rng(0).standard_normal(8 * RATE)
    model = bare(ClassicParameters.robust())
    model.link.onset = 80  # so the quadratic kernel starts at lag 40
    model.echo(0.5 * np.roll(ref, 50) + np.roll(ref, 53) * np.roll(ref, 54), ref)
    learnt = model.model.learnt(model.link)
    assert learnt.response[50] == pytest.approx(0.5, abs=0.01)
    assert learnt.quadratic[1, 13] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("ppm", [0, 150, -150])
def test_the_chain_finds_the_drift_from_how_the_response_moves(ppm):
    """The estimate itself follows the error so closely that its phase would drive the timing loop away."""
    ref = far_end(25)
    mic = with_noise(drifting(echo_of(ref), ppm))[: 24 * 16000]
    aec = EchoCanceller(16000, "classic", suppress=False)
    out = aec.process(mic, ref[: len(mic)])
    assert aec.stats.drift_ppm == pytest.approx(ppm, abs=20) and removed_db(mic, out, 18) > 18


def test_realigning_keeps_both_kernels():
    mic, ref = scene([SMALL], 10)
    mic = np.roll(mic, 2 * BLOCK)
    model = bare(ClassicParameters.robust(n1_start=240, n1_distance=100))
    model.link.onset = 2 * BLOCK + 40  # the quadratic kernel starts 5 ms sooner
    model.echo(mic[:-RATE], ref[:-RATE])
    model.link.adapt, model.link.shift_blocks, model.link.onset = False, 1, BLOCK + 40
    model.act(Action.REALIGN)
    assert erle_db(mic[-RATE // 2 :], model.echo(mic[-RATE:], np.roll(ref, BLOCK)[-RATE:])[RATE // 2 :]) > 27


@pytest.mark.parametrize("setting", dataclasses.fields(ClassicParameters), ids=lambda setting: setting.name)
def test_every_parameter_is_checked(setting):
    for bad in (setting.metadata["least"] - 1, setting.metadata["most"] + 1, float("nan"), "1", None, True):
        with pytest.raises((TypeError, ValueError), match=setting.name):
            ClassicParameters(**{setting.name: bad})


@pytest.mark.parametrize("end", ["least", "most"])
def test_the_extreme_sizes_fit_their_storage(end):
    sizes = {f.name: f.metadata[end] for f in dataclasses.fields(ClassicParameters) if f.type is int}
    mic, ref = scene([Sizes(20, 0, 1)], 1)
    model = bare(ClassicParameters(**sizes))
    assert erle_db(mic[RATE // 2 :], model.echo(mic, ref)[RATE // 2 :]) > 3
    volterra = model.model.state.filter.volterra
    n1, quadratic = volterra.evolution.n1, volterra.quadratic
    assert not volterra.linear.taps[: -(n1.value + n1.distance)].any()
    assert np.count_nonzero(quadratic.taps) == quadratic_taps.py_func(quadratic.length, quadratic.width)
