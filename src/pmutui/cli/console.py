"""`pmutui` and `pmutui demo`."""

import asyncio
import dataclasses
import importlib.metadata
import sys
from argparse import Namespace

from pmutui.cli import arguments, headless, status, wiring
from pmutui.config.lab import BoardConfig
from pmutui.emulation import demo as demo_lab
from pmutui.errors import InputError
from pmutui.program.sources import Workload
from pmutui.session.live import LiveSettings
from pmutui.text import suggestion


def console(options: Namespace) -> int:
    if options.version:
        print(f"pmutui {importlib.metadata.version('pmutui')}")
        return status.SUCCESS
    workload = wiring.workload(options, options.program or "")
    if options.program:
        try:
            workload.check()
        except InputError as error:
            near = "" if workload.path.exists() else suggestion(options.program, arguments.COMMANDS)
            raise InputError(
                f"There is no command '{options.program}'.{near}" if near else error
            ) from None
    return _open(wiring.optional_boards(options), wiring.live_settings(options), workload, options)


def demo(options: Namespace) -> int:
    workload = wiring.workload(options, options.program or demo_lab.WORKLOAD.program)
    if not options.program and not options.arguments:
        workload = dataclasses.replace(workload, arguments=demo_lab.WORKLOAD.arguments)
    workload.check()
    boards, lack = demo_lab.choose()
    settings = wiring.live_settings(options, demo_lab.PERIOD)
    return _open(wiring.with_geometry(boards, options), settings, workload, options, lack)


def _open(
    boards: list[BoardConfig],
    settings: LiveSettings,
    workload: Workload,
    options: Namespace,
    remark: str = "",
) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("The console needs a terminal. For scripts, use `pmutui stat`.")
    from pmutui.ui.app import PmutuiApp
    from pmutui.ui.desk import Desk

    desk = Desk(settings, workload, options.watch)

    desk.remark = remark

    async def main() -> int:
        app, received = PmutuiApp(desk), []

        def interrupt(number: int) -> None:
            received.append(number)
            app.exit()

        for number in headless.ENDING_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, interrupt, number)
        desk.open(boards)
        try:
            await app.run_async()
        finally:
            for complaint in await desk.close():
                headless.say(complaint)
        return 128 + received[0] if received else app.return_code or status.SUCCESS

    return asyncio.run(main())
