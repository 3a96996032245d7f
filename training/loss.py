"""What training minimises. All arguments are by frame and call, and all but `voice_share` by band as well."""

import numpy as np
import torch
from torch import Tensor, nn

from evolve_aec.dsp.suppressor.features import BAND_EDGES
from evolve_aec.dsp.suppressor.stage import GAIN_OVERSHOOT

from .examples import COMPRESSION

_LEAK_WEIGHT = 5.0  # leaked echo against lost voice, while the near end talks
_LONE_LEAK_WEIGHT = 8.0  # and while it does not, so that nothing masks the echo
_FIDELITY_WEIGHT = 0.025
_DEEPEST_FIDELITY = 1e-4
_ENVELOPE_WEIGHT = 0.45
_SYLLABLE_FRAMES = 24  # pairs of blocks: 384 ms
_ENVELOPE_EDGES = (2, 3, 4, 5, 6, 7, 9, 11, 14, 18, 22, 28, 36, 44, 56, 72)  # bins: third octaves up to 4.5 kHz

_ENVELOPE_BANDS = torch.tensor(
    np.diff(BAND_EDGES)[:, None]
    * (np.digitize(BAND_EDGES[:-1], _ENVELOPE_EDGES)[:, None] == np.arange(1, len(_ENVELOPE_EDGES))),
    dtype=torch.float32,
)


def _syllables(per_frame: Tensor) -> Tensor:
    """Overlapping stretches of a syllable or two, along a new last axis."""
    return per_frame.unflatten(0, (-1, 2)).mean(1).unfold(0, _SYLLABLE_FRAMES, _SYLLABLE_FRAMES // 3)


def _envelopes(magnitudes: Tensor) -> Tensor:
    envelopes = (_syllables(magnitudes.square() @ _ENVELOPE_BANDS) + 1e-8).sqrt()
    return envelopes - envelopes.mean(-1, keepdim=True)


def _envelope_loss(out: Tensor, wanted: Tensor, voice_share: Tensor) -> Tensor:
    """Words are understood by how each band rises and falls (Taal et al. 2011), even when it is turned down."""
    likeness = nn.functional.cosine_similarity(_envelopes(out), _envelopes(wanted), dim=-1, eps=1e-4)
    is_talk = _syllables((10 * voice_share).clamp(max=1)).mean(-1)
    return ((1 - likeness.mean(-1)) * is_talk).mean()


def _fidelity_loss(out: Tensor, wanted: Tensor) -> Tensor:
    """The distortion of each call in dB, which keeps a loud voice exact."""
    floor = _DEEPEST_FIDELITY * (wanted.square().mean((0, 2)) + 0.1)
    return (1 + (out - wanted).square().mean((0, 2)) / floor).log().mean()


def _loudness_loss(out: Tensor, wanted: Tensor, voice_share: Tensor) -> Tensor:
    """On compressed magnitudes, which hear quiet echo."""
    leak_weight = _LEAK_WEIGHT + (_LONE_LEAK_WEIGHT - _LEAK_WEIGHT) * (1 - 10 * voice_share).relu()
    return ((out - wanted).square() + (leak_weight[..., None] - 1) * (out - wanted).relu().square()).mean()


def loss(logits: Tensor, error: Tensor, wanted: Tensor, voice_share: Tensor) -> Tensor:
    log_gain = nn.functional.logsigmoid(logits) + np.log(GAIN_OVERSHOOT)
    log_gain = log_gain - 0.9 * log_gain.relu()  # nearly the cut at one, but with a slope to come back on
    plain_out, plain_wanted = log_gain.exp() * error ** (1 / COMPRESSION), wanted ** (1 / COMPRESSION)
    return (
        _loudness_loss((COMPRESSION * log_gain).exp() * error, wanted, voice_share)
        + _FIDELITY_WEIGHT * _fidelity_loss(plain_out, plain_wanted)
        + _ENVELOPE_WEIGHT * _envelope_loss(plain_out, plain_wanted, voice_share)
    )
