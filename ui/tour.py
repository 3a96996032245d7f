"""The demo's first seconds, told in captions. It borrows two switches, unless the user has set one of them."""

from PySide6.QtWidgets import QCheckBox

# When each step ends, in seconds; Nonlinear and Suppressor during it, which would hide the rest; its caption.
_STEPS = (
    (8.0, (True, False), "Watch N1, N2 and W move towards the dashed true sizes: the filter is finding its own size."),
    (11.5, (False, False), "Nonlinear is now off. The loudspeaker's distortion gets through, and the ERLE falls."),
    (15.0, (True, False), "Nonlinear is on again, and the distortion is cancelled too."),
    (18.0, (True, True), "Now the suppressor is on as well, and takes what the filter leaves."),
    (24.0, (True, True), "Your turn: flip Nonlinear, move the microphone, or add a near talker."),
)


class Tour:
    def __init__(self, nonlinear: QCheckBox, suppress: QCheckBox) -> None:
        self._switches = nonlinear, suppress
        self._is_welcome = all(switch.isChecked() for switch in self._switches)  # both are on by default
        self._is_running = self._is_switching = False
        for switch in self._switches:
            switch.toggled.connect(lambda _, switch=switch: self._give_way(switch))

    def begin(self) -> None:
        self._is_running = self._is_welcome
        self.caption(0)

    def caption(self, seconds: float) -> str | None:
        for end, states, caption in _STEPS if self._is_running else ():
            if seconds < end:
                self._set(dict(zip(self._switches, states, strict=True)))
                return caption
        self.end()
        return None

    def end(self, but: QCheckBox | None = None) -> None:
        """Give the switches back as they were, but for one that the user has just set."""
        if self._is_running:
            self._is_running = False
            self._set({switch: True for switch in self._switches if switch is not but})

    def _give_way(self, switch: QCheckBox) -> None:
        if not self._is_switching:
            self._is_welcome = False
            self.end(but=switch)

    def _set(self, states: dict[QCheckBox, bool]) -> None:
        self._is_switching = True
        for switch, state in states.items():
            switch.setChecked(state)
        self._is_switching = False
