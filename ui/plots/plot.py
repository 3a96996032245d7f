"""One plot in the window's colours, with its legend in the title line, where it hides no data."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from ..theme import Theme
from ..widgets import column, having

_AXIS_WIDTH = 42
_COLOUR_MAP = "viridis"
_LINE_SIGN = "\N{BLACK SQUARE}"
DASHES = "- -"
HEADROOM = 1.08  # of an axis over its largest value


def colour_table(name: str = _COLOUR_MAP, size: int = 256) -> np.ndarray:
    colour_map: Any = pg.colormap.get(name)
    return colour_map.getLookupTable(nPts=size)


class Plot(QWidget):
    def __init__(self, theme: Theme, title: str, unit: str, tip: str) -> None:
        super().__init__()
        self.theme, self._title, self._unit = theme, title, unit
        self.setAccessibleName(title)
        self.setAccessibleDescription(tip)
        self.header = having(QLabel(), toolTip=f"<qt>{tip}</qt>", indent=6)
        self.header.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.canvas: Any = pg.PlotWidget(enableMenu=False)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.item: Any = self.canvas.getPlotItem()
        self.item.hideButtons()
        self.item.disableAutoRange()
        self.item.setMouseEnabled(x=False, y=False)
        self.item.setContentsMargins(0, 6, 8, 0)
        self.item.getAxis("left").setWidth(_AXIS_WIDTH)
        for side in ("left", "bottom", "right"):
            self.item.getAxis(side).setStyle(maxTickLevel=0, tickLength=3, hideOverlappingLabels=False)
        self._lines: list[tuple[Any, int | None, dict[str, Any]]] = []
        self.legend: dict[str, int] = {}
        """Names, each with its place in the theme's curve colours."""
        self._y_range = (0.0, 0.0)
        self._note = ""
        self.setLayout(column(self.header, self.canvas, spacing=0))

    def add_curve(self, series: int | None, **pen: Any) -> Any:
        curve = pg.PlotCurveItem()
        self.item.addItem(curve, ignoreBounds=True)
        self._lines.append((curve, series, pen))
        return curve

    def set_note(self, note: str) -> None:
        """Rich text after the legend."""
        if note != self._note:
            self._note = note
            self._write_header()

    def set_y_range(self, low: float, high: float, step: float, padding: float = 0.02) -> None:
        if (low, high) != self._y_range:
            self._y_range = low, high
            self.item.setYRange(low, high, padding=padding)
            self.item.getAxis("left").setTickSpacing(levels=[(step, 0)])

    def _write_header(self) -> None:
        colours = self.theme.colours
        keys = (
            f'<span style="color:{colours.curves[series]}">{_LINE_SIGN}</span> {name}'
            for name, series in self.legend.items()
        )
        unit, note = (f'<span style="color:{colours.muted}">{text}</span>' for text in (self._unit, self._note))
        self.header.setText(" &nbsp;".join((f"<b>{self._title}</b> {unit}", *keys, note)))

    def apply_theme(self) -> None:
        colours = self.theme.colours
        self.canvas.setBackground(colours.base)
        for side in ("left", "bottom", "right"):
            self.item.getAxis(side).setPen(colours.line)
            self.item.getAxis(side).setTextPen(colours.muted)
        for line, series, pen in self._lines:
            line.setPen(colours.muted if series is None else colours.curves[series], **pen)
        self._write_header()


def swatches(table: np.ndarray) -> str:
    """A colour scale as rich text."""
    return "".join(f'<span style="color:#{bytes(colour[:3]).hex()}">\N{FULL BLOCK}</span>' for colour in table)


def round_up(value: float, least: float) -> float:
    """The smallest of least, twice that, four times that and so on, that leaves room above the value."""
    while least < HEADROOM * value:
        least *= 2
    return least
