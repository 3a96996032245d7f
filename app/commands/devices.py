"""List the sound devices. `live` takes a name, or any part of one that fits a single device."""

import argparse

from ..background import in_background
from ..errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> int:
    from ..audio.catalogue import scan_devices
    from ..audio.devices import NO_ANSWER, NO_ANSWER_SECONDS

    try:
        devices = in_background("devices", scan_devices).result(NO_ANSWER_SECONDS)
    except TimeoutError:
        raise UserError(NO_ANSWER) from None
    if not devices:
        print("No sound devices were found. `evolve-aec --demo` needs none.")
    for direction in dict.fromkeys(sorted(device.direction for device in devices)):
        print(f"{direction.capitalize()} devices (* is the default):")
        for device in (device for device in devices if device.direction == direction):
            facts = filter(None, (device.description, f"{device.channels} ch", f"{device.rate} Hz"))
            print(f" {'*' if device.is_default else ' '} {device.key}: {', '.join(facts)}")
    return 0
