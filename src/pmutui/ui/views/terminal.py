"""A board's console: its text with scrollback, and keys passed to it while it is lent."""

from collections import deque

import pyte
from textual import events

from pmutui.state.board import KEPT_LINES
from pmutui.state.records import Phase
from pmutui.text import printable
from pmutui.ui.desk import Desk
from pmutui.ui.lines import Lazy, Line, Picture
from pmutui.ui.panel import Panel
from pmutui.ui.views import boards

ESCAPE_KEY = "ctrl+right_square_bracket"
_SCROLLING_KEYS = ("pageup", "pagedown")
_SEQUENCES = {"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D"}
_SEQUENCES |= {"home": "\x01", "end": "\x05", "delete": "\x1b[3~", "backspace": "\b"}
_SEQUENCES |= {"enter": "\r", "tab": "\t", "escape": "\x1b"}
_SEQUENCES |= {f"ctrl+{chr(96 + code)}": chr(code) for code in range(1, 27)}
_ROWS = 24


class _Screen(pyte.Screen):
    def __init__(self, width: int) -> None:
        super().__init__(width, _ROWS)
        # Netconsole ends its lines with a bare newline.
        self.set_mode(pyte.modes.LNM)
        self.scrollback: deque[str] = deque(maxlen=KEPT_LINES)
        self.stream = pyte.ByteStream(self)

    def text(self, y: int) -> str:
        row = self.buffer[y]
        return printable("".join(row[x].data for x in range(max(row, default=-1) + 1)))

    def index(self) -> None:
        if self.cursor.y == self.lines - 1:
            self.scrollback.append(self.text(0))
        super().index()


class Terminal(Panel):
    def __init__(self, desk: Desk) -> None:
        super().__init__(self._picture, "terminal", follows=True)
        self._desk = desk
        self._screens: dict[str, _Screen] = {}

    @property
    def is_typing(self) -> bool:
        desk = self._desk
        return self.has_focus and desk.current.state.status.phase is Phase.TERMINAL

    def _picture(self, width: int, height: int) -> Picture:
        board = self._desk.current.state
        if board.name not in self._screens:
            self._screens[board.name] = _Screen(width)
        screen = self._screens[board.name]
        screen.resize(columns=width)
        unshown = bytes(board.unshown_console)
        board.unshown_console.clear()
        try:
            screen.stream.feed(unshown)
        except (TypeError, ValueError, IndexError):
            # Noise can spell a sequence with arguments that pyte does not expect.
            screen.stream = pyte.ByteStream(screen)
        rows = [screen.text(y) for y in range(_ROWS)]
        while len(rows) > screen.cursor.y + 1 and not rows[-1].strip():
            rows.pop()
        texts, typing = [*screen.scrollback, *rows], self.is_typing
        cursor_row, x = len(screen.scrollback) + screen.cursor.y, screen.cursor.x

        def line(y: int) -> Line:
            if not typing or y != cursor_row:
                return [(texts[y], "plain")]
            text = texts[y].ljust(x + 1)
            return [(text[:x], "plain"), (text[x], "chosen"), (text[x + 1 :], "plain")]

        legend = "Ctrl-] goes back to measuring" if typing else "Enter takes over U-Boot's prompt"
        heading = [] if typing else [boards.status(board)]
        title = f"Console · {boards.title(board)}"
        return Picture(title, Lazy(range(len(texts)), line), heading, legend)

    def on_key(self, event: events.Key) -> None:
        if self.is_typing and event.key not in (ESCAPE_KEY, *_SCROLLING_KEYS):
            event.stop()
            event.prevent_default()
            self._type(_SEQUENCES.get(event.key) or event.character or "")

    def on_paste(self, event: events.Paste) -> None:
        if self.is_typing:
            self._type(event.text.replace("\r\n", "\r").replace("\n", "\r"))

    def _type(self, text: str) -> None:
        self._desk.current.type(text.encode(errors="replace"))
        self.scroll_end(animate=False)
