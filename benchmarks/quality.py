"""Echo and voice quality on a folder of recordings, beside AEC3 and Speex: `python -m benchmarks.quality FOLDER`.

Pairs are `*_mic` with `*_lpb` or `*_ref`. The name tells who talks, as in the AEC Challenge (`farend_singletalk`,
`doubletalk`, `nearend_singletalk`) or in short (`_st`, `_dt`, `_nst`).
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy.signal import butter, sosfilt
from speechmos import aecmos
from tqdm import tqdm

from training.sounds import read, recordings

from .systems import SYSTEMS, cancel

_OPINIONS = {
    "st": {"echo_mos": "Far end: echo MOS"},
    "dt": {"echo_mos": "Double talk: echo MOS", "deg_mos": "Double talk: voice MOS"},
    "nst": {"deg_mos": "Near end: voice MOS"},
}
_MOS_RATE = 16000
_LONGEST_RATED_SECONDS = 20


def _rated_seconds(seconds: float, talk: str) -> float:
    """The challenge's long clips open with time to converge, and only their end is rated."""
    if seconds <= _LONGEST_RATED_SECONDS:
        return seconds
    return min({"st": seconds / 2, "dt": (seconds - 15) / 2, "nst": seconds}[talk], _LONGEST_RATED_SECONDS - 1)


def _figures(system: str, mic_path: Path, ref_path: Path, talk: str) -> Iterator[tuple[str, float]]:
    rate = 48000 if soundfile.info(mic_path).samplerate > _MOS_RATE else _MOS_RATE  # both are native to AEC3
    mic, ref = (read(path, rate).clip(-1, 1) for path in (mic_path, ref_path))
    mic, ref = mic[: len(ref)], ref[: len(mic)]
    out = cancel(system, mic, ref, rate)
    if talk == "st":
        before, after = sosfilt(butter(4, 100, "highpass", fs=rate, output="sos"), [mic, out]).var(axis=1) + 1e-20
        yield "Far end: ERLE, dB", min(10 * np.log10(before / after), 60)
    rated = np.stack([mic, ref, out], axis=1)[-int(rate * _rated_seconds(len(mic) / rate, talk)) :]
    tracks = soxr.resample(rated.astype(np.float32), rate, _MOS_RATE).clip(-1, 1).T
    opinion = aecmos.run(dict(zip(("mic", "lpb", "enh"), tracks, strict=True)), _MOS_RATE, talk)
    yield from ((figure, opinion[key]) for key, figure in _OPINIONS[talk].items())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=["microphone", "Speex", "AEC3", "evolve"])
    parser.add_argument("--held-out", action="store_true", help="only the devices that training leaves out")
    args = parser.parse_args()
    clips = [clip for clip in recordings(args.folder) if clip.is_held_out or not args.held_out]
    clips.sort(key=lambda clip: list(_OPINIONS).index(clip.talk))
    if not clips:
        parser.error(f"no pairs that say who talks were found in {args.folder}")
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for clip in tqdm(clips, disable=None):
        for system in args.systems:
            for figure, value in _figures(system, *clip):
                values[figure][system].append(value)
    print(f"| Mean | Clips | {' | '.join(args.systems)} |\n|{' --- |' * (len(args.systems) + 2)}")
    for figure, by_system in values.items():
        means = " | ".join(f"{np.mean(by_system[system]):.2f}" for system in args.systems)
        print(f"| {figure} | {len(by_system[args.systems[0]])} | {means} |")


if __name__ == "__main__":
    main()
