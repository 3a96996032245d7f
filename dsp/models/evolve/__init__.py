"""EVOLVE in partitioned frequency-domain form, with a Kalman gain for every bin of every partition.

From Zeller and Kellermann come the Volterra model by diagonals, the competing sizes and their mixers. The Kalman
gains (Enzner and Vary; partitioned by Kuech, Mabande and Enzner) replace NLMS, which is slow on speech and unprotected
in double talk. The fast second filter with its rehearsal, the gain tracker and the saturation curve are ours.
"""

from .model import EvolveModel
from .parameters import EvolveParameters

__all__ = ["EvolveModel", "EvolveParameters"]
