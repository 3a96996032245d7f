"""Tuning is written in seconds and dB; kernels count blocks and compare powers."""

BLOCK_SECONDS = 0.008  # exact at 8 kHz and from 16 kHz up, and up to 14 ms in between, which slows all tuning alike
TINY = 1e-20  # a power far below any signal's, against division by zero


def blocks(seconds: float) -> int:
    return round(seconds / BLOCK_SECONDS)


def pace(seconds: float) -> float:
    """The share of the way that an average with this time constant moves in one block."""
    return BLOCK_SECONDS / seconds


def from_db(decibels: float) -> float:
    """A power ratio."""
    return 10 ** (decibels / 10)
