"""A board whose monitor is running: what it is, and the programs that it holds."""

from dataclasses import dataclass

from pmutui.config.lab import BoardConfig
from pmutui.errors import InputError
from pmutui.program import process_image
from pmutui.program.address_space import AddressSpace
from pmutui.program.elf import Program
from pmutui.program.memory_plan import MemoryPlan, Slot
from pmutui.program.process_image import ProcessImage
from pmutui.program.sources import Workload
from pmutui.protocol import messages
from pmutui.protocol.messages import Identity
from pmutui.session import store
from pmutui.session.monitor import SILENT_SECONDS, Monitor
from pmutui.session.setup import Setup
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
    space: AddressSpace


class Target:
    def __init__(
        self, monitor: Monitor, identity: Identity, facts: Facts, config: BoardConfig, setup: Setup
    ) -> None:
        self.monitor, self.identity, self.facts = monitor, identity, facts
        self.config, self.setup, self.emit = config, setup, monitor.wire.emit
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
            bool(functions),
            self.facts.architecture,
        )
        files = workload.read_files()
        directory = process_image.file_directory(files, self.plan.slot(Slot.FILES))
        await self.stop()
        await self._upload(slot, image.contents, program.name)
        await self._upload(_ARGUMENT_SLOTS[slot], image.stack_contents, None)
        await self._upload(Slot.FILES, directory, "input files")
        places = tuple((m.address, m.physical, m.size) for m in image.maps)
        space = AddressSpace(program, image.stack, image.heap, places, self.facts.caches)
        return Resident(program, image, functions, len(files), space)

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
