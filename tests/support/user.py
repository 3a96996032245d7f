"""Someone at the window, who clicks and types, and who can hear what its session hears."""

import warnings

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QWidget

from .sound import level_db

PATIENCE_MILLISECONDS = 180_000  # long enough to compile


class User:
    def __init__(self, qtbot, window, batches):
        self.qtbot, self.window, self._batches = qtbot, window, batches
        window.show()
        window.activateWindow()
        qtbot.waitActive(window)
        self.wait(window.isActiveWindow)

    def wait(self, condition):
        def check():
            assert condition(), (self.notice, self.session and self.session.status)

        self.qtbot.waitUntil(check, timeout=PATIENCE_MILLISECONDS)

    def find(self, name, kind=QWidget):
        """By accessible name, among what can be seen."""
        self.wait(lambda: any(w.accessibleName() == name and w.isVisible() for w in self.window.findChildren(kind)))
        return [w for w in self.window.findChildren(kind) if w.accessibleName() == name and w.isVisible()][-1]

    def click(self, name):
        widget = self.find(name)
        self.wait(widget.isEnabled)
        spot = widget.rect().center()
        if isinstance(widget, QCheckBox):
            spot.setX(8)
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=spot)

    def press(self, keys):
        QTest.keySequence(self.window, QKeySequence(keys))

    def pick(self, name, text):
        box = self.find(name, QComboBox)
        self.wait(lambda: box.findText(text) >= 0 and box.isEnabled())
        box.setCurrentIndex(box.findText(text))
        box.activated.emit(box.currentIndex())

    def slide(self, name, key):
        QTest.keyClick(self.find(name), key)

    def menu(self, text):
        actions = (action for menu in self.window.menuBar().actions() for action in menu.menu().actions())
        next(action for action in actions if action.text().replace("&", "").startswith(text)).trigger()

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        state = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # the oldest Qt takes no QPointF
            QApplication.sendEvent(self.window, QDragEnterEvent(QPoint(9, 9), *state))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(9, 9), *state))

    @property
    def session(self):
        return self.window.transport.session

    @property
    def notice(self):
        return self.window.notices.text.text() if self.window.notices.isVisible() else ""

    def hear(self, seconds, after=0.6):
        """mic, ref and out for that long, beginning `after` seconds from now."""
        self._batches.clear()
        self.wait(lambda: sum(len(batch.mic) / batch.rate for batch in self._batches) >= after + seconds)
        batches, rate = list(self._batches), self._batches[0].rate
        signals = np.concatenate([[batch.mic, batch.ref, batch.out] for batch in batches], axis=1)
        return signals[:, round(after * rate) : round((after + seconds) * rate)]

    def erle_db(self, seconds=2, after=1):
        mic, _, out = self.hear(seconds, after)
        return level_db(mic) - level_db(out)
