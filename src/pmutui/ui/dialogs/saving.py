"""Saving what the Compare view shows, in the command line's formats."""

from collections.abc import Callable
from pathlib import Path

from pmutui.errors import InputError
from pmutui.export import results
from pmutui.state.board import BoardState
from pmutui.state.comparison import Comparison
from pmutui.state.outcome import Outcome
from pmutui.ui.desk import Desk
from pmutui.ui.dialogs.form import Answers, Field, Form


def _render(states: list[BoardState], format_name: str) -> str:
    measured = [Outcome(s.name, s.source, s.facts, s.latest) for s in states if s.latest]
    compared = [
        Outcome(s.name, s.source, s.facts, Comparison(s.baseline, s.latest))
        for s in states
        if s.latest and s.baseline and s.baseline is not s.latest
    ]
    if not measured:
        raise InputError("There is no finished run to save. Press m to measure one.")
    known = results.FORMATS + (results.PERF_FORMATS if len(measured) == 1 and not compared else ())
    if format_name not in known:
        raise InputError(f"These results can be saved as {', '.join(known)}.")
    if len(compared) == len(measured):
        return results.compare(compared, format_name)
    return results.stat(measured, format_name)


def write_new(typed: str, text: str) -> None:
    try:
        with Path(typed).expanduser().open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{typed} exists already. Name a new file.") from None
    except OSError as error:
        raise InputError(f"Cannot write {typed}: {error.strerror}.") from None


def form(desk: Desk, saved: Callable[[str], None]) -> Form:
    def submit(answers: Answers) -> None:
        states = [supervisor.state for supervisor in desk.targets]
        write_new(answers["file"], _render(states, answers["format"].lower()))
        saved(f"Saved {answers['file']}.")

    fields = [Field("file", "results.json"), Field("format", "json")]
    note = f"Formats: {', '.join(results.FORMATS + results.PERF_FORMATS)}"
    return Form(f"Save results · {desk.target_names}", fields, submit, note)
