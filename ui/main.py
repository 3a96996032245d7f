"""Opens the window and runs it until it is closed or the process is told to end."""

import sys

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from ..app import PROGRAM
from ..app.background import on_termination
from .preferences import default_path
from .window import Window

_GIL_TURN_SECONDS = 0.0005  # Qt gives up the GIL many times a frame, and must get it back from the compiler quickly


def make_application() -> QApplication:
    sys.setswitchinterval(_GIL_TURN_SECONDS)
    return QApplication([PROGRAM])


def run_window(demo: bool) -> int:
    application = make_application()
    with on_termination(lambda: QTimer.singleShot(0, application.closeAllWindows)):
        window = Window(default_path(), demo)
        window.show()
        return application.exec()
