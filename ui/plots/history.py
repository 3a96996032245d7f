"""All the plots over time, on one time axis that can be paused and zoomed."""

from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton

from ...app.session.settings import Design
from ...app.session.timeline import KEPT_SECONDS, Timeline, View
from ..theme import Theme
from ..widgets import column, explain, having
from .tracks import LEAST_SPAN_SECONDS, ErleTrack, LengthTrack, MixingTrack, PictureTrack, QuadraticTrack, Track

_MOST_ROWS = 600  # about one for each pixel
_CROSSBAND_CHOICES = 3


class History(QFrame):
    def __init__(self, theme: Theme, span_seconds: float) -> None:
        super().__init__()
        self.erle, self.mixing = ErleTrack(theme), MixingTrack(theme)
        self.length, self.quadratic = LengthTrack(theme), QuadraticTrack(theme)
        self.before = PictureTrack(theme, "Before", "The microphone's spectrogram.", "mic")
        self.after = PictureTrack(theme, "After", "The cleaned signal's spectrogram.", "out")
        tip = "K: how many neighbouring bands on each side the filter of each band draws on."
        self.crossbands = PictureTrack(theme, "Crossbands K", tip, "crossbands", _CROSSBAND_CHOICES)
        tip = "Gamma: whether each band uses quadratic cross-terms."
        self.gamma = PictureTrack(theme, "Quadratic terms \N{GREEK SMALL LETTER GAMMA}", tip, "quadratic_bands", 2)
        self._signal_tracks = (self.erle, self.before, self.after)
        self._size_tracks, self._band_tracks = (self.mixing, self.length, self.quadratic), (self.crossbands, self.gamma)
        self.tracks: tuple[Track, ...] = (*self._signal_tracks, *self._size_tracks, *self._band_tracks)
        for track in self.tracks:
            track.item.getViewBox().sigRangeChangedManually.connect(lambda _, track=track: self._follow(track))

        self.pause = explain(
            having(QPushButton(), checkable=True), "Pause plots", "Hold the plots, to drag and zoom.", "Ctrl+P"
        )
        self.zoom_out = explain(
            having(QPushButton("\N{MINUS SIGN}"), maximumWidth=32), "Zoom out", "Show more time.", "Ctrl+-"
        )
        self.zoom_in = explain(having(QPushButton("+"), maximumWidth=32), "Zoom in", "Show less time.", "Ctrl+=")
        self.pause.toggled.connect(self._hold)
        self.zoom_out.clicked.connect(lambda: self._show_span(self._end, self.span_seconds * 2))
        self.zoom_in.clicked.connect(lambda: self._show_span(self._end, self.span_seconds / 2))
        self.tools = (self.zoom_out, self.zoom_in, self.pause)
        grid = having(QGridLayout(), spacing=4)
        grid.setContentsMargins(4, 6, 4, 2)
        grid.addLayout(column(*self._signal_tracks, spacing=2), 0, 0)
        grid.addLayout(column(*self._size_tracks, *self._band_tracks, spacing=2), 0, 1)
        self.setLayout(grid)
        self._lay_out_axes()

        self._timeline, self._drawn_rows = Timeline(), -1
        self._show_span(0, span_seconds)
        self._show_bands(False)

    def _lay_out_axes(self) -> None:
        """Only the lowest plot of a column has numbers on its time axis."""
        for track in self.tracks:
            axis = track.item.getAxis("bottom")
            is_lowest = track in (self.after, self.quadratic, self.gamma)
            axis.setStyle(showValues=is_lowest)
            axis.tickStrings = lambda values, *_: [f"{value:g} s" if value else "now" for value in values]
            track.item.setContentsMargins(0, 6, 14, 0 if is_lowest else 6)
        for track in self._size_tracks:  # room for W's axis, so that the three line up
            track.item.layout.setColumnFixedWidth(2, 22)

    def _show_bands(self, shown: bool) -> None:
        """K and gamma, in place of the sizes and their mixers."""
        for track in (*self._size_tracks, *self._band_tracks):
            track.setVisible((track in self._band_tracks) == shown)

    def show_model(self, design: Design, true_sizes: tuple[int, int, int] | None) -> None:
        thresholds = design.thresholds
        self._show_bands(not thresholds)
        self.mixing.thresholds = set(thresholds)
        self.length.true_n1, self.quadratic.true_sizes = true_sizes and true_sizes[0], true_sizes and true_sizes[1:]

    def set_timeline(self, timeline: Timeline) -> None:
        self._timeline, self._drawn_rows = timeline, -1
        self.pause.setChecked(False)

    def refresh(self) -> None:
        if self._timeline.rows != self._drawn_rows and not self.pause.isChecked():
            self._drawn_rows = self._timeline.rows
            self._draw(self._timeline.view(self.span_seconds, _MOST_ROWS))

    def _draw(self, view: View) -> None:
        for track in self.tracks:
            if not track.isHidden():
                track.draw(view)

    def _hold(self, is_paused: bool) -> None:
        if is_paused:
            self._draw(self._timeline.view(KEPT_SECONDS))
        self._show_span(0, self.span_seconds)

    def _follow(self, track: Track) -> None:
        start, end = track.item.viewRange()[0]
        self._show_span(end if self.pause.isChecked() else 0, end - start)

    def _show_span(self, end: float, seconds: float) -> None:
        self._end, self.span_seconds = end, float(min(max(seconds, LEAST_SPAN_SECONDS), KEPT_SECONDS))
        for track in self.tracks:
            track.item.setXRange(end - self.span_seconds, end, padding=0)
        self._drawn_rows = -1
        self.refresh()
