"""The choice of source, its panel, and the Start button."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QPushButton, QWidget

from .preferences import SOURCES, Preferences
from .sources.call import CallPanel
from .sources.demo import DemoPanel
from .sources.devices import Scanner
from .sources.files import FilesPanel
from .sources.panel import SourcePanel
from .sources.speaker_test import SpeakerTestPanel
from .widgets import STRETCH, Choice, column, explain, form, having


class Sidebar(QWidget):
    source_changed = Signal()

    def __init__(self, scanner: Scanner, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.call, self.speaker_test = CallPanel(scanner, preferences), SpeakerTestPanel(scanner, preferences)
        self.files, self.demo = FilesPanel(), DemoPanel(preferences)
        self.panels: dict[str, SourcePanel] = dict(
            zip(SOURCES, (self.call, self.speaker_test, self.files, self.demo), strict=True)
        )
        self.buttons: dict[str, QPushButton] = {}
        """For the window to place."""
        group = QButtonGroup(self)
        for number, (source, panel) in enumerate(self.panels.items(), start=1):
            button = explain(
                having(QPushButton(), checkable=True, objectName="source"), panel.title, panel.tip, f"Ctrl+{number}"
            )
            button.clicked.connect(lambda _=False, source=source: self.choose(source))
            group.addButton(button)
            self.buttons[source] = button
        self.listen = Choice({"Nothing": None, "Microphone": "mic", "Cleaned": "out"})
        tip = "Play the signal before or after cancelling, on the default output. The shortcut flips between the two."
        explain(self.listen, "Listen to", tip, "Ctrl+I", self._flip_listening)
        self._listening = form(self.listen)
        tip = "Start or stop the chosen source."
        self.start = explain(having(QPushButton(), objectName="primary"), "Start", tip, "Ctrl+Return")
        self.setLayout(column(*self.panels.values(), self._listening, self.start, STRETCH))
        self._show(preferences.source)

    @property
    def panel(self) -> SourcePanel:
        return self.panels[self.source]

    def choose(self, source: str, remember: bool = True) -> None:
        if remember:
            self._preferences.source = source
        if source != self.source:
            self._show(source)
            self.source_changed.emit()

    def _show(self, source: str) -> None:
        self.source = source
        self.buttons[source].setChecked(True)
        for panel in self.panels.values():
            panel.setVisible(panel is self.panel)
        self._listening.setRowVisible(0, not self.panel.uses_devices)

    def _flip_listening(self) -> None:
        self.listen.choose("mic" if self.listen.currentData() == "out" else "out")

    def show_running(self, is_running: bool) -> None:
        name = "Stop" if is_running else "Start"
        if name != self.start.text():
            self.start.setText(name)
            self.start.setAccessibleName(name)
        self.listen.setEnabled(self.panel.is_in_real_time)
