"""Drives the demo, and saves a picture of each view."""

import asyncio
from pathlib import Path

import resvg_py

from pmutui.emulation import demo
from pmutui.session.sampling import SampleSettings
from rig.screens import sitting
from rig.tools import until

FOLDER = Path(__file__).parent.parent.parent / "screenshots"


async def save(console, name):
    await console.pilot.pause(0.5)
    # The SVG names a web font, which would leave gaps in boxes and graphs.
    svg = console.app.export_screenshot(title="pmutui").replace("Fira Code", "DejaVu Sans Mono")
    (FOLDER / f"{name}.png").write_bytes(bytes(resvg_py.svg_to_bytes(svg_string=svg, width=1500)))


async def main():
    async with sitting(
        demo.boards(), demo.WORKLOAD, (140, 36), sampling=SampleSettings(period=demo.PERIOD)
    ) as console:
        boards = console.desk.boards
        await until(lambda: all(b.run and len(b.run.regions) == 3 for b in boards), 120)
        await save(console, "counters")
        await console.press("e", *"refill")
        await save(console, "events")
        await console.press("escape", "6")
        await save(console, "program")
        await console.press("2")
        await save(console, "hot-spots")
        await console.press("enter")
        await save(console, "code")
        await console.press("escape", "a", "K", "enter")
        await until(lambda: boards[0].cache_sweep, 120)
        await console.press("r")
        await until(lambda: boards[0].run.regions and not boards[0].run.ending)
        await save(console, "caches")
        await console.press("a")
        await console.press("c")
        await console.fill("stride", "chase", "1M")
        await until(lambda: all(board.baseline for board in boards), 120)
        await save(console, "compare")
        await console.press("]", "5", "enter")
        await console.shows("Ctrl-]")
        await console.press(*"bdinfo", "enter")
        await save(console, "console")


asyncio.run(main())
