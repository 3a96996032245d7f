"""Planted second-order systems, and one run of the bare EVOLVE kernel on them. The tests use these too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.signal import oaconvolve

from evolve_aec.dsp.models.bare import BareModel
from evolve_aec.dsp.models.classic import ClassicModel, ClassicParameters

RATE = 8000
BLOCK = 64
POINTS_PER_SECOND = 10
LEVEL = 0.05
QUADRATIC_POWER = 0.1
NOISE_SHARE = 1e-3


class Sizes(NamedTuple):
    n1: int
    n2: int
    w: int


ONE_STEP = Sizes(20, 5, 1)


@dataclass(frozen=True)
class System:
    h1: np.ndarray
    h2: np.ndarray  # row w is diagonal w

    @classmethod
    def draw(cls, sizes: Sizes, x: np.ndarray, rng: np.random.Generator) -> Self:
        """Decaying random kernels, scaled so that on x the quadratic echo is 10 dB below a linear echo of power 1."""
        n1, n2, width = sizes
        h1 = rng.standard_normal(n1) * 10 ** (-np.arange(n1) / n1)
        w, n = np.ogrid[:width, :n2]
        h2 = rng.standard_normal((width, n2)) * 10 ** (-0.5 * (n + w) / n2 - 0.5 * w / width) * (n + w < n2)
        linear, quadratic = cls(h1, h2).echoes(x)
        return cls(h1 / _rms(linear), h2 * np.sqrt(QUADRATIC_POWER) / _rms(quadratic) if n2 else h2)

    def cut(self, sizes: Sizes) -> Self:
        w, n = np.ogrid[: sizes.w, : sizes.n2]
        return type(self)(self.h1[: sizes.n1], self.h2[: sizes.w, : sizes.n2] * (n + w < sizes.n2))

    def echoes(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        quadratic = np.zeros(len(x))
        for w, diagonal in enumerate(self.h2 if self.h2.size else ()):
            quadratic += oaconvolve(x * np.pad(x, (w, 0))[: len(x)], diagonal)[: len(x)]
        return oaconvolve(x, self.h1)[: len(x)], quadratic


def _rms(signal: np.ndarray) -> float:
    return float(np.sqrt(np.mean(signal**2)))


def planted(stages: Sequence[Sizes], x: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Microphone and reference for unit-power x. The first system is cut down to each later stage, in equal times."""
    system = System.draw(stages[0], x, rng)
    parts = np.array_split(np.arange(len(x)), len(stages))
    echo = np.concatenate(
        [np.add(*system.cut(sizes).echoes(x))[part] for sizes, part in zip(stages, parts, strict=True)]
    )
    noise = np.sqrt(NOISE_SHARE) * _rms(echo[parts[0]]) * rng.standard_normal(len(x))
    return LEVEL * (echo + noise), LEVEL * x


@dataclass(frozen=True)
class Run:
    """Ten points a second."""

    sizes: np.ndarray  # columns N1, N2, W
    mic_energy: np.ndarray
    error_energy: np.ndarray

    def erle_db(self, seconds: float = 10, until: float | None = None) -> float:
        span = self._span(seconds, until)
        return float(10 * np.log10(self.mic_energy[span].sum() / self.error_energy[span].sum()))

    def settled(self, seconds: float = 10, until: float | None = None) -> np.ndarray:
        return np.median(self.sizes[self._span(seconds, until)], axis=0)

    def arrival_s(self, truth: Sizes, tolerance: Sizes) -> np.ndarray:
        near = np.abs(self.sizes - truth) <= tolerance
        return np.where(near.any(axis=0), (near.argmax(axis=0) + 1) / POINTS_PER_SECOND, np.inf)

    def _span(self, seconds: float, until: float | None) -> slice:
        stop = len(self.sizes) if until is None else round(until * POINTS_PER_SECOND)
        return slice(stop - round(seconds * POINTS_PER_SECOND), stop)


def run(mic: np.ndarray, ref: np.ndarray, parameters: ClassicParameters, nonlinear: bool = True) -> Run:
    bare = BareModel(ClassicModel(RATE, BLOCK, parameters), BLOCK, nonlinear)
    mics, refs = (signal.reshape(-1, RATE // POINTS_PER_SECOND) for signal in (mic, ref))
    errors, sizes = [], []
    for d, x in zip(mics, refs, strict=True):
        errors.append(np.sum((d - bare.echo(d, x)) ** 2))
        sizes.append((bare.link.n1, bare.link.n2, bare.link.w))
    return Run(np.array(sizes), np.sum(mics**2, axis=1), np.array(errors))


def fixed(sizes: Sizes) -> ClassicParameters:
    """The same updates at the true sizes: the oracle, or plain NLMS when run without the quadratic kernel."""
    held = {
        f"{name}_{field}": value
        for name, size in sizes._asdict().items()
        for field, value in (("start", size), ("max", size), ("distance", 0))
    }
    return ClassicParameters.robust(**held)
