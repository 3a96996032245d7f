"""Remove the echo from a recording, given what the loudspeaker played. The reference may start up to 30 s early or
late, and may differ in rate, length and channels. Given a folder, it cleans every NAME_mic that has a NAME_ref or
NAME_lpb beside it."""

import argparse
from pathlib import Path

from .imports import lasting_imports
from .options import add_canceller_arguments


def _positive(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _channel_list(text: str) -> list[int]:
    return [_positive(number) for number in text.split(",")]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("mic", type=Path, metavar="MIC", help="the microphone's file, a file with both signals, or a folder of pairs")
    add("ref", type=Path, metavar="REF", nargs="?", help="the file of what the loudspeaker played")
    add("-o", "--output", type=Path, metavar="OUT", required=True, help="the cleaned file; for a folder, a folder")
    add("--mic-channels", type=_channel_list, metavar="N,...", help="which to clean, counted from 1 (default: all)")
    add("--ref-channels", type=_channel_list, metavar="N,...", help="which to mix into the reference (default: all)")
    add("--force", action="store_true", help="overwrite existing results, though never an input")
    add("--keep-order", action="store_true", help="go on even if the inputs seem to be swapped")
    add("--json", action="store_true", help="print the summary as JSON")
    add("--plot", type=Path, metavar="FILE.png", help="draw ERLE, sizes and spectrograms; for a folder, a folder")
    add("--jobs", type=_positive, metavar="N", help="pairs to clean at once (default: one for each core)")
    add_canceller_arguments(parser)


def run(args: argparse.Namespace) -> int:
    with lasting_imports():
        from ..files.command import process

    return process(args)
