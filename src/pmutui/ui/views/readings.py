"""One event or metric on one board, as the words that a table shows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pmutui.arm.metrics import Selection
from pmutui.export.words import MARK_APPROXIMATE, MARK_SCALED, number
from pmutui.state.board import BoardState
from pmutui.state.run import Scope
from pmutui.text import short_number

MARK_PARTIAL, MARK_STALE = "≥", "?"
_MEANINGS = {
    MARK_APPROXIMATE: "approximate",
    MARK_SCALED: "scaled",
    MARK_PARTIAL: "since it was chosen",
    MARK_STALE: "stale",
}


@dataclass(frozen=True)
class Reading:
    """With no `total`, either `unsupported` gives the reason or nothing has been counted yet."""

    now: str = ""
    total: str = ""
    exact: str = ""
    marks: str = ""
    history: Sequence[float] = ()
    unsupported: str = ""


def read(board: BoardState, selection: Selection, name: str, scope: Scope | None = None) -> Reading:
    run, event = board.run, selection.event(name)
    if event and event.code is None:
        return Reading(unsupported=event.note)
    metric = next((metric for metric in selection.metrics if metric.name == name), None)
    if not run or not (event or metric):
        return Reading()
    trend = None if scope else run.history.get(name)
    history: Sequence[float] = trend.points if trend else ()
    scope = scope or run.whole
    value = scope.metric(metric) if metric else scope.value(name)
    if value is None:
        return Reading()
    stale = MARK_STALE * board.is_stale
    live = bool(history) and not run.ending
    if metric:
        now = stale + number(selection, name, history[-1]) if live else ""
        total = stale + number(selection, name, value)
        marks = stale + MARK_APPROXIMATE * selection.is_approximate(metric)
        return Reading(now, total, total, marks, history)
    assert event
    near = stale + MARK_APPROXIMATE * event.approximate
    marks = near + MARK_SCALED * scope.is_scaled(name) + MARK_PARTIAL * scope.is_partial(name)
    near += MARK_SCALED * (run.is_multiplexed and MARK_SCALED in marks)
    now = f"{near}{short_number(history[-1])}/s" if live else ""
    return Reading(now, marks + short_number(value), f"{marks}{value:,}", marks, history)


def legend(readings: Iterable[Reading]) -> str:
    used = {mark for reading in readings for mark in reading.marks}
    return "  ".join(f"{mark} {meaning}" for mark, meaning in _MEANINGS.items() if mark in used)


def row_names(selections: Iterable[Selection]) -> list[str]:
    """Events, then metrics, of all boards."""
    distinct = {id(selection): selection for selection in selections}.values()
    events = [event.name for selection in distinct for event in selection.events]
    metrics = [metric.name for selection in distinct for metric in selection.metrics]
    return list(dict.fromkeys(events + metrics))
