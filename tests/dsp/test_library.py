"""What a caller may bring to the library, and what it may rely on."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support.echoes import RATE, echo_of, far_end

from evolve_aec.dsp import MODES, DuplexCanceller, EchoCanceller, cancel_echo, canceller

seeded = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def read_only(samples):
    return np.frombuffer(samples.tobytes(), samples.dtype)


def misaligned(samples):
    return np.frombuffer(b"\0" + samples.tobytes(), samples.dtype, offset=1)


LAYOUTS = st.sampled_from(
    [
        np.copy,
        read_only,
        misaligned,
        lambda samples: samples[:, None],
        lambda samples: samples.repeat(3)[::3],
        lambda samples: samples[::-1].copy()[::-1],
        lambda samples: np.stack([samples, -samples], 1)[:, :1],
        lambda samples: samples.astype(samples.dtype.newbyteorder()),
    ]
)
TYPES = st.sampled_from([np.int16, np.float32, np.float64])


@cache
def scene(mode, rate):
    """On the grid of int16, so that every type holds the same signal."""
    ref = far_end(1.5, rate)
    mic, ref = (np.rint(32768 * signal) / 32768 for signal in (echo_of(ref, rate), ref))
    return mic, ref, EchoCanceller(rate, mode).process(mic.astype(np.float32), ref.astype(np.float32))


def typed(samples, kind):
    return (np.rint(32768 * samples) if kind is np.int16 else samples).astype(kind)


@seeded
@given(
    st.sampled_from(MODES),
    st.sampled_from([8000, 44100]),
    st.lists(
        st.tuples(st.sampled_from([0, 1, 2, 127]) | st.integers(0, 9000), TYPES, LAYOUTS, TYPES, LAYOUTS), max_size=12
    ),
)
def test_length_type_and_layout_change_nothing(mode, rate, chunks):
    mic, ref, expected = scene(mode, rate)
    aec, start = EchoCanceller(rate, mode), 0
    for length, mic_type, mic_layout, ref_type, ref_layout in chunks:
        span = slice(start, start + length)
        heard, played = mic_layout(typed(mic[span], mic_type)), ref_layout(typed(ref[span], ref_type))
        before = heard.copy(), played.copy()
        out = aec.process(heard, played)
        assert (out.dtype, out.shape) == (heard.dtype, heard.shape) and not np.shares_memory(out, heard)
        assert np.array_equal(out.ravel(), typed(expected[span], mic_type))
        assert np.array_equal(heard, before[0]) and np.array_equal(played, before[1])
        start += length


ANYTHING = (
    arrays.arrays(arrays.scalar_dtypes() | TYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3))
    | st.none()
    | st.floats()
    | st.binary()
    | st.lists(st.floats())
)


def is_audio(value):
    is_array = isinstance(value, np.ndarray) and value.dtype.name in ("int16", "float32", "float64")
    return is_array and value.ndim > 0 and value.shape[1:] in ((), (1,))


@settings(seeded, max_examples=300)
@given(ANYTHING, ANYTHING)
def test_any_argument_gives_finite_audio_or_an_error_that_names_it(mic, ref):
    aec = EchoCanceller(RATE)
    if is_audio(mic) and is_audio(ref) and len(mic) == len(ref):
        assert np.isfinite(aec.process(mic, ref)).all()
    else:
        with pytest.raises((TypeError, ValueError), match="mic" if not is_audio(mic) else "ref"):
            aec.process(mic, ref)


@pytest.mark.filterwarnings("error")
@settings(seeded, max_examples=25)
@given(*[arrays.arrays(np.float32, st.integers(0, 6000), elements=st.floats(width=32))] * 2)
def test_any_floats_at_all_give_finite_output(mic, ref):
    duplex = DuplexCanceller(EchoCanceller(8000))
    duplex.playback(ref)
    for out in (cancel_echo(mic, ref, 8000), duplex.capture(mic)):
        assert out.shape == mic.shape and np.isfinite(out).all()


WRONG_SETTINGS = {
    "rate": st.integers(max_value=7999) | st.integers(min_value=96001) | st.sampled_from([16000.5, "16000", None]),
    "mode": st.text().filter(lambda text: text not in MODES) | st.none(),
    "nonlinear": st.text() | st.none() | st.floats(),
    "suppress": st.text() | st.none() | st.floats(),
    "delay_ms": st.floats().filter(lambda value: not 0 <= value <= 1000) | st.text(),
    "strength": st.floats().filter(lambda value: not 0 <= value <= 1) | st.none(),
    "parameters": st.dictionaries(st.text(), st.floats(), max_size=1) | st.text(),
}


@pytest.mark.parametrize("name", WRONG_SETTINGS)
@settings(seeded, max_examples=25)
@given(st.data())
def test_a_wrong_setting_is_named(name, data):
    with pytest.raises((TypeError, ValueError), match=name):
        EchoCanceller(**{"rate": RATE, name: data.draw(WRONG_SETTINGS[name])})


def test_instances_on_different_threads_do_not_touch_each_other():
    def run(mode):
        mic, ref, expected = scene(mode, 44100)
        aec = EchoCanceller(44100, mode)
        chunks = zip(np.split(mic, 150), np.split(ref, 150), strict=True)
        return np.array_equal(np.concatenate([aec.process(*chunk) for chunk in chunks]), expected)

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(run, MODES * 4))


def test_a_setting_changed_during_a_reset_is_kept(monkeypatch):
    aec, build = EchoCanceller(RATE), canceller.Assembly

    def build_while_another_thread_sets(*design):
        aec.strength = 0.25
        return build(*design)

    monkeypatch.setattr(canceller, "Assembly", build_while_another_thread_sets)
    aec.reset()
    assert (aec.strength, aec.nonlinear, aec.suppress) == (0.25, True, True)


def test_processing_releases_the_gil():
    """`stats` changes during a single call, and another thread gets to see that."""
    ref = far_end(40).astype(np.float32)
    aec, seen = EchoCanceller(RATE), set()
    worker = threading.Thread(target=aec.process, args=(echo_of(ref).astype(np.float32), ref))
    worker.start()
    while worker.is_alive():
        seen.add(aec.stats.erle_db)
    assert len(seen) > 3


@pytest.mark.parametrize(
    "program",
    [
        "import evolve_aec.dsp",
        "import evolve_aec.app.files.command, evolve_aec.app.files.plot",
        "from evolve_aec.app.cli import build_parser; build_parser().format_help(); assert 'numpy' not in sys.modules",
    ],
)
def test_a_server_needs_neither_qt_nor_portaudio(program):
    absent = "import sys; sys.modules.update(dict.fromkeys(['PySide6', 'pyqtgraph', 'sounddevice', 'pulsectl']))"
    subprocess.run([sys.executable, "-c", f"{absent}; {program}"], check=True)
