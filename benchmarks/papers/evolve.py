"""Zeller and Kellermann's three experiments (Figs. 3 to 5), and a linear system."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from evolve_aec.dsp.models.classic import ClassicParameters

from .report import Report
from .speech import draw_speech
from .volterra import ONE_STEP, POINTS_PER_SECOND, RATE, Run, Sizes, fixed, planted, run

DRAWS = 10
Scene = tuple[np.ndarray, np.ndarray]
Variants = Mapping[str, Sequence[Run]]
paper, robust = ClassicParameters.paper, ClassicParameters.robust


def _scenes(stages: Sequence[Sizes], seconds: int, seed: int, clips: list[np.ndarray] | None = None) -> list[Scene]:
    scenes = []
    for rng in np.random.default_rng(seed).spawn(DRAWS):
        x = draw_speech(clips, seconds, rng) if clips else rng.standard_normal(seconds * RATE)
        scenes.append(planted(stages, x, rng))
    return scenes


def _runs(scenes: Sequence[Scene], parameters: ClassicParameters, nonlinear: bool = True) -> list[Run]:
    return [run(mic, ref, parameters, nonlinear) for mic, ref in scenes]


def _each(runs: Sequence[Run], measure: Callable[..., object], *args: object) -> np.ndarray:
    return np.array([measure(one, *args) for one in runs])


def _spread(values: np.ndarray, digits: int = 0) -> str:
    median, low, high = (f"{value:.{digits}f}" for value in (np.median(values), values.min(), values.max()))
    return median if low == high else f"{median} [{low}..{high}]"


def _row(name: str, runs: Sequence[Run], erle_seconds: int = 10, until: int | None = None) -> list[str]:
    sizes = _each(runs, Run.settled, 10, until).T
    return [name, *map(_spread, sizes), _spread(_each(runs, Run.erle_db, erle_seconds, until), 1)]


def _baselines(scenes: Sequence[Scene], truth: Sizes, seconds: int) -> tuple[np.ndarray, np.ndarray]:
    nlms, oracle = (_each(_runs(scenes, fixed(truth), both), Run.erle_db, seconds) for both in (False, True))
    print(f"ERLE at the true sizes: NLMS {np.median(nlms):.1f} dB, with both kernels {np.median(oracle):.1f} dB.\n")
    return nlms, oracle


def _size_table(report: Report, variants: Variants, truth: Sizes, near: Sizes, erle_seconds: int) -> None:
    rows = []
    for name, runs in variants.items():
        arrivals = np.median(_each(runs, Run.arrival_s, truth, near), axis=0)
        rows.append([*_row(name, runs, erle_seconds), ", ".join(f"{t:.0f}".replace("inf", "never") for t in arrivals)])
    report.table(["Variant", "N1", "N2", "W", "ERLE, dB", "Arrival of N1, N2, W, s"], rows)


def _plot(report: Report, name: str, variants: Variants, stages: Sequence[Sizes]) -> None:
    figure = Figure((11, 3.4), layout="constrained")
    for column, (axes, label) in enumerate(zip(figure.subplots(1, 3), ("N1", "N2", "W"), strict=True)):
        for variant, runs in variants.items():
            curves = np.array([one.sizes[:, column] for one in runs])
            seconds = np.arange(1, curves.shape[1] + 1) / POINTS_PER_SECOND
            axes.plot(seconds, np.median(curves, axis=0), label=variant)
            axes.fill_between(seconds, curves.min(axis=0), curves.max(axis=0), alpha=0.15)
        edges = np.linspace(0, axes.dataLim.x1, len(stages) + 1)
        axes.stairs([sizes[column] for sizes in stages], edges, baseline=None, color="k", ls="--", label="truth")
        axes.set(xlabel="Time, s", ylabel=label)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False)
    report.save(figure, name)


def white_noise(report: Report, seed: int) -> None:
    report.heading("EVOLVE, experiment 1: white noise, true sizes 480/60/15")
    truth = Sizes(480, 60, 15)
    scenes = _scenes([truth], 60, seed)
    profiles = {f"paper, tau1 = {tau}": paper(linear_settling=tau, quadratic_settling=20) for tau in (5, 10, 20, 40)}
    variants = {name: _runs(scenes, parameters) for name, parameters in (profiles | {"robust": robust()}).items()}
    _size_table(report, variants, truth, ONE_STEP, 10)
    _plot(report, "evolve-white-noise", variants, [truth])
    _, oracle = _baselines(scenes, truth, 10)
    for name in ("paper, tau1 = 10", "robust"):
        runs, erle = variants[name], _each(variants[name], Run.erle_db)
        report.check(
            f"{name}: within one step in every draw", (abs(_each(runs, Run.settled) - truth) <= ONE_STEP).all()
        )
        report.check(f"{name}: there by 20 s in every draw", _each(runs, Run.arrival_s, truth, ONE_STEP).max() <= 20)
        report.check(f"{name}: 29 dB, within 0.5 dB of the true sizes'", (erle >= np.maximum(29, oracle - 0.5)).all())
    pace = [np.median(_each(variants[name], Run.arrival_s, truth, ONE_STEP)[:, 0]) for name in profiles]
    report.check("N1 arrives later with each larger tau1", (np.diff(pace) > 0).all())


def speech(report: Report, seed: int, clips: list[np.ndarray]) -> None:
    report.heading("EVOLVE, experiment 2: speech, true sizes 300/50/25")
    truth = Sizes(300, 50, 25)
    scenes = _scenes([truth], 120, seed, clips)
    variants = {
        "paper, distances 40/10/2": _runs(scenes, paper(0.05)),
        "paper, distances 80/20/4": _runs(scenes, paper(0.05, n1_distance=80, n2_distance=20, w_distance=4)),
        "robust": _runs(scenes, robust()),
    }
    _size_table(report, variants, truth, Sizes(20, 5, 3), 30)
    _plot(report, "evolve-speech", variants, [truth])
    _, oracle = _baselines(scenes, truth, 30)
    sizes, erle = np.median(_each(variants["robust"], Run.settled), axis=0), _each(variants["robust"], Run.erle_db, 30)
    report.check("robust: median sizes within 20/5/2", (abs(sizes - truth) <= (20, 5, 2)).all())
    report.check("robust: 27 dB, within 1.5 dB of the true sizes'", np.median(erle) >= max(27, np.median(oracle) - 1.5))
    report.check("robust: 25 dB in every draw", erle.min() >= 25)


def tracking(report: Report, seed: int) -> None:
    report.heading("EVOLVE, experiment 3: 480/60/15, then 480/60/3, then 300/3/3")
    stages, ends = [Sizes(480, 60, 15), Sizes(480, 60, 3), Sizes(300, 3, 3)], (60, 120, 180)
    scenes = _scenes(stages, ends[-1], seed)
    variants = {"paper": _runs(scenes, paper()), "robust": _runs(scenes, robust())}
    rows = [_row(f"{name}, at {end} s", runs, until=end) for name, runs in variants.items() for end in ends]
    report.table(["Variant", "N1", "N2", "W", "ERLE, dB"], rows)
    _plot(report, "evolve-tracking", variants, stages)
    runs = variants["robust"]
    middle, last = (np.median(_each(runs, Run.settled, 10, end), axis=0) for end in ends[1:])
    report.check("robust, at 120 s: W is 3 within 1, N2 is 60 within 5", (abs(middle - stages[1]) <= ONE_STEP).all())
    report.check("robust, at 180 s: N1 is 300 within 20, N2 at most 10", abs(last[0] - 300) <= 20 and last[1] <= 10)
    report.check(
        "robust: 27.5 dB in every stage", all(np.median(_each(runs, Run.erle_db, 10, t)) >= 27.5 for t in ends)
    )


def linear_system(report: Report, seed: int, clips: list[np.ndarray]) -> None:
    truth = Sizes(480, 0, 1)
    for signal, source in (("white noise", None), ("speech", clips)):
        report.heading(f"EVOLVE on a linear system of 480 taps, {signal}")
        scenes = _scenes([truth], 60, seed, source)
        variants = {f"from {n2}/{w}": _runs(scenes, robust(n2_start=n2, w_start=w)) for n2, w in ((5, 1), (60, 15))}
        report.table(["N2/W", "N1", "N2", "W", "ERLE, dB"], [_row(name, runs) for name, runs in variants.items()])
        _plot(report, f"evolve-linear-{signal.replace(' ', '-')}", variants, [truth])
        nlms = np.median(_each(_runs(scenes, fixed(truth), nonlinear=False), Run.erle_db))
        print(f"ERLE of NLMS at the true size: {nlms:.1f} dB.\n")
        for name, runs in variants.items():
            report.check(f"{signal}, {name}: within 0.5 dB of NLMS", np.median(_each(runs, Run.erle_db)) >= nlms - 0.5)
            if not source:
                report.check(f"{signal}, {name}: N2 ends at 0 in every draw", not _each(runs, Run.settled)[:, 1].any())
