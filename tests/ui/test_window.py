"""Plots, exports, settings, themes and access."""

import csv
import json
import re
import threading

import numba
import pytest
from numba.core.compiler_lock import global_compiler_lock
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QDesktopServices, QImage, QPalette
from PySide6.QtWidgets import QAbstractButton, QComboBox, QFileDialog, QLineEdit, QSlider, QToolButton, QWidget
from support.sound import read_recording

from evolve_aec.app.sources.demo import DemoSource
from evolve_aec.ui import preferences


def test_with_no_sound_card_the_demo_runs(open_window):
    user = open_window()
    assert user.erle_db(1, after=2) > 3
    assert user.window.sidebar.source == "demo"
    user.wait(lambda: user.window.glance.erle.text().endswith("dB"))
    assert all(meter.level_db > -80 for meter in user.window.glance.meters)
    assert user.window.status_bar.fields["Dropouts"].text() == "Dropouts: 0"


def test_compiling_shows_its_progress(open_window):
    user = open_window(source="files")
    with global_compiler_lock:  # as a long compilation holds it
        numba.njit(lambda: 0)()
        user.wait(lambda: user.window.glance.progress.isVisible() and user.window.glance.progress.value() > 0)


def test_plots_pause_and_zoom_together_while_the_audio_goes_on(open_demo):
    user = open_demo()
    history = user.window.history
    user.hear(3)
    user.click("Pause plots")
    held = history.erle.strip.drawing
    user.hear(2)
    assert history.erle.strip.drawing is held
    user.press("Ctrl+=")
    assert {tuple(track.item.viewRange()[0]) for track in history.tracks} == {(-10, 0)}
    history.before.item.getViewBox().translateBy(x=-4)
    history.before.item.getViewBox().sigRangeChangedManually.emit([True, False])
    assert {tuple(track.item.viewRange()[0]) for track in history.tracks} == {(-14, -4)}
    user.press("Ctrl+P")
    user.click("Zoom out")
    assert {tuple(track.item.viewRange()[0]) for track in history.tracks} == {(-20, 0)}
    assert history.erle.strip.drawing is not held


def test_nothing_is_drawn_while_the_window_is_out_of_sight(open_demo):
    user = open_demo()
    user.hear(1)
    user.window.hide()
    user.wait(lambda: not user.window.display.frames.isActive())
    user.window.show()
    user.wait(user.window.display.frames.isActive)


def test_what_is_learnt_is_drawn(open_demo):
    user = open_demo(room={"saturation": 0.5, "quadratic": 0})
    kernels = user.window.kernels
    user.window.tabs.setCurrentWidget(kernels)
    user.wait(lambda: len(kernels.curve.getData()[0]) and user.session.status.seconds > 8)
    played, radiated = kernels.curve.getData()
    assert radiated[-1] / played[-1] < 0.8 * (radiated[len(played) // 2 + 2] / played[len(played) // 2 + 2])
    assert abs(kernels.response.getData()[1]).max() > 0.005
    user.slide("Saturation", Qt.Key.Key_Home)
    user.slide("Quadratic", Qt.Key.Key_End)
    user.wait(lambda: kernels.quadratic.isVisible() and kernels.quadratic.image is not None)


def test_plots_and_values_are_exported(open_demo, tmp_path, monkeypatch):
    user = open_demo(tab=3)  # behind another tab the plots are not drawn, but their picture must be
    user.hear(3)
    for menu, name in (("Export plots", "plots"), ("Export values", "values.csv"), ("Export values", "no/such.csv")):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, name=name: (str(tmp_path / name), ""))
        user.menu(menu)
    assert len(user.window.history.erle.strip.drawing.ages) >= 90
    assert QImage(str(tmp_path / "plots.png")).width() == user.window.history.width()
    rows = list(csv.DictReader((tmp_path / "values.csv").read_text().splitlines()))
    assert float(rows[89]["time_s"]) == pytest.approx(3, abs=0.01)
    assert float(rows[89]["erle_db"]) > 3
    assert "such.csv: No such file" in user.notice
    user.click("Dismiss")
    assert not user.notice


def test_recording_shows_its_time_and_folder_and_closing_finishes_it(open_demo, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "a & <b>"))
    user = open_demo()
    user.menu("Keep recordings")
    user.press("Ctrl+R")
    user.wait(lambda: re.fullmatch(r"Recording \d+:\d[2-9]", user.window.recording.elapsed.text()))
    user.wait(lambda: user.window.recording.latest)
    user.click("Show folder")
    user.window.close()
    (folder,) = (tmp_path / "a & <b>").iterdir()
    assert [url.toLocalFile() for url in opened] == [str(folder)]
    assert json.loads((folder / "session.json").read_text())["ahead"] is not None
    assert len({len(signal) for signal in read_recording(folder)}) == 1


def test_a_recording_that_fails_says_so_and_releases_the_button(open_demo, settings_path):
    user = open_demo(recordings=str(settings_path))
    user.click("Record")
    user.wait(lambda: "has stopped" in user.notice and not user.window.recording.button.isChecked())
    assert user.erle_db(after=3) > 3


