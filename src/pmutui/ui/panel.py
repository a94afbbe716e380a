"""The one widget that every view is made of. It repaints only the rows that changed."""

from collections.abc import Callable
from typing import ClassVar, get_args

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from pmutui.ui.lines import Line, Picture, Role, fit

Painter = Callable[[int, int], Picture]
_STEPS = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10}


class Panel(ScrollView, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"role-{role}" for role in get_args(Role)}

    def __init__(self, painter: Painter, identifier: str, follows: bool = False) -> None:
        """A panel that `follows` keeps its last line in sight until it is scrolled away."""
        super().__init__(id=identifier)
        self._painter, self._follows = painter, follows
        self._is_at_end = True
        # If set, the arrow keys move the picture's cursor instead of scrolling.
        self.move: Callable[[int], None] | None = None
        self.picture = Picture()
        self._rows: list[Line] = []
        self._styles: dict[Role, Style] = {}

    def paint(self) -> None:
        width, height = self.scrollable_content_region.size
        if not self.is_attached or width <= 0:
            return
        before, self.picture = self.picture, self._painter(width, height)
        if self.picture.title != before.title:
            self.border_title = Content(self.picture.title)
        if self.picture.legend != before.legend:
            self.border_subtitle = Content(self.picture.legend)
        self.virtual_size = Size(0, len(self.picture.heading) + len(self.picture.lines))
        room, cursor = height - len(self.picture.heading), self.picture.cursor
        if self._follows and self._is_at_end:
            self.scroll_y = self.scroll_target_y = self.max_scroll_y
        elif cursor is not None and cursor != before.cursor:
            self.scroll_y = self.scroll_target_y = min(
                max(self.scroll_y, cursor - room + 1), cursor
            )
        self._show_rows()

    def _show_rows(self) -> None:
        width, height = self.scrollable_content_region.size
        heading, first = self.picture.heading, round(self.scroll_y)
        rows = [*heading, *self.picture.lines[first : first + max(height - len(heading), 0)]]
        rows += [()] * (height - len(rows))
        before, self._rows = self._rows, rows
        changed = [y for y, row in enumerate(rows) if y >= len(before) or row != before[y]]
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._is_at_end = new_value >= self.max_scroll_y
        self._show_rows()

    def on_key(self, event: events.Key) -> None:
        if self.move and self.picture.cursor is not None and event.key in _STEPS:
            event.stop()
            event.prevent_default()
            self.move(_STEPS[event.key])

    def on_resize(self) -> None:
        self.paint()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._styles.clear()

    def _style(self, role: Role) -> Style:
        if role not in self._styles:
            self._styles[role] = self.get_component_rich_style(f"role-{role}")
        return self._styles[role]

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        row = fit(self._rows[y] if y < len(self._rows) else (), width)
        return Strip([Segment(text, self._style(role)) for text, role in row if text], width)
