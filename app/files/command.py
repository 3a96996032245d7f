"""What `evolve-aec process` does with its arguments, and what it prints."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from ..commands.options import given_settings
from ..errors import UserError, complain
from ..tasks import Task, run_tasks, usable_cores
from .folder import find_pairs
from .job import Job, Summary, run_job
from .pair import Pair

Failure = tuple[Path, UserError]


@contextmanager
def _quiet_decoders() -> Iterator[None]:
    """The MP3 decoder writes its own warnings to standard error, and cannot be told not to."""
    if sys.stderr is not sys.__stderr__:
        yield
        return
    with os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace") as ours, Path(os.devnull).open("w") as null:
        os.dup2(null.fileno(), 2)
        sys.stderr = ours
        try:
            yield
        finally:
            os.dup2(ours.fileno(), 2)
            sys.stderr = sys.__stderr__


def _job(args: argparse.Namespace, mic: Path, ref: Path, out: Path, plot: Path | None) -> Job:
    pair = Pair.open(mic, ref, args.mic_channels, args.ref_channels)
    return Job(pair, out, plot, given_settings(args), args.force, args.keep_order)


def _folder_jobs(args: argparse.Namespace) -> tuple[list[Job], list[Failure]]:
    if args.ref:
        raise UserError(f"{args.mic}: it is a folder, whose pairs are found by name, so it takes no REF")
    given_settings(args)  # a bad one gets one line, and not one for each pair
    pairs, jobs, failures = find_pairs(args.mic), [], []
    for folder in filter(None, (args.output, args.plot)):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"{folder}: it cannot be made into a folder for the results: {error.strerror}") from error
    for found in pairs:
        plot = args.plot and args.plot / f"{found.out_name}.png"
        try:
            jobs.append(_job(args, found.path, found.reference(), args.output / found.out_name, plot))
        except UserError as error:
            failures.append((found.path, error))
    return jobs, failures


def _line(summary: Summary) -> str:
    parts = [f"{summary.seconds:.1f} s"]
    if summary.total_erle_db is not None:
        parts.append(f"ERLE {summary.total_erle_db:.1f} dB (filter alone {summary.erle_db:.1f} dB)")
    if summary.delay_ms is not None:
        parts.append(f"delay {summary.delay_ms:.0f} ms")
    if summary.drift_ppm:
        parts.append(f"drift {summary.drift_ppm:.0f} ppm")
    return f"{summary.out}: {', '.join(parts)}, level {summary.level_change_db:+.1f} dB"


def _process(args: argparse.Namespace) -> int:
    if is_folder := os.path.isdir(args.mic):  # noqa: PTH112 (Path.is_dir raises on names that are too long)
        jobs, failures = _folder_jobs(args)
    elif args.plot and args.plot.suffix.lower() != ".png":
        raise UserError(f"{args.plot}: the plot is a PNG, so its name must end in .png")
    else:
        try:
            jobs, failures = [_job(args, args.mic, args.ref or args.mic, args.output, args.plot)], []
        except UserError as error:
            jobs, failures = [], [(args.mic, error)]
    for _, error in failures:
        complain(error)
    summaries: list[dict[str, Any]] = []
    tasks = [Task(job.pair.mic.seconds, partial(run_job, job)) for job in jobs]
    for index, result in run_tasks(tasks, args.jobs or usable_cores()):
        if isinstance(result, UserError):
            complain(result)
            failures.append((jobs[index].pair.mic.path, result))
            continue
        summaries.append(asdict(result))
        for notice in result.notices:
            complain(f"note: {notice}")
        if not args.json:
            print(_line(result), flush=True)
    if args.json:
        entries = summaries + [{"mic": str(path), "error": str(error)} for path, error in failures]
        print(json.dumps(sorted(entries, key=lambda entry: entry["mic"]) if is_folder else entries[0], indent=2))
    elif is_folder:
        print(f"Cleaned {len(summaries)} of {len(summaries) + len(failures)} pairs.")
    return int(bool(failures))


def process(args: argparse.Namespace) -> int:
    with _quiet_decoders():
        return _process(args)
