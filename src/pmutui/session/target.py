"""A board whose monitor is running: what it is, and the programs that it holds."""

import dataclasses
from dataclasses import dataclass

from pmutui.arm import caches, cores
from pmutui.arm.architecture import Architecture
from pmutui.arm.conditions import Switchboard
from pmutui.arm.events import INSTRUCTIONS, Pmu
from pmutui.config.lab import BoardConfig
from pmutui.emulation import qemu
from pmutui.errors import BoardError, InputError
from pmutui.program import process_image
from pmutui.program.elf import Program
from pmutui.program.memory_plan import MemoryPlan, Slot
from pmutui.program.process_image import ProcessImage
from pmutui.program.sources import Workload
from pmutui.protocol import messages
from pmutui.protocol.layout import words
from pmutui.protocol.messages import Identity
from pmutui.session import store
from pmutui.session.monitor import SILENT_SECONDS, Monitor
from pmutui.state.records import Facts, Phase, Status

_ARGUMENT_SLOTS = {
    Slot.PROGRAM_A: Slot.ARGUMENTS_A,
    Slot.PROGRAM_B: Slot.ARGUMENTS_B,
    Slot.CALIBRATION: Slot.ARGUMENTS_CALIBRATION,
}


@dataclass(frozen=True, eq=False)
class Resident:
    """A program in the monitor's store."""

    program: Program
    image: ProcessImage
    # The address of each function to count, by the name that it was asked for.
    functions: dict[str, int]
    file_count: int


async def read_facts(monitor: Monitor, identity: Identity, config: BoardConfig) -> Facts:
    core = cores.identify(identity.midr)
    advertised = None
    if identity.has_pmceid and core.pmu_version > 1:
        advertised = identity.pmceid1 % (1 << 32) << 32 | identity.pmceid0 % (1 << 32)
    pmu = Pmu(core, identity.pmcr >> 11 & 31, advertised)
    if config.source == "qemu":
        pmu = dataclasses.replace(pmu, working=qemu.WORKING_EVENTS, limitation=qemu.LIMITATION)
    geometry = caches.decode(
        identity.ctr, identity.clidr, words(identity.data), bool(identity.has_ccidx)
    )
    is_64_bit = identity.word_size == 8
    return Facts(
        Architecture.AARCH64 if is_64_bit else Architecture.ARM,
        identity.midr,
        await _without_dead_events(monitor, pmu, config),
        geometry,
        Switchboard(core, is_64_bit, config.profile.auxiliary_control),
    )


async def _without_dead_events(monitor: Monitor, pmu: Pmu, config: BoardConfig) -> Pmu:
    """A PMU can be present yet count nothing, and its zeros must not pass for results."""
    code = dataclasses.replace(pmu, advertised=None).resolve(INSTRUCTIONS).code
    trial = messages.Trial.unpack(await monitor.call(messages.TryEvent(code or 0)))
    if not trial.cycles:
        raise BoardError("The cycle counter does not count: firmware has disabled the PMU.")
    if trial.events or code is None:
        return pmu
    reason = "the SoC gates event counting: its debug clock or enable signal is off"
    if config.source == "qemu":
        reason = "QEMU counts no events unless it is started with -icount"
    return dataclasses.replace(pmu, working=frozenset(), limitation=reason)


class Target:
    def __init__(
        self, monitor: Monitor, identity: Identity, facts: Facts, config: BoardConfig
    ) -> None:
        self.monitor, self.identity, self.facts = monitor, identity, facts
        self.emit = monitor.wire.emit
        profile = config.profile
        polled = monitor.wire.datagrams or not (profile.uart and profile.uart_irq)
        # How often a live run looks at a link that has no interrupt. Emulated time runs slowly.
        self.poll_ms = (5 if profile.emulator else 20) if polled else 0
        self.patience = 20 if polled and profile.emulator else SILENT_SECONDS
        self.last_run = identity.last_run
        self.plan = MemoryPlan(identity.ram_base, identity.store_base, identity.monitor_base)
        self._mapped: Resident | None = None

    async def load(
        self, program: Program, workload: Workload, slot: Slot, name: str | None = None
    ) -> Resident:
        """`name` is the program's argv[0]."""
        functions = _function_addresses(program, workload)
        capabilities = process_image.hardware_capabilities(
            program.architecture, self.identity.features, self.identity.isar0
        )
        image = process_image.lay_out(
            program,
            [name or program.name, *workload.arguments],
            self.plan,
            self.plan.slot(slot),
            self.plan.slot(_ARGUMENT_SLOTS[slot]),
            capabilities,
            patchable=bool(functions),
        )
        files = workload.read_files()
        directory = process_image.file_directory(files, self.plan.slot(Slot.FILES))
        await self.stop()
        await self._upload(slot, image.contents, program.name)
        await self._upload(_ARGUMENT_SLOTS[slot], image.stack_contents, None)
        await self._upload(Slot.FILES, directory, "input files")
        return Resident(program, image, functions, len(files))

    async def stop(self) -> None:
        """Ends any run, without reading what it left."""
        await self.monitor.call(messages.Stop(), work=0.2, patience=self.patience)

    async def _upload(self, slot: Slot, data: bytes, label: str | None) -> None:
        def report(progress: float) -> None:
            if label and slot is not Slot.CALIBRATION:
                self.emit(Status(Phase.LOADING, label, progress))

        scratch, address = self.plan.slot(Slot.SCRATCH), self.plan.slot(slot).start
        await store.upload(self.monitor, scratch, address, data, report)

    async def map(self, resident: Resident) -> None:
        """Gives the program fresh pages. After a run of its own, only those that it could write."""
        again, self._mapped = self._mapped is resident, None
        if not again:
            await self.monitor.call(messages.Clear(), work=0.2)
        for command in resident.image.dirty_maps if again else resident.image.maps:
            await self.monitor.call(command, work=0.05 + command.size / store.BYTES_PER_SECOND)
        self._mapped = resident


def _function_addresses(program: Program, workload: Workload) -> dict[str, int]:
    addresses: dict[str, int] = {}
    for name in dict.fromkeys(workload.functions):
        symbol = program.symbols.function(name)
        for other, address in addresses.items():
            if address & ~1 == symbol.address:
                raise InputError(f"'{name}' and '{other}' are one function in {program.name}.")
        addresses[name] = symbol.address | symbol.thumb
    return addresses
