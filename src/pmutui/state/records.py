"""Everything that a session learns, as values. Views and commands fold these into state."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from pmutui.arm.architecture import Architecture
from pmutui.arm.caches import Cache
from pmutui.arm.conditions import Conditions, Switchboard
from pmutui.arm.events import Event, Pmu
from pmutui.arm.metrics import Selection
from pmutui.arm.perf_events import SOFTWARE
from pmutui.program.accesses import DataAccess
from pmutui.program.address_space import AddressSpace
from pmutui.state.cache_survey import CacheReading, CacheSweep

if TYPE_CHECKING:
    from pmutui.state.measurement import Measurement


class Phase(Enum):
    CONNECTING = "connecting"
    LOADING = "loading"
    READY = "ready"
    RUNNING = "running"
    MEASURING = "measuring"
    TERMINAL = "at U-Boot"
    OFF = "powered off"
    FAILED = "failed"


@dataclass(frozen=True)
class Status:
    phase: Phase
    detail: str = ""
    progress: float | None = None


@dataclass(frozen=True)
class Facts:
    architecture: Architecture
    midr: int
    pmu: Pmu
    caches: tuple[Cache, ...]
    switchboard: Switchboard
    cache_origin: str = "registers"
    is_virtual: bool = False


@dataclass(frozen=True)
class Notice:
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class ConsoleText:
    data: bytes


@dataclass(frozen=True)
class Resent:
    """Something was lost or damaged on the link, and sent again."""


@dataclass(frozen=True)
class RunStarted:
    program: str
    conditions: Conditions
    space: AddressSpace | None = None


@dataclass(frozen=True)
class EventsChosen:
    selection: Selection
    rotating: bool = False


@dataclass(frozen=True)
class Interval:
    """What one scope gained. `counts` lacks the events that had no counter at the time.

    `cycles` is its length, which under Linux is in nanoseconds. For `missed` of that, the kernel
    had given the PMU to others.
    """

    calls: int
    cycles: int
    counts: Mapping[str, int]
    missed: int = 0

    def share(self, event: Event) -> float:
        """How much of the interval the event was counted for."""
        return 1 - self.missed / self.cycles if self.missed and event.code not in SOFTWARE else 1

    def estimates(self, selection: Selection) -> Mapping[str, float]:
        """The counts, scaled up for what was missed."""
        if not self.missed:
            return self.counts
        counted = (e for e in selection.events if e.name in self.counts and self.share(e))
        return {event.name: self.counts[event.name] / self.share(event) for event in counted}


@dataclass(frozen=True)
class Counted:
    """Times here and below are seconds of the board's clock since the run began."""

    time: float
    whole: Interval
    regions: Mapping[str, Interval]
    overflows_lost: int
    overflows: int = 0


@dataclass(frozen=True)
class Samples:
    """`time` is that of the batch's end. `accesses` is empty unless data was looked for."""

    time: float
    event: str
    period: int
    pcs: tuple[int, ...]
    accesses: tuple[DataAccess | None, ...] = ()
    polled: bool = False
    # From a modelled board's exact attribution: how many events each entry stands for.
    counts: tuple[int, ...] = ()


@dataclass(frozen=True)
class Output:
    text: str


@dataclass(frozen=True)
class Crash:
    kind: str
    pc: int
    address: int | None
    function: str | None
    source: str | None


@dataclass(frozen=True)
class RunEnded:
    """`exit_status` is 128 plus Linux's signal for a crash, and None for a run cut short."""

    summary: str
    exit_status: int | None = None
    crash: Crash | None = None


@dataclass(frozen=True)
class Measured:
    """Exact results. Of two, the first is the baseline."""

    results: tuple["Measurement", ...]
    is_against_linux: bool = False


@dataclass(frozen=True)
class Check:
    """`ok` is None for a check that does not apply, or could not be reached."""

    name: str
    ok: bool | None
    detail: str


@dataclass(frozen=True)
class Diagnosis:
    checks: tuple[Check, ...]
    # What the doctor found that the profile should say.
    corrections: Mapping[str, int]


@dataclass(frozen=True)
class Note:
    """The user's own."""

    text: str


Record = (
    Status
    | Facts
    | Notice
    | ConsoleText
    | Resent
    | RunStarted
    | EventsChosen
    | Counted
    | Samples
    | Output
    | RunEnded
    | Measured
    | CacheReading
    | CacheSweep
    | Diagnosis
    | Note
)
Emit = Callable[[Record], None]
