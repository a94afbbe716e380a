"""What commands without a screen share: signals, progress, watching and writing results."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from pathlib import Path
from typing import Any

from pmutui.config.lab import BoardConfig
from pmutui.errors import InputError
from pmutui.program.sources import Workload
from pmutui.session import watching
from pmutui.session.fleet import Fleet
from pmutui.state.outcome import Outcome, Value
from pmutui.state.records import Emit, Notice, Phase, Record, Resent, Status
from pmutui.text import plural, printable

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def say(text: str) -> None:
    clear = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(clear + printable(text), file=sys.stderr, flush=True)


class Progress:
    """On a terminal, one line that is redrawn. Elsewhere, a line for each step."""

    def __init__(self) -> None:
        self._steps: dict[str, str] = {}
        self.resent: dict[str, int] = {}

    def emitter(self, board: str) -> Emit:
        def emit(record: Record) -> None:
            if isinstance(record, Status):
                self._show(board, record)
            elif isinstance(record, Notice):
                say(f"{board}: {record.text}")
            elif isinstance(record, Resent):
                self.resent[board] = self.resent.get(board, 0) + 1

        return emit

    def _show(self, board: str, status: Status) -> None:
        live = sys.stderr.isatty()
        step = status.phase.value
        if status.phase is not Phase.MEASURING or live:
            step += f": {status.detail}" if status.detail else ""
        if live and status.progress is not None:
            step += f" {status.progress:.0%}"
        if self._steps.get(board) == step:
            return
        self._steps[board] = step
        if live:
            line = "  ".join(f"{name} {step}" for name, step in self._steps.items())
            # Wrapping is turned off, so that a long line can still be redrawn.
            print(f"\r\x1b[K\x1b[?7l{printable(line)}\x1b[?7h", end="", file=sys.stderr, flush=True)
        elif status.phase in (Phase.LOADING, Phase.MEASURING):
            say(f"{board}: {step}")


def run(main: Coroutine[Any, Any, int]) -> int:
    """A signal cancels the work, so that boards and emulators are let go in order."""
    received: list[int] = []

    async def guarded() -> int:
        task = asyncio.ensure_future(main)

        def interrupt(number: int) -> None:
            received.append(number)
            task.cancel()

        for number in ENDING_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, interrupt, number)
        await asyncio.wait([task])
        return 128 + received[0] if task.cancelled() else task.result()

    try:
        return asyncio.run(guarded())
    finally:
        clear_progress()


def clear_progress() -> None:
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def with_fleet(
    configs: Sequence[BoardConfig],
    work: Callable[[Fleet], Awaitable[int]],
    watched: Sequence[Workload] = (),
) -> int:
    async def main() -> int:
        progress = Progress()
        async with Fleet(configs, progress.emitter) as fleet:
            while True:
                stamps = watching.stamps(watched)
                status = await work(fleet)
                for board, count in progress.resent.items():
                    say(f"{board}: {plural(count, 'message')} lost or late, and sent again")
                if not watched:
                    return status
                progress.resent.clear()
                say("Watching for changes. Ctrl-C ends.")
                await watching.wait_for_change(watched, stamps)

    return run(main())


def report_errors(outcomes: Sequence[Outcome[Value]]) -> None:
    for outcome in outcomes:
        if outcome.error:
            say(f"{outcome.name}: {outcome.error}")


def write(text: str, path: str | None = None, append: bool = False) -> None:
    clear_progress()
    if path is None:
        print(text, end="", flush=True)
        return
    try:
        with Path(path).open("a" if append else "w", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        # Results may have taken hours, so they are not dropped.
        print(text, end="", flush=True)
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def write_pieces(pieces: Iterable[str], path: str | None) -> None:
    if path is None:
        sys.stdout.writelines(pieces)
        return
    try:
        with Path(path).open("w", encoding="utf-8") as file:
            file.writelines(pieces)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def check_writable(path: str | None, inputs: Sequence[Workload] = ()) -> None:
    """Before any board is touched, and without changing a file that is there."""
    if path is None:
        return
    target = Path(path)
    try:
        existed = target.exists()
        read = [file for workload in inputs for file, _, _ in workload.stamp() if file.exists()]
        if existed and any(target.samefile(file) for file in read):
            raise InputError(f"{path} is one of the inputs, so results are not written over it.")
        target.open("a").close()
        if not existed:
            target.unlink()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
