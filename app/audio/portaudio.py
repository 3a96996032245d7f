"""PortAudio, with compiled callbacks. Any call may hang while a sound server is frozen: keep it off the GUI thread.

This is the only module that uses sounddevice's interface for library authors.
"""

import atexit
import ctypes
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from ...dsp import MAX_RATE, MIN_RATE
from ...dsp.machine.structs import address_of
from ..errors import UserError
from ..realtime.callbacks import NAP_MICROSECONDS, Callback, Line, callback_address
from .devices import Device, DeviceError, Direction

BUFFER_SECONDS = 0.028  # a trade between dropouts under load and a call's latency
NO_GATEWAY = "PortAudio cannot reach the sound server's \"{}\". Install ALSA's pulse plug-in (libasound2-plugins)."
_BLOCKS_PER_BUFFER = 4  # what PortAudio makes on ALSA; asked for any other ratio, it rounds the buffer up
_NAPPING_SHARE = 0.6  # of an output's buffer; a quarter of it is the block being waited for
_PREFERRED_RATE = 48000
_SERVER_GATEWAYS = ("pulse", "default")  # ALSA devices that lead to the sound server
_NICENESS = -11  # as the sound servers have
_UNAVAILABLE, _BAD_RATE, _BAD_CHANNELS = -9985, -9997, -9998
_CAUSES = {
    _UNAVAILABLE: "it is busy or gone. Close the program that holds it, or plug it in again",
    _BAD_RATE: "it refuses every sample rate from 8 to 96 kHz that was offered. Set it to 48 kHz in the sound settings",
    _BAD_CHANNELS: "it refuses its own channel count, as busy devices do. Close the program that holds it",
}

_lock = threading.RLock()  # PortAudio is not thread-safe
_open_streams: set["Stream"] = set()  # a running stream that is collected crashes the process


@cache
def _library() -> Any:
    if sys.stderr is sys.__stderr__ is not None:  # sounddevice mutes descriptor 2 while it looks for devices
        sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, encoding=sys.stderr.encoding, errors="backslashreplace")
    try:
        import sounddevice
    except OSError as error:
        raise UserError("PortAudio is not installed. On Debian and Ubuntu: apt install libportaudio2") from error
    atexit.unregister(sounddevice._exit_handler)  # it would hang on a frozen server
    return sounddevice


def list_devices() -> list[Device]:
    with _lock:
        library = _library()
        if not _open_streams:  # the list is frozen until PortAudio restarts
            library._terminate()
            library._initialize()
        systems, directions = library.query_hostapis(), tuple[Direction, ...](("input", "output"))
        return [
            Device(
                info["name"],
                systems[info["hostapi"]]["name"],
                direction,
                info[f"max_{direction}_channels"],
                round(info["default_samplerate"]),
                is_default=info["index"] == library.default.device[direction],
                index=info["index"],
            )
            for info in library.query_devices()
            for direction in directions
            if info[f"max_{direction}_channels"] > 0
        ]


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _raised_priority() -> Iterator[None]:
    """On Linux, for users who may, threads that start meanwhile inherit it. Other systems see to this themselves.

    Not real-time scheduling: PortAudio spins while it waits for the sound server, and would starve it.
    """
    if sys.platform != "linux":
        yield
        return
    before = os.getpriority(os.PRIO_PROCESS, 0)
    with suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, min(before, _NICENESS))
    try:
        yield
    finally:
        os.setpriority(os.PRIO_PROCESS, 0, before)


def _gateway(device: Device) -> int:
    indices = {info["name"]: info["index"] for info in _library().query_devices()}
    if name := next((name for name in _SERVER_GATEWAYS if name in indices), None):
        return indices[name]
    raise DeviceError(NO_GATEWAY.format(device.label))


class Stream:
    """A running stream. Its line is not connected yet."""

    def __init__(
        self, device: Device, callback: Callback, environment: Mapping[str, str], buffer_seconds: float = BUFFER_SECONDS
    ) -> None:
        self.device, self.line = device, Line.allocate()
        self.wiring: list[object] = []
        """Whatever the line points to, kept alive here for as long as the callback can run."""
        if sys.platform == "linux":  # elsewhere a callback has less time in hand than its buffer suggests
            self.line.usleep_address = ctypes.cast(ctypes.CDLL(None).usleep, ctypes.c_void_p).value or 0
            self.line.most_naps = round(_NAPPING_SHARE * buffer_seconds * 1e6 / NAP_MICROSECONDS)
        code = callback_address(callback)
        with _lock, _environment(environment), _raised_priority():
            try:
                self._stream = self._open(code, buffer_seconds)
                _open_streams.add(self)
                self._stream.start()
            except _library().PortAudioError as error:
                self.close()
                text, number, *_ = *error.args, 0
                cause = _CAUSES.get(number, f"{text}. Check that it is plugged in and that no other program holds it")
                raise DeviceError(f'Cannot open "{device.label}": {cause}.') from error
        self.rate = round(self._stream.samplerate)

    def _open(self, code: int, buffer_seconds: float) -> Any:
        library, device = _library(), self.device
        index = _gateway(device) if device.index is None else device.index
        # The server mixes channels itself. Elsewhere a mono stream may reach the left channel only.
        counts = (1,) if device.index is None else (min(2, device.channels), device.channels)
        rates = (_PREFERRED_RATE, min(max(device.rate, MIN_RATE), MAX_RATE))
        formats = [(rate, count) for rate in rates for count in counts]
        while True:
            rate, self.line.channels = formats.pop(0)
            block = round(rate * buffer_seconds / _BLOCKS_PER_BUFFER)
            try:
                return library._StreamBase(
                    device.direction,
                    samplerate=rate,
                    blocksize=block,
                    device=index,
                    channels=int(self.line.channels),
                    dtype="float32",
                    latency=(_BLOCKS_PER_BUFFER - 1) * block / rate,
                    callback=library._ffi.cast("void*", code),
                    userdata=library._ffi.cast("void*", address_of(self.line)),
                    wrap_callback=None,
                )
            except library.PortAudioError:
                if not formats:
                    raise

    @property
    def is_active(self) -> bool:
        return self._stream.active

    @property
    def cpu_load(self) -> float:
        return self._stream.cpu_load

    def close(self) -> None:
        with _lock:
            if self in _open_streams:
                self._stream.close()
                _open_streams.remove(self)
