"""Teaches a canceller the room before it starts.

It hears the plan's lesson, and then shorter and shorter starts of it, which bring it back to how the room was at the
beginning. The stretches are joined on the echo's time axis, so that the delay holds across the seams.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..canceller import EchoCanceller
from ..machine.structs import Floats
from ..units import TINY, from_db
from .cursor import Cursor, Signal
from .plan import Plan

_REVISION_SECONDS = (3.0, 1.5)
_SEAM_SECONDS = 0.3  # of silent reference before a seam, for the predicted echo to die away
_RUN_IN_SECONDS = 0.25  # of reference from before the start, whose reverberation the first samples hold
_AUDIBLE_RUN_IN = from_db(-40)  # of the lesson's power
_FIT_REGULARISATION = from_db(-40)


def _rough_echo(sound: Floats, lesson_mic: Floats, lesson_ref: Floats) -> Floats:
    """What the microphone would have heard of a short sound, by a Wiener fit to the lesson."""
    size = len(sound)
    mic_spectra, ref_spectra = (
        np.fft.rfft(sliding_window_view(np.pad(signal, (0, 2 * size)), 2 * size)[::size] * np.hanning(2 * size))
        for signal in (lesson_mic, lesson_ref)
    )
    power = np.sum(np.abs(ref_spectra) ** 2, axis=0)
    response = np.sum(mic_spectra * ref_spectra.conj(), axis=0) / (power + _FIT_REGULARISATION * power.mean() + TINY)
    return np.fft.irfft(np.fft.rfft(sound, 2 * size) * response)[:size].astype(np.float32)


def prime(canceller: EchoCanceller, ref: Signal, plan: Plan, channel: int) -> int:
    """Gives the position in the reference for the microphone's first sample. After a lesson it is left frozen."""
    rate, room = canceller.rate, plan.lag - plan.shift
    lesson_mic, lesson_ref = plan.lesson_mic[:, channel], plan.lesson_ref[:, 0]
    seam, run_in, slip = round(_SEAM_SECONDS * rate), round(_RUN_IN_SECONDS * rate), 0.0
    if len(lesson_mic) < 2 * seam:
        return -plan.shift
    before = Cursor(ref, -plan.lag - run_in).take(run_in)[:, 0]
    if np.mean(np.square(before, dtype=float)) <= _AUDIBLE_RUN_IN * np.mean(np.square(lesson_ref, dtype=float)):
        run_in = 0
    lengths = [len(lesson_mic), *(min(len(lesson_mic), round(seconds * rate)) for seconds in _REVISION_SECONDS)]
    for done, length in enumerate(lengths, 1):
        ahead = np.pad(lesson_ref[: length - seam], (room, 2 * seam))[2 * room + round(slip) :][: length - seam]
        canceller.frozen = False
        canceller.process(lesson_mic[: length - seam], ahead)
        # Going back in time undoes the drift that the canceller has followed, so the reference moves to match.
        is_last = done == len(lengths)
        slip += 1e-6 * (canceller.stats.drift_ppm or 0) * (length + is_last * (plan.lesson_start + run_in))
        slip = min(max(slip, -room / 2), room / 2)
        seam_mic = lesson_mic[length - seam : length]
        if is_last:
            following = Cursor(ref, round(slip) - plan.lag - run_in).take(run_in + room)[:, 0]
            # With no echo to go with the run-in, the guard would back off just as the real signal starts.
            seam_mic = np.append(seam_mic, _rough_echo(before, lesson_mic, lesson_ref)) if run_in else seam_mic
        else:
            following = np.pad(lesson_ref, (room, 0))[room + round(slip) :][:room]
        canceller.frozen = True
        canceller.process(seam_mic, np.pad(following, (len(seam_mic) - len(following), 0)))
    return round(slip) - plan.shift
