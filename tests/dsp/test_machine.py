import numba
import numpy as np
import pytest

from evolve_aec.dsp.fft import Fft, Spectrum, as_complex, forward, inverse, plan_fft
from evolve_aec.dsp.history import ShortHistory, append, recent
from evolve_aec.dsp.machine.compiler import kernel
from evolve_aec.dsp.machine.matrices import TILE, multiply, pack, packed_size


@numba.njit
def there_and_back(fft, samples, spectrum, back):
    forward(fft, samples, spectrum)
    inverse(fft, spectrum, back)


@pytest.mark.parametrize("bins", [16, 64, 128])
def test_the_transform_is_the_odd_frequency_dft(bins):
    fft, spectrum, samples = Fft.allocate(), Spectrum.allocate(), np.random.default_rng(0).random(2 * bins, np.float32)
    plan_fft(fft, bins)
    there_and_back(fft, samples, spectrum, back := np.empty_like(samples))
    basis = np.exp(-1j * np.pi * np.outer(np.arange(bins) + 0.5, np.arange(2 * bins)) / bins)
    assert as_complex(spectrum)[:bins] == pytest.approx(basis @ samples, abs=1e-4)
    assert back == pytest.approx(samples, abs=1e-6)


@numba.njit
def append_and_read(history, samples, age, out):
    append(history, samples)
    past = recent(history, len(out), age)
    for i in range(len(out)):
        out[i] = past[i]


def test_a_history_gives_any_recent_span():
    rng, history, everything = np.random.default_rng(0), ShortHistory.allocate(), np.zeros(1024, np.float32)
    for count, length, age in rng.integers(0, 500, (200, 3)):
        samples, out = rng.random(count, np.float32), np.empty(length, np.float32)
        everything = np.concatenate([everything, samples])
        append_and_read(history, samples, age, out)
        assert np.array_equal(out, everything[len(everything) - age - length : len(everything) - age])


@numba.njit
def times(packed, inputs, outputs, scratch):
    multiply(packed, inputs, outputs, scratch)


@pytest.mark.parametrize("columns", [8, 16, 296])
@pytest.mark.parametrize("level", [0, 1e-6, 1e6])
def test_a_packed_matrix_multiplies_to_two_percent_and_never_overflows(columns, level):
    rng = np.random.default_rng(columns)
    matrix, bias = rng.standard_normal((2 * TILE, columns)), level * rng.standard_normal(2 * TILE)
    inputs, outputs = np.float32(level) * np.sign(matrix[0], dtype=np.float32), np.empty(2 * TILE, np.float32)
    matrix[:3] = np.sign(matrix[0]), -np.sign(matrix[0]), np.zeros(columns)  # the largest sums, and an empty row
    packed, expected = pack(matrix, bias), matrix @ inputs + bias
    times(packed, inputs, outputs, np.empty_like(inputs))
    assert len(packed) == packed_size(*matrix.shape)
    assert outputs[:3] == pytest.approx(expected[:3], rel=0.01, abs=1e-12)
    assert np.std(outputs - expected) <= 0.02 * np.std(expected[3:]) + 1e-12


def test_a_kernel_that_allocates_does_not_compile():
    wasteful = kernel(lambda count: np.zeros(count).sum())
    with pytest.raises(Exception, match="NRT"):
        numba.njit(lambda: wasteful(3))()
