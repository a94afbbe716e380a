"""What the console shows of one board. Everything here is bounded."""

import copy
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pmutui.state import records
from pmutui.state.cache_survey import CacheReading, CacheSweep
from pmutui.state.hot_spots import HotSpots
from pmutui.state.measurement import Measurement
from pmutui.state.outcome import Outcome, known_source
from pmutui.state.records import Facts, Phase, Record, Status
from pmutui.state.run import RunState
from pmutui.text import printable

_LISTED_OF_A_BATCH = 32
KEPT_LINES = 2000
LONGEST_LINE = 2000
KEPT_CONSOLE_BYTES = 256 << 10


@dataclass
class Entry:
    board: str
    time: float | None
    text: str
    is_error: bool = False
    # Overflows in one function fold into one entry.
    key: tuple[str, str] | None = None
    count: int = 1


@dataclass(frozen=True)
class Mark:
    seconds: float
    board: str
    text: str
    is_note: bool = False


class Stream:
    """Overflows and notable moments of all boards, oldest first."""

    def __init__(self) -> None:
        self.entries: deque[Entry] = deque(maxlen=KEPT_LINES)
        self._latest: dict[str, Entry] = {}
        # For the timeline: what happened when, by the sitting's clock.
        self.marks: deque[Mark] = deque(maxlen=KEPT_LINES)
        began = time.monotonic()
        self.clock: Callable[[], float] = lambda: time.monotonic() - began

    def add(self, entry: Entry) -> None:
        latest = self._latest.get(entry.board)
        if latest and (latest.key or latest.text) == (entry.key or entry.text):
            latest.count += entry.count
            latest.text, latest.time = entry.text, entry.time
        else:
            self.entries.append(entry)
            self._latest[entry.board] = entry


class BoardState:
    def __init__(self, name: str, source: str, link: str, stream: Stream) -> None:
        self.name, self.source, self.link = name, source, link
        self.status = Status(Phase.CONNECTING)
        self.facts: Facts | None = None
        self.run: RunState | None = None
        self.output: deque[str] = deque([""], maxlen=KEPT_LINES)
        self.unshown_console = bytearray()
        self.resent = 0
        self.problem = ""
        self.latest: Measurement | None = None
        self.baseline: Measurement | None = None
        self.pinned_spots: HotSpots | None = None
        self.cache_reading: CacheReading | None = None
        self.diagnosis: records.Diagnosis | None = None
        self.cache_sweep: CacheSweep | None = None
        self.on_change: Callable[[Record], None] = lambda _: None
        self._stream = stream
        self._against_linux: Measurement | None = None

    @property
    def outcome(self) -> Outcome[Measurement]:
        return Outcome(self.name, self.source, self.facts, self.latest)

    @property
    def is_against_linux(self) -> bool:
        """Whether the latest result is one side of a baseline check."""
        return self.latest is not None and self.latest is self._against_linux

    @property
    def is_stale(self) -> bool:
        """Whether the run's numbers have stopped coming although it has not ended."""
        return bool(self.run and not self.run.ending and self.status.phase is not Phase.RUNNING)

    def fold(self, record: Record) -> None:
        self._log(record)
        if self.run:
            self.run.fold(record)
        match record:
            case Status():
                self.status = record
            case Facts():
                self.facts, self.source = record, known_source(self.source, record)
            case records.Notice(text, is_error=True):
                self.problem = text
            case records.RunStarted():
                self.run, self.problem = RunState(record), ""
                self.clear_output()
            case records.RunEnded() if self.run:
                self.latest = Measurement.of_live_run(self.run)
            case records.Output(text):
                self._add_output(text)
            case records.Measured(results, is_against_linux):
                self._show_results(results)
                self._against_linux = self.latest if is_against_linux else None
            case CacheReading():
                self.cache_reading = record
            case records.Diagnosis():
                self.diagnosis = record
            case CacheSweep():
                self.cache_sweep = record
            case records.Resent():
                self.resent += 1
            case records.ConsoleText(data):
                self.unshown_console += data
                del self.unshown_console[:-KEPT_CONSOLE_BYTES]
        self.on_change(record)

    def _show_results(self, results: Sequence[Measurement]) -> None:
        self.latest, self.problem = results[-1], ""
        self.baseline = results[0] if len(results) > 1 else self.baseline
        self.clear_output()
        self._add_output(self.latest.output)
        for result in results:
            summary = f"{result.program}, measured, {result.ending.summary}"
            self._log(records.Notice(summary, is_error=not result.succeeded))
            self.problem = self.problem if result.succeeded else summary

    def _add_output(self, text: str) -> None:
        lines = (self.output.pop() + printable(text)).split("\n")
        self.output.extend(line[:LONGEST_LINE] for line in lines)

    def frozen(self) -> "BoardState":
        """A copy that later records leave alone."""
        still = copy.copy(self)
        still.run, still.output = copy.deepcopy(self.run), self.output.copy()
        return still

    def clear_output(self) -> None:
        self.output.clear()
        self.output.append("")

    def _log(self, record: Record) -> None:
        now = self.run.time if self.run and not self.run.ending else None
        match record:
            case records.Samples(time, event, _, pcs, _, polled, ()) if self.run and self.run.space:
                # A batch is listed under its most common place; Hot spots has them all.
                pc = Counter(pcs[:_LISTED_OF_A_BATCH]).most_common(1)[0][0]
                place = self.run.space.program.symbols.describe(pc)
                text = f"overflow {event} {place} {pc:#x}{' (found late)' if polled else ''}"
                key = (event, place.rpartition("+")[0] or place)
                entry = Entry(self.name, time, text, key=key, count=len(pcs))
            case records.EventsChosen(selection) if self.run and self.run.selection.events:
                old = [event.name for event in self.run.selection.events]
                new = [event.name for event in selection.events]
                changes = [f"+{name}" for name in new if name not in old]
                changes += [f"-{name}" for name in old if name not in new]
                if not changes:
                    return
                entry = Entry(self.name, now, f"events changed: {' '.join(changes)}")
            case records.RunStarted(program):
                entry = Entry(self.name, 0, f"{program} started")
            case records.RunEnded(summary, status) if self.run:
                entry = Entry(self.name, now, f"{self.run.program} {summary}", bool(status))
            case records.Notice(text, is_error):
                entry = Entry(self.name, now, text, is_error)
            case records.Note(text):
                entry = Entry(self.name, now, f"note: {text}")
            case Status(Phase.FAILED, detail) if record != self.status:
                entry = Entry(self.name, now, detail, is_error=True)
            case _:
                return
        self._stream.add(entry)
        if isinstance(record, records.EventsChosen | records.RunStarted | records.Note):
            is_note = isinstance(record, records.Note)
            self._stream.marks.append(Mark(self._stream.clock(), self.name, entry.text, is_note))
