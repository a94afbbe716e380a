"""Everything that a session learns, as values. Views and commands fold these into state."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum

from pmutui.arm.architecture import Architecture
from pmutui.arm.caches import Cache
from pmutui.arm.conditions import Conditions, Switchboard
from pmutui.arm.events import Pmu
from pmutui.arm.metrics import Selection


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


@dataclass(frozen=True)
class EventsChosen:
    selection: Selection
    rotating: bool = False


@dataclass(frozen=True)
class Interval:
    """What one scope gained. `counts` lacks the events that had no counter at the time."""

    calls: int
    cycles: int
    counts: Mapping[str, int]


@dataclass(frozen=True)
class Counted:
    """Times here and below are seconds of the board's clock since the run began."""

    time: float
    whole: Interval
    regions: Mapping[str, Interval]
    overflows_lost: int


@dataclass(frozen=True)
class Overflow:
    time: float
    event: str
    pc: int
    symbol: str
    polled: bool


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


Record = (
    Status
    | Facts
    | Notice
    | ConsoleText
    | Resent
    | RunStarted
    | EventsChosen
    | Counted
    | Overflow
    | Output
    | RunEnded
)
Emit = Callable[[Record], None]
