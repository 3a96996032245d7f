"""Random calls, each with its voice and background known apart from its echo."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.random import Generator

from .acoustics import at_level, colour, convolve, delayed, distort, echo_path, room, steady_noise
from .corpus import RATE, Corpus
from .microphone import processed

LENGTH = 1536 * 128  # about 12 s
_REAL_ECHO_SHARE = 0.38
_PROCESSED_SHARE = 0.3


@dataclass(frozen=True)
class Call:
    ref: np.ndarray
    mic: np.ndarray
    voice: np.ndarray
    noise: np.ndarray
    is_real: bool  # then the echo carries a background of its own


def _stretch(rng: Generator, sounds: list[np.ndarray], speed_spread: float = 0.1) -> np.ndarray:
    """Random pieces end to end, each played a little fast or slow, which makes new voices."""
    pieces, length = [], 0
    while length < LENGTH:
        sound = sounds[rng.integers(len(sounds))]
        start = rng.integers(len(sound) // 2)
        piece = soxr.resample(sound[start : start + LENGTH], np.exp(rng.normal(0, speed_spread)), 1, "MQ")
        pieces.append(at_level(piece, rng.normal(0, 2)))
        length += len(piece)
    return np.concatenate(pieces)[:LENGTH]


def _in_turns(rng: Generator, signal: np.ndarray, talk_s: float, pause_s: float) -> np.ndarray:
    gate, position = np.zeros(LENGTH, np.float32), int(RATE * pause_s * rng.random() * (rng.random() < 0.7))
    while position < LENGTH:
        turn = int(RATE * (0.3 + rng.exponential(talk_s)))
        ramp = np.minimum(np.arange(turn) / 160, np.arange(turn)[::-1] / 800).clip(max=1)
        gate[position : position + turn] = ramp[: LENGTH - position]
        position += turn + int(RATE * (0.15 + rng.exponential(pause_s)))
    return signal * gate


def _far_end(rng: Generator, corpus: Corpus) -> np.ndarray:
    kind = rng.random()
    sounds = (
        corpus.music if kind < 0.1 else corpus.real_far_ends if kind < 0.35 and corpus.real_far_ends else corpus.speech
    )
    far = _stretch(rng, sounds)
    if rng.random() < 0.4:
        far = at_level(convolve(far, colour(rng, 4)), 0)
    if rng.random() < 0.15:
        far += at_level(_stretch(rng, corpus.noise), rng.uniform(-35, -8))
    elif rng.random() < 0.3:  # as it comes from the far end's own denoiser
        far = processed(rng, far[None])[0]
    if rng.random() < 0.6:
        far = _in_turns(rng, far, rng.uniform(0.5, 5), rng.uniform(0.2, 2))
    if rng.random() < 0.5:
        far += at_level(steady_noise(rng, LENGTH), rng.uniform(-65, -25))
    return far


def _near_end(rng: Generator, corpus: Corpus) -> np.ndarray:
    kind = rng.random()
    sounds = (
        corpus.music
        if kind < 0.04
        else corpus.real_near_ends
        if kind < 0.25 and corpus.real_near_ends
        else corpus.speech
    )
    voice = _stretch(rng, sounds)
    if sounds is corpus.speech and rng.random() < 0.6:
        voice = convolve(voice, room(rng, rng.uniform(0.15, 0.7), rng.uniform(0, 18)))
    voice = at_level(convolve(voice, colour(rng, 4, rng.uniform(30, 250))) if rng.random() < 0.7 else voice, 0)
    pattern = rng.random()
    if pattern < 0.17:
        return 0 * voice
    if pattern < 0.45:
        return voice * ((np.arange(LENGTH, dtype=np.float32) - rng.uniform(-0.3, 0.7) * LENGTH) / 160).clip(0, 1)
    return _in_turns(rng, voice, rng.uniform(0.5, 3), rng.uniform(1, 4))


def _real_echo(rng: Generator, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    mic, ref = corpus.real_echo[rng.integers(len(corpus.real_echo))]
    pair = np.stack([mic - mic.mean(), ref], axis=1)
    start = rng.integers(len(pair)) * (rng.random() < 0.6)
    pair = pair.take(start + np.arange(3 * LENGTH // 2), axis=0, mode="wrap")
    echo, ref = soxr.resample(pair, np.exp(rng.uniform(-0.2, 0.2)), 1)[:LENGTH].T
    if rng.random() < 0.7:
        echo = convolve(echo, colour(rng, 4))
    if rng.random() < 0.3:
        echo = convolve(echo, room(rng, rng.uniform(0.1, 0.5), rng.uniform(3, 15)))
    return at_level(delayed(echo, rng.integers(800)), 0), ref


def make_call(rng: Generator, corpus: Corpus) -> Call:
    is_real = bool(corpus.real_echo) and rng.random() < _REAL_ECHO_SHARE
    is_ideal = not is_real and rng.random() < 0.35
    if is_real:
        echo, ref = _real_echo(rng, corpus)
    else:
        ref = _far_end(rng, corpus)
        is_distorted = rng.random() < (0.25 if is_ideal else 0.75)
        echo = at_level(echo_path(rng, distort(rng, ref) if is_distorted else ref, is_ideal), 0)
        oddity = rng.random()
        if oddity < 0.12:  # headphones, perhaps with only the line's hiss playing
            echo *= 0
            ref = steady_noise(rng, LENGTH) if oddity < 0.03 else ref
        elif oddity < 0.135:
            ref = delayed(ref, rng.integers(3000))
    voice = _near_end(rng, corpus) * np.float32(10 ** (rng.normal(-1, 4 if is_ideal else 9) / 20))
    noise = at_level(steady_noise(rng, LENGTH), rng.uniform(-60, -35) if is_ideal or is_real else rng.uniform(-55, -15))
    if not is_ideal and rng.random() < 0.25:
        noise += at_level(_stretch(rng, corpus.noise), rng.uniform(-45, -12))
    if not is_ideal and rng.random() < _PROCESSED_SHARE:
        echo, voice, noise = processed(rng, np.stack([echo, voice, noise]))
    mic = echo + voice + noise
    gain = np.float32(min(10 ** (rng.uniform(-55, -15) / 20), rng.choice([0.98, 2], p=[0.9, 0.1]) / np.abs(mic).max()))
    ref = at_level(ref, rng.uniform(-52, -18)).clip(-1, 1)
    return Call(ref, (mic * gain).clip(-1, 1), voice * gain, noise * gain, is_real)
