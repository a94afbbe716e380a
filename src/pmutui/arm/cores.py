"""The cores that pmutui knows, and the events that each has."""

from dataclasses import dataclass

from pmutui.arm import event_tables as tables
from pmutui.arm import perf_events
from pmutui.arm.caches import Cache, CacheType
from pmutui.arm.event_tables import EventTable
from pmutui.errors import InputError
from pmutui.text import suggestion

ARM_IMPLEMENTER = 0x41
# KiB, ways and line of L1D, L1I and L2.
_USUAL_CACHES = {
    "ARM1136": "16/4/32 16/4/32",
    "ARM1176": "16/4/32 16/4/32",
    "Cortex-A5": "32/4/32 32/2/32",
    "Cortex-A7": "32/4/64 32/2/32 512/8/64",
    "Cortex-A8": "32/4/64 32/4/64 256/8/64",
    "Cortex-A9": "32/4/32 32/4/32 1024/16/32",
    "Cortex-A15": "32/2/64 32/2/64 1024/16/64",
    "Cortex-A35": "32/4/64 32/2/64 512/8/64",
    "Cortex-A53": "32/4/64 32/2/64 512/16/64",
    "Cortex-A55": "32/4/64 32/4/64 128/4/64",
    "Cortex-A57": "32/2/64 48/3/64 2048/16/64",
    "Cortex-A72": "32/2/64 48/3/64 1024/16/64",
    "Cortex-A76": "64/4/64 64/4/64 512/8/64",
    "Neoverse-N1": "64/4/64 64/4/64 1024/8/64",
}


@dataclass(frozen=True, eq=False)
class Core:
    name: str
    part: int | None
    pmu_version: int  # 0 is ARM11's own PMU
    counters: int
    events: EventTable

    @property
    def usual_caches(self) -> tuple[Cache, ...]:
        """A common choice: most cores leave the sizes, and whether there is an L2, to the SoC."""
        listed = (map(int, side.split("/")) for side in _USUAL_CACHES.get(self.name, "").split())
        kinds: list[tuple[int, CacheType]] = [(1, "data"), (1, "instruction"), (2, "unified")]
        return tuple(
            Cache(level, kind, kib << 10, ways, line)
            for (level, kind), (kib, ways, line) in zip(kinds, listed, strict=False)
        )

    @property
    def short_name(self) -> str:
        return self.name.removeprefix("Cortex-").removeprefix("Neoverse-")


def _common(ranges: str) -> EventTable:
    bounds = [[int(end, 16) for end in item.split("-")] for item in ranges.split()]
    return {
        code: event
        for code, event in tables.COMMON.items()
        if any(ends[0] <= code <= ends[-1] for ends in bounds)
    }


_A15 = "0-5 8-b 10-1d 40-43 46-48 4c-4d 50-58 60-6e 70-76 78-7e"
_A57 = f"{_A15} 77 81-91"
_A76 = "0-5 8-b 10-37 40-61 66-a0"
_A55 = "0-2f 34-45 50-53 60-61 66-67 70-7a 86-87 a0-a2"

CORES = (
    Core("ARM1136", 0xB36, 0, 2, tables.ARM11),
    Core("ARM1176", 0xB76, 0, 2, tables.ARM11),
    Core("Cortex-A5", 0xC05, 1, 2, _common("0-15 86-87") | tables.CORTEX_A5),
    Core("Cortex-A7", 0xC07, 2, 4, _common("0-19 1d 60-61 86-87") | tables.CORTEX_A7),
    Core("Cortex-A8", 0xC08, 1, 4, _common("0-12") | tables.CORTEX_A8),
    Core("Cortex-A9", 0xC09, 1, 6, _common("0-7 9-d f-12") | tables.CORTEX_A9),
    Core("Cortex-A15", 0xC0F, 2, 6, _common(_A15)),
    Core("Cortex-A35", 0xD04, 3, 6, _common("0-1b 1d 60-61 73-75 77 7a 86-87") | tables.CORTEX_A35),
    Core("Cortex-A53", 0xD03, 3, 6, _common("0-1a 1d 60-61 7a 86-87") | tables.CORTEX_A53),
    Core("Cortex-A55", 0xD05, 3, 6, _common(_A55) | tables.CORTEX_A55),
    Core("Cortex-A57", 0xD07, 3, 6, _common(_A57)),
    Core("Cortex-A72", 0xD08, 3, 6, _common(_A57)),
    Core("Cortex-A76", 0xD0B, 3, 6, _common(_A76)),
    Core("Neoverse-N1", 0xD0C, 3, 6, _common("0-5 8-b 10-37 40-61 66-71 73-a0 4000-4003")),
)
X86_64 = Core("x86-64", 0, 3, 0, {code: tables.COMMON[code] for code in perf_events.GENERAL})


def identify(midr: int) -> Core:
    """An unknown core gets the architecture's common events, which its PMCEID then narrows."""
    part = midr >> 4 & 0xFFF
    for core in CORES:
        if (midr >> 24, part) == (ARM_IMPLEMENTER, core.part):
            return core
    return unknown(f"core {midr:#010x}")


def unknown(name: str) -> Core:
    return Core(name, None, 3, 0, _common("0-3f"))


def by_name(typed: str) -> Core:
    for core in CORES:
        if typed.lower() in (core.name.lower(), core.short_name.lower()):
            return core
    names = [core.name.lower() for core in CORES]
    raise InputError(
        f"Unknown core '{typed}'.{suggestion(typed, names) or ' Known: ' + ', '.join(names) + '.'}"
    )
