"""The live table turned for many boards: a board to a row."""

from collections.abc import Sequence

from pmutui.export.words import label
from pmutui.state.outcome import SOURCE_LABELS
from pmutui.ui.desk import Desk
from pmutui.ui.lines import Lazy, Line, Picture, Span, fit, left
from pmutui.ui.views import boards, readings

_STATUS_WIDTH = 16
_SOURCE_WIDTH = 9


def paint(desk: Desk, names: Sequence[str], width: int, height: int) -> Picture:
    states = desk.boards
    name_width = min(max(len(state.name) for state in states) + 2, 20)
    room = width - name_width - _SOURCE_WIDTH - _STATUS_WIDTH
    columns: dict[str, int] = {}
    for name in _worth_showing(desk, names):
        wanted = max(len(label(name)) + 1, 18 if desk.shows_exact else 11)
        if wanted <= room:
            columns[name], room = wanted, room - wanted

    def row(index: int) -> Line:
        state, selection = states[index], desk.selection(index)
        spans = fit(boards.name(desk, index), name_width)
        spans.append((left(SOURCE_LABELS.get(state.source, ""), _SOURCE_WIDTH), "warning"))
        spans += fit(boards.status(state), _STATUS_WIDTH)
        return spans + [
            _cell(readings.read(state, selection, name), size, desk.shows_exact)
            for name, size in columns.items()
        ]

    titles = "".join(label(name).rjust(size) for name, size in columns.items())
    heading: Line = [(" " * (name_width + _SOURCE_WIDTH + _STATUS_WIDTH) + titles, "dim")]
    troubles = boards.troubles(desk, width, most=2)[: height // 4]
    hidden = len(names) - len(columns)
    return Picture(
        f"Counters · {len(states)} boards",
        Lazy(range(len(states)), row),
        [*troubles, heading],
        f"{hidden} more in Program" if hidden else "",
        cursor=desk.selected,
    )


def _worth_showing(desk: Desk, names: Sequence[str]) -> list[str]:
    """Events that no board can count go last."""
    selections = [desk.selection(index) for index in range(len(desk.boards))]
    counted = {e.name for selection in selections for e in selection.events if e.code is not None}
    counted |= {metric.name for selection in selections for metric in selection.metrics}
    return sorted(names, key=lambda name: name not in counted)


def _cell(reading: readings.Reading, width: int, exact: bool) -> Span:
    if not reading.total:
        return (("n/a" if reading.unsupported else "–").rjust(width), "dim")
    text = reading.exact if exact else reading.now or reading.total
    return (text.rjust(width), "dim" if readings.MARK_STALE in reading.marks else "plain")
