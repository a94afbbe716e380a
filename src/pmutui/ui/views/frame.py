"""What surrounds every view: the tabs, the footer and the help."""

import itertools

from pmutui.ui.commands import COMMANDS, VIEWS
from pmutui.ui.desk import Desk
from pmutui.ui.lines import Line, Picture, Span, spread, width_of, wrapped

_NAME = " pmutui "
_MARKS = (
    "Rates are per second of the board's clock. Before a number: ~ a near equivalent was counted; "
    "* scaled, as it took turns on a counter; ≥ counted only since it was chosen; ? stale, as the "
    "board stopped answering. Emulated and modelled boards say so beside their names."
)


def tabs(desk: Desk, view: str, width: int) -> Picture:
    start: list[Span] = [(_NAME, "accent")]
    for number, name in enumerate(VIEWS, 1):
        start.append((f" {number} {name} ", "chosen" if name == view else "dim"))
    flags = "frozen " * desk.is_frozen + "watching " * desk.is_watching
    return Picture(lines=[spread(start, [(flags, "warning")], width)])


def tab_at(x: int) -> str | None:
    ends = itertools.accumulate((len(f" 1 {name} ") for name in VIEWS), initial=len(_NAME))
    return next((view for view, end in zip((None, *VIEWS), ends, strict=True) if x < end), None)


def _hint(key: str, name: str) -> list[Span]:
    return [(f" {key}", "accent"), (f" {name} ", "plain")]


def footer(desk: Desk, view: str, is_typing: bool, width: int) -> Picture:
    if is_typing:
        keys = [*_hint("Ctrl-]", "leaves"), *_hint("PgUp", "scrolls")]
        return Picture(lines=[[*keys, (f" other keys go to {desk.current.state.name}", "dim")]])
    scope = f"→ {desk.target_names} " if desk.supervisors else ""
    end: Line = [*_hint("?", "help"), *_hint("q", "quit"), (f" {scope}", "strong")]
    start: list[Span] = []
    for command in COMMANDS:
        hint = _hint("[ ]" if command.key == "]" else command.key, command.name)
        if view in command.featured and width_of([*start, *hint, *end]) <= width:
            start += hint
    return Picture(lines=[spread(start, end, width)])


def help_sheet(width: int, height: int) -> Picture:
    lines: list[Line] = [
        [(f"{command.key:>7}  ", "accent"), (command.description, "plain")] for command in COMMANDS
    ]
    return Picture("Keys", [*lines, (), *wrapped(_MARKS, width, "dim")], legend="Esc closes")
