"""Runs `evolve-aec --demo` until its window has seen the echo cancelled, and fails if it ends any other way."""

import sys

from PySide6.QtCore import QTimer

from evolve_aec.app import cli
from evolve_aec.app.background import leave
from evolve_aec.ui.window import Window

erles = []
show = Window.show


def show_and_watch(window):
    def look():
        session = window.transport.session
        if session and session.status.stats and (session.status.stats.erle_db or 0) > 6:
            erles.append(session.status.stats.erle_db)
            window.close()

    show(window)
    QTimer(window, interval=50, timeout=look).start()


Window.show = show_and_watch
sys.exit(leave(cli.run(["--demo"]) or int(not erles)))
