"""Keeps a routing's streams open, on a thread of its own: opens them, watches them, and opens them again.

All the calls that a frozen server can hang are made here, so that nobody else waits for one.
"""

import threading
import time
from contextlib import closing, nullcontext

from ..errors import UserError
from ..realtime.callbacks import callback_address
from .catalogue import all_devices
from .devices import NO_ANSWER, NO_ANSWER_SECONDS, Device, DeviceError, find_device
from .rig import CALLBACKS, Rig
from .routing import Role, Routing
from .server import SERVER_GONE, Server, connect
from .virtual import VirtualDevices, remove_leftovers, virtual_devices

_WATCH_SECONDS = 0.2
_RETRY_SECONDS = 0.5
_CLOSE_SECONDS = 2.0  # a frozen server never lets the streams close


class Keeper:
    def __init__(self, routing: Routing) -> None:
        self._routing = routing
        self._names = dict(routing.devices)
        self._endpoints: dict[Role, Device] = {}
        self._has_run = self._had_server = False
        self._opening_since: float | None = None
        self._failure: Exception | None = None
        self._stopping = threading.Event()
        self._abandoned: Rig | None = None
        self._rig: Rig | None = None
        self.fault: str | None = None
        """Why there is no rig, after there has been one."""
        self.virtual: VirtualDevices | None = None
        self._thread = threading.Thread(target=self._main, name="devices", daemon=True)
        self._thread.start()

    @property
    def rig(self) -> Rig | None:
        """Raises if the devices could not be opened even once."""
        if self._failure:
            raise self._failure
        if self._opening_since and not self._has_run and time.monotonic() - self._opening_since > NO_ANSWER_SECONDS:
            raise DeviceError(NO_ANSWER)
        rig = self._rig
        return None if rig is self._abandoned else rig

    def abandon(self, rig: Rig) -> None:
        """Give that rig up, and open a new one when that becomes possible."""
        self._abandoned = rig

    def close(self) -> None:
        self._stopping.set()
        self._thread.join(_CLOSE_SECONDS)

    def _main(self) -> None:
        try:
            for callback in CALLBACKS.values():
                callback_address(callback)
            self._opening_since = time.monotonic()
            while not self._stopping.is_set():
                try:
                    with connect() as server:
                        self._serve(server)
                except DeviceError as error:
                    self._retry_after(error, replace_fault=True)
        except Exception as error:
            self._failure = error

    def _retry_after(self, error: DeviceError, replace_fault: bool) -> None:
        if not self._has_run:
            raise error
        if replace_fault or self.fault is None:
            self.fault = str(error)
        self._stopping.wait(_RETRY_SECONDS)

    def _serve(self, server: Server | None) -> None:
        """The virtual devices outlive the real ones, so that the call program keeps its choice."""
        if server is None and self._had_server:
            raise DeviceError(SERVER_GONE)
        if server is None and self._routing.virtual:
            raise UserError(
                "Virtual devices need PulseAudio or PipeWire, and neither is running. Without them, choose virtual "
                "cables as the reference input and the cleaned output."
            )
        if server:
            self._had_server = True
            remove_leftovers(server)
        with virtual_devices(server) if server and self._routing.virtual else nullcontext() as virtual:
            self.virtual = virtual
            if virtual:
                self._names |= {Role.REFERENCE: virtual.reference_name, Role.CLEANED: virtual.cleaned_name}
            while not self._stopping.is_set() and (virtual is None or virtual.exist()):
                try:
                    self._run_rig(server)
                except DeviceError as error:
                    self._retry_after(error, replace_fault=False)

    def _run_rig(self, server: Server | None) -> None:
        available = all_devices(server)
        for role, endpoint in self._endpoints.items():
            find_device(available, endpoint.key, role.direction)
        devices = {role: find_device(available, name, role.direction) for role, name in self._names.items()}
        with closing(Rig(server, self._routing.buffer_ms)) as rig:
            rig.open(devices, self._endpoints)
            # From now on "the default" means these, whatever the system makes its default when one of them goes.
            self._names = {role: device.key for role, device in devices.items()}
            self._endpoints = {role: rig.endpoints[role] for role in self._routing.devices if role in rig.endpoints}
            self._has_run, self.fault = True, None
            self._rig = rig
            try:
                while not self._stopping.is_set() and rig is not self._abandoned:
                    (server.wait_for_change if server else self._stopping.wait)(_WATCH_SECONDS)
                    rig.check()
            except DeviceError as error:
                self.fault = str(error)
            finally:
                self._rig = None
