"""What earlier releases wrote still opens."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest
import soundfile
from support.echoes import RATE, echo_of, far_end

from evolve_aec.app import cli
from evolve_aec.ui import preferences

pytestmark = pytest.mark.parametrize(
    "release", sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda p: p.name
)


def test_every_setting_comes_back(release, tmp_path):
    loaded, notice = preferences.load(Path(shutil.copy(release / "settings.json", tmp_path)))
    assert notice is None
    assert (
        json.loads((release / "settings.json").read_text()).items() <= {"format_version": 1, **asdict(loaded)}.items()
    )


def test_a_recording_replays_and_names_its_release(release, tmp_path, capsys):
    shutil.copy(release / "session.json", tmp_path)
    ref = far_end(1)
    for name, signal in (("mic", echo_of(ref)), ("ref", ref)):
        soundfile.write(tmp_path / f"{name}.wav", signal, RATE, "FLOAT")
    assert cli.run(["replay", str(tmp_path), "-o", str(tmp_path / "again.wav")]) == 0
    assert soundfile.info(tmp_path / "again.wav").frames == len(ref)
    assert f"made by version {release.name}" in capsys.readouterr().err
