"""Open the window. With no sound card it shows the demo."""

import argparse
import os
import sys

from ..errors import UserError
from .imports import lasting_imports


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--demo", action="store_true", help="start in the simulated room")


def run(args: argparse.Namespace) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise UserError(
            "there is no screen to open the window on; `evolve-aec --help` lists the commands that need none"
        )
    try:
        with lasting_imports():
            from ...ui.main import run_window
    except ImportError as error:
        raise UserError(
            f"the window needs a library that is missing: {error}. `python3 start.py` installs it"
        ) from error
    return run_window(args.demo)
