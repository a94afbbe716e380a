"""Rates and metrics over time, for Perfetto and as CSV. Both are written piece by piece."""

import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pmutui.export import tidy_csv
from pmutui.session.recording import RecordedBoard, Recording
from pmutui.state.board import BoardState, Stream
from pmutui.state.outcome import SOURCE_LABELS
from pmutui.state.records import Counted

FORMATS = ("perfetto", "csv")


class Point(NamedTuple):
    """With no value, it is a mark, and `name` is its text."""

    seconds: float
    board: str
    source: str
    name: str
    value: float | None = None


def of_recording(recording: Recording, names: Sequence[str]) -> Iterator[Point]:
    stream, states = Stream(), dict[str, BoardState]()
    for seconds, name, record in recording:
        if isinstance(record, RecordedBoard):
            if not names or name in names:
                states[name] = BoardState(name, record.source, record.link, stream)
        elif state := states.get(name):
            span = record.time - state.run.time if isinstance(record, Counted) and state.run else 0
            state.fold(record)
            while stream.marks:
                yield Point(seconds, name, state.source, stream.marks.popleft().text)
            if isinstance(record, Counted) and state.run and span > 0:
                selection = state.run.selection
                counts = record.whole.estimates(selection)
                for event in selection.events:
                    if event.name in counts:
                        marks = "~" * event.approximate + "*" * (record.whole.share(event) < 1)
                        label = f"{marks}{event.name}/s"
                        yield Point(seconds, name, state.source, label, counts[event.name] / span)
                for metric in selection.metrics:
                    if (value := metric.of(counts)) is not None:
                        label = "~" * selection.is_approximate(metric) + metric.name
                        yield Point(seconds, name, state.source, label, value)


def _perfetto(points: Iterable[Point]) -> Iterator[dict[str, object]]:
    processes: dict[str, int] = {}
    for point in points:
        if point.board not in processes:
            pid = processes[point.board] = len(processes) + 1
            title = " ".join(filter(None, (point.board, SOURCE_LABELS.get(point.source))))
            yield {"ph": "M", "pid": pid, "name": "process_name", "args": {"name": title}}
        event = {"pid": processes[point.board], "tid": 1, "ts": round(point.seconds * 1e6)}
        if point.value is None:
            yield {**event, "ph": "i", "s": "p", "name": point.name}
        else:
            yield {**event, "ph": "C", "name": point.name, "args": {"value": point.value}}


def render(points: Iterable[Point], format_name: str) -> Iterator[str]:
    if format_name == "csv":
        yield "seconds,board,source,name,value\n"
        yield from map(tidy_csv.line, points)
        return
    yield '{"traceEvents": ['
    separators = itertools.chain(["\n"], itertools.repeat(",\n"))
    yield from (next(separators) + json.dumps(event) for event in _perfetto(points))
    yield "\n]}\n"
