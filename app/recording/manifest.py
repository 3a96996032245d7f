"""session.json: what it takes to run a recording again."""

import base64
import json
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from ...dsp.align.state import MAX_DELAY_SECONDS
from ...dsp.machine.structs import Floats
from .. import VERSION
from ..errors import UserError
from ..session.settings import Change, Design, Settings, Switches

FILE_NAME = "session.json"
FORMAT_VERSION = 1


@dataclass
class Manifest:
    rate: int
    design: Design
    switches: Switches
    started: str = ""
    source: dict[str, Any] = field(default_factory=dict)
    from_start_of_run: bool = True
    changes: list[Change] = field(default_factory=list)
    ahead: Floats | None = None
    """The last batch's; None while the recording is unfinished."""
    program_version: str = VERSION

    def write(self, folder: Path) -> None:
        """Whole or not at all."""
        document = {
            "format_version": FORMAT_VERSION,
            "program_version": self.program_version,
            "started": self.started,
            "rate": self.rate,
            "source": self.source,
            "from_start_of_run": self.from_start_of_run,
            "settings": {"design": asdict(self.design), "switches": asdict(self.switches)},
            "changes": [asdict(change) for change in self.changes],
            "ahead": None if self.ahead is None else base64.b64encode(self.ahead.astype("<f4").tobytes()).decode(),
        }
        draft = folder / f"{FILE_NAME}.part"
        try:
            draft.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")
            draft.replace(folder / FILE_NAME)
        finally:
            draft.unlink(missing_ok=True)


def _is_number(value: Any, most: float) -> bool:
    return type(value) in (int, float) and 0 <= value <= most


def _check(settings: Settings) -> None:
    for design in filter(None, (settings.design, settings.successor)):
        design.model_parameters()
        if not isinstance(design.has_suppressor, bool):
            raise ValueError(f"has_suppressor cannot be {design.has_suppressor!r}")
        if design.delay_ms is not None and not _is_number(design.delay_ms, 1000 * MAX_DELAY_SECONDS):
            raise ValueError(f"delay_ms cannot be {design.delay_ms!r}")
    for name, default in asdict(Switches()).items():
        value = getattr(settings.switches, name)
        if not (isinstance(value, bool) if isinstance(default, bool) else _is_number(value, 1)):
            raise ValueError(f"{name} cannot be {value!r}")


def _position(change: Change) -> int:
    if type(change.sample) is not int:
        raise ValueError(f"a change cannot be at sample {change.sample!r}")
    return change.sample


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE_NAME
    try:
        document = json.loads(path.read_bytes())
        if document["format_version"] != FORMAT_VERSION:
            raise UserError(
                f"{path}: format version {document['format_version']!r} needs another release of this program"
            )
        settings, ahead = document["settings"], document["ahead"]
        manifest = Manifest(
            document["rate"],
            Design(**settings["design"]),
            Switches(**settings["switches"]),
            from_start_of_run=document["from_start_of_run"],
            changes=sorted((Change(**change) for change in document["changes"]), key=_position),
            ahead=None if ahead is None else np.frombuffer(base64.b64decode(ahead), "<f4").reshape(2, -1),
            program_version=document["program_version"],
        )
        for state in accumulate(manifest.changes, Settings.after, initial=Settings(manifest.design, manifest.switches)):
            _check(state)
    except OSError as error:
        raise UserError(f"{folder} is not a recording: {FILE_NAME}: {error.strerror}") from error
    except KeyError as error:
        raise UserError(f"{path} is damaged: {error} is missing") from error
    except (ValueError, TypeError) as error:
        raise UserError(f"{path} is damaged: {error}") from error
    return manifest
