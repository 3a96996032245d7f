"""The `evolve-aec` command."""

import argparse
import importlib
import io
import signal
import sys
from collections.abc import Sequence

from . import PROGRAM, VERSION
from .background import leave
from .errors import StoppedError, UserError, complain

_INTERRUPTED = 128 + signal.SIGINT  # as shells report it
DEFAULT_COMMAND = "window"
# Each name is a module in `commands`.
COMMANDS: dict[str, str] = {
    "window": "open the window (the default)",
    "devices": "list the sound devices",
    "live": "cancel echo on real devices, with no window",
    "process": "remove the echo from recorded files",
    "replay": "run a recording again",
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROGRAM, description="A real-time acoustic echo canceller. With no command it opens its window."
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {VERSION}")
    parser.set_defaults(run=lambda _: parser.error("name a command"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        module = importlib.import_module(f".commands.{name}", __package__)
        own_parser = commands.add_parser(name, help=summary, description=module.__doc__)
        for target in (own_parser, parser) if name == DEFAULT_COMMAND else (own_parser,):
            module.add_arguments(target)
            target.set_defaults(run=module.run)
    return parser


def run(arguments: Sequence[str]) -> int:
    """Gives the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # file and device names can be in any script
    args = build_parser().parse_args(arguments)
    try:
        return args.run(args)
    except UserError as error:
        complain(error)
        return 1
    except StoppedError:
        complain("stopped; unfinished files were not written")
        return _INTERRUPTED
    except KeyboardInterrupt:
        return _INTERRUPTED


def main() -> int:
    return leave(run(sys.argv[1:]))
