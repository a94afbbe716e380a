"""A live run: totals at intervals, counters that take turns, and settings that may change."""

import time
from dataclasses import dataclass, field

from pmutui.arm.conditions import Conditions
from pmutui.arm.metrics import Vocabulary, plan_groups
from pmutui.program.memory_plan import Slot
from pmutui.program.sources import Builds
from pmutui.session import calibration
from pmutui.session.decoding import Epoch
from pmutui.session.run import Run, RunOptions
from pmutui.session.target import Target
from pmutui.state.records import Emit, Notice, Overflow, Phase, Record, Status

INTERVAL_SECONDS = 0.1
_FIRST_INTERVAL_SECONDS = 0.03
_LATE_OVERFLOWS_BEFORE_WARNING = 5


@dataclass(frozen=True)
class LiveSettings:
    events: tuple[str, ...] = ("default",)
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    overflow_event: str = "cycles"
    period: int = 0
    # These apply from the next run.
    conditions: Conditions = field(default_factory=dict)
    cold: bool = False


class LiveRun:
    def __init__(self, builds: Builds, settings: LiveSettings, emit: Emit) -> None:
        self.builds, self.settings, self._emit = builds, settings, emit
        self.run: Run | None = None
        self._applied: LiveSettings | None = None
        self._epochs: list[Epoch] = []
        self._periods: dict[int, int] = {}
        self._late_overflows: int | None = 0

    def change(self, settings: LiveSettings) -> None:
        self.settings = settings
        if self.run:
            self.run.target.monitor.wire.link.wake()

    async def start(self, target: Target) -> None:
        settings = self.settings
        target.facts.switchboard.check(settings.conditions)
        program = await self.builds.program(
            target.facts.architecture, lambda text: self._emit(Status(Phase.LOADING, text))
        )
        resident = await target.load(program, self.builds.workload, Slot.PROGRAM_A)
        self._plan(target)
        codes = (code for epoch in self._epochs for code in epoch.codes)
        overheads = await calibration.overheads(target, codes, settings.conditions)
        options = RunOptions(settings.conditions, settings.cold, live=True)
        run = Run(target, resident, options, overheads, self._pass_on)
        await run.start(self._epochs[0], self._periods)
        self.run = run

    def resume(self, target: Target) -> bool:
        """After a lost link, goes on with the same run if the monitor still has it."""
        if not self.run or self.run.ending or target.last_run != self.run.identifier:
            return False
        self.run.target, self._applied = target, None
        return True

    def _plan(self, target: Target) -> None:
        settings, pmu = self.settings, target.facts.pmu
        selection = settings.vocabulary.select(settings.events, pmu)
        groups = plan_groups(selection, pmu)
        self._epochs = [Epoch(selection, (pmu.cycles_code, *g), len(groups) > 1) for g in groups]
        event = pmu.resolve(settings.overflow_event)
        counted = all(event.code in epoch.codes for epoch in self._epochs)
        self._periods = {event.code: settings.period} if event.code is not None and counted else {}
        if settings.period and not counted:
            reason = event.note if event.code is None else "it needs a counter all the time"
            self._emit(Notice(f"no overflows of {event.name}: {reason}"))
        self._applied = settings

    def _pass_on(self, record: Record) -> None:
        self._emit(record)
        if not isinstance(record, Overflow) or self._late_overflows is None:
            return
        self._late_overflows = self._late_overflows + 1 if record.polled else None
        if self._late_overflows == _LATE_OVERFLOWS_BEFORE_WARNING:
            notice = (
                f"{record.event} overflows but no interrupt comes, so it is found by polling and "
                "the PCs are late. Check `pmu_irq`; QEMU interrupts on time only for cycles."
            )
            self._emit(Notice(notice))

    async def follow(
        self, interval: float = INTERVAL_SECONDS, timeout: float | None = None
    ) -> None:
        run = self.run
        assert run
        self._emit(Status(Phase.RUNNING, self.builds.workload.name))
        deadline = time.monotonic() + (timeout or float("inf"))
        due = time.monotonic() + (
            _FIRST_INTERVAL_SECONDS if interval == INTERVAL_SECONDS else interval
        )
        while not run.ending:
            called = await run.target.monitor.listen(min(due, deadline) - time.monotonic())
            now = time.monotonic()
            if now >= deadline:
                await run.stop()
            elif self._applied is not self.settings:
                self._plan(run.target)
                await run.configure(self._epochs[0], self._periods)
                due = time.monotonic() + _FIRST_INTERVAL_SECONDS
            elif now >= due:
                rotating = len(self._epochs) > 1
                if rotating:
                    self._epochs.append(self._epochs.pop(0))
                    await run.configure(self._epochs[0], self._periods)
                await run.read(snapshot=not rotating)
                due = max(due + interval, time.monotonic())
            elif called:
                await run.read(snapshot=False)
