"""`evolve-aec live` as a user runs it."""

import subprocess
import sys
import threading
import time

from .card import wait_until

COMMAND = [sys.executable, "-m", "evolve_aec.app"]


class Live:
    def __init__(self, card, *arguments):
        self.process = card.spawn(*COMMAND, "live", *arguments, stderr=subprocess.PIPE, text=True)
        self.lines = []
        self._heard = 0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stderr:
            self.lines.append((time.monotonic(), line))

    def says(self, words):
        """Wait for a new line with these words, and give its time."""

        def find():
            has_ended = not self._reader.is_alive()
            for index, (moment, line) in enumerate(self.lines[self._heard :], start=self._heard):
                if words in line:
                    self._heard = index + 1
                    return moment
            assert not has_ended, self.text
            return None

        return wait_until(find, 180)  # long enough to compile

    @property
    def text(self):
        return "".join(line for _, line in self.lines)

    def finish(self, signal=None):
        if signal:
            self.process.send_signal(signal)
        status = self.process.wait(60)
        self._reader.join()
        return status
