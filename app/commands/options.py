"""The canceller's settings as options. One that is not given stays None, so that a replay can keep the recorded one."""

import argparse
from typing import Any

from ..errors import UserError

_MODES = ("evolve", "classic", "subband")  # dsp's MODES, which help must not wait to import


def add_canceller_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("canceller")
    group.add_argument("--mode", choices=_MODES, help="the echo model")
    group.add_argument("--linear", dest="nonlinear", action="store_false", default=None, help="model no distortion")
    group.add_argument("--nonlinear", action="store_true", default=None, help="model the loudspeaker's distortion")
    group.add_argument(
        "--suppress", action=argparse.BooleanOptionalAction, help="suppress the echo that the filter leaves"
    )
    group.add_argument(
        "--strength", type=float, help="of the suppressor, from 0 (spare the voice) to 1 (remove the echo)"
    )


def given_settings(args: argparse.Namespace) -> dict[str, Any]:
    if args.strength is not None and not 0 <= args.strength <= 1:
        raise UserError(f"--strength must be from 0 to 1, not {args.strength:g}")
    names = ("mode", "nonlinear", "suppress", "strength")
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}
