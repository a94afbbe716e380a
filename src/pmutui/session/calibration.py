"""Measures what markers and function probes add to each event, on the board itself."""

import math
import weakref
from collections.abc import Iterable

from pmutui import locations
from pmutui.arm import conditions
from pmutui.arm.conditions import Conditions
from pmutui.arm.events import Event
from pmutui.arm.metrics import Selection, plan_groups
from pmutui.errors import BoardError
from pmutui.program import elf, toolchain
from pmutui.program.memory_plan import Slot
from pmutui.program.sources import Workload
from pmutui.session.decoding import Epoch, Overhead
from pmutui.session.run import Run, RunOptions
from pmutui.session.target import Resident, Target
from pmutui.state.run import RunRecorder, RunState

_WORKLOAD = Workload("calibration", functions=("probed",))
_known: weakref.WeakKeyDictionary[Target, dict[str, dict[int, Overhead]]]
_known = weakref.WeakKeyDictionary()


async def overheads(
    target: Target, codes: Iterable[int | None], wanted: Conditions
) -> dict[int, Overhead]:
    """By event number. Cycles and instructions are always among them."""
    known = _known.setdefault(target, {}).setdefault(conditions.describe(wanted), {})
    pmu = target.facts.pmu
    needed = {*codes, pmu.cycles_code, pmu.resolve("instructions").code} - {None, *known}
    if needed:
        source = locations.shipped("firmware") / "calibration/calibration.c"
        program = elf.load(await toolchain.build_payload(source, target.facts.architecture))
        resident = await target.load(program, _WORKLOAD, Slot.CALIBRATION, "calibration")
        selection = Selection(tuple(Event(str(code), code) for code in needed))
        for group in plan_groups(selection, pmu):
            epoch = Epoch(selection, (pmu.cycles_code, *group))
            run = await _run(target, resident, epoch, wanted)
            known |= {code: _overhead(run, str(code)) for code in epoch.codes if code in needed}
    return known


async def _run(target: Target, resident: Resident, epoch: Epoch, wanted: Conditions) -> RunState:
    recorder = RunRecorder()
    run = Run(target, resident, RunOptions(wanted), {}, recorder.fold)
    await run.start(epoch, {})
    await run.finish(timeout=20)
    if not run.ending or run.ending.exit_status != 0:
        raise BoardError(f"The calibration program {run.ending and run.ending.summary}.")
    return recorder.run


def _overhead(run: RunState, name: str) -> Overhead:
    def each(region: str) -> float:
        return run.regions[region].tallies[name].counted / run.regions[region].calls

    empty = each("empty")
    # An empty function's return is its own work; the call is its caller's.
    own_return = math.ceil(max(each("around a call") - empty, 0) / 2)
    return Overhead(
        marker_inside=empty,
        marker_around=max(each("around markers") - empty, 0),
        probe_inside=each("probed") - own_return,
        probe_around=each("around a probe") - each("around a call"),
    )
