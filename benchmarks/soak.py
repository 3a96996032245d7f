"""A long call on a private sound server, with the window drawing, recording on, and the GUI thread stalling.

Needs what the tests need. Fails on any dropout, or if memory or latency grows once the plots' history is full.
"""

import argparse
import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from PySide6.QtCore import QTimer
from support.card import RATE, Card, raise_priority
from support.screen import let_run, resident_megabytes, start_screen
from support.sound import speech

from evolve_aec.app.session.timeline import KEPT_SECONDS
from evolve_aec.ui.main import make_application
from evolve_aec.ui.window import Window

STALL_MICROSECONDS, STALL_EVERY_MILLISECONDS = 200_000, 1000
# A process that only sleeps, and says each minute by how many ms it overslept at most: the machine's own hiccups.
SLEEPER = """
import time
while True:
    worst, end = 0, time.monotonic() + 60
    while (before := time.monotonic()) < end:
        time.sleep(0.005)
        worst = max(worst, time.monotonic() - before - 0.005)
    print(round(1000 * worst), flush=True)
"""
MOST_GROWTH_MEGABYTES, MOST_LATENCY_MS = 5.0, 80.0


def soak(card: Card, minutes: int) -> bool:
    card.add_room()
    window = Window(card.folder / "settings.json")
    window.preferences.recordings = str(card.folder)
    window.show()
    window.recording.button.click()
    window.start()
    session = window.transport.session
    while not session.status.stats:
        let_run(0.1)
    card.play("evolve_aec_speaker", speech(RATE, 60 * minutes + 30))
    card.spawn("parec", "--device=evolve_aec_microphone", "--latency-msec=20", "/dev/null")
    stalls = QTimer(window, interval=STALL_EVERY_MILLISECONDS)
    stalls.timeout.connect(lambda: ctypes.PyDLL(None).usleep(STALL_MICROSECONDS))  # PyDLL keeps the GIL
    stalls.start()
    print("minute  dropouts  latency ms  ERLE dB  memory MB  load average  machine pause ms")
    sleeper = card.spawn(sys.executable, "-c", SLEEPER, stdout=subprocess.PIPE, text=True, preexec_fn=raise_priority)
    memory, latency, started = [], [], time.monotonic()
    for minute in range(1, minutes + 1):
        shown = []
        while time.monotonic() < started + 60 * minute + 1:
            let_run(1)
            shown.append((status := session.status).health.latency_ms)
        memory.append(resident_megabytes())
        latency.append(statistics.median(shown))
        figures = (
            f"{status.health.dropouts:8}  {latency[-1]:10.1f}  {status.stats.total_erle_db:7.1f}  {memory[-1]:9.1f}"
        )
        print(f"{minute:6}  {figures}  {os.getloadavg()[0]:12.1f}  {int(sleeper.stdout.readline()):16}", flush=True)
    window.close()
    print(f"{len(session.deck.recorders)} recording(s), the last of {session.deck.recorders[-1].seconds:.0f} s")
    is_flat = memory[-1] - memory[min(KEPT_SECONDS // 60, minutes - 1)] < MOST_GROWTH_MEGABYTES
    is_whole = status.health.dropouts == 0 and len(session.deck.recorders) == 1
    return is_whole and is_flat and max(latency) <= MOST_LATENCY_MS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    minutes = parser.parse_args().minutes
    start_screen()
    _application = make_application()
    with tempfile.TemporaryDirectory() as folder:
        card = Card(folder)
        os.environ.update(card.environment)
        try:
            card.start()
            has_held = soak(card, minutes)
        finally:
            card.stop()
    print("held" if has_held else "FAILED")
    return int(not has_held)


if __name__ == "__main__":
    sys.exit(main())
