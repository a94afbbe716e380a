"""Styled text as plain tuples. It is never markup, so a board's words cannot restyle anything."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar, overload

from rich.cells import cell_len, set_cell_size

Role = Literal[
    "plain",
    "dim",
    "strong",
    "accent",
    "chosen",
    "good",
    "warning",
    "bad",
    "graph",
    "frame",
    "focus",
    "outlier",
    "alert",
    "line-1",
    "line-2",
    "line-3",
    "line-4",
    "line-5",
    "line-6",
]
Span = tuple[str, Role]
Line = Sequence[Span]
Item = TypeVar("Item")

# No full block, so that one row stays apart from the next.
_BLOCKS = "▁▂▃▄▅▆▇"


@dataclass(frozen=True)
class Picture:
    """What a panel shows. `heading` stays put while `lines` scroll."""

    title: str = ""
    lines: Sequence[Line] = ()
    heading: Sequence[Line] = ()
    legend: str = ""
    # The index of a line that must be in sight.
    cursor: int | None = None


class Lazy(Sequence[Line], Generic[Item]):
    """Lines that are made only when they are looked at."""

    def __init__(self, items: Sequence[Item], paint: Callable[[Item], Line]) -> None:
        self._items, self._paint = items, paint

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, index: int) -> Line: ...
    @overload
    def __getitem__(self, index: slice) -> list[Line]: ...
    def __getitem__(self, index: int | slice) -> Line | list[Line]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        return self._paint(self._items[index])


def width_of(line: Line) -> int:
    return sum(cell_len(text) for text, _ in line)


def left(text: str, width: int) -> str:
    if text.isascii() and len(text) <= width:
        return text.ljust(width)
    if cell_len(text) > width > 0:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(width, 0))


def fit(line: Line, width: int) -> list[Span]:
    """Exactly so wide."""
    fitted: list[Span] = []
    for text, role in line:
        size = len(text) if text.isascii() else cell_len(text)
        if size > width:
            return [*fitted, (left(text, width), role)]
        fitted.append((text, role))
        width -= size
    return [*fitted, (" " * width, "plain")]


def spread(start: Line, end: Line, width: int) -> list[Span]:
    return [*fit(start, width - width_of(end)), *end]


def side_by_side(columns: Sequence[Sequence[Line]], width: int, gap: int = 2) -> list[Line]:
    """Columns of equal width."""
    rows = range(max(map(len, columns), default=0))
    return [
        [
            span
            for column in columns
            for span in (*fit(column[row] if row < len(column) else (), width), (" " * gap, "dim"))
        ]
        for row in rows
    ]


def table(rows: Sequence[str]) -> list[Line]:
    """The first row is the heading."""
    return [[(row, "plain" if index else "dim")] for index, row in enumerate(rows)]


def wrapped(text: str, width: int, role: Role = "plain") -> list[Line]:
    paragraphs = (textwrap.wrap(line, max(width, 10)) or [""] for line in text.splitlines())
    return [[(line, role)] for paragraph in paragraphs for line in paragraph]


def sparkline(values: Iterable[float], width: int) -> str:
    """Scaled from zero, so that a steady rate looks steady."""
    if width <= 0:
        return ""
    recent = list(values)[-width:]
    scale = (len(_BLOCKS) - 0.01) / (max(recent, default=0) or 1)
    return "".join([_BLOCKS[int(value * scale)] for value in recent]).rjust(width)


def bar(share: float, width: int) -> str:
    filled = round(min(max(share, 0), 1) * width)
    return "█" * filled + "░" * (width - filled)
