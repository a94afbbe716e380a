"""What each command does. The table in `commands` names these methods."""

from collections.abc import Callable

from textual.app import App

from pmutui.errors import InputError, PmutuiError
from pmutui.session import exact
from pmutui.state.hot_spots import RANKINGS
from pmutui.state.records import Phase
from pmutui.ui.desk import Desk
from pmutui.ui.dialogs import cache_forms, forms, saving
from pmutui.ui.dialogs.dialog import Question, Sheet
from pmutui.ui.dialogs.doctor import DoctorSheet
from pmutui.ui.dialogs.picker import EventPicker
from pmutui.ui.views import frame, hot_spots

_DEMO_OFFER = (
    "There is no lab.yaml here or in your config folder, so there are no boards.\n\n"
    "Start the demo, on boards that run on this machine?\n\n"
    "For your own boards, quit and run `pmutui init`."
)


class Actions:
    def __init__(self, app: App[None], desk: Desk, show: Callable[[str], None]) -> None:
        self._app, self._desk, self.show = app, desk, show

    def _tell(self, text: str) -> None:
        self._app.notify(text, markup=False, timeout=3)

    def offer_demo(self) -> None:
        def start() -> None:
            try:
                self._desk.open_demo()
            except PmutuiError as error:
                self._app.exit(return_code=125, message=str(error))

        def answered(_: None) -> None:
            if not self._desk.supervisors:
                self._app.exit()

        self._app.push_screen(Question("Welcome to pmutui", _DEMO_OFFER, start), answered)

    def pick_events(self) -> None:
        self._app.push_screen(EventPicker(self._desk))

    def load(self) -> None:
        self._app.push_screen(forms.load(self._desk))

    def run(self) -> None:
        self._desk.run()

    def stop(self) -> None:
        self._desk.stop()

    def compare(self) -> None:
        self._app.push_screen(forms.compare(self._desk, lambda: self.show("Compare")))

    def measure(self) -> None:
        self._app.push_screen(forms.measure(self._desk, lambda: self.show("Compare")))

    def baseline(self) -> None:
        exact.check_baseline([supervisor.board.config for supervisor in self._desk.supervisors])
        self._app.push_screen(forms.baseline(self._desk, lambda: self.show("Compare")))

    def pin(self) -> None:
        self._desk.pin()
        self._tell("Pinned. The Compare view sets later runs against it.")

    def pin_samples(self) -> None:
        self._desk.pin_samples()

    def save(self, what: str) -> None:
        self._app.push_screen(saving.form(self._desk, what, self._tell))

    def rank(self) -> None:
        desk = self._desk
        desk.ranking, desk.cursor = RANKINGS[(RANKINGS.index(desk.ranking) + 1) % len(RANKINGS)], 0

    def move(self, distance: int) -> None:
        last = len(hot_spots.rows_of_selected(self._desk)) - 1
        self._desk.cursor = max(min(self._desk.cursor + distance, last), 0)

    def open_row(self) -> None:
        if painter := hot_spots.detail(self._desk):
            self._app.push_screen(Sheet(painter, wide=True))

    def doctor(self) -> None:
        for supervisor in self._desk.targets:
            supervisor.diagnose()
        self._app.push_screen(DoctorSheet(self._desk, self._tell))

    def meter(self) -> None:
        self._app.push_screen(cache_forms.meter(self._desk, lambda: self.show("Caches")))

    def sweep(self) -> None:
        self._app.push_screen(cache_forms.sweep(self._desk, lambda: self.show("Caches")))

    def geometry(self) -> None:
        self._app.push_screen(cache_forms.geometry(self._desk))

    def overflows(self) -> None:
        self._app.push_screen(forms.overflows(self._desk))

    def conditions(self) -> None:
        self._app.push_screen(forms.switches(self._desk))

    def watch(self) -> None:
        self._desk.watch(not self._desk.is_watching)

    def type(self) -> None:
        self._desk.current.open_terminal()

    def leave(self) -> None:
        if self._desk.current.state.status.phase is Phase.TERMINAL:
            self._desk.current.stop()
            self.show("Counters")

    def power(self, action: str) -> None:
        able = [supervisor for supervisor in self._desk.targets if supervisor.board.can(action)]
        if not able:
            raise InputError(f"The lab file gives {self._desk.target_names} no `{action}` command.")

        def switch() -> None:
            for supervisor in able:
                supervisor.power(action)

        verb = action.replace("_", " ").capitalize()
        names = ", ".join(supervisor.state.name for supervisor in able)
        self._app.push_screen(Question(verb, f"{verb} {names}?", switch))

    def step(self, distance: int) -> None:
        self._desk.step(distance)

    def toggle_all(self) -> None:
        self._desk.acts_on_all = not self._desk.acts_on_all

    def toggle_exact(self) -> None:
        self._desk.shows_exact = not self._desk.shows_exact

    def freeze(self) -> None:
        self._desk.freeze(not self._desk.is_frozen)

    def help(self) -> None:
        self._app.push_screen(Sheet(frame.help_sheet))
