"""What the window remembers. Bypass, freezing and recording are left out on purpose: each start is a safe one."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from platformdirs import user_config_path, user_music_path

from ..app.session.settings import Design
from ..app.sources.room import RoomSettings
from ..dsp import MODES
from .theme import THEMES

FORMAT_VERSION = 1
SOURCES = ("call", "speaker test", "files", "demo")
_LARGEST = 1e6  # each control brings its value into its own range, provided that Qt can take it
_MOST_TABS = 100
_ROOM_SETTINGS = {setting.name for setting in fields(RoomSettings) if setting.type is float}


@dataclass
class Preferences:
    source: str = "call"
    devices: dict[str, str] = field(default_factory=dict)
    """Keys of devices, by the name of the box in which they were chosen."""
    use_virtual_devices: bool = True
    test_sound: str = "speech"
    test_file: str = ""
    room: dict[str, float] = field(default_factory=dict)
    mode: str = "evolve"
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By mode."""
    nonlinear: bool = True
    suppress: bool = True
    strength: float = 0.5
    recordings: str = field(default_factory=lambda: str(user_music_path() / "evolve-aec"))
    theme: str = "system"
    span_seconds: float = 20.0
    tab: int = 0
    geometry: str = ""
    splitter: str = ""


def default_path() -> Path:
    return user_config_path("evolve-aec") / "settings.json"


def _check(preferences: Preferences) -> None:
    for name, default in asdict(Preferences()).items():
        value = getattr(preferences, name)
        if type(value) is not type(default) and (type(value), type(default)) != (int, float):
            raise ValueError(f"{name} cannot be {value!r}")
    for mode, parameters in preferences.parameters.items():
        Design(mode, parameters=parameters).model_parameters()
    for name, is_valid in {
        "source": preferences.source in SOURCES,
        "mode": preferences.mode in MODES,
        "theme": preferences.theme in THEMES,
        "strength": 0 <= preferences.strength <= 1,
        "span_seconds": 0 < preferences.span_seconds < _LARGEST,
        "tab": 0 <= preferences.tab < _MOST_TABS,
        "devices": all(isinstance(key, str) for key in preferences.devices.values()),
        "room": all(
            name in _ROOM_SETTINGS and type(value) in (int, float) and abs(value) < _LARGEST
            for name, value in preferences.room.items()
        ),
        "geometry": (preferences.geometry + preferences.splitter).isascii(),
    }.items():
        if not is_valid:
            raise ValueError(f"{name} cannot be {getattr(preferences, name)!r}")


def load(path: Path) -> tuple[Preferences, str | None]:
    """With a notice if the file could not be used. It is then set aside, so that saving does not destroy it."""
    try:
        document = json.loads(path.read_bytes())
        if document["format_version"] != FORMAT_VERSION:
            raise ValueError(f"format version {document['format_version']!r} belongs to another release")
        preferences = Preferences(**{f.name: document[f.name] for f in fields(Preferences) if f.name in document})
        _check(preferences)
    except FileNotFoundError:
        return Preferences(), None
    except (OSError, ValueError, TypeError, KeyError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        with suppress(OSError):
            path.replace(path.with_suffix(".damaged.json"))
        return Preferences(), f"The saved settings are damaged ({cause}), so the defaults are in use."
    return preferences, None


def save(preferences: Preferences, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}.part")
    draft.write_text(json.dumps({"format_version": FORMAT_VERSION, **asdict(preferences)}, indent=1), encoding="utf-8")
    draft.replace(path)
