"""Consoles over a stream socket: raw TCP, RFC 2217, and child processes."""

import asyncio
import contextlib
import socket
import tempfile
from asyncio.subprocess import Process
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Self, cast

from pmutui import processes
from pmutui.errors import LinkError
from pmutui.links.base import CONNECT_SECONDS, Link, explain
from pmutui.protocol import rfc2217
from pmutui.text import one_line


class SocketLink(Link, asyncio.Protocol):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._transport: asyncio.Transport

    @classmethod
    async def connect(cls, host: str, port: int) -> Self:
        name = f"{host}:{port}"
        opening = asyncio.get_running_loop().create_connection(lambda: cls(name), host, port)
        try:
            _, link = await asyncio.wait_for(opening, CONNECT_SECONDS)
        except OSError as error:
            raise LinkError(
                f"Cannot connect to {name}: {explain(error)}. Is its terminal server running?"
            ) from None
        return link

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.deliver(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self.end(f"The connection to {self._name} ended{f': {explain(exc)}' if exc else ''}.")

    def write(self, data: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(data)

    async def close(self) -> None:
        self._transport.close()
        await asyncio.sleep(0)


class Rfc2217Link(SocketLink):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._reader = rfc2217.TelnetReader()

    def configure(self, baud: int) -> None:
        super().write(rfc2217.opening(baud))

    def data_received(self, data: bytes) -> None:
        data, replies = self._reader.feed(data)
        super().write(replies)
        if data:
            self.deliver(data)

    def write(self, data: bytes) -> None:
        super().write(rfc2217.escape(data))


class ProcessLink(SocketLink):
    """A child process whose standard input and output are the console."""

    def __init__(self, name: str, process: Process, complaints: IO[bytes]) -> None:
        super().__init__(name)
        self.process = process
        self._complaints = complaints

    @classmethod
    async def start(
        cls,
        name: str,
        command: Callable[[int], Sequence[str]],
        folder: Path | None = None,
        niceness: int = 0,
    ) -> Self:
        """`command` is given the number of a descriptor that is the console too."""
        ours, theirs = socket.socketpair()
        complaints = tempfile.TemporaryFile()  # noqa: SIM115 - the link closes it
        try:
            with theirs:
                process = await processes.start(
                    command(theirs.fileno()),
                    niceness,
                    stdin=theirs,
                    stdout=theirs,
                    stderr=complaints,
                    pass_fds=[theirs.fileno()],
                    cwd=folder,
                )
        except OSError as error:
            ours.close()
            complaints.close()
            raise LinkError(f"Cannot start {name}: {explain(error)}.") from None
        link = cls(name, process, complaints)
        await asyncio.get_running_loop().create_connection(lambda: link, sock=ours)
        return link

    def finish_writing(self) -> None:
        with contextlib.suppress(OSError):
            self._transport.write_eof()

    def connection_lost(self, exc: Exception | None) -> None:
        said = ""
        if not self._complaints.closed:
            self._complaints.seek(max(self._complaints.seek(0, 2) - 400, 0))
            said = one_line(self._complaints.read().decode(errors="replace"))
        self.end(f"{self._name} has exited{f': {said}' if said else '.'}")

    async def close(self) -> None:
        self._complaints.close()
        self._transport.close()
        await processes.end(self.process)
