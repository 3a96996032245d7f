"""Run a recording again, with every live change at its own sample. An option replaces that setting throughout."""

import argparse
from pathlib import Path

from .. import VERSION
from ..errors import complain
from .imports import lasting_imports
from .options import add_canceller_arguments, given_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recording", metavar="RECORDING", type=Path, help="a recording's folder")
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help="the file to write")
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")
    add_canceller_arguments(parser)


def run(args: argparse.Namespace) -> int:
    with lasting_imports():
        from ..recording.replay import replay

    manifest = replay(args.recording, args.output, given_settings(args), args.force)
    if not manifest.from_start_of_run:
        complain("the recording began in mid-run, so this canceller first has to learn what that one knew")
    if manifest.program_version != VERSION:
        complain(f"the recording was made by version {manifest.program_version}, whose output may differ")
    return 0
