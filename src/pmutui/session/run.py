"""One run of a resident program: starting it, changing its counters, and reading its journal."""

import random
import struct
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from pmutui.arm import conditions
from pmutui.arm.conditions import Conditions
from pmutui.errors import InputError
from pmutui.program.memory_plan import Slot
from pmutui.protocol import messages
from pmutui.protocol.journal import JournalReader
from pmutui.protocol.messages import Auxiliary, Limit, RunFlag
from pmutui.session.decoding import Decoder, Epoch, Overhead
from pmutui.session.target import Resident, Target
from pmutui.state.records import Emit, RunEnded, RunStarted

_USER_ONLY = 1 << 31
# Counters are read at least this often, so that none can gain 2^32 unseen.
_WRAP_GUARD_MS = 500
_LIVE_BACKLOG = 4096
_HEARTBEAT_SECONDS = 5


@dataclass(frozen=True)
class RunOptions:
    conditions: Conditions = field(default_factory=dict)
    cold: bool = False
    live: bool = False
    lossless: bool = False


class Run:
    def __init__(
        self,
        target: Target,
        resident: Resident,
        options: RunOptions,
        overheads: Mapping[int, Overhead],
        emit: Emit,
    ) -> None:
        self.target, self.identifier = target, random.randrange(1, 1 << 32)
        self.ending: RunEnded | None = None
        self.resident, self._options, self._emit = resident, options, emit
        self._decoder = Decoder(target, resident, overheads)
        self._journal = JournalReader()
        self._epoch_number = 0

    async def start(self, epoch: Epoch) -> None:
        target, options, image = self.target, self._options, self.resident.image
        switchboard = target.facts.switchboard
        switchboard.check(options.conditions)
        await target.map(self.resident)
        await self.configure(epoch)
        sctlr_set, sctlr_clear = switchboard.sctlr_changes(options.conditions)
        auxiliary_set, auxiliary_clear = switchboard.auxiliary_changes(options.conditions)
        prefetcher, functions = switchboard.prefetcher, self.resident.functions.values()
        command = messages.Run(
            entry=self.resident.program.entry,
            stack=image.stack_pointer,
            heap_base=image.heap.start,
            heap_end=image.heap.stop,
            files=target.plan.slot(Slot.FILES).start,
            auxiliary_set=auxiliary_set,
            auxiliary_clear=auxiliary_clear,
            auxiliary=Auxiliary[prefetcher.register] if prefetcher else Auxiliary.NONE,
            sctlr_set=sctlr_set,
            sctlr_clear=sctlr_clear,
            identifier=self.identifier,
            flags=options.conditions.get("fp", True) * RunFlag.FP
            | options.cold * RunFlag.COLD
            | options.lossless * RunFlag.LOSSLESS,
            file_count=self.resident.file_count,
            tick_ms=(options.live and target.poll_ms) or _WRAP_GUARD_MS,
            backlog=_LIVE_BACKLOG if options.live and not options.lossless else Limit.BACKLOG,
            data=struct.pack(f"<{len(functions)}Q", *functions),
        )
        await target.monitor.call(command, work=0.2)
        target.last_run = self.identifier

    async def configure(self, epoch: Epoch) -> None:
        """Takes effect at once, between two intervals."""
        self._epoch_number += 1
        self._decoder.epochs[self._epoch_number] = epoch
        only_user = _USER_ONLY * self.target.identity.has_filters
        types = [only_user, *(only_user | code for code in epoch.codes[1:])]
        counter = period = jitter = cost = 0
        if sampling := epoch.sampling:
            counter, jitter = epoch.codes.index(sampling.code), sampling.jitter
            period = sampling.period - jitter // 2
            cost = round(self._decoder.overheads.get(sampling.code, Overhead()).trap)
        with_registers = bool(sampling and sampling.skid)
        data = struct.pack(f"<{len(types)}I", *types)
        await self.target.monitor.call(
            messages.Configure(
                self._epoch_number, counter, period, jitter, cost, with_registers, data
            )
        )

    async def read(self, snapshot: bool) -> None:
        """Reads the journal as far as it now goes, with fresh totals if asked."""
        end: int | None = None

        def poll(room: int) -> messages.Poll:
            return messages.Poll(self._journal.offset, room, snapshot and end is None)

        while not self.ending:
            _, reply = await self.target.monitor.call_sized(poll, self.target.patience)
            chunk = messages.JournalChunk.unpack(reply)
            end = chunk.end if end is None else end
            left = (end - self._journal.offset) % (1 << 32) - len(chunk.data)
            self._deliver(chunk.data)
            if left <= 0:
                return
        # Releasing the last bytes stops the monitor from calling.
        await self.target.monitor.call_sized(poll)

    def _deliver(self, data: bytes) -> None:
        for entry in self._journal.feed(data):
            for record in self._decoder.decode(entry):
                if isinstance(record, RunStarted):
                    self._check_conditions(record.conditions)
                if isinstance(record, RunEnded):
                    self.ending = record
                self._emit(record)

    def _check_conditions(self, found: Conditions) -> None:
        wanted = self._options.conditions
        if ignored := {name: on for name, on in wanted.items() if found.get(name) != on}:
            raise InputError(
                f"The board did not take {conditions.describe(ignored)}: it reads back otherwise."
            )

    async def stop(self) -> None:
        await self.target.stop()
        while not self.ending:
            await self.read(snapshot=False)

    async def finish(self, timeout: float | None) -> bool:
        """Leaves the board alone until it calls, but for a rare sign of life. False if stopped."""
        now = time.monotonic()
        deadline, heartbeat = now + (timeout or float("inf")), now + _HEARTBEAT_SECONDS
        while not self.ending:
            called = await self.target.monitor.listen(min(deadline, heartbeat) - time.monotonic())
            if time.monotonic() >= deadline:
                await self.stop()
                return self.ending is not None and self.ending.exit_status is not None
            if called or time.monotonic() >= heartbeat:
                await self.read(snapshot=False)
                heartbeat = time.monotonic() + _HEARTBEAT_SECONDS
        return True
