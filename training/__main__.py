"""Train the residual-echo suppressor on calls simulated from folders of sound."""

import argparse
import math
from dataclasses import fields
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from .corpus import RATE, Corpus
from .examples import FRAMES, Example, make_example
from .loss import loss
from .network import Network
from .sounds import read, sound_files

_BATCH = 32
_STRETCH = 128  # frames between updates; the memory is carried through the whole call
_WARM_UP_STEPS = 100
_WEIGHT_DECAY = 0.03
_POOL = 2400  # the newest calls, from which batches are drawn: simulating one costs more than learning from it
_LARGEST_GRADIENT = 0.1
_CHECKPOINT_EVERY = 20


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--speech", type=Path, required=True, help="folder of clean speech")
    parser.add_argument("--noise", type=Path, required=True, help="folder of background noise")
    parser.add_argument("--music", type=Path, required=True, help="folder of music; its last file is left out")
    parser.add_argument("--recordings", type=Path, help="folder of real recordings; a third of the devices is left out")
    parser.add_argument("--out", type=Path, required=True, help="the weights file to write")
    parser.add_argument("--start", type=Path, help="a weights file to go on from")
    parser.add_argument("--batches", type=int, default=1800, help=f"of {_BATCH} calls each (default: %(default)s)")
    parser.add_argument("--learning-rate", type=float, default=2e-3, help="at its highest (default: %(default)s)")
    parser.add_argument("--new-calls", type=int, default=4, help="simulated for each batch (default: %(default)s)")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def _folder(path: Path, least: int = 1) -> list[np.ndarray]:
    files = sound_files(path)
    if len(files) < least:
        raise SystemExit(f"{path} holds {len(files)} sound files, and needs at least {least}")
    return [read(file, RATE) for file in files]


def _batch(examples: list[Example]) -> list[torch.Tensor]:
    return [torch.from_numpy(np.stack([getattr(e, f.name) for e in examples], axis=1)) for f in fields(Example)]


def main() -> None:
    args = _arguments()
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    rng = np.random.default_rng(args.seed)
    corpus = Corpus(_folder(args.speech), _folder(args.noise), _folder(args.music, least=2)[:-1])
    if args.recordings:
        corpus.add_recordings(args.recordings)
    network, checkpoint = Network(), args.out.with_suffix(".partial.npz")
    if args.start:
        network.load(args.start)
    optimiser = torch.optim.AdamW(network.parameters(), args.learning_rate, (0.9, 0.98), weight_decay=_WEIGHT_DECAY)
    steps = args.batches * (FRAMES // _STRETCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1, (step + 1) / _WARM_UP_STEPS) * (0.505 + 0.495 * math.cos(math.pi * step / steps))
    )
    pool = [make_example(rng, corpus) for _ in range(4 * _BATCH)]
    progress, recent = tqdm(range(args.batches), mininterval=20), []
    for number in progress:
        pool = [*pool, *(make_example(rng, corpus) for _ in range(args.new_calls))][-_POOL:]
        batch, memory = _batch([pool[i] for i in rng.choice(len(pool), _BATCH, replace=False)]), None
        for start in range(0, FRAMES, _STRETCH):
            features, *targets = (tensor[start : start + _STRETCH].float() for tensor in batch)
            logits, memory = network(features, memory)
            cost, memory = loss(logits, *targets), memory.detach()
            optimiser.zero_grad()
            cost.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), _LARGEST_GRADIENT)
            optimiser.step()
            schedule.step()
            recent = [*recent[-300:], cost.item()]
        progress.set_postfix(loss=f"{np.mean(recent):.5f}", refresh=False)
        if number % _CHECKPOINT_EVERY == 0:
            network.export(checkpoint)
    network.export(checkpoint)
    checkpoint.replace(args.out)


main()
