"""One run's totals, folded from its records."""

import io
from collections import deque
from dataclasses import dataclass, field

from pmutui.arm.metrics import Metric, Selection
from pmutui.state.hot_spots import HotSpots
from pmutui.state.records import (
    Counted,
    EventsChosen,
    Interval,
    Notice,
    Output,
    Record,
    RunEnded,
    RunStarted,
    Samples,
)
from pmutui.text import byte_size

HISTORY = 120
INTERVALS_PER_POINT = 5
LONGEST_OUTPUT = 16 << 20


@dataclass
class Tally:
    """Cycles measure the share of a run for which an event had a counter."""

    counted: int = 0
    cycles_counted: int = 0
    cycles_wanted: int = 0
    ever_counted: bool = False

    @property
    def share(self) -> float:
        return self.cycles_counted / self.cycles_wanted if self.cycles_wanted else 1

    @property
    def value(self) -> int | None:
        if not self.ever_counted or not self.share:
            return None
        return max(self.counted if self.share == 1 else round(self.counted / self.share), 0)


@dataclass
class Scope:
    """The whole program, or one region."""

    calls: int = 0
    cycles: int = 0
    tallies: dict[str, Tally] = field(default_factory=dict)
    # Each metric's two sides, summed over the intervals that counted both.
    ratios: dict[str, dict[str, float | None]] = field(default_factory=dict)

    def add(self, interval: Interval, selection: Selection) -> None:
        self.calls += interval.calls
        self.cycles += interval.cycles
        for event in selection.events:
            if event.code is None:
                continue
            tally = self.tallies.setdefault(event.name, Tally())
            tally.cycles_wanted += interval.cycles
            if event.name in interval.counts:
                tally.counted += interval.counts[event.name]
                tally.cycles_counted += round(interval.cycles * interval.share(event))
                tally.ever_counted = True
        for metric in selection.metrics:
            sides = {metric.numerator, metric.denominator}
            if sides <= interval.counts.keys():
                sums = self.ratios.setdefault(metric.name, {})
                sums.update({side: (sums.get(side) or 0) + interval.counts[side] for side in sides})

    def value(self, name: str) -> int | None:
        return self.tallies[name].value if name in self.tallies else None

    def metric(self, metric: Metric) -> float | None:
        return metric.of(self.ratios.get(metric.name, {}))

    @property
    def counted(self) -> list[str]:
        return [name for name, tally in self.tallies.items() if tally.ever_counted]

    def is_scaled(self, name: str) -> bool:
        return name in self.tallies and self.tallies[name].share < 1

    def is_partial(self, name: str) -> bool:
        """Whether the event was chosen for only part of the run."""
        return name in self.tallies and self.tallies[name].cycles_wanted < self.cycles


class Trend:
    """A ratio over time. One interval is too short to read, so each point covers several."""

    def __init__(self) -> None:
        self.points: deque[float] = deque(maxlen=HISTORY)
        self._above: deque[float] = deque(maxlen=INTERVALS_PER_POINT)
        self._below: deque[float] = deque(maxlen=INTERVALS_PER_POINT)
        self._added = 0

    def add(self, above: float, below: float) -> None:
        self._above.append(above)
        self._below.append(below)
        if (total := sum(self._below)) <= 0:
            return
        if self._added % INTERVALS_PER_POINT:
            self.points.pop()
        self.points.append(max(sum(self._above), 0) / total)
        self._added += 1


class RunState:
    def __init__(self, started: RunStarted) -> None:
        self.program = started.program
        self.conditions = started.conditions
        self.selection = Selection()
        self.rotating = self.is_multiplexed = False
        self.whole = Scope()
        self.regions: dict[str, Scope] = {}
        # Per second for an event, and the value itself for a metric.
        self.history: dict[str, Trend] = {}
        self.time = 0.0
        self.space = started.space
        self.overflows = self.overflows_lost = 0
        # By event, the most recently sampled last.
        self.sampled: dict[str, HotSpots] = {}
        self.ending: RunEnded | None = None

    def fold(self, record: Record) -> None:
        if isinstance(record, EventsChosen):
            self.selection, self.rotating = record.selection, record.rotating
            kept = set(self.selection.names)
            self.history = {name: past for name, past in self.history.items() if name in kept}
        elif isinstance(record, Counted):
            self._add(record)
        elif isinstance(record, Samples) and self.space:
            spots = self.sampled.pop(record.event, None) or HotSpots(record.event, self.space)
            self.sampled[record.event] = spots
            spots.add(record)
        elif isinstance(record, RunEnded):
            self.ending = record

    @property
    def hot_spots(self) -> HotSpots | None:
        return next(reversed(self.sampled.values()), None)

    def _add(self, record: Counted) -> None:
        seconds, self.time = record.time - self.time, record.time
        self.overflows, self.overflows_lost = record.overflows, record.overflows_lost
        self.whole.add(record.whole, self.selection)
        for name, interval in record.regions.items():
            self.regions.setdefault(name, Scope()).add(interval, self.selection)
        if seconds <= 0:
            return
        counts = record.whole.estimates(self.selection)
        self.is_multiplexed |= bool(record.whole.missed)
        for name, count in counts.items():
            self.history.setdefault(name, Trend()).add(count, seconds)
        for metric in self.selection.metrics:
            above, below = counts.get(metric.numerator), counts.get(metric.denominator)
            if above is not None and below is not None:
                self.history.setdefault(metric.name, Trend()).add(metric.scale * above, below)


class RunRecorder:
    """Keeps all of one run that a result needs."""

    def __init__(self) -> None:
        self.run = RunState(RunStarted("", {}))
        self.notices: list[str] = []
        self._output = io.StringIO()

    @property
    def output(self) -> str:
        return self._output.getvalue()

    def fold(self, record: Record) -> None:
        if isinstance(record, RunStarted):
            self.run = RunState(record)
        elif isinstance(record, Notice):
            self.notices.append(record.text)
        elif isinstance(record, Output) and self._output.tell() < LONGEST_OUTPUT:
            self._output.write(record.text)
            if self._output.tell() >= LONGEST_OUTPUT:
                self.notices.append(f"only the first {byte_size(LONGEST_OUTPUT)} of output is kept")
        self.run.fold(record)
