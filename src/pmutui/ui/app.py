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
from textual.timer import Timer
from textual.widgets import ContentSwitcher

from pmutui.errors import PmutuiError
from pmutui.text import printable
from pmutui.ui import preferences
from pmutui.ui.commands import COMMANDS, VIEWS, Command
from pmutui.ui.desk import Desk
from pmutui.ui.dialogs.dialog import Sheet
from pmutui.ui.lines import Picture
from pmutui.ui.live_actions import LiveActions
from pmutui.ui.live_desk import LiveDesk
from pmutui.ui.panel import Panel
from pmutui.ui.replay_actions import ReplayActions
from pmutui.ui.views import (
    caches,
    compare,
    counters,
    frame,
    help,
    hot_spots,
    program,
    stream,
    timeline,
)
from pmutui.ui.views.terminal import Terminal

_FRAME_SECONDS = 0.1
_ECHO_SECONDS = 0.01
# Charts gain a point no more often than this.
_CHART_SECONDS = 0.5
_CHARTS = ("timeline", "trend", "marks", "heat")
_OWN_ACTIONS = ("help", "quit", "command_palette")


class PmutuiApp(App[None]):
    TITLE = "pmutui"
    CSS_PATH = "pmutui.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "wide")]  # noqa: RUF012 - Textual's own type
    VERTICAL_BREAKPOINTS = [(0, "short"), (40, "tall")]  # noqa: RUF012 - Textual's own type
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key, f"key({key!r})") for key in {command.binding_key for command in COMMANDS}),
        Binding("ctrl+c", "quit", priority=True),
    ]

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk, self.view = desk, VIEWS[0]
        self.animation_level = "none"
        if (theme := preferences.theme()) in self.available_themes:
            self.theme = theme
        kind = LiveActions if isinstance(desk, LiveDesk) else ReplayActions
        self._actions = kind(self, desk, self.show)
        self._commands = [
            c for c in COMMANDS if c.action in _OWN_ACTIONS or hasattr(self._actions, c.action)
        ]
        self._terminal = Terminal(desk)
        self._panels: dict[str, list[Panel]] = {}
        self._tabs = Panel(lambda width, _: frame.tabs(self.view, width), "tabs")
        self._status = Panel(lambda width, _: Picture(lines=[frame.status(desk, width)]), "status")
        self._footer = Panel(self._footer_picture, "footer")
        self._painted_at = self._charted_at = 0.0
        self._frame_is_due = False
        self._reminder: Timer | None = None

    def _panel(
        self,
        view: str,
        name: str,
        paint: Callable[[Desk, int, int], Picture],
        follows: bool = False,
    ) -> Panel:
        def painter(width: int, height: int) -> Picture:
            return paint(self.desk, width, height) if self.desk.boards else Picture()

        self._panels.setdefault(view, []).append(Panel(painter, name, follows))
        return self._panels[view][-1]

    def _footer_picture(self, width: int, height: int) -> Picture:
        if self._is_typing:
            return frame.typing_footer(self.desk)
        return frame.footer(self.desk, self.view, self._commands, width)

    def compose(self) -> ComposeResult:
        for bar in (self._tabs, self._status, self._footer):
            bar.can_focus = False
        yield self._tabs
        with ContentSwitcher(initial=self.view):
            with Container(id="Counters"):
                yield (table := self._panel("Counters", "counters", counters.paint))
                table.move = self._move_in_rack
                yield self._panel("Counters", "trend", timeline.paint)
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
                spots.move = self._move_in_ranking
                yield self._panel("Hot spots", "heat", hot_spots.paint_heat)
            with Container(id="Compare"):
                yield self._panel("Compare", "results", compare.paint)
            with Container(id="Console"):
                self._panels["Console"] = [self._terminal]
                yield self._terminal
            with Container(id="Timeline"):
                yield self._panel("Timeline", "timeline", timeline.paint)
                yield self._panel("Timeline", "marks", timeline.paint_marks, follows=True)
        yield self._status
        yield self._footer

    def _move_in_rack(self, distance: int) -> None:
        desk = self.desk
        desk.step(min(max(distance, -desk.selected), len(desk.boards) - 1 - desk.selected))
        self._paint()

    def _move_in_ranking(self, distance: int) -> None:
        self._actions.move(distance)
        self._paint()

    def on_mount(self) -> None:
        self.desk.on_change = self._schedule_frame
        self.show(self.view)
        self.watch(self, "theme", preferences.remember_theme, init=False)
        if isinstance(self._actions, LiveActions) and not self.desk.boards:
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
        self._paint(with_charts=self._painted_at >= self._charted_at + _CHART_SECONDS)

    def _paint(self, with_charts: bool = True) -> None:
        self._status.display = bool(frame.status(self.desk, 0))
        over = self.screen.query(Panel) if isinstance(self.screen, Sheet) else ()
        for panel in (self._tabs, self._status, self._footer, *self._panels[self.view], *over):
            if with_charts or panel.id not in _CHARTS:
                panel.paint()
        if with_charts:
            self._charted_at = time.monotonic()
        if not with_charts or (isinstance(self.desk, LiveDesk) and self.desk.sitting.recorder):
            # For the charts that were left out, and the recording's clock.
            self._reminder = self._reminder or self.set_timer(_CHART_SECONDS, self._remind)

    def _remind(self) -> None:
        self._reminder = None
        self._schedule_frame()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._tabs and (view := frame.tab_at(event.x, self.size.width)):
            self.show(view)

    def action_help(self) -> None:
        panel = (self.focused and self.focused.id) or ""
        self.push_screen(
            Sheet(lambda width, _: help.sheet(panel, self.view, self._commands, width))
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Ctrl-C, Ctrl-P and Ctrl-Q are the board's while the user types at it.
        return action not in ("quit", "command_palette") or not self._is_typing

    def _is_available(self, command: Command) -> bool:
        has_boards = bool(self.desk.boards) or command.action in _OWN_ACTIONS
        return has_boards and command.only_in in (None, self.view)

    async def action_key(self, key: str) -> None:
        """A key can mean one thing in a view and another elsewhere, and the first listed wins."""
        for command in self._commands:
            if command.binding_key == key and self._is_available(command):
                await self._carry_out(command)
                return

    async def _carry_out(self, command: Command) -> None:
        if command.action in _OWN_ACTIONS:
            await self.run_action(command.action)
            return
        try:
            getattr(self._actions, command.action)(*command.arguments)
        except PmutuiError as error:
            self.notify(printable(str(error)), severity="error", markup=False)
        self._paint()

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for command in self._commands:
            if self._is_available(command) and command.action != "command_palette":
                run = functools.partial(self._carry_out, command)
                yield SystemCommand(command.help, f"key: {command.key}", run)
        yield SystemCommand("Change the theme", "light, dark and others", self.search_themes)
