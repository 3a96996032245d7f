"""What the filter has learnt: the room response, the quadratic kernel and the saturation curve."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QFrame

from ...dsp.models.link import Learnt
from ..theme import Theme
from ..widgets import column, row
from .plot import DASHES, HEADROOM, Plot, colour_table, round_up, swatches

_SIGNED_COLOURS = "CET-D1"  # blue to red, through grey at zero
_NOT_IN_USE = "none in use"


class Kernels(QFrame):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        room = Plot(theme, "Room response", "gain over ms", "The linear kernel: the echo of a single click.")
        tip = "The weight of each product x(k-n) x(k-n-w): the lag n across, the diagonal w upwards."
        quadratic = Plot(theme, "Quadratic kernel", "diagonal over ms", tip)
        tip = "What the loudspeaker makes of each value of the reference."
        saturation = Plot(theme, "Saturation", "out over in", tip)
        self.plots = room, quadratic, saturation
        self.response = room.add_curve(0)
        self.quadratic: Any = pg.ImageItem(axisOrder="row-major", lut=colour_table(_SIGNED_COLOURS))
        quadratic.item.addItem(self.quadratic, ignoreBounds=True)
        self.curve, self._straight = saturation.add_curve(1, width=2), saturation.add_curve(None, dash=(6, 4))
        for plot in self.plots:
            plot.item.getAxis("bottom").setStyle(hideOverlappingLabels=True)
        lower = row(quadratic, saturation)
        lower.setStretch(0, 3)
        lower.setStretch(1, 2)
        self.setLayout(column(room, lower, margin=6))

    def show_learnt(self, learnt: Learnt, rate: int) -> None:
        self._show_response(learnt.response, rate)
        self._show_quadratic(learnt.quadratic, rate)
        self._show_curve(learnt.curve)

    def _show_response(self, taps: np.ndarray | None, rate: int) -> None:
        plot = self.plots[0]
        self.response.setVisible(taps is not None)
        plot.set_note("" if taps is not None else "this mode has none to show")
        if taps is not None and len(taps):
            self.response.setData(np.arange(len(taps)) * 1000 / rate, taps)
            top = round_up(float(np.abs(np.nan_to_num(taps)).max()), 0.00125)
            plot.set_y_range(-top, top, top / 2)
            plot.item.setXRange(0, round_up(len(taps) * 1000 / rate, 20), padding=0)

    def _show_quadratic(self, kernel: np.ndarray | None, rate: int) -> None:
        plot, peak = self.plots[1], 0 if kernel is None else float(np.abs(kernel).max(initial=0))
        self.quadratic.setVisible(peak > 0)
        plot.set_note(
            f"{-peak:.2g} {swatches(colour_table(_SIGNED_COLOURS, 7))} {peak:.2g}" if peak > 0 else _NOT_IN_USE
        )
        if kernel is not None and peak > 0:
            width, length = kernel.shape
            self.quadratic.setImage(kernel, levels=(-peak, peak), rect=QRectF(0, -0.5, length * 1000 / rate, width))
            plot.set_y_range(-0.5, width - 0.5, 1 + width // 10)
            plot.item.setXRange(0, length * 1000 / rate, padding=0)

    def _show_curve(self, curve: tuple[np.ndarray, np.ndarray] | None) -> None:
        plot = self.plots[2]
        self.curve.setVisible(curve is not None)
        plot.set_note(_NOT_IN_USE if curve is None else f"{DASHES} no distortion")
        top = 1.0 if curve is None else round_up(float(np.abs(curve[0]).max()) / HEADROOM, 1 / 64)
        if curve is not None:
            self.curve.setData(*curve)
        self._straight.setData([-top, top], [-top, top])
        plot.set_y_range(-top, top, top)
        plot.item.setXRange(-top, top, padding=0.05)
