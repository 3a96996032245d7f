"""The window: lays out the parts, and carries their orders to the session."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QSplitter, QTabWidget, QWidget

from ..app.assets import ICON
from ..app.session.session import Observer, Session
from ..app.session.settings import Design
from . import preferences
from .advanced import Advanced
from .controls import Controls
from .display import Display
from .glance import Glance
from .menus import add_menus
from .notices import Notices
from .plots.history import History
from .plots.kernels import Kernels
from .recording import RecordingBar
from .sidebar import Sidebar
from .sources.devices import Scanner
from .sources.files import recording_folder
from .status_bar import StatusBar
from .theme import Theme
from .tour import Tour
from .transport import Transport
from .welcome import Welcome
from .widgets import STRETCH, column, having, row, scrolling

_SIZE, _LEAST_SIZE, _SIDEBAR_WIDTH = (1240, 660), (1024, 600), 300


class Window(QMainWindow):
    def __init__(self, settings_path: Path, demo: bool = False) -> None:
        super().__init__()
        having(self, windowTitle="EVOLVE echo canceller", windowIcon=QIcon(str(ICON)), acceptDrops=True)
        self._settings_path = settings_path
        self.preferences, damage = preferences.load(settings_path)
        self.theme, self.scanner, self.transport = Theme(self, self.preferences.theme), Scanner(self), Transport(self)
        self._lay_out()
        add_menus(self)
        self.tour = Tour(self.controls.nonlinear, self.controls.suppress)
        self.display = Display(self)
        self._connect()
        self._apply_theme()
        self.notices.post(damage or "")
        self._damage = damage
        if demo:
            self.sidebar.choose("demo")
            QTimer.singleShot(0, self, self._start_unless_running)
        else:
            self.scanner.found.connect(self._fall_back_on_demo, Qt.ConnectionType.SingleShotConnection)
            self.scanner.scan()
        self.display.refresh()

    def _lay_out(self) -> None:
        saved = self.preferences
        self.sidebar, self.controls, self.recording = Sidebar(self.scanner, saved), Controls(saved), RecordingBar(saved)
        self.glance, self.notices, self.status_bar = Glance(self.theme), Notices(), StatusBar()
        self.welcome, self.advanced = Welcome(), Advanced(saved)
        self.history, self.kernels = History(self.theme, saved.span_seconds), Kernels(self.theme)
        self.tabs = having(QTabWidget(), documentMode=True, usesScrollButtons=False, accessibleName="Views")
        pages = {
            "&Welcome": self.welcome,
            "Over &time": self.history,
            "&Learnt": self.kernels,
            "&Advanced": self.advanced,
        }
        for title, page in pages.items():
            page.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
            self.tabs.addTab(having(page, objectName="card"), title)
        self.tabs.setCurrentIndex(saved.tab)
        self.plot_tools, shown = QWidget(), QWidget()
        self.plot_tools.setLayout(row(*self.history.tools, spacing=2))
        self.tabs.setCornerWidget(self.plot_tools)
        shown.setLayout(column(self.glance, self.notices, self.tabs))
        side = scrolling(column(self.sidebar, self.controls, STRETCH, margin=4, spacing=14))
        side.setMinimumWidth(_SIDEBAR_WIDTH)
        self.splitter = QSplitter(childrenCollapsible=False)
        for stretch, part in enumerate((side, shown)):
            self.splitter.addWidget(part)
            self.splitter.setStretchFactor(stretch, stretch)
        self.splitter.setSizes([_SIDEBAR_WIDTH, _SIZE[0] - _SIDEBAR_WIDTH])
        whole = column(row(*self.sidebar.buttons.values(), STRETCH, self.recording), self.splitter, margin=6)
        whole.setStretchFactor(self.splitter, 1)
        self.setCentralWidget(central := QWidget())
        central.setLayout(whole)
        self.setStatusBar(self.status_bar)
        self.setMinimumSize(*_LEAST_SIZE)
        self.resize(*_SIZE)
        self.restoreGeometry(QByteArray.fromBase64(saved.geometry.encode()))
        self.splitter.restoreState(QByteArray.fromBase64(saved.splitter.encode()))

    def _connect(self) -> None:
        for signal, slot in (
            (self.theme.changed, self._apply_theme),
            (self.tabs.currentChanged, self.display.refresh),
            (self.welcome.chosen, self._begin_with),
            (self.sidebar.source_changed, self._change_source),
            (self.sidebar.start.clicked, self._start_or_stop),
            (self.sidebar.files.start_wanted, self.start),
            (self.controls.switched, lambda: self._order(Session.switch, **asdict(self.controls.switches))),
            (self.controls.mode.currentIndexChanged, self._redesign),
            (self.advanced.changed, self._redesign),
            (self.controls.reset.clicked, lambda: self._order(Session.reset)),
            (self.recording.button.toggled, lambda: self._order(Session.record, self.recording.target)),
            (self.transport.started, self._on_start),
            (self.transport.stopped, self._on_stop),
            (self.transport.failed, self.notices.post),
        ):
            signal.connect(slot)

    @property
    def design(self) -> Design:
        mode = self.controls.mode.currentData()
        return Design(mode, parameters=dict(self.preferences.parameters.get(mode, {})))

    def start(self) -> None:
        def begin(observers: list[Observer]) -> Session:
            source = self.sidebar.panel.make_source()
            if self.sidebar.source == "demo":
                self.tour.begin()
            return Session(source, self.design, self.controls.switches, self.recording.target, observers)

        if self._damage is None:
            self.notices.clear()
        self._damage = None
        self.transport.start(begin)

    def open_files(self, paths: list[Path]) -> None:
        if self.transport.is_running and self.sidebar.source == "call":
            self.notices.post("Stop the call before opening files.")
        elif self.sidebar.source == "speaker test" and len(paths) == 1 and paths[0].is_file():
            self.sidebar.speaker_test.use_file(paths[0])
        elif len(paths) > 2 and not recording_folder(paths):
            self.notices.post("Open two files, the microphone's and its reference, or one recording's folder.")
        else:
            self.sidebar.choose("files")
            self.sidebar.files.open(paths)

    def _order(self, method: Callable[..., None], *arguments: object, **options: object) -> None:
        if session := self.transport.active_session:
            method(session, *arguments, **options)

    def _redesign(self) -> None:
        self.advanced.show_mode(self.design.mode)
        self._order(Session.redesign, self.design)

    def _start_or_stop(self) -> None:
        if self.transport.is_running:
            self.transport.stop()
        else:
            self.start()
        self.display.refresh()

    def _start_unless_running(self) -> None:
        if not self.transport.is_running:
            self.start()

    def _begin_with(self, source: str, remember: bool = True) -> None:
        self.sidebar.choose(source, remember)
        self.sidebar.start.setFocus()
        self.tabs.setCurrentWidget(self.history)
        if source == "demo":
            self._start_unless_running()

    def _change_source(self) -> None:
        self.transport.stop()
        if self.sidebar.panel.uses_devices:
            self.scanner.scan()
        elif self.sidebar.source == "demo":
            self.start()
        self.display.refresh()

    def _fall_back_on_demo(self) -> None:
        has_card = {device.direction for device in self.scanner.devices or ()} == {"input", "output"}
        if not has_card and not self.transport.is_running and self.sidebar.source != "files":
            self._begin_with("demo", remember=False)
            self.statusBar().showMessage("No sound card was found, so this is the demo.", 20_000)

    def _on_start(self) -> None:
        self.history.set_timeline(self.transport.timeline)
        if self.tabs.currentWidget() is self.welcome:
            self.tabs.setCurrentWidget(self.history)

    def _on_stop(self) -> None:
        self.tour.end()
        self.recording.button.setChecked(False)

    def _apply_theme(self) -> None:
        self.setStyleSheet(self.theme.style_sheet)
        for plot in (*self.history.tracks, *self.kernels.plots):
            plot.apply_theme()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() and all(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_files([Path(url.toLocalFile()) for url in event.mimeData().urls()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self.display.stop()
        self.transport.stop()
        self._save_preferences()  # first, since a slow disk may hold up the rest until somebody ends the process
        self.hide()
        self.transport.finish()
        event.accept()

    def _save_preferences(self) -> None:
        saved = self.preferences
        saved.geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        saved.splitter = bytes(self.splitter.saveState().toBase64().data()).decode()
        saved.theme, saved.tab = self.theme.choice, self.tabs.currentIndex()
        saved.span_seconds = self.history.span_seconds
        self.controls.remember(saved)
        try:
            preferences.save(saved, self._settings_path)
        except OSError as error:
            print(f"The settings could not be saved to {self._settings_path}: {error.strerror}", file=sys.stderr)
