"""All that the console knows and can be asked, apart from how it looks."""

import asyncio
import copy
import dataclasses
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from pmutui.arm.metrics import Selection
from pmutui.config import lab
from pmutui.config.lab import BoardConfig
from pmutui.emulation import demo
from pmutui.errors import InputError
from pmutui.program.sources import Builds, Workload
from pmutui.session import watching
from pmutui.session.exact import Method, Subject
from pmutui.session.live import LiveSettings
from pmutui.session.supervisor import Supervisor
from pmutui.session.target import Target
from pmutui.state.board import BoardState, Entry, Stream
from pmutui.state.hot_spots import RANKINGS
from pmutui.state.records import Record

_NO_PROGRAM = "There is no program yet. Press l to load one."


class Desk:
    def __init__(self, settings: LiveSettings, workload: Workload, watch: bool = False) -> None:
        self.workload, self.method = workload, Method(repeats=5, warmups=1)
        self.supervisors: list[Supervisor] = []
        self.stream = Stream()
        self.on_change: Callable[[], None] = lambda: None
        self.selected, self.acts_on_all = 0, True
        self.shows_exact = False
        self.ranking, self.cursor = RANKINGS[0], 0
        # Stands under the counters, such as why the demo has fewer boards.
        self.remark = ""
        self._settings, self._wants_watch = settings, watch
        self._frozen: tuple[list[BoardState], list[Entry]] | None = None
        self._planned: dict[str, tuple[object, object, Selection]] = {}
        self._serving: list[asyncio.Task[None]] = []
        self._watching: asyncio.Task[None] | None = None
        self._again: Callable[[], None] = self.run

    def open(self, boards: Sequence[BoardConfig]) -> None:
        for config in boards:
            state = BoardState(config.name, config.source, config.link_name, self.stream)
            state.on_change = lambda _: self.on_change()
            self.supervisors.append(Supervisor(config, state, self._settings))
            self._serving.append(asyncio.create_task(self.supervisors[-1].serve()))
        if boards and self.workload.program:
            self.run()
            self.watch(self._wants_watch)

    def open_demo(self) -> None:
        boards, self.remark = demo.choose()
        self.workload = self.workload if self.workload.program else demo.WORKLOAD
        if not self._settings.sampling.is_on:
            sampling = dataclasses.replace(self._settings.sampling, period=demo.PERIOD)
            self._settings = dataclasses.replace(self._settings, sampling=sampling)
        self.open(boards)

    async def close(self) -> list[str]:
        """Returns what could not be undone."""
        self.watch(False)
        for supervisor in self.supervisors:
            supervisor.state.problem = ""
        for task in self._serving:
            task.cancel()
        await asyncio.gather(*self._serving, return_exceptions=True)
        states = (supervisor.state for supervisor in self.supervisors)
        return [f"{state.name}: {state.problem}" for state in states if state.problem]

    # What is shown.

    @property
    def boards(self) -> list[BoardState]:
        return self._frozen[0] if self._frozen else [s.state for s in self.supervisors]

    @property
    def entries(self) -> Sequence[Entry]:
        return self._frozen[1] if self._frozen else self.stream.entries

    @property
    def is_frozen(self) -> bool:
        return self._frozen is not None

    def freeze(self, frozen: bool) -> None:
        self._frozen = None
        if frozen:
            entries = [dataclasses.replace(entry) for entry in self.entries]
            self._frozen = [board.frozen() for board in self.boards], entries

    def selection(self, index: int) -> Selection:
        """The events of a board's run or, before one, those that it would count."""
        run = self.boards[index].run
        return run.selection if run else self.planned(self.supervisors[index])

    def planned(self, supervisor: Supervisor) -> Selection:
        settings, facts, name = supervisor.settings, supervisor.state.facts, supervisor.state.name
        if not facts:
            return Selection()
        known = self._planned.get(name)
        if not known or known[0] is not settings or known[1] is not facts:
            selection = settings.vocabulary.select(settings.events, facts.pmu)
            known = self._planned[name] = settings, facts, selection
        return known[2]

    # Whom an action is for.

    @property
    def current(self) -> Supervisor:
        return self.supervisors[self.selected]

    @property
    def targets(self) -> list[Supervisor]:
        return [self.supervisors[index] for index in self.target_indexes]

    @property
    def target_indexes(self) -> Sequence[int]:
        return range(len(self.boards)) if self.acts_on_all else [self.selected]

    @property
    def target_names(self) -> str:
        count = len(self.targets)
        return f"all {count} boards" if count > 1 else self.current.state.name

    def step(self, distance: int) -> None:
        self.selected, self.cursor = (self.selected + distance) % len(self.supervisors), 0

    # Actions. Those that take the user's words raise InputError.

    def change(self, **settings: Any) -> None:
        for supervisor in self.targets:
            supervisor.change(dataclasses.replace(supervisor.settings, **settings))

    def load(self, workload: Workload) -> None:
        workload.check()
        self.workload = workload
        builds = Builds(workload)
        for supervisor in self.targets:
            supervisor.run(builds)
        self._again = self.run
        self.watch(self.is_watching)

    def run(self) -> None:
        """Builds and runs each board's own program afresh."""
        for supervisor, builds in self._fresh_builds():
            supervisor.run(builds)
        self._again = self.run

    def stop(self) -> None:
        for supervisor in self.targets:
            supervisor.stop()

    def measure(self) -> None:
        for supervisor, builds in self._fresh_builds():
            subject = Subject(builds, supervisor.settings.conditions)
            supervisor.measure([subject], self._method(supervisor))
        self._again = self.measure

    def compare(self, a: Workload, b: Workload, switches_b: dict[str, bool]) -> None:
        a.check()
        b.check()
        builds_a, builds_b = Builds(a), Builds(b)
        for supervisor in self.targets:
            shared = supervisor.settings.conditions
            subjects = [Subject(builds_a, shared), Subject(builds_b, {**shared, **switches_b})]
            supervisor.measure(subjects, self._method(supervisor))
        self.workload, self._again = b, lambda: self.compare(a, b, switches_b)
        self.watch(self.is_watching)

    def baseline(self) -> None:
        if not self.workload.program:
            raise InputError(_NO_PROGRAM)
        builds = Builds(self.workload)
        for supervisor in self.supervisors:
            subject = Subject(builds, supervisor.settings.conditions)
            supervisor.measure_baseline(subject, self._method(supervisor))
        self._again = self.baseline

    def pin(self) -> None:
        finished = [s.state for s in self.targets if s.state.latest]
        if not finished:
            raise InputError("There is no finished run to pin. Press m to measure one.")
        for state in finished:
            state.baseline = state.latest

    def pin_samples(self) -> None:
        for state in (supervisor.state for supervisor in self.targets):
            spots = state.run.hot_spots if state.run else None
            state.pinned_spots = None if state.pinned_spots else copy.deepcopy(spots)

    def examine(self, work: Callable[[Target], Awaitable[Record]]) -> None:
        for supervisor in self.targets:
            supervisor.examine(work)

    def remodel(self, typed: str) -> None:
        modelled = [s for s in self.targets if s.state.source == "model"]
        if not modelled:
            raise InputError("Only a modelled board's geometry can be changed.")
        for supervisor, config in [
            (s, lab.with_geometry(s.board.config, [typed])) for s in modelled
        ]:
            supervisor.remodel(config)

    def _method(self, supervisor: Supervisor) -> Method:
        settings = supervisor.settings
        return dataclasses.replace(
            self.method, events=settings.events, vocabulary=settings.vocabulary, cold=settings.cold
        )

    def _fresh_builds(self) -> list[tuple[Supervisor, Builds]]:
        wanted = [(s, s.builds.workload if s.builds else self.workload) for s in self.targets]
        if not all(workload.program for _, workload in wanted):
            raise InputError(_NO_PROGRAM)
        builds = {workload: Builds(workload) for _, workload in wanted}
        return [(supervisor, builds[workload]) for supervisor, workload in wanted]

    @property
    def is_watching(self) -> bool:
        return self._watching is not None

    def watch(self, wanted: bool) -> None:
        if self._watching:
            self._watching.cancel()
        self._watching = asyncio.create_task(self._watch()) if wanted else None

    async def _watch(self) -> None:
        while self.workload.program:
            await watching.wait_for_change([self.workload], watching.stamps([self.workload]))
            try:
                self._again()
            except InputError as error:
                self.stream.add(Entry("watch", None, str(error), is_error=True))
                self.on_change()
