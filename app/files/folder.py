"""Finds the pairs in a folder: NAME_mic with NAME_ref or NAME_lpb."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from .formats import container

_NAME = re.compile(r"(?P<prefix>|[^.].*_)(?P<role>mic|ref|lpb)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Found:
    path: Path
    """The microphone's file, or a reference that has none."""
    prefix: str
    references: list[Path]

    @property
    def out_name(self) -> str:
        return f"{self.prefix}out{self.path.suffix}"

    def reference(self) -> Path:
        if self.path in self.references:
            raise UserError(f"{self.path}: there is no {self.prefix}mic file to go with it")
        choices = [path for path in self.references if path.suffix == self.path.suffix] or self.references
        if not choices:
            raise UserError(f"{self.path}: there is no {self.prefix}ref or {self.prefix}lpb file to go with it")
        if len(choices) > 1:
            raise UserError(f"{self.path}: both {choices[0].name} and {choices[1].name} could be its reference")
        return choices[0]


def find_pairs(folder: Path) -> list[Found]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise UserError(f"{folder}: {error.strerror}") from error
    mics, references = defaultdict(list), defaultdict(list)
    for path in paths:
        if (match := _NAME.fullmatch(path.stem)) and container(path):
            (mics if match["role"].lower() == "mic" else references)[match["prefix"]].append(path)
    if not mics:
        raise UserError(f"{folder}: it holds no audio files named *_mic, with *_ref or *_lpb beside them")
    prefixes = sorted({*mics, *references})
    return [Found(path, name, references[name]) for name in prefixes for path in mics[name] or references[name]]
