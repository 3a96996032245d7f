"""A pair of files or an earlier recording."""

import math
import re
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QProgressBar, QPushButton, QSizePolicy

from ...app.errors import UserError
from ...app.recording.manifest import FILE_NAME
from ...app.recording.recorder import signal_paths
from ...app.session.session import Session
from ...app.sources.files import FileSource
from ..widgets import Choice, clock, column, explain, form, having, label, row
from .panel import SourcePanel

_SPEEDS: dict[str, object] = {"Real time": 1.0, "Twice as fast": 2.0, "8 times as fast": 8.0, "Flat out": math.inf}
_REFERENCE_NAME = re.compile(r"(?<![a-z])(ref|reference|lpb|loopback|far|farend)(?![a-z])", re.IGNORECASE)
_ROLES = ("Microphone", "Reference")
_NAME_PIXELS = 170  # what a button holds in the narrowest sidebar


class FilesPanel(SourcePanel):
    title, tip = "Files", "Run on a microphone file and its reference, or on an earlier recording."

    def __init__(self) -> None:
        super().__init__()
        self.paths: list[Path | None] = [None, None]
        self._is_recording = False
        self._source: FileSource | None = None
        tips = ("The file that holds the echo.", "The file of what the loudspeaker played.")
        self.choosers = [explain(QPushButton(), role, tip) for role, tip in zip(_ROLES, tips, strict=True)]
        for place, chooser in enumerate(self.choosers):
            chooser.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            chooser.clicked.connect(lambda _=False, place=place: self._browse(place))
        self.swap = explain(QPushButton(), "Swap", "Exchange the microphone's file and the reference's.")
        self.recording = explain(QPushButton(), "Open a recording…", "A folder that this program recorded.")
        self.speed = explain(Choice(_SPEEDS), "Speed", "You can listen only in real time.")
        self.pause = explain(having(QPushButton(), checkable=True), "Pause", "Hold the files, or play on.", "Ctrl+K")
        self.progress = explain(QProgressBar(value=0), "Position", "How far the files have played.")
        self.swap.clicked.connect(lambda: self._use(self.paths[::-1], self._is_recording))
        self.recording.clicked.connect(self.browse_recording)
        self.speed.currentIndexChanged.connect(self._pace)
        self.pause.toggled.connect(self._pace)
        hint = label("Or drop two files, or a recording's folder, on the window.", style="muted", wrap=True)
        self.setLayout(
            column(
                form(*self.choosers, self.speed), row(self.recording, self.swap), hint, row(self.pause, self.progress)
            )
        )
        self._use(self.paths)

    @property
    def is_in_real_time(self) -> bool:
        return self.speed.currentData() == 1

    def _browse(self, place: int) -> None:
        folder = next((str(path.parent) for path in self.paths if path), "")
        if name := QFileDialog.getOpenFileName(self, f"The {_ROLES[place].lower()} file", folder)[0]:
            self._use([Path(name) if index == place else path for index, path in enumerate(self.paths)])

    def browse_recording(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "A recording's folder"):
            self.open([Path(name)])

    def open(self, paths: list[Path]) -> None:
        """A recording's folder or any of its files; or one or two audio files, told apart by their names."""
        if folder := recording_folder(paths):
            self._use([*signal_paths(folder)[:2]], is_recording=True)
        elif len(paths) == 1:
            mic, ref = (None, None) if all(self.paths) else self.paths
            self._use([mic, paths[0]] if mic or (_is_reference(paths[0]) and not ref) else [paths[0], ref])
        else:
            self._use([*sorted(paths, key=_is_reference)])

    def _use(self, paths: list[Path | None], is_recording: bool = False) -> None:
        self.paths, self._is_recording = paths, is_recording
        self._name_files()
        if all(paths):
            self.start_wanted.emit()

    def _name_files(self) -> None:
        for chooser, path in zip(self.choosers, self.paths, strict=True):
            name = path.name if path else "Choose…"
            name = chooser.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _NAME_PIXELS)
            chooser.setText(name.replace("&", "&&"))

    def make_source(self) -> FileSource:
        mic, ref = self.paths
        if mic is None or ref is None:
            raise UserError("Choose both a microphone file and a reference file, or open a recording.")
        self._source = FileSource(mic, ref, is_aligned=self._is_recording)
        self.pause.setChecked(False)
        self._pace()
        return self._source

    def _pace(self) -> None:
        self.pause.setText("Play" if self.pause.isChecked() else "Pause")
        if self._source:
            self._source.speed, self._source.is_paused = self.speed.currentData(), self.pause.isChecked()

    def show_session(self, session: Session | None) -> None:
        self.pause.setEnabled(session is not None)
        played, length = (self._source.played_seconds, self._source.length_seconds) if self._source else (0, 0)
        self.progress.setValue(round(100 * played / length) if length else 0)
        self.progress.setFormat(f"{clock(played)} of {clock(length)}")


def recording_folder(paths: list[Path]) -> Path | None:
    """For a folder, or for files that all belong to one recording."""
    if paths[0].is_dir():
        return paths[0]
    folder = paths[0].parent
    return folder if (folder / FILE_NAME).exists() and all(path.parent == folder for path in paths) else None


def _is_reference(path: Path) -> bool:
    return bool(_REFERENCE_NAME.search(path.stem))
