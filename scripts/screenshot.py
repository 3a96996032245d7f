"""Run the demo in the real window and save the picture for the README. With no screen: xvfb-run python ..."""

import argparse
import tempfile
from pathlib import Path

from PySide6.QtCore import QTimer

from evolve_aec.app.background import leave
from evolve_aec.ui.main import make_application
from evolve_aec.ui.window import Window

DEFAULT_PATH = Path(__file__).resolve().parents[1] / "docs" / "images" / "window.png"
SECONDS = 20.0  # the whole tour is in the plots


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=DEFAULT_PATH)
    parser.add_argument("--theme", choices=("light", "dark"), default="dark")
    args = parser.parse_args()
    application = make_application()
    with tempfile.TemporaryDirectory() as folder:
        window = Window(Path(folder) / "settings.json", demo=True)
        window.theme.choose(args.theme)
        window.show()

        def save_when_ready() -> None:
            if window.transport.timeline.seconds >= SECONDS and window.isVisible():
                args.output.parent.mkdir(parents=True, exist_ok=True)
                window.grab().save(str(args.output))
                window.close()

        timer = QTimer(window, interval=100)
        timer.timeout.connect(save_when_ready)
        timer.start()
        return leave(application.exec())


if __name__ == "__main__":
    raise SystemExit(main())
