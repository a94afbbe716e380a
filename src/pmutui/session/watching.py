"""Notices when a program or its inputs change."""

import asyncio
from collections.abc import Sequence

from pmutui.program.sources import Workload

_POLL_SECONDS = 0.25


def stamps(workloads: Sequence[Workload]) -> object:
    return [workload.stamp() for workload in workloads]


async def wait_for_change(workloads: Sequence[Workload], known: object) -> None:
    """Returns once the files differ and have settled, as a linker writes in several steps."""
    previous = known
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        current = stamps(workloads)
        if current != known and current == previous:
            return
        previous = current
