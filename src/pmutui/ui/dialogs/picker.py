"""The event picker. Each choice takes effect at once, while programs keep running."""

from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.fuzzy import FuzzySearch
from textual.widgets import Input

from pmutui.arm import events
from pmutui.arm.metrics import MOST_EVENTS, plan_groups
from pmutui.ui.desk import Desk
from pmutui.ui.dialogs.dialog import Dialog
from pmutui.ui.lines import Lazy, Line, Picture, Role, left, wrapped
from pmutui.ui.panel import Panel

_NAME_WIDTH = 26
_LONGEST_QUERY = 24


@dataclass(frozen=True)
class Choice:
    name: str
    meaning: str
    is_usable: bool = True


class EventPicker(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "move(1)"),
        Binding("up", "move(-1)"),
        Binding("pagedown", "move(10)"),
        Binding("pageup", "move(-10)"),
    ]

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._vocabulary = desk, desk.current.settings.vocabulary
        self._pmus = {s.state.facts.pmu: None for s in desk.targets if s.state.facts}
        self._choices = self._shown = self._all_choices()
        self._cursor = 0
        self._list = Panel(self._picture, "choices")
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        search = Input(placeholder="type to search, or a raw code such as r11", compact=True)
        title = f"Events · {self._desk.target_names}"
        yield self.box(title, "Enter adds or removes  Esc closes", [search, self._list])

    @property
    def _chosen(self) -> list[str]:
        planned = [event.name for event in self._desk.planned(self._desk.current).events]
        return planned or self._vocabulary.expand(self._desk.current.settings.events)

    def _event(self, name: str, meaning: str) -> Choice:
        found = [pmu.resolve(name) for pmu in self._pmus]
        notes = dict.fromkeys(event.note for event in found if event.note)
        usable = not found or any(event.code is not None for event in found)
        return Choice(name, "; ".join([*notes, meaning] if meaning else notes), usable)

    def _all_choices(self) -> list[Choice]:
        meanings = dict.fromkeys(self._chosen, "")
        for pmu in self._pmus:
            meanings |= {event.name: meaning for _, event, meaning in pmu.catalogue()}
        meanings |= {name: "perf's name" for name in events.ALIASES if not meanings.get(name)}
        listed = [self._event(name, meaning) for name, meaning in meanings.items()]
        sets = [
            Choice(name, f"a set, in place of the choice: {', '.join(members)}")
            for name, members in self._vocabulary.sets.items()
        ]
        metrics = [
            Choice(name, f"a metric: {metric.numerator} over {metric.denominator}")
            for name, metric in self._vocabulary.metrics.items()
        ]
        count = len(self._chosen)
        rest = sorted(listed[count:], key=lambda choice: not choice.is_usable)
        return [*listed[:count], *sets, *rest, *metrics]

    def on_input_changed(self, event: Input.Changed) -> None:
        query, search = event.value.strip().lower(), FuzzySearch()

        def score(choice: Choice) -> float:
            name = choice.name.lower()
            if query in name:
                return 1e6 / len(name) * (1 + name.startswith(query))
            fuzzy = search.match(query[:_LONGEST_QUERY], name)[0]
            return fuzzy or 0.1 * (query in choice.meaning.lower())

        scored = sorted(((score(choice), choice) for choice in self._choices), key=lambda s: -s[0])
        self._shown = [choice for points, choice in scored if points] if query else self._choices
        if events.is_known(query) and all(c.name.lower() != query for c in self._shown):
            self._shown = [self._event(query, "as typed"), *self._shown]
        self._cursor = 0
        self._list.paint()

    def action_move(self, distance: int) -> None:
        self._cursor = max(min(self._cursor + distance, len(self._shown) - 1), 0)
        self._list.paint()

    def on_input_submitted(self) -> None:
        if not self._shown:
            return
        name, chosen = self._shown[self._cursor].name, self._chosen
        members = self._vocabulary.expand([name])
        if name in self._vocabulary.sets:
            chosen = members
        elif set(members) <= set(chosen):
            chosen.remove(members[-1])
        else:
            chosen += [member for member in members if member not in chosen]
        if 0 < len(chosen) <= MOST_EVENTS:
            self._desk.change(events=tuple(chosen))
        self.query_one(Input).select_all()
        self._list.paint()

    def _usage(self) -> str:
        parts: dict[str, None] = {}
        for supervisor in self._desk.targets:
            if facts := supervisor.state.facts:
                groups = plan_groups(self._desk.planned(supervisor), facts.pmu)
                used = len({code for group in groups for code in group})
                turns = ", taking turns" if len(groups) > 1 else ""
                parts[f"{facts.pmu.core.short_name} {used} of {facts.pmu.counters}{turns}"] = None
        return f"Counters in use, beside cycles: {' · '.join(parts) or 'no board is ready yet'}"

    def _picture(self, width: int, height: int) -> Picture:
        chosen = set(self._chosen)

        def line(index: int) -> Line:
            choice = self._shown[index]
            mark = "●" if set(self._vocabulary.expand([choice.name])) <= chosen else "○"
            role: Role = "plain" if choice.is_usable else "dim"
            here = index == self._cursor
            name = f"{'▸' if here else ' '}{mark} {left(choice.name, _NAME_WIDTH)}"
            return [(name, "chosen" if here else role), (f" {choice.meaning}", "dim")]

        heading = wrapped(self._usage(), width, "accent")[:3]
        if not self._shown:
            return Picture(lines=wrapped("Nothing matches.", width, "dim"), heading=heading)
        return Picture("", Lazy(range(len(self._shown)), line), heading, cursor=self._cursor)
