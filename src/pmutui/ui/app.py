"""The console's window: which panels each view has, and when they are painted."""

import asyncio
import functools
import gc
import time
from collections.abc import Callable, Iterable
from typing import ClassVar

from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal
from textual.screen import Screen
from textual.widgets import ContentSwitcher

from pmutui.errors import PmutuiError
from pmutui.text import printable
from pmutui.ui.actions import Actions
from pmutui.ui.commands import COMMANDS, VIEWS, Command
from pmutui.ui.desk import Desk
from pmutui.ui.dialogs.dialog import Sheet
from pmutui.ui.lines import Picture
from pmutui.ui.panel import Panel
from pmutui.ui.views import caches, compare, counters, frame, hot_spots, program, stream
from pmutui.ui.views.terminal import Terminal

_FRAME_SECONDS = 0.1
_ECHO_SECONDS = 0.01
_WITHOUT_BOARDS = ("help", "quit", "command_palette")


class PmutuiApp(App[None]):
    TITLE = "pmutui"
    CSS_PATH = "pmutui.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "wide")]  # noqa: RUF012 - Textual's own type
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key, f"key({key!r})") for key in {command.binding_key for command in COMMANDS}),
        Binding("ctrl+c", "quit", priority=True),
    ]

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk, self.view = desk, VIEWS[0]
        self.animation_level = "none"
        self._actions = Actions(self, desk, self.show)
        self._terminal = Terminal(desk)
        self._panels: dict[str, list[Panel]] = {}
        self._bars: list[Panel] = []
        self._painted_at = 0.0
        self._frame_is_due = False

    def _panel(
        self,
        view: str,
        name: str,
        paint: Callable[[Desk, int, int], Picture],
        follows: bool = False,
    ) -> Panel:
        def painter(width: int, height: int) -> Picture:
            return paint(self.desk, width, height) if self.desk.supervisors else Picture()

        self._panels.setdefault(view, []).append(Panel(painter, name, follows))
        return self._panels[view][-1]

    def compose(self) -> ComposeResult:
        desk = self.desk
        self._bars = [
            Panel(lambda width, _: frame.tabs(desk, self.view, width), "tabs"),
            Panel(lambda width, _: frame.footer(desk, self.view, self._is_typing, width), "footer"),
        ]
        for bar in self._bars:
            bar.can_focus = False
        yield self._bars[0]
        with ContentSwitcher(initial=self.view):
            with Container(id="Counters"):
                yield self._panel("Counters", "counters", counters.paint)
                with Horizontal(id="below"):
                    yield self._panel("Counters", "stream", stream.paint, follows=True)
                    yield self._panel("Counters", "geometry", caches.paint_summary)
            with Container(id="Program"):
                yield self._panel("Program", "regions", program.paint_regions)
                yield self._panel("Program", "output", program.paint_output, follows=True)
            with Container(id="Caches"):
                yield self._panel("Caches", "hierarchy", caches.paint)
                yield self._panel("Caches", "meter", caches.paint_meter)
            with Container(id="Hot-spots"):
                yield (spots := self._panel("Hot spots", "spots", hot_spots.paint))
                spots.move = self._actions.move
                yield self._panel("Hot spots", "heat", hot_spots.paint_heat)
            with Container(id="Compare"):
                yield self._panel("Compare", "results", compare.paint)
            with Container(id="Console"):
                self._panels["Console"] = [self._terminal]
                yield self._terminal
        yield self._bars[1]

    def on_mount(self) -> None:
        self.desk.on_change = self._schedule_frame
        self.show(self.view)
        if not self.desk.supervisors:
            self._actions.offer_demo()
        # Collections that walk the whole widget tree are what makes keys lag.
        self.call_after_refresh(gc.freeze)

    def on_unmount(self) -> None:
        self.desk.on_change = lambda: None

    @property
    def _is_typing(self) -> bool:
        return self.view == "Console" and self._terminal.is_typing

    def show(self, view: str) -> None:
        self.view = view
        self.screen_stack[0].query_one(ContentSwitcher).current = view.replace(" ", "-")
        self.screen_stack[0].set_focus(self._panels[view][0])
        self._paint()

    def _schedule_frame(self) -> None:
        if not self._frame_is_due:
            self._frame_is_due = True
            gap = _ECHO_SECONDS if self._is_typing else _FRAME_SECONDS
            wait = self._painted_at + gap - time.monotonic()
            asyncio.get_running_loop().call_later(wait, self.call_later, self._frame)

    def _frame(self) -> None:
        self._frame_is_due, self._painted_at = False, time.monotonic()
        self._paint()

    def _paint(self) -> None:
        over = self.screen.query(Panel) if isinstance(self.screen, Sheet) else ()
        for panel in (*self._bars, *self._panels[self.view], *over):
            panel.paint()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._bars[0] and (view := frame.tab_at(event.x)):
            self.show(view)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Ctrl-C, Ctrl-P and Ctrl-Q are the board's while the user types at it.
        return action not in ("quit", "command_palette") or not self._is_typing

    def _is_available(self, command: Command) -> bool:
        has_boards = bool(self.desk.supervisors) or command.action in _WITHOUT_BOARDS
        return has_boards and command.only_in in (None, self.view)

    async def action_key(self, key: str) -> None:
        """A key can mean one thing in a view and another elsewhere, and the first listed wins."""
        for command in COMMANDS:
            if command.binding_key == key and self._is_available(command):
                await self._carry_out(command)
                return

    async def _carry_out(self, command: Command) -> None:
        if command.action in ("quit", "command_palette"):
            await self.run_action(command.action)
            return
        try:
            getattr(self._actions, command.action)(*command.arguments)
        except PmutuiError as error:
            self.notify(printable(str(error)), severity="error", markup=False)
        self._paint()

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for command in COMMANDS:
            if self._is_available(command) and command.action != "command_palette":
                run = functools.partial(self._carry_out, command)
                yield SystemCommand(command.help, f"key: {command.key}", run)
        yield SystemCommand("Change the theme", "light, dark and others", self.search_themes)
