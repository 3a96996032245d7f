"""Reproduce the two papers: print their tables, draw their figures and check the tolerances."""

import argparse
import sys
from pathlib import Path

from . import evolve, rival, subband, theory
from .report import Report
from .speech import load_clips

parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
parser.add_argument("--only", choices=["evolve", "subband"], help="one paper")
parser.add_argument("--speech", type=Path, help="a folder of speech (default: the demo's two voices)")
parser.add_argument("--plots", type=Path, default=Path("build/papers"), help="where plots go (default: %(default)s)")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

report, clips = Report(args.plots), load_clips(args.speech)
if not clips:
    parser.error(f"{args.speech} holds no sound file")
if args.only != "subband":
    evolve.white_noise(report, args.seed)
    evolve.speech(report, args.seed, clips)
    evolve.tracking(report, args.seed)
    evolve.linear_system(report, args.seed, clips)
if args.only != "evolve":
    subband.white_cross_terms(report, args.seed)
    rival.volterra_rival(report, args.seed, clips)
    theory.error_theory(report, args.seed)
    subband.automatic_choice(report, args.seed)
print(f"\n{report.checks - len(report.failures)} of {report.checks} checks met. The plots are in {args.plots}.")
sys.exit(bool(report.failures))
