"""The public echo canceller."""

import threading
from copy import copy
from numbers import Real
from typing import Any

import numba
import numpy as np

from .align.state import MAX_DELAY_SECONDS
from .assembly import Assembly
from .machine.compiler import entry_point
from .machine.pointers import address, call
from .machine.structs import Floats
from .models.link import Learnt
from .models.parameters import Parameters
from .port import Port
from .samples import FLOAT32, as_floats, like
from .stats import Stats
from .suppressor.network import shipped_weights

MIN_RATE, MAX_RATE = 8000, 96000

_INPUT = numba.types.Array(numba.float32, 1, "A", readonly=True)


def _process_plain(function: int, stream: int, mic: Floats, ref: Floats, out: Floats) -> bool:
    """Does nothing, and says so, unless the inputs are contiguous and as long as the output."""
    if len(mic) != len(out) or len(ref) != len(out) or (len(out) > 1 and (mic.strides[0], ref.strides[0]) != (4, 4)):
        return False
    call(function, (stream, address(mic), address(ref), address(out), len(out)))
    return True


def _number(name: str, value: Any, least: float, most: float) -> float:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not least <= float(value) <= most:
        raise ValueError(f"{name} must be from {least:g} to {most:g}, not {value!r}")
    return float(value)


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


class _Switch:
    """A live setting that is kept in the port's controls."""

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, canceller: "EchoCanceller", _: type | None = None) -> bool:
        return self if canceller is None else bool(getattr(canceller.port.controls, self._name))  # pyright: ignore

    def __set__(self, canceller: "EchoCanceller", value: bool) -> None:
        canceller._control(self._name, _flag(self._name, value))


class EchoCanceller:
    """Removes from a microphone signal the echo of a reference, which is what the loudspeaker plays.

    One thread at a time may call `process` or `reset`; any thread may read `stats` or change a live setting.
    """

    nonlinear = _Switch()
    """Whether the loudspeaker's distortion is modelled. The linear kernel is kept either way."""
    bypass = _Switch()
    """The microphone passes untouched, with the usual latency, while learning goes on."""
    frozen = _Switch()
    """Nothing is learnt; what was learnt is still applied."""

    def __init__(
        self,
        rate: int,
        mode: str = "evolve",
        nonlinear: bool = True,
        suppress: bool = True,
        delay_ms: float | None = None,
        strength: float = 0.5,
        parameters: Parameters | None = None,
    ) -> None:
        """`delay_ms=None` finds and follows the delay; a number fixes it. `suppress=False` lowers the latency."""
        if _number("rate", rate, MIN_RATE, MAX_RATE) % 1:
            raise ValueError(f"rate must be a whole number of Hz, not {rate!r}")
        if delay_ms is not None:
            delay_ms = _number("delay_ms", delay_ms, 0, 1000 * MAX_DELAY_SECONDS)
        _flag("nonlinear", nonlinear)
        _number("strength", strength, 0, 1)
        self._rate, self._mode, self._has_suppressor = int(rate), mode, _flag("suppress", suppress)
        self._design = (self._rate, mode, parameters, shipped_weights() if suppress else None, delay_ms)
        self._controls_lock = threading.Lock()
        self._use(Assembly(*self._design))
        self._process_plain = entry_point(
            _process_plain, (numba.int64, numba.int64, _INPUT, _INPUT, numba.float32[::1])
        )
        self.nonlinear, self.suppress, self.strength = nonlinear, suppress, strength

    def _use(self, assembly: Assembly) -> None:
        self._port = port = assembly.stream.chain.port
        self._running = (int(port.process_address), int(port.chain_address), assembly)

    def process(self, mic: np.ndarray, ref: np.ndarray) -> np.ndarray:
        """The cleaned microphone signal, `latency_samples` late, in the type and shape of `mic`.

        Both are equally long: int16, or floats with full scale at one. NaN and infinity count as silence,
        and anything beyond 8 is clipped.
        """
        function, stream, _keep_alive = self._running
        if type(mic) is type(ref) is np.ndarray and mic.dtype == ref.dtype == FLOAT32 and mic.ndim == ref.ndim == 1:
            out = np.empty(len(mic), FLOAT32)
            if self._process_plain(function, stream, mic, ref, out):
                return out
        mic_floats, ref_floats = as_floats(mic, "mic"), as_floats(ref, "ref")
        if len(mic_floats) != len(ref_floats):
            raise ValueError(f"mic and ref must be equally long, not {len(mic_floats)} and {len(ref_floats)} samples")
        out = np.empty(len(mic_floats), FLOAT32)
        self._process_plain(function, stream, mic_floats, ref_floats, out)
        return like(out, mic)

    def reset(self) -> None:
        """Forget everything learnt and heard. The settings stay; `port` is a new one."""
        assembly = Assembly(*self._design)
        with self._controls_lock:
            assembly.stream.chain.port.controls = self._port.controls
            self._use(assembly)

    def _control(self, name: str, value: float) -> None:
        with self._controls_lock:  # or a `reset` on another thread could lose it
            setattr(self._port.controls, name, value)

    @property
    def suppress(self) -> bool:
        """Whether the residual echo is suppressed."""
        return bool(self._port.controls.suppress)

    @suppress.setter
    def suppress(self, value: bool) -> None:
        if _flag("suppress", value) and not self._has_suppressor:
            raise ValueError("suppress cannot be switched on: this canceller was built with suppress=False")
        self._control("suppress", value)

    @property
    def strength(self) -> float:
        """The suppressor's trade, from 0 (spare the voice) to 1 (remove the echo)."""
        return float(self._port.controls.strength)

    @strength.setter
    def strength(self, value: float) -> None:
        self._control("strength", _number("strength", value, 0, 1))

    @property
    def rate(self) -> int:
        return self._rate

    @property
    def mode(self) -> str:
        return self._mode

    @property
    def latency_samples(self) -> int:
        """By how much the output lags the microphone. It never changes."""
        return self._running[2].latency_samples

    @property
    def stats(self) -> Stats:
        return Stats.from_report(copy(self._port.report))

    @property
    def port(self) -> Port:
        """For compiled callers. Keep the canceller alive, and do not reset it, while they use this."""
        return self._port

    def learnt(self) -> Learnt:
        """The room response, kernels and curve as they stand."""
        assembly = self._running[2]
        return assembly.model.learnt(assembly.stream.chain.link)
