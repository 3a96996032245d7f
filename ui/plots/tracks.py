"""The plots over time. Their x is seconds before the newest reading, so their axes never move."""

import numpy as np
from PySide6.QtGui import qRgb

from ...app.session.readings import MIXERS
from ...app.session.timeline import CEILING_DB, FLOOR_DB, KEPT_SECONDS, SPECTRUM_TOP_HZ, UNKNOWN, View
from ..theme import Theme
from .plot import DASHES, Plot, colour_table, round_up, swatches
from .strip import Drawing, Strip

LEAST_SPAN_SECONDS = 2.0


def _largest(values: np.ndarray, least: float = 0) -> float:
    return float(np.fmax.reduce(values, initial=least))


class Track(Plot):
    has_captions = False

    def __init__(self, theme: Theme, title: str, unit: str, tip: str) -> None:
        super().__init__(theme, title, unit, tip)
        self.item.setMouseEnabled(x=True, y=False)
        self.item.setLimits(xMin=-KEPT_SECONDS, xMax=0, minXRange=LEAST_SPAN_SECONDS)
        self.strip = Strip(self.canvas, theme)

    def _compose(self, view: View) -> Drawing:
        raise NotImplementedError

    def draw(self, view: View) -> None:
        drawing = self._compose(view)
        drawing.ages = view.ages
        drawing.marks = view.marks if self.has_captions else [(age, "") for age, _ in view.marks]
        self.strip.show_drawing(drawing)


class ErleTrack(Track):
    has_captions = True

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "ERLE", "dB", "Echo removed by the filter alone, and in total after the suppressor.")
        self.legend = {"filter": 0, "total": 1}

    def _compose(self, view: View) -> Drawing:
        self.set_y_range(0, 60 if _largest(view.numbers["total_erle_db"]) < 60 else 90, 30)
        return Drawing(curves=[view.numbers["erle_db"], view.numbers["total_erle_db"]])


class MixingTrack(Track):
    def __init__(self, theme: Theme) -> None:
        tip = (
            "The weight of each smaller candidate: m1 for N1, mA and mB for N2, mW for W. "
            "Under the lower threshold that size grows; over the upper one it shrinks."
        )
        super().__init__(theme, "Mixing", "", tip)
        self.legend = {name: series for series, name in enumerate(MIXERS)}
        self.thresholds: set[float] = set()
        self.set_note(f"{DASHES} thresholds")
        self.set_y_range(0, 1, 0.5)

    def _compose(self, view: View) -> Drawing:
        levels: list[tuple[float, int | None]] = [(weight, None) for weight in self.thresholds]
        return Drawing(curves=[view.numbers[name] for name in MIXERS], levels=levels)


class LengthTrack(Track):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "Linear kernel", "taps", "N1, the length of the room response that the filter models.")
        self.legend = {"N1": 0}
        self.true_n1: int | None = None

    def _compose(self, view: View) -> Drawing:
        top = round_up(_largest(view.numbers["n1"], self.true_n1 or 0), 400)
        self.set_y_range(0, top, top / 2)
        self.set_note("" if self.true_n1 is None else f"{DASHES} true size")
        return Drawing(curves=[view.numbers["n1"]], levels=[] if self.true_n1 is None else [(self.true_n1, 0)])


class QuadraticTrack(Track):
    def __init__(self, theme: Theme) -> None:
        tip = "N2, the quadratic kernel's length in taps, and W, its width in diagonals. At N2 = 0 there is none."
        super().__init__(theme, "Quadratic", "", tip)
        self.legend = {"N2, taps": 1, "W, right axis": 2}
        self.true_sizes: tuple[int, int] | None = None
        self.item.showAxis("right")
        self._tops = (0.0, 0.0)

    def _compose(self, view: View) -> Drawing:
        n2, w, (true_n2, true_w) = view.numbers["n2"], view.numbers["w"], self.true_sizes or (0, 0)
        top, top_w = round_up(_largest(n2, true_n2), 80), round_up(_largest(w, true_w), 8)
        if (top, top_w) != self._tops:
            self._tops = top, top_w
            self.set_y_range(0, top, top / 2)
            self.item.getAxis("right").setTicks([[(top * share, f"{top_w * share:g}") for share in (0, 0.5, 1)]])
        self.set_note(f"{DASHES} true" if self.true_sizes else "")
        truth: list[tuple[float, int | None]] = [(true_n2, 1), (true_w * top / top_w, 2)]
        return Drawing(curves=[n2, w * (top / top_w)], first_series=1, levels=truth if self.true_sizes else [])


class PictureTrack(Track):
    def __init__(self, theme: Theme, title: str, tip: str, picture: str, values: int | None = None) -> None:
        """A spectrogram, or with `values` a picture of whole numbers below that."""
        super().__init__(theme, title, "kHz", tip)
        self._picture = picture
        colours = colour_table(size=values or UNKNOWN + 1)
        transparent = [0] * (UNKNOWN + 1 - len(colours))
        self.strip.colour_table = [qRgb(*colour) for colour in colours.tolist()] + transparent
        self.set_y_range(0, SPECTRUM_TOP_HZ / 1000, 4, padding=0)
        if values:
            self.set_note(" &nbsp;".join(f"{swatches(colours[[value]])} {value}" for value in range(values)))
        else:
            self.set_note(f"{FLOOR_DB:.0f} {swatches(colour_table(size=7))} {CEILING_DB:.0f} dB")

    def _compose(self, view: View) -> Drawing:
        return Drawing(picture=view.pictures[self._picture])
