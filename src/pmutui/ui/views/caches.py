"""Each board's cache geometry."""

from pmutui.export.words import cache_rows
from pmutui.ui.desk import Desk
from pmutui.ui.lines import Line, Picture, side_by_side, table
from pmutui.ui.views import boards

_COLUMN = 34


def paint(desk: Desk, width: int, height: int) -> Picture:
    columns = [_column(desk, index) for index in range(len(desk.boards))]
    across = max((width + 2) // (_COLUMN + 2), 1)
    lines: list[Line] = []
    for start in range(0, len(columns), across):
        lines += [*side_by_side(columns[start : start + across], min(_COLUMN, width)), ()]
    return Picture("Caches", lines[:-1])


def _column(desk: Desk, index: int) -> list[Line]:
    board = desk.boards[index]
    lines: list[Line] = [boards.name_and_source(desk, index)]
    if not board.facts:
        return [*lines, boards.status(board)]
    return [*lines, *table(cache_rows(board.facts.caches))]