def test_settings_and_layout_come_back_but_not_bypass(open_demo, open_window):
    user = open_demo()
    for name in ("Nonlinear", "Bypass", "Zoom in"):
        user.click(name)
    user.slide("Delay", Qt.Key.Key_End)
    user.menu("Dark theme")
    user.window.resize(1100, 640)
    user.window.splitter.setSizes([380, 700])
    user.qtbot.wait(100)
    sizes = user.window.splitter.sizes()
    user.window.close()
    user = open_window()
    user.hear(0.1, after=0)  # with no sound card the demo starts by itself, and must leave the switches alone
    window = user.window
    assert (window.controls.switches.nonlinear, window.controls.switches.bypass) == (False, False)
    assert (window.size(), window.splitter.sizes()) == (QSize(1100, 640), sizes)
    assert (window.history.span_seconds, window.sidebar.demo.sliders["delay_ms"].value) == (10, 900)
    assert window.palette().color(QPalette.ColorRole.Window).lightness() < 80


def test_what_the_window_chose_by_itself_is_not_kept(open_window, settings_path):
    user = open_window(source="speaker test")
    user.hear(0.1, after=0)
    assert (user.window.sidebar.source, user.window.controls.switches.suppress) == ("demo", False)
    user.window.close()
    saved, _ = preferences.load(settings_path)
    assert (saved.source, saved.nonlinear, saved.suppress) == ("speaker test", True, True)


def test_the_tour_gives_way_for_good_however_a_switch_is_worked(open_window):
    user = open_window(demo=True)
    user.hear(0.1, after=0)
    user.window.controls.nonlinear.toggle()  # as a screen reader does
    for name in ("Stop", "Start"):
        user.click(name)
    user.hear(0.3)
    assert user.session.status.design
    assert (user.window.controls.switches.nonlinear, user.window.controls.switches.suppress) == (False, True)


def test_record_pressed_while_the_last_session_is_still_ending_holds(open_demo, tmp_path, monkeypatch):
    may_end = threading.Event()
    monkeypatch.setattr(DemoSource, "close", lambda _: may_end.wait(60))
    user = open_demo()
    ending = user.session
    for name in ("Stop", "Record", "Start"):
        user.click(name)
    may_end.set()
    user.wait(lambda: user.session not in (None, ending))
    user.hear(0.2, after=0)
    user.click("Stop")
    assert not user.window.recording.button.isChecked()
    user.wait(lambda: user.session is None)
    (folder,) = (tmp_path / "takes").iterdir()
    assert json.loads((folder / "session.json").read_text())["from_start_of_run"]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\x00\x01",
        b"[]",
        b'{"format_version": 2}',
        b'{"format_version": 1, "mode": "magic"}',
        b'{"format_version": 1, "strength": NaN}',
        b'{"format_version": 1, "nonlinear": "no"}',
        b'{"format_version": 1, "room": {"delay_ms": "long"}}',
        b'{"format_version": 1, "room": {"position": -1.5}}',
        b'{"format_version": 1, "geometry": "\\ud800"}',
        b'{"format_version": 1, "parameters": {"classic": {"linear_step": 9}}}',
    ],
)
def test_damaged_settings_give_the_defaults_and_are_set_aside(settings_path, content):
    settings_path.write_bytes(content)
    loaded, notice = preferences.load(settings_path)
    assert loaded == preferences.Preferences()
    assert "damaged" in notice
    assert settings_path.with_suffix(".damaged.json").read_bytes() == content


def test_the_notice_about_damaged_settings_is_shown(open_window, settings_path):
    settings_path.write_text("{")
    user = open_window(demo=True)
    user.wait(lambda: user.session)
    assert "defaults are in use" in user.notice


def test_it_follows_the_systems_theme(open_window, qapp):
    window = open_window().window
    for scheme, is_dark in ((Qt.ColorScheme.Dark, True), (Qt.ColorScheme.Light, False)):
        qapp.styleHints().colorSchemeChanged.emit(scheme)
        window.tabs.setCurrentWidget(window.history)
        for part in (window.glance, window.history):
            assert (part.grab().toImage().pixelColor(60, part.height() - 4).lightness() < 128) == is_dark


def test_every_control_has_a_name_and_a_tip_and_the_window_fits_a_small_screen(open_window):
    window = open_window().window
    controls = [
        widget
        for widget in window.centralWidget().findChildren(QWidget)
        if isinstance(widget, QAbstractButton | QComboBox | QSlider | QLineEdit) and not isinstance(widget, QToolButton)
    ]
    assert len(controls) > 40
    assert [control for control in controls if not (control.accessibleName() and control.toolTip())] == []
    assert not window.windowIcon().pixmap(32).isNull()
    assert window.minimumSizeHint().boundedTo(window.minimumSize()) == window.minimumSizeHint()
    assert window.size().boundedTo(QSize(1280, 690)) == window.size()
