"""Light and dark colours. The curves' come from Okabe and Ito's colour-blind-safe set."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

THEMES = ("system", "light", "dark")
_DISABLED_TEXT = "#868e96"  # in either theme


@dataclass(frozen=True)
class Colours:
    window: str
    base: str
    button: str
    text: str
    muted: str
    line: str
    accent: str
    on_accent: str
    caution: str
    curves: tuple[str, str, str, str]


LIGHT = Colours(
    window="#f1f3f5",
    base="#ffffff",
    button="#fafbfc",
    text="#1b1f24",
    muted="#59626c",
    line="#d3d8de",
    accent="#0072b2",
    on_accent="#ffffff",
    caution="#fdeec8",
    curves=("#0072b2", "#d55e00", "#009e73", "#b85c93"),
)
DARK = Colours(
    window="#24282d",
    base="#16191d",
    button="#363c44",
    text="#e8ebee",
    muted="#a0a9b3",
    line="#3d444d",
    accent="#56b4e9",
    on_accent="#0c1a24",
    caution="#4d3d14",
    curves=("#56b4e9", "#e69f00", "#2fc79a", "#e093bd"),
)


def _palette(colours: Colours) -> QPalette:
    palette, role = QPalette(QColor(colours.button), QColor(colours.window)), QPalette.ColorRole
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for roles, colour in (
        (texts, colours.text),
        ((role.Base, role.ToolTipBase), colours.base),
        ((role.Highlight, role.Accent, role.Link), colours.accent),
        ((role.HighlightedText,), colours.on_accent),
        ((role.PlaceholderText,), colours.muted),
        ((role.Mid,), colours.line),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(_DISABLED_TEXT))
    return palette


def _style_sheet(colours: Colours) -> str:
    return f"""
        #primary, #source:checked {{ background: {colours.accent}; color: {colours.on_accent}; }}
        #primary, #source {{ border: 2px solid transparent; border-radius: 5px; padding: 5px 12px; font-weight: 600; }}
        #primary:disabled {{ background: {colours.line}; color: {colours.muted}; }}
        #source:hover:!checked {{ background: {colours.line}; }}
        #primary:focus, #source:focus {{ border-color: {colours.text}; }}
        #record:checked {{ background: {colours.curves[1]}; color: {colours.on_accent}; }}
        #card {{ background: {colours.base}; border: 1px solid {colours.line}; border-radius: 6px; }}
        #notice {{ background: {colours.caution}; border-radius: 6px; }}
        #muted {{ color: {colours.muted}; }}
        QCheckBox::indicator:unchecked {{
            width: 12px; height: 12px; border: 1px solid {colours.muted};
            border-radius: 2px; background: {colours.base};
        }}
    """


class Theme(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, choice: str) -> None:
        super().__init__(parent)
        QApplication.setStyle("Fusion")
        self.choose(choice)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    def _follow_system(self, scheme: Qt.ColorScheme) -> None:
        is_dark = scheme == Qt.ColorScheme.Dark if self.choice == "system" else self.choice == "dark"
        self.colours = DARK if is_dark else LIGHT
        self.style_sheet = _style_sheet(self.colours)
        QApplication.setPalette(_palette(self.colours))
        self.changed.emit()

    def choose(self, choice: str) -> None:
        self.choice = choice
        self._follow_system(QApplication.styleHints().colorScheme())
