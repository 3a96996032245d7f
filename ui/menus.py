"""The menu bar, and exporting."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QActionGroup, QKeySequence
from PySide6.QtWidgets import QFileDialog

from .theme import THEMES

if TYPE_CHECKING:
    from .window import Window


def _export(window: "Window", what: str, suffix: str, write: Callable[[Path], object]) -> None:
    name, _ = QFileDialog.getSaveFileName(window, f"Export {what}", f"evolve-aec-{what}.{suffix}", f"*.{suffix}")
    if not name:
        return
    path = Path(name)
    if not path.suffix and not path.with_suffix(f".{suffix}").exists():  # the dialog has not asked about that one
        path = path.with_suffix(f".{suffix}")
    try:
        write(path)
        window.statusBar().showMessage(f"Saved {path.name}", 5000)
    except OSError as error:
        window.notices.post(f"Cannot write {path}: {error.strerror}.")


def _export_plots(window: "Window") -> None:
    if window.tabs.currentWidget() is not window.kernels:
        window.tabs.setCurrentWidget(window.history)
        window.history.refresh()  # it is not drawn while hidden
    picture = QBuffer()
    window.tabs.currentWidget().grab().save(picture, "PNG")  # now, since the plots move on behind the dialog
    _export(window, "plots", "png", lambda path: path.write_bytes(picture.data().data()))


def add_menus(window: "Window") -> None:
    def open_files() -> None:
        if names := QFileDialog.getOpenFileNames(window, "A microphone file and its reference")[0]:
            window.open_files([Path(name) for name in names])

    file = window.menuBar().addMenu("&File")
    for text, keys, action in (
        ("&Open files…", "Ctrl+O", open_files),
        ("Export &plots as PNG…", "Ctrl+Shift+P", lambda: _export_plots(window)),
        (
            "Export &values as CSV…",
            "Ctrl+S",
            lambda: _export(window, "values", "csv", window.transport.timeline.export),
        ),
        ("&Keep recordings in…", "", window.recording.choose_folder),
        ("&Quit", "Ctrl+Q", window.close),
    ):
        item = file.addAction(text)
        item.setShortcut(QKeySequence(keys))
        item.triggered.connect(lambda _=False, action=action: action())
    view, themes = window.menuBar().addMenu("&View"), QActionGroup(window)
    for theme in THEMES:
        item = themes.addAction(view.addAction(f"&{theme.capitalize()} theme"))
        item.setCheckable(True)
        item.setChecked(theme == window.theme.choice)
        item.triggered.connect(lambda _=False, theme=theme: window.theme.choose(theme))
