"""Fills the report: the figures, and the one thing that a user most needs to know."""

import math

from .align.state import MAX_DELAY_SECONDS, SEARCH_PATIENCE, Aligner
from .align.timing import MAX_DRIFT
from .machine.compiler import kernel
from .machine.pointers import assign
from .machine.structs import Floats, Struct
from .models.link import Link
from .monitor import Monitor
from .stats import DIAGNOSES, Diagnosis, Report
from .units import TINY, blocks, pace

_FULL_SCALE = 0.985
_CLIPPED_SAMPLES = 3
_CLIPPING_HOLD = blocks(1.0)
_SILENT_AFTER = blocks(1.0)
_CONVERGED_DB = 6.0
_STILL_RISING_DB = 3.0
_NEAR_NOISE = 4.0
_TREND_PACE = pace(1.0)
_DRIFT_TOLERANCE = 1.05
_DELAY_TOLERANCE_SECONDS = 0.002
_NEAR_ZERO_SECONDS = 0.01  # a reference that falls behind from so short a delay has drifted there

_CONVERGING, _CONVERGED, _DOUBLE_TALK, _SILENT, _NO_ECHO, _LATE, _CLIPPING, _DRIFTING, _OUT_OF_REACH = (
    DIAGNOSES.index(diagnosis)
    for diagnosis in (
        Diagnosis.CONVERGING,
        Diagnosis.CONVERGED,
        Diagnosis.DOUBLE_TALK,
        Diagnosis.REFERENCE_SILENT,
        Diagnosis.NO_ECHO,
        Diagnosis.REFERENCE_LATE,
        Diagnosis.CLIPPING,
        Diagnosis.DRIFT_OUT_OF_RANGE,
        Diagnosis.DELAY_OUT_OF_RANGE,
    )
)


class Symptoms(Struct):
    rate: float
    clipped_samples: int
    clipping_hold: int
    lagging_erle_db: float
    last_delay: float  # in samples, NaN until an echo has been found


def prepare_diagnosis(symptoms: Symptoms, report: Report, link: Link, rate: float) -> None:
    symptoms.rate, symptoms.last_delay = rate, math.nan
    report.filter_rate, report.diagnosis = round(rate), _SILENT
    report.erle_db = report.total_erle_db = report.delay_ms = report.drift_ppm = math.nan
    for unknown in (report, link):
        unknown.n1 = unknown.n2 = unknown.w = -1
        unknown.curve_share = unknown.mixing[:] = -1
        unknown.nonlinear_gain_db = math.nan


@kernel
def count_clipping(symptoms: Symptoms, mic: Floats) -> None:
    clipped = 0
    for i in range(len(mic)):
        clipped += abs(mic[i]) >= _FULL_SCALE
    symptoms.clipped_samples += clipped


@kernel
def _diagnose(symptoms: Symptoms, aligner: Aligner, monitor: Monitor, erle_db: float) -> int:
    if symptoms.clipping_hold > 0:
        return _CLIPPING
    if monitor.far_end.pause_blocks > _SILENT_AFTER:
        return _SILENT
    has_lost_echo = aligner.unconfirmed_blocks > SEARCH_PATIENCE and not monitor.is_trusted
    if aligner.late_hold > 0:
        return _OUT_OF_REACH if symptoms.last_delay < _NEAR_ZERO_SECONDS * symptoms.rate else _LATE
    if symptoms.last_delay > (MAX_DELAY_SECONDS + _DELAY_TOLERANCE_SECONDS) * symptoms.rate:
        return _OUT_OF_REACH
    if has_lost_echo:
        return _NO_ECHO
    if abs(aligner.timing.steady_drift) > _DRIFT_TOLERANCE * MAX_DRIFT:
        return _DRIFTING
    if monitor.talk_hangover > 0:
        return _DOUBLE_TALK
    is_deep = erle_db > _CONVERGED_DB or monitor.error < _NEAR_NOISE * monitor.noise
    is_steady = abs(erle_db - symptoms.lagging_erle_db) < _STILL_RISING_DB
    return _CONVERGED if monitor.is_trusted and is_deep and is_steady else _CONVERGING


@kernel
def report_block(report: Report, symptoms: Symptoms, aligner: Aligner, monitor: Monitor, link: Link) -> None:
    is_clipping = symptoms.clipped_samples >= _CLIPPED_SAMPLES
    symptoms.clipping_hold = _CLIPPING_HOLD if is_clipping else max(0, symptoms.clipping_hold - 1)
    symptoms.clipped_samples = 0
    energies = monitor.far_end_only
    if energies.mic > 0:
        report.erle_db = 10 * math.log10(energies.mic / (energies.error + TINY))
        report.total_erle_db = 10 * math.log10(energies.mic / (energies.out + TINY))
        symptoms.lagging_erle_db += _TREND_PACE * (report.erle_db - symptoms.lagging_erle_db)
    if aligner.is_located:
        symptoms.last_delay = aligner.reader.delay + aligner.peak_offset
    report.delay_ms = 1000 * symptoms.last_delay / symptoms.rate if aligner.is_located else math.nan
    is_measured = aligner.is_located and aligner.has_saved and aligner.reader.delay > 0
    report.drift_ppm = 1e6 * aligner.timing.steady_drift if is_measured else math.nan
    report.n1, report.n2, report.w = link.n1, link.n2, link.w
    assign(report.mixing, link.mixing)
    report.curve_share, report.nonlinear_gain_db = link.curve_share, link.nonlinear_gain_db
    report.diagnosis = _diagnose(symptoms, aligner, monitor, report.erle_db)
