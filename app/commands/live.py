"""Cancel echo on real devices, with no window. Ctrl-C stops it and finishes any recording.

With none of --play, --call and --reference, it plays the built-in speech.
"""

import argparse
from contextlib import suppress
from pathlib import Path

from ..errors import UserError
from .imports import lasting_imports
from .options import add_canceller_arguments, given_settings

_LEAST_BUFFER_MS, _MOST_BUFFER_MS = 16, 160  # a block of the largest, at 96 kHz, still fits a callback's storage


def _positive(text: str) -> float:
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--input", metavar="DEV", help="the microphone (default: the system's)")
    parser.add_argument(
        "--output", metavar="DEV", help="the loudspeaker (default: the system's; none with --reference)"
    )
    far_end = parser.add_mutually_exclusive_group()
    far_end.add_argument("--play", metavar="FILE", type=Path, help="play this as the far end; --seconds repeats it")
    far_end.add_argument("--call", action="store_true", help="create a virtual speaker and microphone (Linux)")
    far_end.add_argument("--reference", metavar="DEV", help="take the far end from this input, such as a virtual cable")
    parser.add_argument(
        "--cleaned", metavar="DEV", help="send the cleaned signal to this output, such as another cable"
    )
    parser.add_argument("--record", metavar="DIR", type=Path, help="record into a new dated folder in DIR")
    parser.add_argument("--seconds", metavar="N", type=_positive, help="stop after this much audio")
    parser.add_argument(
        "--buffer-ms",
        metavar="MS",
        type=int,
        help=f"each device's buffer, from {_LEAST_BUFFER_MS} to {_MOST_BUFFER_MS} (default: 28)",
    )
    add_canceller_arguments(parser)


def run(args: argparse.Namespace) -> int:
    with lasting_imports():
        from ..assets import FAR_END_SPEECH
        from ..audio.routing import Role, Routing
        from ..console import follow
        from ..session.session import Session
        from ..session.settings import Settings
        from ..sources.live import LiveSource
        from ..sources.playback import Playback, file_sound

    if args.call and args.cleaned:
        raise UserError("--call sends the cleaned signal to its own virtual microphone; leave out --cleaned")
    if args.buffer_ms is not None and not _LEAST_BUFFER_MS <= args.buffer_ms <= _MOST_BUFFER_MS:
        raise UserError(f"--buffer-ms must be from {_LEAST_BUFFER_MS} to {_MOST_BUFFER_MS}, not {args.buffer_ms}")
    devices = {Role.MICROPHONE: args.input}
    if args.output or not args.reference:
        devices[Role.SPEAKER] = args.output
    devices |= {role: name for role, name in ((Role.REFERENCE, args.reference), (Role.CLEANED, args.cleaned)) if name}
    plays = not (args.call or args.reference)
    playback = Playback(file_sound(args.play or FAR_END_SPEECH), repeats=args.seconds is not None) if plays else None
    if args.record:
        try:
            args.record.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"cannot record into {args.record}: {error.strerror}") from error
    source = LiveSource(Routing(devices, args.call, args.buffer_ms), playback)
    settings = Settings().overridden(given_settings(args))
    return follow(Session(source, settings.design, settings.switches, args.record), args.seconds)
