"""The STFT model of Avargel and Cohen, made adaptive: each bin is its own past, its neighbours, and products of bins.

The paper fits it offline by least squares, for a K and a gamma given beforehand. Here a Kalman filter follows each bin
(`band`), the products are held to a few lags (`regressors`), and each band chooses its own K and gamma (`structure`).
"""

from .model import SubbandModel
from .parameters import SubbandParameters

__all__ = ["SubbandModel", "SubbandParameters"]
