"""Checks a board step by step. Each failure names its likely cause, and what to change."""

from pmutui.errors import PmutuiError
from pmutui.session.bare_board import BareBoard
from pmutui.session.bare_doctor import BareDoctor
from pmutui.session.board import Board
from pmutui.session.checks import Verdict
from pmutui.session.linux.board import LinuxBoard
from pmutui.session.linux.doctor import LinuxDoctor
from pmutui.state.records import Check, Diagnosis, Phase, Status


async def diagnose(board: Board) -> Diagnosis:
    assert isinstance(board, BareBoard | LinuxBoard)
    doctor = BareDoctor(board) if isinstance(board, BareBoard) else LinuxDoctor(board)
    checks: list[Check] = []
    stopped_at = ""
    for number, step in enumerate(doctor.steps):
        name = step.__name__
        verdict: Verdict = None, f"not reached, as the {stopped_at} check failed"
        if not stopped_at:
            board.emit(Status(Phase.MEASURING, f"checking {name}", number / len(doctor.steps)))
            try:
                verdict = await step()
            except PmutuiError as error:
                verdict, stopped_at = (False, str(error)), name
                board.forget()
        checks.append(Check(name, *verdict))
    return Diagnosis(tuple(checks), doctor.corrections)
